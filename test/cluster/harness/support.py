"""Helpers that several test files use."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from server import major_version

REPO = Path(__file__).resolve().parents[3]
BINDIR = Path(os.environ["TIMEID_BINDIR"])
MAJOR = major_version(BINDIR)


@contextmanager
def fails(sqlstate, *phrases):
    """The block must raise this SQLSTATE, with each phrase in its message, detail or hint."""
    with pytest.raises(psycopg.Error) as caught:
        yield caught
    assert caught.value.sqlstate == sqlstate, caught.value
    for phrase in phrases:
        assert phrase in str(caught.value)


def require(present, what):
    """Skips a test that lacks an optional tool, except in CI, which installs it."""
    if not present:
        (pytest.fail if os.environ.get("TIMEID_REQUIRE_TOOLS") else pytest.skip)(f"needs {what}")
    return present


def require_program(name):
    return require(shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin"), name)


def in_parallel(function, arguments):
    arguments = list(arguments)
    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(function, arguments))


def next_id(connection):
    return connection.value("SELECT snowflake_next()")


def next_ids(connection, count, function="snowflake_next"):
    return connection.value(f"SELECT array_agg({function}()) FROM generate_series(1, %s)", count)


def unix_time(snowflake):
    return (snowflake >> 23) / 1000 + 1704067200


def worker_of(snowflake):
    return snowflake >> 10 & 1023


def strictly_rising(ids):
    return all(earlier < later for earlier, later in zip(ids, ids[1:]))
