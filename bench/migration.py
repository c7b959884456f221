"""Migrating a UUIDv4 key online, while a client keeps writing; and the cost of planning."""

import random
import threading
import time
from dataclasses import dataclass

from backend import private_kilobytes
from context import Context
from report import Table, interleave, medians, progress, seconds
from server import Connection

SCHEMA = """
CREATE TABLE parents AS
    SELECT gen_random_uuid() AS id, n, timestamptz '2020-01-01Z' + n * interval '1 s' AS created_at
    FROM (SELECT generate_series(1, {rows})) series (n);
CREATE TABLE children AS SELECT id AS parent FROM parents WHERE n % 10 = 0;
ALTER TABLE parents ADD PRIMARY KEY (id), ALTER id SET DEFAULT gen_random_uuid(),
    ALTER created_at SET DEFAULT now();
ALTER TABLE children ADD FOREIGN KEY (parent) REFERENCES parents;
CREATE INDEX ON parents (n);
CREATE INDEX ON children (parent);
"""

# To the same result, with everyone locked out: each table is written once, and then indexed.
OFFLINE = """
CREATE TABLE new_parents AS
    SELECT id AS id_old, n, created_at, uuidv7_derive(created_at, id::text) AS id FROM parents;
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

WRITE = """
WITH added AS (INSERT INTO parents (n) VALUES (0) RETURNING id)
INSERT INTO children (parent) SELECT id FROM added;
UPDATE parents SET created_at = created_at WHERE n = {}
"""


@dataclass
class Result:
    seconds: float = 0
    longest_write: float = 0
    backfill_kilobytes: int = 0


def load(context: Context, rows: int) -> None:
    progress(f"migration: loading {rows:,} rows")
    context.server.execute(
        "DROP TABLE IF EXISTS children, parents", SCHEMA.format(rows=rows), "VACUUM ANALYZE"
    )
    context.server.execute("CHECKPOINT")


def measure_online(context: Context, rows: int) -> Result:
    load(context, rows)
    migrator, result, purpose = context.server.connect(), Result(), ""
    finished = threading.Event()

    def keep_writing(writer: Connection) -> None:
        try:
            while not finished.wait(0.01):
                wait = seconds(writer, WRITE.format(random.randint(1, rows)))
                result.longest_write = max(result.longest_write, wait)
                # The other steps are the server's own, and use maintenance_work_mem.
                if purpose.startswith("backfill"):
                    memory = private_kilobytes(migrator)
                    result.backfill_kilobytes = max(result.backfill_kilobytes, memory)
        except Exception:
            result.longest_write = float("inf")
            raise

    thread = threading.Thread(target=keep_writing, args=[context.server.connect()])
    thread.start()
    started = time.perf_counter()
    try:
        plan = "SELECT purpose, statement FROM timeid_migration_plan('parents', 'created_at')"
        for purpose, statement in migrator.rows(plan):
            progress(f"migration: {purpose}: {seconds(migrator, statement):.1f} s")
        result.seconds = time.perf_counter() - started
    finally:
        finished.set()
        thread.join()
    return result


def run(context: Context) -> None:
    table = Table(
        "Migrating a UUIDv4 key, with a tenth as many rows pointing at it",
        ["Rows", "Online, s", "Offline rewrite, s", "Longest write, ms", "Backfill's memory, MB"],
    )
    online, offline = [], []
    for rows in map(context.rows, (1_000_000, 2_000_000, 10_000_000)):
        online.append(result := measure_online(context, rows))
        load(context, rows)
        offline.append(seconds(context.server.connect(), OFFLINE))
        figures = (1000 * result.longest_write, result.backfill_kilobytes / 1024)
        table.rows.append(
            [f"{rows:,}", f"{result.seconds:.1f}", f"{offline[-1]:.1f}"]
            + [f"{figure:,.0f}" for figure in figures]
        )
    context.server.execute("DROP TABLE children, parents")

    (small, middle, large), report = online, context.report
    report.tables.append(table)
    report.at_most("Migration against an offline rewrite", middle.seconds / offline[1], 4)
    report.at_most("Migration, longest write", max(r.longest_write for r in online), 1, " s")
    report.at_most("Migration, time for ten times the rows", large.seconds / small.seconds, 12)
    growth = large.backfill_kilobytes / max(small.backfill_kilobytes, 1)
    report.at_most("Migration, memory for ten times the rows", growth, 1.5)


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
