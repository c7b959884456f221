"""Times a plan while one client writes, and the same change with everyone locked out."""

import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Iterable, Sequence

from backend import private_kilobytes
from context import Context
from report import Table, progress, seconds
from server import Connection

HEADINGS = ["Online, s", "Offline, s", "Longest write, ms", "Writer's rate", "Memory, MB"]
WARM_UP_SECONDS = 2
# Without a pause, the client and its backend would take a whole core from one side only.
PAUSE_SECONDS = 0.002


@dataclass
class Result:
    seconds: float = 0
    longest_write: float = 0
    share_of_rate: float = 0
    kilobytes: int = 0


def typical(results: Sequence[Result]) -> Result:
    """The median round, but the worst wait and memory of any."""
    return Result(
        statistics.median(result.seconds for result in results),
        max(result.longest_write for result in results),
        statistics.median(result.share_of_rate for result in results),
        max(result.kilobytes for result in results),
    )


def run_steps(connection: Connection, plan: str, result: Result) -> float:
    started = time.perf_counter()
    for purpose, statement in connection.rows(plan):
        taken = seconds(connection, statement)
        progress(f"{purpose}: {taken:.2f} s; longest write so far: {result.longest_write:.2f} s")
    return time.perf_counter() - started


def measure_online(context: Context, plan: str, write: str, rows: int) -> Result:
    """`plan` gives purposes and statements. `write` has a place for the number of a row."""
    migrator, writer, result = context.server.connect(), context.server.connect(), Result()

    def write_once() -> None:
        wait = seconds(writer, write.format(random.randint(1, rows)))
        result.longest_write = max(result.longest_write, wait)
        result.kilobytes = max(result.kilobytes, private_kilobytes(migrator))
        time.sleep(PAUSE_SECONDS)

    earlier_writes, writes, until = 0, 0, time.perf_counter() + WARM_UP_SECONDS
    while time.perf_counter() < until:
        write_once()
        earlier_writes += 1
    with ThreadPoolExecutor() as pool:
        steps = pool.submit(run_steps, migrator, plan, result)
        while not steps.done():
            write_once()
            writes += 1
    result.seconds = steps.result()
    result.share_of_rate = (writes / result.seconds) / (earlier_writes / WARM_UP_SECONDS)
    return result


def measure_offline(context: Context, script: str) -> Result:
    connection, result = context.server.connect(), Result()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(seconds, connection, script)
        while not running.done():
            result.kilobytes = max(result.kilobytes, private_kilobytes(connection))
            time.sleep(0.01)
    result.seconds = running.result()
    return result


def report_online(
    context: Context, name: str, runs: Iterable[tuple[int, Result, Result]], limit: float
) -> None:
    """Each run has a number of rows, and the results online and offline. The largest is last."""
    table, report = Table(name, ["Rows", *HEADINGS]), context.report
    for rows, online, offline in runs:
        table.rows.append(
            [
                f"{rows:,}",
                f"{online.seconds:.1f}",
                f"{offline.seconds:.1f}",
                f"{1000 * online.longest_write:,.0f}",
                f"{online.share_of_rate:.0%}",
                f"{online.kilobytes // 1024} (offline {offline.kilobytes // 1024})",
            ]
        )
        run = f"{name}, {rows:,} rows"
        report.at_most(f"{run}, against offline", online.seconds / offline.seconds, limit)
        report.at_most(f"{run}, longest write", online.longest_write, 0.5, " s")
        report.at_least(f"{run}, writer's rate", online.share_of_rate, 0.5)
    report.tables.append(table)
    # Both are bound by the memory that PostgreSQL allows a sort.
    report.at_most(f"{name}, memory against offline", online.kilobytes / offline.kilobytes, 1.5)
