"""Times a plan while one client writes, and the same change with everyone locked out."""

import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Callable, Iterable, Sequence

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


def run_beside(job: Callable[[], float], probe: Callable[[], None], pause: float) -> float:
    """Repeats `probe` until `job` has ended, and returns the job's result."""
    with ThreadPoolExecutor() as pool:
        running = pool.submit(job)
        while not running.done():
            probe()
            time.sleep(pause)
    return running.result()


def run_steps(connection: Connection, plan: str, result: Result) -> float:
    started = time.perf_counter()
    for purpose, statement in connection.rows(plan):
        taken = seconds(connection, statement)
        progress(f"{purpose}: {taken:.2f} s; longest write so far: {result.longest_write:.2f} s")
    return time.perf_counter() - started


def measure_online(context: Context, plan: str, write: str, rows: int) -> Result:
    """`plan` gives purposes and statements. `write` has a place for the number of a row."""
    migrator, writer, result = context.server.connect(), context.server.connect(), Result()
    waits: list[float] = []

    def write_once() -> None:
        waits.append(seconds(writer, write.format(random.randint(1, rows))))
        result.longest_write = max(result.longest_write, waits[-1])
        result.kilobytes = max(result.kilobytes, private_kilobytes(migrator))

    def warm_up() -> float:
        return seconds(migrator, f"SELECT pg_sleep({WARM_UP_SECONDS})")

    warm_up_seconds = run_beside(warm_up, write_once, PAUSE_SECONDS)
    earlier_rate = len(waits) / warm_up_seconds
    waits.clear()
    result.seconds = run_beside(
        lambda: run_steps(migrator, plan, result), write_once, PAUSE_SECONDS
    )
    result.share_of_rate = len(waits) / result.seconds / earlier_rate
    return result


def measure_offline(context: Context, script: str) -> Result:
    connection, result = context.server.connect(), Result()

    def note_memory() -> None:
        result.kilobytes = max(result.kilobytes, private_kilobytes(connection))

    result.seconds = run_beside(lambda: seconds(connection, script), note_memory, 0.01)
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
