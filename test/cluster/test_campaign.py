"""A short fault campaign. scripts/campaign runs the long one."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from campaign import WORKER_OF_DATABASE, Campaign, create_databases
from support import MAJOR


@pytest.fixture
def server(make_server):
    server = make_server(fake_clock=True)
    create_databases(server)
    return server


def test_no_fault_brings_a_duplicate_or_disorder(server):
    campaign = Campaign(server, seed=MAJOR, largest_batch=3000).run(faults=24, ids=300_000)
    assert not any(campaign.findings().values()), (campaign.findings(), campaign.errors())
    assert len(campaign.faults) == len(Campaign.FAULTS)
    assert campaign.errors()["connection lost"] > 0


def test_checker_finds_duplicates_once_the_fence_is_taken_out(server):
    build, pg_config = server.folder / "build", os.environ["PG_CONFIG"]
    shutil.copytree(Path(os.environ["TIMEID_SANDBOX"], "pg", "build"), build)
    shutil.copy(Path(__file__).with_name("no_fence.c"), build / "src/pg/fence.c")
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

    campaign = Campaign(server, seed=MAJOR, largest_batch=3000).run(faults=12, ids=100_000)
    assert campaign.findings()["duplicates"] > 0
    assert campaign.findings()["out of order"] > 0
