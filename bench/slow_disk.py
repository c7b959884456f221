"""Paced writers on a disk with slow flushes. Without synchronous commit, nextval() never waits."""

import re

from context import Context
from keys import OUR_SNOWFLAKE, SEQUENCE, Key
from report import Table, progress
from server import Server

TARGETS = {300: 0.9, 1200: 0.5}
SETTINGS = {"timeid.worker_id": 1, "synchronous_commit": "off", "lock_timeout": "100ms"}


def per_second(context: Context, server: Server, key: Key) -> float:
    script = f"\\sleep 20 ms\nINSERT INTO t VALUES ({key.expression})"
    duration = 1 if context.is_quick else 20
    output = server.run("pgbench", "-n", "-c", 50, "-j", 2, "-T", duration, "-f", "-", stdin=script)
    return float(re.findall(r"tps = ([\d.]+)", output)[-1])


def run(context: Context) -> None:
    table = Table(
        "Inserts per second from 50 paced clients, on a slow disk",
        ["Flush, ms", "Snowflake", "`nextval()`"],
    )
    server = Server(context.server.bindir).initdb().configure(SETTINGS).allow_slow_disk().start()
    try:
        server.execute(
            "CREATE EXTENSION timeid; CREATE SEQUENCE counter; CREATE TABLE t (id bigint)"
        )
        for milliseconds, target in TARGETS.items():
            progress(f"slow disk: {milliseconds} ms a flush")
            server.slow_disk(milliseconds)
            ours, theirs = (per_second(context, server, key) for key in (OUR_SNOWFLAKE, SEQUENCE))
            table.rows.append([f"{milliseconds:,}", f"{ours:,.0f}", f"{theirs:,.0f}"])
            what = f"Snowflake against `nextval()` at {milliseconds:,} ms a flush"
            context.report.at_least(what, ours / theirs, target)
    finally:
        server.remove()
    context.report.tables.append(table)
