import itertools
import os

import pytest

from server import Server
from support import BINDIR

SMALL_AND_QUICK = {"fsync": "off", "shared_buffers": "32MB", "autovacuum": "off"}
database_numbers = itertools.count()
# Only on request: it needs a server with assertions, and a test then takes many minutes.
DISCARDS_CACHES = os.environ.get("TIMEID_DISCARD_CACHES")


@pytest.hookimpl(hookwrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    """The shared server discards its caches for the test's body, but not for its fixtures."""
    server = DISCARDS_CACHES and pyfuncitem.funcargs.get("shared_server")
    if server:
        server.configure({"debug_discard_caches": 1})
        assert server.value("SHOW debug_discard_caches") == "1", "the server has no assertions"
    yield
    if server:
        server.configure({"debug_discard_caches": None})


@pytest.fixture(scope="session")
def template():
    """A stopped server with the extension and the ordinary role `app`, for the others to copy."""
    server = Server(BINDIR).initdb("--wal-segsize=1").configure(SMALL_AND_QUICK).start()
    server.execute("CREATE EXTENSION timeid", "CREATE ROLE app LOGIN")
    server.stop()
    yield server
    server.remove()


@pytest.fixture
def make_server(template):
    """Starts servers of the test's own. They are worker 1, unless told otherwise."""
    servers = []

    def make(settings=None, *, worker_id=1, env=None, fake_clock=False, standby_of=None):
        server = Server(BINDIR, fake_clock)
        servers.append(server)
        if standby_of:
            standby_of.run("pg_basebackup", "-D", server.data, "-R", "-N", "-c", "fast")
        else:
            server.copy_data(template)
        server.env.update(env or {})
        if DISCARDS_CACHES:
            server.configure({"debug_discard_caches": 1})
        server.configure({**SMALL_AND_QUICK, "timeid.worker_id": worker_id, **(settings or {})})
        return server.start()

    yield make
    for server in servers:
        print(server.log.read_text(errors="replace")[-4000:])
        server.remove()


@pytest.fixture(scope="session")
def shared_server(template):
    """For tests that need only a database, and leave the server's clock and settings alone."""
    server = Server(BINDIR).copy_data(template)
    yield server.configure({**SMALL_AND_QUICK, "timeid.worker_id": 1}).start()
    server.remove()


@pytest.fixture
def make_database(shared_server):
    """Creates empty databases owned by `app`, and returns their names."""
    names = []

    def make(options=""):
        names.append(f"db{next(database_numbers)}")
        shared_server.execute(f"CREATE DATABASE {names[-1]} OWNER app TEMPLATE template0 {options}")
        # Before 15, the bootstrap superuser owns it.
        shared_server.execute("ALTER SCHEMA public OWNER TO app", dbname=names[-1])
        return names[-1]

    yield make
    for name in names:
        shared_server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def db(shared_server, make_database):
    """A connection of `app`, who is no superuser, to a new database with the extension."""
    with shared_server.connect(make_database(), "app") as connection:
        connection.execute("CREATE EXTENSION timeid")
        yield connection


@pytest.fixture
def connect_again(shared_server, db):
    """Opens more connections to the database of `db`."""
    return lambda user="app", **options: shared_server.connect(db.info.dbname, user, **options)
