"""Servers that start out on a release. scripts/check-upgrade builds each, and the working tree."""

import os
import shutil
from pathlib import Path

import pytest

from server import Server
from support import BINDIR

SANDBOX = Path(os.environ["TIMEID_SANDBOX"])


@pytest.fixture(scope="session")
def install():
    """Puts a release's files, or the "new" ones, in place under running backends."""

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


@pytest.fixture(params=os.environ["TIMEID_RELEASES"].split())
def release(request):
    return request.param


@pytest.fixture
def server(template, install, release):
    """Has the release's files, and no extension yet."""
    if not (SANDBOX / release).exists():
        pytest.skip(f"{release} does not build for this PostgreSQL")
    install(release)
    server = Server(BINDIR, fake_clock=True).copy_data(template)
    yield server.configure({"fsync": "off", "timeid.worker_id": 1}).start()
    log = server.log.read_text()
    server.remove()
    assert "terminated by signal" not in log


@pytest.fixture
def update(server, install):
    """Creates the old extension as an ordinary owner. The result updates it as that owner."""
    server.connect(user="app").execute("CREATE EXTENSION timeid")

    def update():
        install("new")
        with server.connect(user="app") as owner:
            owner.execute("ALTER EXTENSION timeid UPDATE")

    return update
