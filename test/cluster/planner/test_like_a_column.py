"""A key's time leaks, fails and costs as an indexed column would."""

import pytest

from plans import KINDS, ROWS, create, create_log, explain, nodes, on_and_off, rows_read

pytestmark = pytest.mark.by_version
CHECKS = {"uuid": "CHECK (is_uuidv7(id))", "bigint": ""}


def scans_begun(db, query):
    scans = [node for node in nodes(explain(db, query)) if "Relation Name" in node]
    return sum(scan["Actual Loops"] > 0 for scan in scans)


def test_hidden_rows_do_not_move_an_estimate(db):
    create_log(db, "uuid", random_share=0.99)
    db.execute(
        """INSERT INTO log SELECT uuidv7_at('2025-02-01Z'), 0, 4 FROM generate_series(1, 30);
           ALTER TABLE log ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
           CREATE POLICY mine ON log USING (tenant <> 4)"""
    )
    query = "SELECT * FROM v WHERE created_at = '2025-02-01 00:00:00.00{}Z'"
    assert len({explain(db, query.format(ms))["Plan Rows"] for ms in range(3)}) == 1


@pytest.mark.parametrize("partitioned", [False, True], ids=["plain", "partitioned"])
def test_negative_key_outside_the_wanted_rows_is_no_error(db, partitioned):
    create(db, "bigint", partitioned)
    db.execute(
        f"""{"CREATE TABLE rest PARTITION OF t DEFAULT;" * partitioned}
            INSERT INTO t VALUES (-1, -1); CREATE INDEX ON t (abs(n + 0));
            CREATE TABLE u AS SELECT n, timestamptz '2025-01-01 01:00Z' AS at
                FROM generate_series(1, {ROWS}, 10) n; CREATE INDEX ON u (n); ANALYZE"""
    )
    for query in (
        "SELECT min(created_at), max(created_at) FROM v WHERE n > 5",
        "SELECT n FROM v WHERE n > 5 ORDER BY created_at LIMIT 3",
        "SELECT n FROM v JOIN u USING (n) ORDER BY created_at DESC LIMIT 3",
        "SELECT count(*) FROM u JOIN v ON u.n = v.n AND created_at < at WHERE u.n < 30",
    ):
        on, off = on_and_off(db, lambda: db.execute(query, prepare=False).fetchall())
        assert on == off and on, query


def test_bound_is_not_computed_for_a_row_that_the_join_rejects(db, type):
    create(db, type)
    db.execute(
        """CREATE TABLE u (kind, val) AS VALUES ('time', '2025-01-20 23:57Z'), ('other', 'n/a');
           ANALYZE u; SET enable_seqscan = off"""
    )
    query = "SELECT n FROM u LEFT JOIN v ON kind = 'time' AND created_at > val::timestamptz"
    assert db.column(query + " ORDER BY 1") == [ROWS - 2, ROWS - 1, None]


def test_exists_uses_the_key_and_keeps_its_filter(db, type):
    create(db, type)
    db.execute(
        """CREATE INDEX ON t (n); CREATE TABLE incidents AS
           SELECT timestamptz '2025-01-02 00:00:30Z' + n * interval '3 days' AS at
           FROM generate_series(0, 9) n; ANALYZE incidents"""
    )
    if type == "uuid":
        db.execute(
            """INSERT INTO t SELECT overlay(uuidv7_at(at)::text PLACING '4' FROM 15)::uuid, 0
               FROM incidents"""
        )
    near = "created_at BETWEEN at - interval '5 min' AND at + interval '5 min'"
    for test, count in [("EXISTS", 7), ("NOT EXISTS", 3)]:
        for other in ("true", "n % 10 = 0"):
            query = f"SELECT FROM incidents WHERE {test} (SELECT FROM v WHERE {near} AND {other})"
            assert len(db.rows(query)) == count and rows_read(db, query) < 150, query


@pytest.mark.parametrize("plan", ["custom", "generic"])
def test_page_opens_only_its_own_partitions(db, type, plan):
    create(db, type, True, CHECKS[type])
    db.execute(f"SET plan_cache_mode = force_{plan}_plan")
    cursor = f"($1, {KINDS[type]}_min($1))"
    for query, rows in [
        ("v ORDER BY created_at DESC", [ROWS - 1, ROWS - 2]),
        ("v ORDER BY created_at DESC NULLS LAST", [ROWS - 1, ROWS - 2]),
        ("v ORDER BY created_at, n", [0, 1]),
        ("v JOIN (VALUES (0), (1), (2)) u (k) ON n % 3 = k ORDER BY created_at", [0, 1]),
        (f"v WHERE (created_at, id) > {cursor} ORDER BY created_at, id", [1439, 1440]),
        (f"v WHERE (created_at, id) < {cursor} ORDER BY created_at DESC, id DESC", [1437, 1436]),
    ]:
        db.execute(f"DEALLOCATE ALL; PREPARE page (timestamptz) AS SELECT n FROM {query} LIMIT 2")
        page = "EXECUTE page('2025-01-01 23:58Z')"
        assert db.column(page) == rows and scans_begun(db, page) <= 2, query
    assert scans_begun(db, "SELECT max(created_at) FROM v") == 1


def test_or_opens_only_the_partitions_of_its_arms(db, type):
    create(db, type, True)
    arm = "created_at BETWEEN '2025-01-{0} 23:58Z' AND '2025-01-{1} 00:01Z'"
    query = f"SELECT n FROM v WHERE {arm.format(2, 3)} OR {arm.format(17, 18)} ORDER BY n"
    assert db.column(query) == [*range(2878, 2882), *range(24478, 24482)]
    assert scans_begun(db, query) == 4 and rows_read(db, query) == 8


def test_partitions_within_partitions_are_read_in_order(db):
    db.execute(
        """CREATE TABLE t (tenant integer, id bigint, PRIMARY KEY (tenant, id))
               PARTITION BY LIST (tenant);
           CREATE TABLE other PARTITION OF t FOR VALUES IN (1);
           CREATE TABLE own PARTITION OF t FOR VALUES IN (2) PARTITION BY RANGE (id);
           SELECT timeid_create_partitions('own', '1 day', '2025-01-01', '2025-01-06');
           INSERT INTO t SELECT 2, snowflake_min(timestamptz '2025-01-01Z' + n * interval '1 min')
           FROM generate_series(0, 7199) n; ANALYZE t"""
    )
    query = "SELECT extract_timestamp(id)::text FROM t WHERE tenant = 2"
    query += " ORDER BY extract_timestamp(id) DESC LIMIT 1"
    assert db.value(query) == "2025-01-05 23:59:00+00" and scans_begun(db, query) == 1


def test_boundary_within_a_millisecond_and_keys_without_a_time_keep_the_order(db):
    db.execute(
        """CREATE TABLE t (id uuid PRIMARY KEY, n integer) PARTITION BY RANGE (id);
           CREATE TABLE a PARTITION OF t FOR VALUES FROM (MINVALUE) TO (uuidv7_max('2025-01-01Z'));
           CREATE TABLE b PARTITION OF t FOR VALUES FROM (uuidv7_max('2025-01-01Z')) TO (MAXVALUE);
           INSERT INTO t VALUES (uuidv7_min('2025-01-01Z'), 2), (uuidv7_max('2025-01-01Z'), 1),
               ('00000000-0000-4000-8000-000000000000', 3);
           CREATE INDEX ON t (extract_timestamp(id), n); SET enable_sort = off"""
    )
    query = "SELECT n FROM t WHERE {} ORDER BY extract_timestamp(id), n"
    assert db.column(query.format("true")) == [1, 2, 3]
    assert db.column(query.format("is_uuidv7(id)")) == [1, 2]
