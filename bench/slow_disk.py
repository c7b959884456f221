"""Paced writers on a disk with slow flushes. Without synchronous commit, nextval() never waits."""

import statistics
import time
from collections import defaultdict

from context import Context
from keys import OUR_SNOWFLAKE, SEQUENCE, Key
from report import Table, interleave, medians, progress, seconds
from server import Server

PERCENTILE_TARGETS = {5: 1.2, 50: 1.2}
RATE_TARGETS = {300: 1.0, 1200: 0.9}
SETTINGS = {"timeid.worker_id": 1, "synchronous_commit": "off"}
KEYS = [OUR_SNOWFLAKE, SEQUENCE]
# Both keys get the same arrivals, and one that finds no free client in time is dropped. At this
# rate, the calls that renew the fence are over a thousandth of all.
PACE = ["--rate=1000", "--latency-limit=100", "--random-seed=1"]
# Long enough for several renewals of the fence.
WINDOW_SECONDS = 2


def latencies(server: Server, key: Key, warm_up: float, duration: int) -> list[list[float]]:
    """In milliseconds, by window. idle_cost() reports the first id, which waits for the disk."""
    script = f"INSERT INTO t VALUES ({key.expression})"
    options = ["-n", "-c", 50, "-M", "prepared", "-T", int(warm_up) + duration, "--log", *PACE]
    server.run("pgbench", *options, "-f", "-", stdin=script)
    (log,) = server.folder.glob("pgbench_log.*")
    rows = [line.split() for line in log.read_text().splitlines() if "skipped" not in line]
    log.unlink()
    ended = [int(row[4]) + int(row[5]) / 1e6 for row in rows]
    start = max(ended) - duration
    windows = defaultdict(list)
    for row, at in zip(rows, ended):
        latency, sent_late_by = int(row[2]), int(row[6])
        windows[(at - start) // WINDOW_SECONDS].append((latency - sent_late_by) / 1000)
    return [windows[number] for number in range(duration // WINDOW_SECONDS)]


def calm_percentile(runs: list[list[list[float]]]) -> float:
    """The lower quartile of the windows' own: a stall is in some, but a renewal in every one."""
    percentiles = sorted(statistics.quantiles(window, n=1000)[-1] for run in runs for window in run)
    return percentiles[len(percentiles) // 4]


def measure_percentiles(context: Context, server: Server) -> None:
    table = Table(
        "99.9th percentile of an insert from 50 paced clients, in ms",
        ["Flush, ms", "Snowflake", "`nextval()`"],
    )
    for flush, target in PERCENTILE_TARGETS.items():
        server.slow_disk(flush)
        runs = interleave(
            f"slow disk: {flush} ms a flush",
            KEYS,
            lambda key: latencies(server, key, 1, WINDOW_SECONDS * context.rounds(4)),
            context.rounds(6),
        )
        ours, theirs = map(calm_percentile, runs.values())
        table.rows.append([str(flush), f"{ours:.2f}", f"{theirs:.2f}"])
        what = f"99.9th percentile against `nextval()`'s at {flush} ms a flush"
        context.report.at_most(what, ours / theirs, target)
    context.report.tables.append(table)


def measure_rates(context: Context, server: Server) -> None:
    table = Table(
        "Inserts per second from 50 paced clients, on a slow disk",
        ["Flush, ms", "Snowflake", "`nextval()`"],
    )
    duration = WINDOW_SECONDS * context.rounds(8)
    for flush, target in RATE_TARGETS.items():
        progress(f"slow disk: {flush} ms a flush")
        server.slow_disk(flush)
        runs = [latencies(server, key, 1 + 4 * flush / 1000, duration) for key in KEYS]
        ours, theirs = (sum(map(len, windows)) / duration for windows in runs)
        table.rows.append([f"{flush:,}", f"{ours:,.0f}", f"{theirs:,.0f}"])
        what = f"Snowflake against `nextval()` at {flush:,} ms a flush"
        context.report.at_least(what, round(ours / theirs, 2), target)
    context.report.tables.append(table)


def idle_cost(context: Context, server: Server) -> None:
    server.slow_disk(5)
    connection = server.connect(options="-c synchronous_commit=on")

    def insert(key: Key) -> float:
        time.sleep(1.1)
        return 1000 * seconds(connection, f"INSERT INTO t VALUES ({key.expression})")

    times = medians(interleave("after an idle second", KEYS, insert, context.rounds(5)))
    table = Table("A committed insert after an idle second, at 5 ms a flush", ["Key", "ms"])
    table.rows += [[f"`{key.expression}`", f"{times[key]:.1f}"] for key in KEYS]
    context.report.tables.append(table)


def run(context: Context) -> None:
    server = Server(context.server.bindir).initdb().configure(SETTINGS).allow_slow_disk().start()
    try:
        server.execute(
            "CREATE EXTENSION timeid; CREATE SEQUENCE counter; CREATE TABLE t (id bigint)"
        )
        idle_cost(context, server)
        measure_percentiles(context, server)
        measure_rates(context, server)
    finally:
        server.remove()
