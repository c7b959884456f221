"""A short fault campaign. scripts/campaign runs the long one."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from campaign import WORKER_OF_DATABASE, Campaign, create_databases
from support import MAJOR, REPO, fails


@pytest.fixture
def server(make_server):
    server = make_server(fake_clock=True)
    create_databases(server)
    return server


def test_no_fault_brings_a_duplicate_or_disorder(server):
    campaign = Campaign(server, seed=MAJOR, largest_batch=3000).run(faults=28, ids=300_000)
    assert not any(campaign.findings().values()), (campaign.findings(), campaign.errors())
    assert len(campaign.faults) == len(Campaign.FAULTS)
    assert campaign.errors()["connection lost"] > 0 and len(campaign.followers[0].seen) > 100


def test_long_campaigns_program_reports_its_findings():
    program = Path(__file__).with_name("campaign.py")
    report = subprocess.check_output(
        [sys.executable, "-B", program, "--faults=2", "--ids=1000"],
        env={**os.environ, "PYTHONPATH": str(REPO / "test/cluster/harness")},
    )
    assert b" 0  duplicates\n" in report and b" 0  missed by the follower\n" in report


def rebuild(server, file, change):
    """Has the server's databases use a build in which one file is changed."""
    build, pg_config = server.folder / "build", os.environ["PG_CONFIG"]
    shutil.copytree(Path(os.environ["TIMEID_SANDBOX"], "pg", "build"), build)
    source = (build / file).read_text()
    assert change(source) != source
    (build / file).write_text(change(source))
    tools = subprocess.check_output([pg_config, "--bindir"], text=True).strip()
    subprocess.run(
        ["make", "-s", "-C", build, f"PG_CONFIG={pg_config}", "COPT="],
        check=True,
        env={**os.environ, "PATH": f"{os.environ['PATH']}:{tools}"},
    )
    for database in WORKER_OF_DATABASE:
        server.execute(
            f"UPDATE pg_proc SET probin = '{build}/timeid' WHERE probin = '$libdir/timeid'",
            dbname=database,
        )


def test_library_with_another_layout_of_shared_memory_refuses(server):
    database = min(WORKER_OF_DATABASE)
    server.value("SELECT snowflake_next()")
    rebuild(server, "src/pg/snowflake/shared.c", lambda text: text.replace("SION 1", "SION 2"))
    with fails("55000", "shared memory", "Restart"):
        server.value("SELECT snowflake_next()", dbname=database)
    server.stop()
    assert server.start().value("SELECT snowflake_next()", dbname=database) > 0


def test_checker_finds_duplicates_once_the_fence_is_taken_out(server):
    no_fence = Path(__file__).with_name("no_fence.c").read_text()
    rebuild(server, "src/pg/snowflake/fence.c", lambda _: no_fence)
    campaign = Campaign(server, seed=MAJOR, largest_batch=3000).run(faults=14, ids=100_000)
    assert campaign.findings()["duplicates"] > 0
    assert campaign.findings()["out of order"] > 0


@pytest.mark.parametrize(
    "part, without",
    [
        ("if (since == NOTHING_HELD)", "if (true)"),
        ("\tremember_commit();", "\t(void) 0;"),
        ("\thold_while_prepared();", "\t(void) 0;"),
    ],
    ids=["open", "just committed", "prepared"],
)
def test_follower_misses_rows_once_a_kind_of_holder_is_taken_out(server, part, without):
    rebuild(server, "src/pg/snowflake/holders.c", lambda source: source.replace(part, without))
    campaign = Campaign(server, seed=MAJOR, largest_batch=30)
    campaign.FAULTS = [lambda campaign: time.sleep(1)]
    assert campaign.run(faults=4, ids=0).findings()["missed by the follower"] > 0
