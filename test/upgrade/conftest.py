"""Servers that start out on the released version. scripts/check-upgrade builds both."""

import os
import shutil
from pathlib import Path

import pytest

from server import Server
from support import BINDIR

SANDBOX = Path(os.environ["TIMEID_SANDBOX"])


@pytest.fixture(scope="session")
def install():
    """Puts the "old" or the "new" files in place as a package does, under running backends."""

    def install(version):
        for file in filter(Path.is_file, (SANDBOX / version).rglob("timeid*")):
            target = SANDBOX / "pg" / file.relative_to(SANDBOX / version)
            target.unlink(missing_ok=True)
            shutil.copy(file, target)

    yield install
    install("new")


@pytest.fixture(scope="session")
def template():
    server = Server(BINDIR).initdb("--wal-segsize=1").configure({"fsync": "off"}).start()
    server.execute(
        "CREATE ROLE app LOGIN; CREATE ROLE web LOGIN; CREATE ROLE ops LOGIN",
        "ALTER DATABASE postgres OWNER TO app; ALTER SCHEMA public OWNER TO app",
    )
    server.stop()
    yield server
    server.remove()


@pytest.fixture
def server(template, install):
    """Has the old files, and no extension yet."""
    install("old")
    server = Server(BINDIR, fake_clock=True).copy_data(template)
    yield server.configure({"fsync": "off", "timeid.worker_id": 1}).start()
    log = server.log.read_text()
    server.remove()
    assert "terminated by signal" not in log
