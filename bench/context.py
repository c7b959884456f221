from dataclasses import dataclass

from keys import Key
from report import Report
from server import Server


@dataclass
class Context:
    """What each part of the benchmark is given."""

    server: Server
    keys: list[Key]
    report: Report
    is_quick: bool

    def rows(self, count: int) -> int:
        return count // 100 if self.is_quick else count

    def rounds(self, count: int) -> int:
        return 1 if self.is_quick else count
