"""Tables with a view that adds created_at, and what a query's plan did."""

import re
from collections import namedtuple

KINDS = {"uuid": "uuidv7", "bigint": "snowflake"}
ROWS = 28_800
DAY = "created_at >= '2025-01-10' AND created_at < '2025-01-11'"

Work = namedtuple("Work", "rows buffers")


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


def create_log(db, type, random_share=0, partitioned=False, rows=14_400):
    """Ten days of January 2025 for twenty tenants. The first rows have UUIDv4s."""
    timed = f"{KINDS[type]}_min('2025-01-01Z'::timestamptz + n * interval '10 days' / {rows})"
    random = "overlay(overlay(md5(n::text) PLACING '4' FROM 13) PLACING '8' FROM 17)::uuid"
    key = f"CASE WHEN n < {random_share * rows} THEN {random} ELSE {timed} END"
    db.execute(
        f"""CREATE TABLE log (id {type} PRIMARY KEY, n integer, tenant integer, email text)
                {"PARTITION BY RANGE (id)" * partitioned};
            CREATE VIEW v AS SELECT *, extract_timestamp(id) AS created_at FROM log"""
    )
    if partitioned:
        db.execute(
            """SELECT timeid_create_partitions('log', '2 days', '2025-01-01', '2025-01-09');
               CREATE TABLE log_rest PARTITION OF log DEFAULT"""
        )
    db.execute(
        f"""INSERT INTO log SELECT {key if random_share else timed}, n, n % 20, 'User' || n % 97
            FROM generate_series(0, {rows - 1}) n; ANALYZE log"""
    )


def nodes(plan):
    yield plan
    for child in plan.get("Plans", []):
        yield from nodes(child)


def explain(db, query):
    with db.transaction(force_rollback=True):
        cursor = db.execute("EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) " + query, prepare=False)
        return cursor.fetchone()[0][0]["Plan"]


def work(plan):
    """Rows are counted in the tables above only."""
    counters = ["Actual Rows", "Rows Removed by Filter", "Rows Removed by Index Recheck"]
    rows = sum(
        node.get(counter, 0) * node["Actual Loops"]
        for node in nodes(plan)
        for counter in counters
        if "Scan" in node["Node Type"] and re.match("t$|t_p|log", node.get("Relation Name", ""))
    )
    return Work(rows, plan["Shared Hit Blocks"] + plan["Shared Read Blocks"])


def rows_read(db, query):
    return work(explain(db, query)).rows


def on_and_off(db, measure):
    results = []
    for setting in ("off", "on"):
        db.execute(f"SET timeid.enable_key_ranges = {setting}")
        results.insert(0, measure())
    return results
