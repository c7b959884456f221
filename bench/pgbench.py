"""Times statements against each other with a client that adds next to nothing."""

import statistics
from typing import Sequence

from context import Context


def mean_latencies(context: Context, statements: Sequence[str], *options: str) -> list[float]:
    """In microseconds. Each connection draws lots among them for every transaction, because from
    one run to the next the scheduler changes the rate by far more than a key does."""
    folder, files = context.server.folder, []
    for number, statement in enumerate(statements):
        (folder / f"script{number}").write_text(statement)
        files.append(f"--file=script{number}")
    length = "--transactions=50" if context.is_quick else "--time=2"
    context.server.run("pgbench", "--no-vacuum", "--log", length, *files, *options)

    latencies: list[list[int]] = [[] for _ in statements]
    for log in folder.glob("pgbench_log.*"):
        for line in log.read_text().splitlines():
            latency, script = map(int, line.split()[2:4])
            latencies[script].append(latency)
        log.unlink()
    return [statistics.fmean(samples) for samples in latencies]
