"""Runs the benchmark's parts on one server, and writes a table and a chart."""

import argparse
import os
import re
from pathlib import Path
from typing import Callable

import calls
import chart
import conversions
import inserts
import migration
import partitions
import ranges
import slow_disk
import twins
from context import Context
from keys import install_keys
from report import Report, progress
from server import Server

REPO = Path(__file__).resolve().parents[1]

PARTS: dict[str, Callable[[Context], None]] = {
    "calls": calls.run,
    "memory": calls.run_memory,
    "inserts": inserts.run_bulk,
    "large-inserts": inserts.run_large,
    "close-race": inserts.run_close_race,
    "pgbench": inserts.run_transactions,
    "slow-disk": slow_disk.run,
    "ranges": ranges.run,
    "twins": twins.run,
    "planning": ranges.run_planning,
    "migration": migration.run,
    "pg-rewrite": migration.run_pg_rewrite,
    "migration-tables": migration.run_many_tables,
    "migration-plan": migration.run_planning,
    "partitions": partitions.run,
    "partition-plan": partitions.run_plan,
    "backlog": partitions.run_backlog,
    "drain": partitions.run_drain,
    "conversions": conversions.run,
}
CHARTED = {"calls", "large-inserts"}

SETTINGS = {
    "timeid.worker_id": 16,
    "timeid.worker_count": 16,
    "snowflake.node": 1,
    # These would charge some candidates for work that is not theirs.
    "jit": "off",
    "max_parallel_workers_per_gather": 0,
    "autovacuum": "off",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("bench/run", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(PARTS)}")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, only to see that it runs")
    parser.add_argument("--publish", action="store_true", help="write to docs/, not build/bench/")
    parser.add_argument("--check-arguments", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part {unknown.pop()}; there are: {', '.join(PARTS)}")
    if arguments.publish and arguments.quick:
        parser.error("--quick gives no figures to publish")
    if arguments.publish and len(CHARTED.intersection(arguments.parts)) == 1:
        parser.error(f"publish {' and '.join(sorted(CHARTED))} together: they share the chart")
    return arguments


def describe(server: Server) -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    version = server.value("SHOW server_version").split()[0]
    return f"PostgreSQL {version} on {os.cpu_count()} cores of {(models or ['this machine'])[0]}."


def write(part: str, report: Report, machine: str, folder: Path) -> None:
    """The other parts' results stay, if they come from such a machine."""
    folder.mkdir(parents=True, exist_ok=True)
    page = folder / "benchmarks.md"
    start, end = "<!-- written by bench/run -->\n", "<!-- end of what bench/run writes -->\n"
    before, _, rest = (page.read_text() if page.exists() else start + end).partition(start)
    results, _, after = rest.partition(end)
    pieces = re.split(r"<!-- (\S+) -->\n", results)
    sections = dict(zip(pieces[1::2], pieces[2::2])) if pieces[0].strip() == machine else {}
    sections[part] = report.markdown() + "\n" if report.tables else ""
    results = "".join(f"<!-- {name} -->\n{sections[name]}" for name in PARTS if sections.get(name))
    page.write_text(f"{before}{start}{machine}\n\n{results}{end}{after}")
    print(f"\n{sections[part]}{report.targets.markdown()}", flush=True)


def main() -> None:
    arguments = parse_arguments()
    if arguments.check_arguments:
        return
    server = Server(Path(os.environ["TIMEID_BINDIR"])).initdb().configure(SETTINGS).start()
    try:
        server.execute("CREATE EXTENSION timeid")
        keys, machine = install_keys(server.connect()), describe(server)
        folder = REPO / ("docs" if arguments.publish else "build/bench")
        names, panels = list(dict.fromkeys(arguments.parts or PARTS)), []
        for number, name in enumerate(names, 1):
            progress(f"== {name} ({number} of {len(names)})")
            report = Report()
            PARTS[name](Context(server, keys, report, arguments.quick))
            write(name, report, machine, folder)
            panels += report.panels
            if report.panels and len(panels) == len(CHARTED):
                chart.draw(panels, machine, folder / "benchmarks.png")
        print(f"{machine}\nWritten to {folder}")
    finally:
        server.remove()


if __name__ == "__main__":
    main()
