"""Migrating a UUIDv4 key online, while a client keeps writing."""

import random
import threading
import time
from dataclasses import dataclass

from backend import private_kilobytes
from context import Context
from report import Table, progress, seconds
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


def measure(context: Context, rows: int) -> Result:
    progress(f"migration: loading {rows:,} rows")
    context.server.execute(SCHEMA.format(rows=rows), "VACUUM ANALYZE", "CHECKPOINT")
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
    migrator.execute("DROP TABLE children, parents")
    return result


def restart(context: Context, shared_buffers: str | None, max_wal_size: str | None) -> None:
    context.server.stop()
    context.server.configure({"shared_buffers": shared_buffers, "max_wal_size": max_wal_size})
    context.server.start()


def run(context: Context) -> None:
    # Room for the old key's index at both sizes, or this would measure its leaving the cache.
    restart(context, "2GB", "16GB")
    results = {rows: measure(context, rows) for rows in map(context.rows, (1_000_000, 10_000_000))}
    restart(context, None, None)
    table = Table(
        "Migrating a UUIDv4 key, with a tenth as many rows pointing at it",
        ["Rows", "Seconds", "Longest write, ms", "Backfill's peak memory, MB"],
    )
    for rows, result in results.items():
        figures = (result.seconds, 1000 * result.longest_write, result.backfill_kilobytes / 1024)
        table.rows.append([f"{rows:,}", *(f"{figure:,.0f}" for figure in figures)])

    small, large = results.values()
    report = context.report
    report.tables.append(table)
    longest = max(small.longest_write, large.longest_write)
    report.at_most("Migration, longest write", longest, 1, " s")
    report.at_most("Migration, time for ten times the rows", large.seconds / small.seconds, 15)
    growth = large.backfill_kilobytes / max(small.backfill_kilobytes, 1)
    report.at_most("Migration, memory for ten times the rows", growth, 1.5)
