"""Generated queries give the same rows with key ranges on and off, for no more work."""

import random
from contextlib import suppress

import psycopg
import pytest

from plans import KINDS, create_log, explain, on_and_off, work
from support import MAJOR

# Havana's clocks change at midnight, and the last zone's go back across it.
ZONES = ["UTC", "America/New_York", "Asia/Kolkata", "America/Havana", "A4B,M3.2.0,M11.1.0/0:45"]
# Around those changes, and the ends of each kind of id.
MOMENTS = [
    "2025-11-02 03:15",
    "2025-11-02 03:50",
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

    alias, operator = rng.choice(aliases), rng.choice(["<", "<=", "=", ">=", ">", "<>"])
    time, day = f"{alias}.created_at", f"date '{rng.choice(MOMENTS)}' - {rng.randrange(2)}"
    key = f"(SELECT id FROM t WHERE n = {rng.randrange(25)})"
    first, last = (
        rng.choice([f"'{moment}Z'"] * 3 + ["NULL"]) for moment in sorted(rng.choices(MOMENTS, k=2))
    )
    brackets = rng.choice("[(") + rng.choice("])")
    return rng.choice(
        [
            f"({time} {operator} {bound()})",
            f"({bound()} {operator} {time})",
            f"({time} BETWEEN {bound()} AND {bound()})",
            f"({time}::date {operator} {bound()})",
            f"(({time} AT TIME ZONE '{rng.choice(ZONES)}')::date {operator} {day})",
            f"({time} <@ tstzrange({first}, {last}, '{brackets}'))",
            f"(({time}, {alias}.id) {operator} ({bound()}, {key}))",
            f"(({time}, {key}) {operator} ({bound()}, {alias}.id))",
            f"(({bound()}, {key}, 1) {operator} ({time}, {alias}.id, {alias}.n % 3))",
            f"({time} = {bound()} AND {alias}.id {operator} {key})",
            f"id_created_in({alias}.id, {first}, {last})",
        ]
    )


def rows_or_none(db, query):
    """None where it asked for the time of a negative key."""
    with suppress(psycopg.errors.NumericValueOutOfRange):
        return db.execute(query, prepare=False).fetchall()


@pytest.mark.parametrize("shape", ["plain", "partitioned", "with a default partition"])
def test_rows_are_those_of_key_ranges_off_and_of_a_real_column(db, type, shape):
    kind, rng = KINDS[type], random.Random(f"{MAJOR} {type} {shape}")
    partitioned = shape != "plain"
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
    if shape == "partitioned":
        db.execute(
            f"""ALTER TABLE t DETACH PARTITION rest;
                CREATE TABLE early PARTITION OF t
                    FOR VALUES FROM (MINVALUE) TO ({kind}_min('2025-11-02 04:00'));
                CREATE TABLE late PARTITION OF t
                    FOR VALUES FROM ({kind}_min('2025-11-02 07:00')) TO (MAXVALUE);
                INSERT INTO t SELECT * FROM rest WHERE id IS NOT NULL"""
        )
    db.execute("CREATE TABLE twin AS TABLE v; SET enable_seqscan = off; SET jit = off")
    # Each query leaves this row out, but by a condition that no index knows.
    if type == "bigint":
        db.execute(
            """INSERT INTO t VALUES (-1, -1);
               CREATE OR REPLACE VIEW v AS
                   SELECT *, extract_timestamp(id) AS created_at FROM t WHERE n >= 0"""
        )

    found = 0
    for _ in range(400):
        db.execute(f"SET TimeZone = '{rng.choice(ZONES)}'")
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
                f"SELECT max(id::text), count(id) FROM v a WHERE id IS NOT NULL AND {one}",
            ]
        )
        on, off = on_and_off(db, lambda: rows_or_none(db, query))
        assert on == off or off is None, query
        assert on in (None, rows_or_none(db, query.replace(" v ", " twin "))), query
        found += bool(on)
    assert found > 200


INDEXES = [
    "(tenant)",
    "(tenant, id)",
    "(tenant, id DESC)",
    "(n)",
    "(extract_timestamp(id))",
    "(extract_timestamp(id), id)",
    "(tenant, extract_timestamp(id))",
    "(lower(email), extract_timestamp(id))",
    "(extract_timestamp(id)) WHERE tenant = 3",
    "(((extract_timestamp(id) AT TIME ZONE 'UTC')::date))",
    "USING brin (extract_timestamp(id))",
    "USING hash (extract_timestamp(id))",
]


def everyday_query(db, rng):
    """Returns a query whose result is the same whichever way ties are broken."""
    minute = rng.randrange(14_400)
    start = f"(timestamptz '2025-01-01Z' + interval '{minute} min')"
    end = f"({start} + interval '{rng.choice([1, 30, 600, 6000])} min')"
    day = f"date '2025-01-{rng.randint(1, 10)}'"
    cursor = db.value("SELECT quote_literal(id) FROM log WHERE n = %s", minute)
    by_time = [
        f"created_at >= {start}",
        f"created_at < {start}",
        f"created_at = {start}",
        f"created_at BETWEEN {start} AND {end}",
        f"created_at <@ tstzrange({start}, {end})",
        f"created_at::date = {day}",
        f"(created_at AT TIME ZONE 'UTC')::date = {day}",
        f"(created_at, id) {rng.choice('<>')} ({start}, {cursor})",
        f"(created_at > {start} OR created_at = {start} AND id > {cursor})",
        f"(created_at BETWEEN {start} AND {end} OR created_at >= '2025-01-10 20:00Z')",
        f"(created_at BETWEEN {start} AND {end} OR n = 77)",
        "created_at IS NOT NULL",
        "true",
    ]
    others = ["true", "true", "tenant = 3", "lower(email) = 'user7'", f"n = {minute}", "n % 2 = 0"]
    rows = f"v WHERE {rng.choice(by_time)} AND {rng.choice(others)}"
    direction = rng.choice(["", "DESC", "DESC NULLS LAST"])
    return rng.choice(
        [
            f"SELECT count(*), sum(n) FROM {rows}",
            f"SELECT min(created_at), max(created_at) FROM {rows}",
            f"SELECT created_at FROM {rows} ORDER BY created_at {direction} LIMIT 10",
            f"SELECT n FROM {rows} ORDER BY created_at {direction}, id {direction} LIMIT 10",
            f"SELECT created_at FROM {rows} ORDER BY tenant, created_at LIMIT 10",
            f"""SELECT count(*), sum(v.n) FROM v JOIN v i ON i.n IN ({minute}, 9000)
                AND v.created_at BETWEEN i.created_at AND i.created_at + '5 min'""",
            f"""SELECT count(*) FROM (SELECT * FROM {rows}) a JOIN v USING (created_at)""",
        ]
    )


@pytest.mark.parametrize("seed", range(12))
def test_work_is_no_more_with_key_ranges(db, seed):
    rng = random.Random(seed)
    type, random_share = [("bigint", 0), ("uuid", 0), ("uuid", 0.05), ("uuid", 0.8)][seed % 4]
    create_log(db, type, random_share, partitioned=seed % 3 == 1)
    for index in rng.sample(INDEXES, rng.randrange(5)):
        db.execute(f"CREATE INDEX ON log {index}")
    queries = [everyday_query(db, rng) for _ in range(60)]
    if seed % 3 == 2:
        db.execute(
            """ALTER TABLE log ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
               CREATE POLICY mine ON log USING (tenant = current_setting('app.tenant')::integer);
               SET app.tenant = 3"""
        )
    db.execute("VACUUM ANALYZE log")
    db.execute("SET max_parallel_workers_per_gather = 0; SET jit = off")

    saved = 0
    for query in queries:
        (rows_on, on), (rows_off, off) = on_and_off(
            db, lambda: (db.execute(query, prepare=False).fetchall(), work(explain(db, query)))
        )
        assert rows_on == rows_off, query
        # The planner may trade rows for buffers, and min() with max() may scan a range twice.
        assert on.rows <= 2 * off.rows + 50 or on.buffers <= 3 * off.buffers + 20, query
        assert on.buffers <= 10 * off.buffers + 100, query
        saved += off.buffers - on.buffers
    assert saved > 0
