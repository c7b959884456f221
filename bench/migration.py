"""Widening a key and migrating one, online against offline; and the cost of planning."""

from context import Context
from online import Result, measure_offline, measure_online, report_online, typical
from report import Table, interleave, medians, progress, seconds

SIZES = (1_000_000, 10_000_000)
SCHEMA = """
CREATE TABLE parents (id {key}, n integer, created_at timestamptz DEFAULT now());
INSERT INTO parents (n, created_at) SELECT n, timestamptz '2020-01-01Z' + n * interval '1 s'
    FROM (SELECT generate_series(1, {rows})) series (n);
CREATE TABLE children AS SELECT id AS parent FROM parents WHERE n % 10 = 0;
ALTER TABLE parents ADD PRIMARY KEY (id);
ALTER TABLE children ADD FOREIGN KEY (parent) REFERENCES parents;
CREATE INDEX ON parents (n);
CREATE INDEX ON children (parent);
"""
SMALL_TABLE = """
CREATE TABLE {0} (parent integer NOT NULL REFERENCES parents);
CREATE INDEX ON {0} (parent);
INSERT INTO {0} SELECT generate_series(1, 100);
"""

WRITE = """
WITH added AS (INSERT INTO parents (n) VALUES (0) RETURNING id)
INSERT INTO children (parent) SELECT id FROM added;
UPDATE parents SET created_at = created_at WHERE n = {}
"""

# To the same result, with everyone locked out: each table is written once, and then indexed.
WIDEN_OFFLINE = """
ALTER TABLE children DROP CONSTRAINT children_parent_fkey, ALTER parent TYPE bigint;
ALTER TABLE parents ALTER id TYPE bigint;
ALTER TABLE children ADD FOREIGN KEY (parent) REFERENCES parents;
ANALYZE parents, children;
"""
MIGRATE_OFFLINE = """
CREATE TABLE new_parents AS
    SELECT uuidv7_derive(created_at, id::text) AS id, n, created_at, id AS id_old FROM parents;
CREATE TABLE new_children AS
    SELECT id AS parent FROM children LEFT JOIN new_parents ON id_old = parent;
DROP TABLE children, parents;
ALTER TABLE new_parents RENAME TO parents;
ALTER TABLE new_children RENAME TO children;
ALTER TABLE parents ADD PRIMARY KEY (id), ADD UNIQUE (id_old);
ALTER TABLE children ADD FOREIGN KEY (parent) REFERENCES parents;
CREATE INDEX ON parents (n);
CREATE INDEX ON children (parent);
ANALYZE parents, children;
"""

# It handles one table and no foreign key, so it has less to do.
PG_REWRITE = """
CREATE EXTENSION IF NOT EXISTS pg_rewrite;
ALTER TABLE children DROP CONSTRAINT children_parent_fkey;
CREATE TABLE wide (LIKE parents INCLUDING ALL);
ALTER TABLE wide ALTER id TYPE bigint;
"""


def load(context: Context, key: str, rows: int) -> None:
    progress(f"migration: loading {rows:,} rows")
    context.server.execute(SCHEMA.format(key=key, rows=rows), "VACUUM ANALYZE", "CHECKPOINT")


def compare(
    context: Context, key: str, rows: int, call: str, offline: str
) -> tuple[int, Result, Result]:
    plan, online_results, offline_results = f"SELECT purpose, statement FROM {call}", [], []
    for _ in range(context.rounds(3)):
        load(context, key, rows)
        online_results.append(measure_online(context, plan, WRITE, rows))
        context.server.execute("DROP TABLE children, parents")
        load(context, key, rows)
        offline_results.append(measure_offline(context, offline))
        context.server.execute("DROP TABLE children, parents")
    return rows, typical(online_results), typical(offline_results)


def run_pg_rewrite(context: Context) -> None:
    server = context.server
    if not server.value("SELECT 'pg_rewrite' IN (SELECT name FROM pg_available_extensions)"):
        return
    if server.value("SELECT current_setting('server_version_num')::integer >= 180000"):
        progress("skipped: pg_rewrite cannot copy the NOT NULL constraints of PostgreSQL 18")
        return
    table = Table("Widening with pg_rewrite", ["Rows", "Online, s", "Longest write, ms"])
    plan = "SELECT 'pg_rewrite', $$SELECT rewrite_table('parents', 'wide', 'narrow')$$"
    settings = {"wal_level": "logical", "shared_preload_libraries": "pg_rewrite"}
    if server.value("SELECT current_setting('output_plugin_libraries', true) IS NOT NULL"):
        settings["output_plugin_libraries"] = "pg_rewrite"
    server.stop()
    server.configure(settings).start()
    for rows in map(context.rows, SIZES):
        load(context, "serial", rows)
        server.execute(PG_REWRITE)
        result = measure_online(context, plan, WRITE, rows)
        server.execute("DROP TABLE children, parents, narrow")
        wait = 1000 * result.longest_write
        table.rows.append([f"{rows:,}", f"{result.seconds:.1f}", f"{wait:,.0f}"])
    server.stop()
    server.configure(dict.fromkeys(settings)).start()
    context.report.tables.append(table)


def run(context: Context) -> None:
    for name, key, call, offline, limit in [
        ("Widening", "serial", "timeid_widen_plan('parents')", WIDEN_OFFLINE, 1.3),
        (
            "UUIDv4 to UUIDv7",
            "uuid DEFAULT gen_random_uuid()",
            "timeid_migration_plan('parents', 'created_at')",
            MIGRATE_OFFLINE,
            1.5,
        ),
    ]:
        runs = [compare(context, key, context.rows(rows), call, offline) for rows in SIZES]
        report_online(context, name, runs, limit)


def run_many_tables(context: Context) -> None:
    plan, results = "SELECT purpose, statement FROM timeid_widen_plan('parents')", []
    others = [f"others_{number}" for number in range(99)]
    for _ in range(context.rounds(3)):
        load(context, "serial", 1000)
        context.server.execute(*(SMALL_TABLE.format(name) for name in others), "CHECKPOINT")
        results.append(measure_online(context, plan, WRITE, 1000))
        context.server.execute(f"DROP TABLE {', '.join(others)}, children, parents")
    wait = typical(results).longest_write
    context.report.at_most("Widening with 100 referencing tables, longest write", wait, 0.5, " s")


def run_planning(context: Context) -> None:
    connection, counts = context.server.connect(), (25, 100)
    connection.execute("CREATE SCHEMA planning; SET search_path = planning, public")
    for count in counts:
        connection.execute(f"CREATE TABLE p{count} (id serial PRIMARY KEY, at timestamptz)")
        for n in range(count):
            connection.execute(
                f"""CREATE TABLE c{count}_{n} (link integer NOT NULL REFERENCES p{count});
                    CREATE INDEX ON c{count}_{n} (link)"""
            )

    def measure(count: int) -> float:
        return seconds(connection, f"SELECT * FROM timeid_migration_plan('p{count}', 'at')")

    times = medians(interleave("planning", counts, measure, context.rounds(5)))
    connection.execute("DROP SCHEMA planning CASCADE")
    context.report.at_most("Planning for 100 referencing tables", times[100], 1, " s")
    context.report.at_most("Planning for 100 tables against 25", times[100] / times[25], 5)
