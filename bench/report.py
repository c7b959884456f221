"""What the benchmark's parts measure with, and what they hand back."""

import statistics
import sys
import time
from dataclasses import dataclass, field
from typing import Callable, Mapping, Sequence, TypeVar

from server import Connection

Sample = TypeVar("Sample")
Candidate = TypeVar("Candidate")


@dataclass
class Table:
    title: str
    header: Sequence[str]
    rows: list[Sequence[str]] = field(default_factory=list)

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        return f"### {self.title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


@dataclass
class Bars:
    """One panel of the chart. Shorter is better."""

    title: str
    values: Mapping[str, float]
    ours: set[str]


@dataclass
class Report:
    targets: Table = field(
        default_factory=lambda: Table("Targets", ["What", "Measured", "Target", "Met"])
    )
    tables: list[Table] = field(default_factory=list)
    panels: list[Bars] = field(default_factory=list)

    def at_least(self, what: str, measured: float, target: float, unit: str = "x") -> None:
        self._judge(what, measured, f"at least {target:g}{unit}", unit, measured >= target)

    def at_most(self, what: str, measured: float, target: float, unit: str = "x") -> None:
        self._judge(what, measured, f"at most {target:g}{unit}", unit, measured <= target)

    def _judge(self, what: str, measured: float, target: str, unit: str, met: bool) -> None:
        figure = f"{measured:.2f}" if measured < 20 else f"{measured:,.1f}"
        self.targets.rows.append([what, figure + unit, target, "yes" if met else "**no**"])

    def markdown(self) -> str:
        return "\n".join(table.markdown() for table in self.tables)


def progress(message: str) -> None:
    print(f"  {message}", file=sys.stderr, flush=True)


def seconds(connection: Connection, statement: str) -> float:
    started = time.perf_counter()
    connection.execute(statement, prepare=False)
    return time.perf_counter() - started


def interleave(
    what: str, candidates: Sequence[Candidate], measure: Callable[[Candidate], Sample], rounds: int
) -> dict[Candidate, list[Sample]]:
    """Candidates take turns, in alternating order, so that a slow spell hits them all alike."""
    samples: dict[Candidate, list[Sample]] = {candidate: [] for candidate in candidates}
    for number in range(rounds):
        progress(f"{what}: round {number + 1} of {rounds}")
        for candidate in candidates[:: -1 if number % 2 else 1]:
            samples[candidate].append(measure(candidate))
    return samples


def medians(samples: Mapping[Candidate, Sequence[float]]) -> dict[Candidate, float]:
    return {candidate: statistics.median(values) for candidate, values in samples.items()}


def ratio(numerators: Sequence[float], denominators: Sequence[float]) -> float:
    """Round by round, because a shared machine's speed drifts by more than the margins."""
    return statistics.median(a / b for a, b in zip(numerators, denominators))
