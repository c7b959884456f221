"""Key ranges take nothing away: not the user's indexes, a join's other side or a foreign server."""

import pytest

from plans import create_log, explain, nodes, on_and_off, rows_read, work

LATEST = "ORDER BY created_at DESC LIMIT 10"


@pytest.mark.by_version
@pytest.mark.parametrize("partitioned", [False, True], ids=["plain", "partitioned"])
@pytest.mark.parametrize("analyzed", [False, True], ids=["new", "analyzed"])
def test_own_indexes_serve_as_without_key_ranges(db, type, partitioned, analyzed):
    create_log(db, type, partitioned=partitioned)
    db.execute(
        """CREATE INDEX ON log (tenant, extract_timestamp(id));
           CREATE INDEX ON log (lower(email), extract_timestamp(id));"""
        + "ANALYZE log" * analyzed
    )
    recent = "created_at > '2025-01-08'"
    for query in (
        f"SELECT * FROM v WHERE lower(email) = 'user5' AND {recent} {LATEST}",
        f"SELECT * FROM v WHERE {recent} AND tenant = 5 {LATEST}",
        "SELECT * FROM v WHERE created_at IS NOT NULL ORDER BY tenant, created_at LIMIT 10",
    ):
        assert rows_read(db, query) <= 15, query
    db.execute(
        """ALTER TABLE log ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
           CREATE POLICY mine ON log USING (tenant = 3)"""
    )
    assert rows_read(db, f"SELECT * FROM v WHERE created_at < now() {LATEST}") <= 15


@pytest.mark.parametrize("method", ["brin", "hash"])
def test_index_that_cannot_sort_leaves_the_order_to_the_key(db, type, method):
    create_log(db, type)
    db.execute(f"CREATE INDEX ON log USING {method} (extract_timestamp(id)); ANALYZE log")
    assert rows_read(db, f"SELECT * FROM v WHERE created_at < '2025-01-05' {LATEST}") == 10


@pytest.mark.parametrize("partitioned", [False, True], ids=["plain", "partitioned"])
def test_join_of_two_times_uses_either_key(db, type, partitioned):
    create_log(db, type, partitioned=partitioned)
    db.execute(
        """CREATE TABLE few AS SELECT id FROM log WHERE n % 1440 = 7;
           ALTER TABLE few ADD UNIQUE (id);
           CREATE VIEW incidents AS SELECT extract_timestamp(id) AS created_at FROM few;
           ANALYZE few"""
    )
    during = "e.created_at BETWEEN i.created_at AND i.created_at + '5 min'"
    for tables in ("incidents i JOIN v e", "v e JOIN incidents i", "incidents i LEFT JOIN v e"):
        query = f"SELECT e.n FROM {tables} ON {during}"
        assert len(db.rows(query)) == 60 and rows_read(db, query) <= 70, tables


@pytest.mark.parametrize("random_share", [0.5, 0.95, 0.995])
def test_table_of_mostly_random_keys(db, random_share):
    create_log(db, "uuid", random_share, rows=300_000)
    db.execute("SET max_parallel_workers_per_gather = 0")
    for condition in (
        "created_at >= '2025-01-10 23:00Z'",
        "created_at >= '2025-01-10 23:55Z'",
        "created_at BETWEEN '2025-01-10 23:10Z' AND '2025-01-10 23:20Z'",
        "created_at < '2025-01-10 23:20Z'",
        "created_at > '2024-01-01'",
        "created_at::date = '2025-01-10'",
        "created_at IS NOT NULL",
    ):
        query = f"SELECT * FROM v WHERE {condition}"
        plan = explain(db, query)
        # The histogram cannot tell more finely than one of its 100 buckets.
        assert abs(plan["Plan Rows"] - plan["Actual Rows"]) <= 2 * 3000, condition
        on, off = on_and_off(db, lambda: work(explain(db, f"{query} {LATEST}")))
        assert on.buffers <= off.buffers, condition
    bounded = "SELECT * FROM v WHERE created_at BETWEEN '2025-01-10 23:00Z' AND now()"
    assert rows_read(db, f"{bounded} {LATEST}") < 200


@pytest.mark.by_version
def test_or_on_the_time_prunes_no_default_partition(db):
    create_log(db, "bigint", partitioned=True)
    query = """SELECT max(id) FROM v WHERE created_at BETWEEN '2025-01-02' AND '2025-01-03'
                                        OR created_at >= '2025-01-06'"""
    assert db.value(query) == db.value("SELECT id FROM log WHERE n = 14399")


def test_foreign_server_is_sent_nothing_internal(db, connect_again, type):
    create_log(db, type)
    admin = connect_again("postgres")
    admin.execute(
        f"""CREATE EXTENSION postgres_fdw;
            CREATE SERVER remote FOREIGN DATA WRAPPER postgres_fdw OPTIONS (extensions 'timeid',
                host '{db.info.host}', port '{db.info.port}', dbname '{db.info.dbname}');
            CREATE USER MAPPING FOR postgres SERVER remote OPTIONS (user 'postgres');
            CREATE FOREIGN TABLE far (id {type}) SERVER remote OPTIONS (table_name 'log');
            CREATE TABLE shards (id {type}) PARTITION BY RANGE (id);
            CREATE FOREIGN TABLE shard PARTITION OF shards DEFAULT
                SERVER remote OPTIONS (table_name 'log');
            SET plan_cache_mode = force_generic_plan"""
    )
    for table in ("far", "shards"):
        admin.execute(
            f"""PREPARE {table} (timestamptz) AS SELECT id FROM {table}
                WHERE extract_timestamp(id) >= '2025-01-10' AND extract_timestamp(id) < $1"""
        )
        query = f"EXECUTE {table}('2025-01-10 01:00')"
        plan = admin.value("EXPLAIN (VERBOSE, FORMAT JSON) " + query)[0]["Plan"]
        (sent,) = [node["Remote SQL"] for node in nodes(plan) if "Remote SQL" in node]
        assert "_timeid" not in sent and sent.count("extract_timestamp") == 2
        assert ("(id >= " in sent) == (table == "far")
        assert len(admin.rows(query)) == 60


@pytest.mark.parametrize("setting", ["on", "off"])
def test_setting_holds_in_a_parallel_worker(db, connect_again, setting):
    create_log(db, "uuid")
    db.execute(
        """CREATE FUNCTION rows_scanned() RETURNS bigint LANGUAGE plpgsql PARALLEL SAFE AS $$
           DECLARE before bigint := pg_stat_get_xact_tuples_returned('log'::regclass);
           BEGIN
               PERFORM n FROM v WHERE created_at = '2025-01-02';
               RETURN pg_stat_get_xact_tuples_returned('log'::regclass) - before;
           END $$"""
    )
    session = connect_again()
    session.execute(
        f"""SET timeid.enable_key_ranges = {setting};
            SELECT set_config(name, 'on', false) FROM pg_settings
            WHERE name IN ('force_parallel_mode', 'debug_parallel_query')"""
    )
    assert "Gather" in session.column("EXPLAIN SELECT rows_scanned()")[0]
    assert session.value("SELECT rows_scanned()") == {"on": 0, "off": 14_400}[setting]


@pytest.mark.by_version
def test_odd_queries_give_the_same_rows(db):
    create_log(db, "uuid", rows=1440)
    db.execute(
        """CREATE TABLE r (id uuid) PARTITION BY HASH (id);
           CREATE TABLE r1 PARTITION OF r FOR VALUES WITH (MODULUS 1, REMAINDER 0)
               PARTITION BY HASH (id);
           CREATE TABLE r2 PARTITION OF r1 FOR VALUES WITH (MODULUS 1, REMAINDER 0);
           CREATE TABLE options AS VALUES ('time', '2025-01-02Z'), ('all', 'no time');
           INSERT INTO log VALUES (uuidv7_min('2011-12-30 12:00Z'), -1); ANALYZE options;
           SET enable_seqscan = off; SET TimeZone = 'Pacific/Apia'"""
    )
    for query, count in {
        # A union with a partitioned arm, on the nullable side of a join
        """v LEFT JOIN (SELECT id, 1 AS arm FROM r UNION ALL SELECT id, 2 FROM r2) u USING (id)
           WHERE arm IS DISTINCT FROM 2 AND created_at = '2025-01-02Z'""": 1,
        # A cast that only one arm's rows survive
        """options JOIN v ON column1 = 'time' AND created_at = column2::timestamptz
                          OR column1 = 'all' AND created_at = '2025-01-03Z'""": 2,
        # A day that Samoa skipped
        "v WHERE (created_at AT TIME ZONE 'UTC')::date = timestamptz '2011-12-31 00:00+14'": 1,
    }.items():
        assert on_and_off(db, lambda: db.value(f"SELECT count(*) FROM {query}")) == [count] * 2
