"""A view's extract_timestamp(id) AS created_at acts like an indexed column, with the same rows."""

import random
import re

import pytest

from support import MAJOR, fails

KINDS = {"uuid": "uuidv7", "bigint": "snowflake"}
ROWS = 28_800
DAY = "created_at >= '2025-01-10' AND created_at < '2025-01-11'"


@pytest.fixture(params=KINDS)
def type(request):
    return request.param


def create(db, type, partitioned=False, more=""):
    """A row a minute for twenty days of January 2025."""
    db.execute(
        f"""CREATE TABLE t (id {type} PRIMARY KEY {more},
                n integer) {"PARTITION BY RANGE (id)" * partitioned};
            CREATE VIEW v AS SELECT *, extract_timestamp(id) AS created_at FROM t"""
    )
    if partitioned:
        db.execute("SELECT timeid_create_partitions('t', '1 day', '2025-01-01', '2025-01-21')")
    db.execute(
        f"""INSERT INTO t
            SELECT {KINDS[type]}_min('2025-01-01'::timestamptz + n * interval '1 min'), n
            FROM generate_series(0, {ROWS - 1}) n; ANALYZE t"""
    )


def nodes(plan):
    yield plan
    for child in plan.get("Plans", []):
        yield from nodes(child)


def explain(db, query):
    with db.transaction(force_rollback=True):
        return db.execute("EXPLAIN (ANALYZE, FORMAT JSON) " + query, prepare=False).fetchone()[0][
            0
        ]["Plan"]


def scans(db, query):
    return [
        node
        for node in nodes(explain(db, query))
        if "Scan" in node["Node Type"]
        and re.match("t$|t_p", node.get("Relation Name", ""))
        and node["Actual Loops"]
    ]


def rows_read(db, query):
    return sum(
        (scan["Actual Rows"] + scan.get("Rows Removed by Filter", 0)) * scan["Actual Loops"]
        for scan in scans(db, query)
    )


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


# Around the night in which New York's clocks go back, and the ends of each kind of id.
MOMENTS = [
    "2025-11-02 04:00",
    "2025-11-02 05:30",
    "2025-11-02 06:30",
    "2025-03-09 07:30",
    "2024-01-01 00:00",
]
EXTREMES = {
    "timestamptz": [
        "infinity",
        "-infinity",
        "4713-11-24 BC",
        "294276-12-31 23:59:59.999999Z",
        "1969-12-31Z",
        "2058-11-03 19:53:47.775Z",
        "2058-11-03 19:53:47.7751Z",
        "10889-08-03Z",
    ],
    "timestamp": [
        "infinity",
        "4714-11-24 BC",
        "294276-12-31 23:59:59",
        "2025-11-02 01:30",
        "2025-03-09 02:30",
    ],
    "date": ["infinity", "-infinity", "5874897-12-31", "2025-11-02", "2024-01-01", "2025-03-09"],
}


def random_condition(rng, aliases, depth=0):
    if depth < 2 and rng.random() < 0.5:
        a, b = (random_condition(rng, aliases, depth + 1) for _ in range(2))
        return rng.choice(
            [f"({a} AND {b})", f"({a} OR {b})", f"(NOT {a})", f"({a} IS NOT TRUE AND {b})"]
        )

    def bound():
        kind = rng.choice(list(EXTREMES))
        moment, nudge = rng.choice(MOMENTS), rng.choice([-1000, -1, 0, 0, 1, 999, 1000])
        near = f"timestamptz '{moment}Z' + interval '{nudge} us'"
        others = [f"{alias}.created_at" for alias in aliases]
        return rng.choice(
            [
                near,
                near,
                f"({near})::{kind}",
                f"{kind} '{rng.choice(EXTREMES[kind])}'",
                f"NULL::{kind}",
                f"(SELECT {near})",
                *others,
            ]
        )

    time, operator = f"{rng.choice(aliases)}.created_at", rng.choice(
        ["<", "<=", "=", ">=", ">", "<>"]
    )
    return rng.choice(
        [
            f"({time} {operator} {bound()})",
            f"({bound()} {operator} {time})",
            f"({time} BETWEEN {bound()} AND {bound()})",
        ]
    )


@pytest.mark.parametrize("partitioned", [False, True], ids=["plain", "partitioned"])
def test_rows_are_the_same_with_the_rewrite_on_and_off(db, type, partitioned):
    kind, rng = KINDS[type], random.Random(f"{MAJOR} {type} {partitioned}")
    db.execute(
        f"""CREATE DOMAIN key AS {type};
            CREATE TABLE t (id {"key" if rng.random() < 0.5 else type} UNIQUE, n serial)
                {"PARTITION BY RANGE (id); CREATE TABLE rest PARTITION OF t DEFAULT" * partitioned};
            CREATE VIEW v AS SELECT *, extract_timestamp(id) AS created_at FROM t"""
    )
    if partitioned:
        db.execute(
            "SELECT timeid_create_partitions('t', '1 h', '2025-11-02 04:00', '2025-11-02 07:00')"
        )
    db.execute(
        f"""INSERT INTO t SELECT unnest(ARRAY[{kind}_min(at), {kind}_max(at + interval '1 ms')])
            FROM unnest(%s::timestamptz[]) at UNION ALL SELECT NULL
            UNION ALL SELECT {kind}_max('2058-11-03 19:53:47.775Z')""",
        [MOMENTS],
    )
    if type == "uuid":
        db.execute(
            "INSERT INTO t SELECT overlay(id::text PLACING v FROM 15)::uuid"
            " FROM t, unnest('{4, 8}'::text[]) v WHERE n % 3 = 0"
        )
    db.execute("SET enable_seqscan = off; SET jit = off")

    found = 0
    for _ in range(400):
        db.execute(f"SET TimeZone = '{rng.choice(['UTC', 'America/New_York', 'Asia/Kolkata'])}'")
        one, both = random_condition(rng, "a"), random_condition(rng, "ab")
        join = rng.choice(["JOIN", "LEFT JOIN", "RIGHT JOIN"])
        order = "a.created_at " + rng.choice(["", "DESC", "NULLS FIRST", "DESC NULLS LAST"])
        query = rng.choice(
            [
                f"SELECT n FROM v a WHERE {one} ORDER BY n",
                f"SELECT n, {one} FROM v a ORDER BY n",
                f"SELECT a.n, b.n FROM v a {join} v b ON {both} WHERE {rng.choice([one, 'true'])}"
                " ORDER BY 1, 2",
                f"SELECT a.n, b.n FROM v a FULL JOIN v b ON a.n = b.n + 1 AND {both} WHERE {one}"
                " ORDER BY 1, 2",
                f"SELECT n FROM v a WHERE NOT EXISTS (SELECT FROM v b WHERE {both}) ORDER BY n",
                f"SELECT a.created_at::text FROM v a {join} v b ON {both} ORDER BY {order}",
                f"SELECT created_at::text FROM v a WHERE {one} ORDER BY {order} LIMIT 5",
                f"SELECT n FROM v a WHERE {one} ORDER BY {order}, id {rng.choice(['', 'DESC'])}",
                f"SELECT min(created_at)::text, max(created_at)::text FROM v a WHERE {one}",
            ]
        )
        results = []
        for setting in ("on", "off"):
            db.execute(f"SET timeid.enable_key_ranges = {setting}")
            results.append(db.execute(query, prepare=False).fetchall())
        assert results[0] == results[1], query
        found += bool(results[0])
    assert found > 200
