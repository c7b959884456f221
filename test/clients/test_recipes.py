"""Runs each program that docs/clients.md links to, and holds what it prints against the table."""

import json
import os
import re
import shutil
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from server import Server, free_port
from support import BINDIR, REPO

PAGE = (REPO / "docs" / "clients.md").read_text()
RECIPES = dict(re.findall(r"^\| \[(.+)\]\(\.\./(examples/clients/.+?)\)", PAGE, re.MULTILINE))
RUNNERS = {
    ".py": [sys.executable],
    ".mjs": ["node"],
    ".java": ["java", "-cp", "/usr/share/java/postgresql.jar"],
}


@pytest.fixture
def server():
    server = Server(BINDIR).initdb()
    server.port = free_port()
    # JDBC has no Unix sockets, and a port must not be open to all of the machine's users.
    hba = "local all all trust\nhost all all 127.0.0.1/32 md5\n"
    (server.data / "pg_hba.conf").write_text(hba)
    server.configure({"listen_addresses": "127.0.0.1", "timeid.worker_id": 1, "fsync": "off"})
    yield server.start()
    server.remove()


def test_every_driver_has_a_recipe():
    assert list(RECIPES) == ["psycopg", "asyncpg", "SQLAlchemy", "node-postgres", "JDBC"]


@pytest.mark.parametrize("name", RECIPES)
def test_recipe_gets_every_id_back_whole(server, name):
    password = os.urandom(12).hex()
    server.execute("CREATE EXTENSION timeid", f"ALTER ROLE postgres PASSWORD '{password}'")
    server.psql(re.search(r"```sql\n(.*?)```", PAGE, re.DOTALL)[1])

    # Under the sandbox, where Node.js finds its modules.
    path = Path(shutil.copy(REPO / RECIPES[name], os.environ["TIMEID_SANDBOX"]))
    env = {**server.client_env(), "PGHOST": "127.0.0.1", "PGPASSWORD": password, "TZ": "UTC"}
    output = subprocess.check_output([*RUNNERS[path.suffix], path], env=env, text=True)
    key, batch, snowflake_time, uuid_time, *pages = output.splitlines()

    with server.connect() as connection:
        ids = dict(connection.rows("SELECT url, id::text FROM links ORDER BY links.id"))
    assert list(ids) == ["/one", "/a", "/b", "/c", "/x", "/y"]
    assert [key, *batch.split()] == list(ids.values())[:4]

    made_at = datetime(2024, 1, 1) + timedelta(milliseconds=1161380288898609914 >> 23)
    assert snowflake_time == f"{made_at.isoformat(' ', 'milliseconds').rstrip('0')}+00"
    assert uuid_time == "2022-02-22 19:22:22+00"

    rows = [{"id": id, "url": url} for url, id in ids.items()]
    assert [json.loads(page) for page in pages] == [rows[:4], rows[4:]]
