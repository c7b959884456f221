"""id_created_in: the rows of the comparison that it stands for, found through the key."""

import random
import re
from datetime import datetime, timedelta, timezone

import pytest

from support import fails

KINDS = pytest.mark.parametrize("type, kind", [("uuid", "uuidv7"), ("bigint", "snowflake")])
START = datetime(2025, 1, 1, tzinfo=timezone.utc)
EDGES = {
    "uuidv7": ["1970-01-01 00:00:00", "10889-08-02 05:31:50.655"],
    "snowflake": ["2024-01-01 00:00:00", "2058-11-03 19:53:47.775"],
}


@KINDS
def test_gives_exactly_the_rows_of_the_comparison(db, type, kind):
    rng = random.Random(1)
    times = [str(START + timedelta(milliseconds=n)) for n in range(5)] + EDGES[kind]
    db.execute(f"CREATE TABLE t (id {type} PRIMARY KEY)")
    db.execute(
        f"""INSERT INTO t SELECT unnest(ARRAY[{kind}_min(at), {kind}_max(at)])
            FROM unnest(%s::timestamptz[]) at""",
        [times],
    )
    if type == "uuid":
        # Other versions that sort among them, and at both ends.
        db.execute(
            """INSERT INTO t SELECT overlay(id::text PLACING version FROM 15)::uuid
               FROM t, unnest('{0, 4, f}'::text[]) version;
               INSERT INTO t VALUES (repeat('0', 32)::uuid), (repeat('f', 32)::uuid)"""
        )
    db.execute(
        """CREATE TABLE bounds AS
           SELECT at + microseconds * interval '1 us' AS at
           FROM unnest(%s::timestamptz[]) at, unnest(%s::integer[]) microseconds
           UNION SELECT unnest('{-infinity, 4000-01-01 BC, 1999-12-31 23:59:59.9995,
                                 200000-01-01, infinity, NULL}'::timestamptz[])""",
        [times, [-1000, -1, 0, 1, 1000, rng.randrange(2, 999)]],
    )
    ((matches, mismatches),) = db.rows(
        """SELECT count(*) FILTER (WHERE expected), count(*) FILTER (WHERE expected <> actual)
           FROM t, bounds since, bounds until, LATERAL (
               SELECT (since.at <= extract_timestamp(id) AND extract_timestamp(id) < until.at)
                          IS TRUE,
                      id_created_in(id, since.at, until.at) IS TRUE) results (expected, actual)"""
    )
    assert matches > 1000 and mismatches == 0

    db.execute("SET enable_seqscan = off")
    by_range = "SELECT count(*) FROM t, bounds a, bounds b WHERE id_created_in(id, a.at, b.at)"
    assert "Index Cond" in "".join(db.column("EXPLAIN " + by_range))
    assert db.value(by_range) == matches


@KINDS
@pytest.mark.parametrize(
    "bounds",
    [
        "'{day}', '{day} 24:00'",
        "date_trunc('day', now()) - interval '1 day', date_trunc('day', now())",
        "$1, $2",
        "(SELECT $1), (SELECT $2)",
    ],
    ids=["constants", "now", "generic", "subqueries"],
)
def test_uses_the_primary_key_of_one_partition(db, type, kind, bounds):
    db.execute(f"CREATE TABLE t (id {type} PRIMARY KEY, filler text) PARTITION BY RANGE (id)")
    today = db.value("SELECT current_date")
    for ago in range(3):
        day = today - timedelta(ago)
        db.execute(
            f"""CREATE TABLE ago_{ago} PARTITION OF t
                FOR VALUES FROM ({kind}_min('{day}')) TO ({kind}_min('{day} 24:00'));
                INSERT INTO t SELECT {kind}_min('{day}'::timestamptz + n * interval '1 h')
                FROM generate_series(0, 23) n"""
        )

    day = today - timedelta(1)
    db.execute("SET search_path = ''; SET plan_cache_mode = force_generic_plan")
    db.execute("SET enable_seqscan = off; SET enable_bitmapscan = off")
    db.execute(
        f"""PREPARE query (timestamptz, timestamptz) AS
            SELECT * FROM public.t WHERE public.id_created_in(id, {bounds.format(day=day)})"""
    )
    call = f"EXECUTE query('{day}', '{day} 24:00')"
    plan = db.column("EXPLAIN (ANALYZE, COSTS OFF) " + call)
    scanned = [line for line in plan if " Scan " in line and "never executed" not in line]
    assert [re.findall(r"Index Scan using (\w+)", line) for line in scanned] == [["ago_1_pkey"]]
    assert any(re.search("Index Cond: .*id >= .* AND .*id <", line) for line in plan)
    assert len(db.rows(call)) == 24


def test_row_estimate_is_that_of_the_key_range(db):
    db.execute(
        """CREATE TABLE t AS SELECT uuidv7_at('2025-01-01'::timestamptz + n * interval '1 min') id
           FROM generate_series(0, 14399) n; ANALYZE t"""
    )
    query = "SELECT * FROM t WHERE id_created_in(id, '2025-01-03', '2025-01-05')"
    estimate = db.value("EXPLAIN (FORMAT JSON) " + query)[0]["Plan"]["Plan Rows"]
    assert estimate == pytest.approx(2880, rel=0.1)


@KINDS
@pytest.mark.parametrize("still_granted", [False, True])
def test_revoking_the_internal_routines_breaks_no_query(
    db, connect_again, type, kind, still_granted
):
    db.execute(
        f"""CREATE TABLE t (id {type} PRIMARY KEY); GRANT ALL ON t TO PUBLIC;
            CREATE INDEX ON t (id) WHERE id_created_in(id, '2030-01-01', 'infinity');
            INSERT INTO t SELECT {kind}_min('2025-01-01'::timestamptz + n * interval '1 min')
            FROM generate_series(0, 9999) n; ANALYZE t"""
    )
    admin = connect_again("postgres")
    admin.execute("REVOKE ALL ON ALL ROUTINES IN SCHEMA _timeid FROM PUBLIC")
    if still_granted:
        admin.execute("GRANT EXECUTE ON ALL ROUTINES IN SCHEMA _timeid TO app")

    admin.execute("SET ROLE app; SET plan_cache_mode = force_generic_plan")
    admin.execute(f"INSERT INTO t VALUES ({kind}_min('2031-01-01'))")
    for condition in (
        "id_created_in(id, $1, $1 + 1)",
        "extract_timestamp(id) >= $1 AND extract_timestamp(id) < '2025-01-03'",
    ):
        admin.execute(f"PREPARE day (date) AS SELECT count(*) FROM t WHERE {condition}")
        plan = "".join(admin.column("EXPLAIN EXECUTE day('2025-01-02')"))
        assert ("_timeid" in plan) == still_granted
        # The plan that was made for one role is not another's.
        for role in ("pg_monitor", "app"):
            admin.execute(f"SET ROLE {role}")
            assert admin.value("EXECUTE day('2025-01-02')") == 1440
        admin.execute("DEALLOCATE day")


def test_needs_its_own_privilege_and_computes_a_costly_key_once(db, connect_again):
    db.execute(
        """CREATE FUNCTION costly(id uuid) RETURNS uuid LANGUAGE plpgsql STABLE
               AS 'BEGIN RETURN id; END';
           CREATE TABLE t AS SELECT gen_random_uuid_v7() AS id"""
    )
    query = "SELECT * FROM t WHERE id_created_in({}, '2025-01-01', now())"
    assert "".join(db.column("EXPLAIN " + query.format("costly(id)"))).count("costly") == 1
    connect_again("postgres").execute(
        "REVOKE ALL ON FUNCTION id_created_in(uuid, timestamptz, timestamptz) FROM PUBLIC"
    )
    with fails("42501"):
        db.execute(query.format("id"))
