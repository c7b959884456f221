"""A view's extract_timestamp(id) AS created_at acts like an indexed column, with the same rows."""

import pytest

from plans import DAY, ROWS, create, explain, nodes, rows_read
from support import fails

QUERIES = [
    f"SELECT * FROM v WHERE {DAY}",
    "SELECT * FROM v WHERE '2025-01-20'::date <= created_at",
    "SELECT * FROM v WHERE created_at > timestamp '2025-01-20 01:00'",
    "SELECT * FROM v WHERE timestamptz '2025-01-01 20:00' >= created_at",
    "SELECT * FROM v WHERE created_at = '2025-01-10 12:00'",
    "SELECT * FROM v WHERE created_at BETWEEN date '2025-01-10' AND timestamp '2025-01-10 23:00'",
    "SELECT * FROM v WHERE created_at > now() - (now() - '2025-01-20')",
    "SELECT * FROM v WHERE NOT created_at >= '2025-01-02'",
    "SELECT * FROM v WHERE created_at < '2025-01-01 01:00' OR created_at > '2025-01-20 23:00'",
    "SELECT * FROM v WHERE created_at >= (SELECT since FROM w)"
    " AND created_at < (SELECT until FROM w)",
    "SELECT * FROM w JOIN v ON created_at >= since AND created_at < until",
    "SELECT * FROM w LEFT JOIN v ON created_at = since",
    f"SELECT * FROM (SELECT created_at, sum(n) FROM v GROUP BY 1) totals WHERE {DAY}",
    f"UPDATE v SET n = 0 WHERE {DAY}",
    f"DELETE FROM v WHERE {DAY}",
    "SELECT * FROM v WHERE created_at::date = '2025-01-10'",
    "SELECT * FROM v WHERE created_at::date > '2025-01-19'",
    "SELECT * FROM v WHERE timestamp '2025-01-01 12:00' >= date(created_at)",
    "SELECT * FROM v WHERE (created_at AT TIME ZONE 'Asia/Tokyo')::date = '2025-01-10'",
    "SELECT * FROM w JOIN v ON created_at::date = since",
    "SELECT * FROM v WHERE created_at <@ tstzrange('2025-01-10', '2025-01-11')",
    "SELECT * FROM v WHERE tstzrange('2025-01-20', NULL, '()') @> created_at",
    "SELECT * FROM w JOIN v ON created_at <@ tstzrange(since, until)",
    "EXECUTE generic('2025-01-10', '2025-01-11')",
]


@pytest.mark.by_version
@pytest.mark.parametrize("partitioned", [False, True], ids=["plain", "partitioned"])
def test_conditions_read_only_their_rows(db, type, partitioned):
    create(db, type, partitioned)
    db.execute(
        """CREATE TABLE w AS SELECT date '2025-01-10' AS since, timestamptz '2025-01-11' AS until;
           ANALYZE w; SET plan_cache_mode = force_generic_plan;
           PREPARE generic (timestamptz, date) AS SELECT * FROM v WHERE created_at >= $1
               AND created_at < $2"""
    )
    for query in QUERIES:
        assert 0 < rows_read(db, query) <= 2 * 1440, query
    db.execute("SET timeid.enable_key_ranges = off")
    assert rows_read(db, QUERIES[0]) == ROWS


@pytest.mark.parametrize("options, read", [("", 1440), ("-c timeid.enable_key_ranges=off", ROWS)])
def test_holds_on_a_connections_first_query(db, connect_again, type, options, read):
    create(db, type)
    assert rows_read(connect_again(options=options), QUERIES[0]) == read


def test_holds_under_row_security(db, type):
    create(db, type)
    db.execute(
        """ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
           CREATE POLICY even ON t USING (n % 2 = 0);
           CREATE TABLE w AS SELECT date '2025-01-10' AS since, timestamp '2025-01-11' AS until;
           ANALYZE w"""
    )
    for query in (QUERIES[0], QUERIES[10]):
        assert len(db.rows(query)) == 720 and rows_read(db, query) == 1440
    db.execute("ALTER POLICY even ON t USING (extract_timestamp(id) >= '2025-01-20')")
    assert rows_read(db, "TABLE v") == 1440


@pytest.mark.parametrize("partitioned", [False, True], ids=["plain", "partitioned"])
def test_order_and_extremes_read_a_few_rows(db, type, partitioned):
    create(db, type, partitioned, "CHECK (is_uuidv7(id))" * (type == "uuid"))
    for query, first in [
        ("SELECT n FROM v ORDER BY created_at LIMIT 3", 0),
        ("SELECT n FROM v ORDER BY created_at DESC LIMIT 3", ROWS - 1),
        ("SELECT n FROM v ORDER BY created_at DESC NULLS LAST LIMIT 3", ROWS - 1),
        ("SELECT n FROM v ORDER BY created_at NULLS FIRST, id NULLS FIRST LIMIT 3", 0),
        ("SELECT n FROM v ORDER BY created_at DESC, id DESC LIMIT 3", ROWS - 1),
        (
            "SELECT n FROM (SELECT * FROM v WHERE created_at < '2025-01-02'"
            " ORDER BY 3 DESC LIMIT 3) s",
            1439,
        ),
        ("SELECT date_part('epoch', max(created_at) - min(created_at)) / 60 FROM v", ROWS - 1),
    ]:
        assert db.column(query)[0] == first and rows_read(db, query) <= 45, query


def test_other_uuid_versions_keep_their_place_in_the_order(db):
    create(db, "uuid")
    db.execute("INSERT INTO t VALUES ('00000000-0000-4000-8000-000000000000', -1)")
    db.execute("ALTER TABLE t ADD CHECK (is_uuidv7(id)) NOT VALID")
    assert db.value("SELECT n FROM v ORDER BY created_at LIMIT 1") == 0
    assert db.value("SELECT n FROM v ORDER BY created_at DESC LIMIT 1") == -1
    for query in (
        "SELECT min(created_at) FROM v",
        "SELECT * FROM v WHERE created_at IS NOT NULL ORDER BY created_at LIMIT 1",
        "SELECT * FROM v WHERE created_at < now() ORDER BY created_at DESC LIMIT 1",
    ):
        assert rows_read(db, query) <= 2


@pytest.mark.parametrize("partitioned", [False, True], ids=["plain", "partitioned"])
def test_estimates_are_within_a_factor_of_three(db, type, partitioned):
    create(db, type, partitioned)
    for since, until in [("10 03:00", "10 03:20"), ("10", "11"), ("02", "19"), ("20 23:00", "31")]:
        since, until = f"'2025-01-{since}'", f"'2025-01-{until}'"
        for condition in (
            f"created_at BETWEEN {since} AND {until}",
            f"id_created_in(id, {since}, {until})",
            f"created_at >= {since}",
            f"(created_at >= {since} AND created_at < {until} OR created_at < '2025-01-01 00:10')",
        ):
            plan = explain(db, f"SELECT * FROM v WHERE {condition}")
            assert 1 / 3 <= plan["Plan Rows"] / plan["Actual Rows"] <= 3, condition


def test_estimate_allows_for_rows_written_since_analyze(db):
    fill = """INSERT INTO t SELECT uuidv7_at(now() - n * interval '1 s')
              FROM generate_series(%s::integer, %s::integer) n"""
    db.execute("CREATE TABLE t (id uuid PRIMARY KEY)")
    db.execute(fill, [7201, 50_000])
    db.execute("ANALYZE t")
    db.execute(fill, [1, 7200])
    plan = explain(db, "SELECT * FROM t WHERE extract_timestamp(id) > now() - interval '1 hour'")
    assert 1200 < plan["Plan Rows"] < 10_800


@pytest.mark.parametrize("partitioned", [False, True], ids=["plain", "partitioned"])
@pytest.mark.parametrize("columns, condition", [("", ""), ("n, ", " AND n = 13000")])
def test_users_own_index_is_still_used(db, type, partitioned, columns, condition):
    create(db, type, partitioned)
    db.execute(f"CREATE INDEX ON t ({columns}extract_timestamp(id)); ANALYZE t")
    query = "SELECT * FROM v WHERE created_at BETWEEN '2025-01-10' AND '2025-01-10 01:00'"
    plan = explain(db, query + condition)
    (used,) = [node["Index Name"] for node in nodes(plan) if "Index Name" in node]
    assert "extract_timestamp" in used and 1 / 3 <= plan["Plan Rows"] / plan["Actual Rows"] <= 3
    assert rows_read(db, query) == 61


def test_prunes_partitions_of_partitions_while_planning(db, type):
    first = {"uuid": "uuidv7_min", "bigint": "snowflake_min"}[type]
    db.execute(f"CREATE TABLE t (n integer, id {type}) PARTITION BY LIST (n)")
    db.execute("CREATE TABLE t_p0 PARTITION OF t FOR VALUES IN (0)")
    # Its columns are in another order.
    db.execute(f"CREATE TABLE t_p1 (id {type}, n integer) PARTITION BY RANGE (id)")
    for day in (9, 10, 11):
        db.execute(
            f"""CREATE TABLE t_p1_{day} PARTITION OF t_p1
                FOR VALUES FROM ({first}('2025-01-{day}')) TO ({first}('2025-01-{day + 1}'))"""
        )
    db.execute("ALTER TABLE t ATTACH PARTITION t_p1 FOR VALUES IN (1)")
    plan = explain(db, "SELECT * FROM t WHERE id_created_in(id, '2025-01-10', '2025-01-11')")
    assert [scan["Relation Name"] for scan in plan["Plans"]] == ["t_p0", "t_p1_10"]
    assert not plan.get("Subplans Removed")


@pytest.mark.by_version
def test_cursor_can_update_its_row_under_a_policy_on_the_time(db, type):
    create(db, type)
    db.execute(
        """ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
           CREATE POLICY one ON t USING (extract_timestamp(id) = '2025-01-02');
           SET enable_tidscan = off"""
    )
    with db.transaction():
        db.execute("DECLARE rows CURSOR FOR TABLE t FOR UPDATE; MOVE rows")
        assert db.column("UPDATE t SET n = -n WHERE CURRENT OF rows RETURNING n") == [-1440]


def test_negative_bigint_is_never_given_a_time(db):
    create(db, "bigint")
    db.execute("INSERT INTO t VALUES (-5, -1)")
    with fails("22003"):
        db.execute("SELECT n FROM v WHERE created_at < '2025-01-02'")
    assert len(db.rows("SELECT n FROM v WHERE created_at < '2025-01-02' AND id > 0")) == 1440


@pytest.mark.parametrize("neighbour", ["pg_stat_statements", "citus"])
def test_works_beside_other_hooks(make_server, shared_server, neighbour):
    if not shared_server.value(
        "SELECT count(*) FROM pg_available_extensions WHERE name = %s", neighbour
    ):
        pytest.skip(f"this PostgreSQL has no {neighbour}")
    server = make_server({"shared_preload_libraries": neighbour})
    # Citus connects to its own server, which listens only on a socket.
    with server.configure({"citus.local_hostname": server.folder}).connect() as db:
        db.execute(f"CREATE EXTENSION {neighbour}")
        create(db, "uuid")
        assert rows_read(db, QUERIES[0]) == 1440
        if neighbour == "citus":
            db.execute("SELECT create_distributed_table('t', 'id')")
        assert len(db.rows(QUERIES[0])) == 1440
