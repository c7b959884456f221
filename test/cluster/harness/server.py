"""Real PostgreSQL servers for the tests and the benchmark, some with a clock that can be moved."""

from __future__ import annotations

import glob
import os
import pwd
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

import psycopg

# PostgreSQL refuses to run as root.
SERVER_USER = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
AS_SERVER_USER: dict[str, Any] = (
    {"user": SERVER_USER.pw_uid, "group": SERVER_USER.pw_gid, "extra_groups": []}
    if os.geteuid() == 0
    else {}
)
STOP_SIGNALS = {"fast": signal.SIGINT, "immediate": signal.SIGQUIT}


class Connection(psycopg.Connection[tuple[Any, ...]]):
    def rows(self, query: str, *params: Any) -> list[tuple[Any, ...]]:
        return self.execute(query, params or None).fetchall()

    def column(self, query: str, *params: Any) -> list[Any]:
        return [row[0] for row in self.rows(query, *params)]

    def value(self, query: str, *params: Any) -> Any:
        ((value,),) = self.rows(query, *params)
        return value


def wait_until(condition: Callable[[], Any], what: str, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(0.01)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def find_libfaketime() -> str:
    found = glob.glob("/usr/lib*/**/faketime/libfaketime.so.1") + glob.glob(
        "/usr/lib*/faketime/libfaketime.so.1"
    )
    if not found:
        raise RuntimeError("libfaketime is not installed")
    return found[0]


class Server:
    """A data folder and its postmaster, reached through a private socket."""

    def __init__(self, bindir: Path, fake_clock: bool = False) -> None:
        self.bindir = bindir
        self.folder = Path(tempfile.mkdtemp(prefix="s", dir=os.environ["TIMEID_SANDBOX"]))
        os.chown(self.folder, SERVER_USER.pw_uid, -1)
        self.data = self.folder / "data"
        self.log = self.folder / "log"
        self.port = 5432
        self.postmaster: subprocess.Popen[bytes] | None = None
        self.settings: dict[str, Any] = {
            "listen_addresses": "",
            "unix_socket_directories": self.folder,
            "timezone": "UTC",
        }
        self.env: dict[str, str] = {}
        if fake_clock:
            self.env = {
                "LD_PRELOAD": find_libfaketime(),
                "FAKETIME_TIMESTAMP_FILE": str(self.folder / "clock"),
                "FAKETIME_NO_CACHE": "1",
                "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            }
            self.shift_clock(0)

    def run(self, program: str, *arguments: Any, stdin: str | None = None) -> str:
        """Runs one of PostgreSQL's programs against this server, and returns its output."""
        done = subprocess.run(
            [self.bindir / program, *map(str, arguments)],
            env=self.client_env(),
            cwd=self.folder,
            input=stdin,
            capture_output=True,
            text=True,
            **AS_SERVER_USER,
        )
        if done.returncode != 0:
            raise RuntimeError(f"{program} failed:\n{done.stdout}{done.stderr}")
        return str(done.stdout)

    def psql(self, script: str, *arguments: Any) -> str:
        return self.run("psql", "-XqAt", "-v", "ON_ERROR_STOP=1", *arguments, stdin=script)

    def client_env(self) -> dict[str, str]:
        return {
            "PATH": os.environ["PATH"],
            "PGHOST": str(self.folder),
            "PGPORT": str(self.port),
            "PGUSER": "postgres",
            "PGDATABASE": "postgres",
            "PGCLIENTENCODING": "UTF8",
        }

    def initdb(self, *options: str) -> Server:
        common = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        self.run("initdb", "-D", self.data, *common, *options)
        with open(self.data / "postgresql.conf", "a") as conf:
            conf.write("include 'settings.conf'\n")
        self.configure({})
        return self

    def copy_data(self, stopped: Server) -> Server:
        subprocess.run(["cp", "-a", stopped.data, self.data], check=True)
        return self

    def configure(self, settings: Mapping[str, Any]) -> Server:
        """Changes the configuration file; None removes a setting. A running server reloads."""
        # The stamp shows when the file is read; pg_conf_load_time() may be frozen.
        stamp = str(time.monotonic_ns())
        self.settings.update({**settings, "test.stamp": stamp})
        conf = self.data / "settings.conf"
        lines = [f"{name} = '{to}'\n" for name, to in self.settings.items() if to is not None]
        self._replace(conf, "".join(lines))
        if self.postmaster:
            with self.connect() as connection:
                connection.execute("SELECT pg_reload_conf()")
                wait_until(lambda: connection.value("SHOW test.stamp") == stamp, "it is reloaded")
            # The postmaster accepts again only when it has signalled every other backend too.
            self.connect().close()
        return self

    def start(self) -> Server:
        self.configure({"port": self.port})
        with open(self.log, "ab") as log:
            self.postmaster = subprocess.Popen(
                [self.bindir / "postgres", "-D", self.data],
                env={"PATH": os.environ["PATH"], "TZ": "UTC", **self.env},
                cwd=self.folder,
                stdout=log,
                stderr=log,
                **AS_SERVER_USER,
            )
        self.wait_until_ready()
        return self

    def wait_until_ready(self) -> None:
        def accepts_connections() -> bool:
            if not self.postmaster or self.postmaster.poll() is not None:
                raise RuntimeError(f"the server is down:\n{self.log.read_text()}")
            try:
                self.connect().close()
            except psycopg.OperationalError:
                return False
            return True

        wait_until(accepts_connections, "the server is up")

    def stop(self, mode: str = "fast") -> None:
        if self.postmaster:
            self.postmaster.send_signal(STOP_SIGNALS[mode])
            self.postmaster.wait(60)
            # libfaketime cleans these up only when a process leaves by exit().
            for leftover in glob.glob(f"/dev/shm/*faketime_*_{self.postmaster.pid}"):
                os.remove(leftover)
            self.postmaster = None

    def crash_backend(self, pid: int) -> None:
        """Kills a backend outright, so that the postmaster starts shared memory afresh."""
        restarts = self.log.read_text().count("reinitializing")
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: self.log.read_text().count("reinitializing") > restarts, "it recovers")
        self.wait_until_ready()

    def remove(self) -> None:
        self.stop("immediate")
        shutil.rmtree(self.folder)

    def conninfo(self, dbname: str = "postgres", user: str = "postgres") -> str:
        return f"host={self.folder} port={self.port} dbname={dbname} user={user}"

    def connect(self, dbname: str = "postgres", user: str = "postgres", **more: Any) -> Connection:
        connection = Connection.connect(
            self.conninfo(dbname, user), autocommit=True, client_encoding="UTF8", **more
        )
        assert isinstance(connection, Connection)
        return connection

    def execute(self, *statements: str, dbname: str = "postgres") -> None:
        with self.connect(dbname) as connection:
            for statement in statements:
                connection.execute(statement)

    def value(self, query: str, *params: Any, dbname: str = "postgres") -> Any:
        with self.connect(dbname) as connection:
            return connection.value(query, *params)

    def allow_slow_disk(self) -> Server:
        """From the next start on, slow_disk() can delay every flush."""
        library = self.folder / "slow_disk.so"
        source = Path(__file__).with_name("slow_disk.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
        self.env["LD_PRELOAD"] = f"{self.env.get('LD_PRELOAD', '')} {library}"
        self.env["SLOW_DISK_FILE"] = str(self.folder / "flush_ms")
        self.slow_disk(0)
        return self.configure({"fsync": "on", "wal_sync_method": "fdatasync"})

    def slow_disk(self, milliseconds: int) -> None:
        self._replace(self.folder / "flush_ms", str(milliseconds))

    def shift_clock(self, seconds: float) -> None:
        """Sets the server's clock running at this distance from the real one."""
        self._replace(self.folder / "clock", f"{seconds:+.6f}")
        self._check_clock(lambda: time.time() + seconds)

    def run_clock_from(self, unix_time: float) -> None:
        self.shift_clock(unix_time - time.time())

    def freeze_clock(self, unix_time: float) -> None:
        """To a quarter of a second, which is exact in binary."""
        frozen = int(4 * unix_time) / 4
        moment = datetime.fromtimestamp(frozen, timezone.utc)
        self._replace(self.folder / "clock", f"{moment:%Y-%m-%d %H:%M:%S.%f}")
        self._check_clock(lambda: frozen)

    def _check_clock(self, expected: Callable[[], float]) -> None:
        if self.postmaster:
            earliest = expected() - 0.01
            actual = self.value("SELECT clock_timestamp()").timestamp()
            assert earliest <= actual <= expected() + 0.01, "the fake clock did not take"

    @staticmethod
    def _replace(path: Path, text: str) -> None:
        # Atomically: libfaketime kills a process that reads half a file.
        draft = path.with_suffix(".new")
        draft.write_text(text)
        draft.chmod(0o644)
        draft.replace(path)


def major_version(bindir: Path) -> int:
    words: Sequence[str] = subprocess.check_output([bindir / "postgres", "-V"], text=True).split()
    return int(re.split(r"\D", words[2])[0])
