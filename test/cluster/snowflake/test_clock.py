"""Snowflakes under a clock that steps back, stops, or leaves the layout's range."""

import threading
import time
from collections import Counter
from datetime import datetime, timezone

import pytest

from server import wait_until
from support import fails, next_id, next_ids, strictly_rising, unix_time

STATS = "SELECT ids_generated, sequence_overflows, clock_skew_errors FROM snowflake_stats"


@pytest.fixture
def server(make_server):
    return make_server(fake_clock=True)


@pytest.fixture
def frozen_at(server):
    moment = int(time.time()) + 10
    server.freeze_clock(moment)
    return moment


def test_backward_clock_error_does_not_reset_the_sequence(server, frozen_at):
    connection = server.connect()
    before = next_ids(connection, 10)
    server.freeze_clock(frozen_at - 5)
    with fails("55000", "clock moved backwards", "is 5 s behind", "max_clock_skew is 1 s"):
        next_id(connection)
    server.freeze_clock(frozen_at)
    assert next_id(connection) == before[-1] + 1
    assert connection.rows(STATS) == [(11, 0, 1)]


def test_step_back_within_the_skew_carries_on(server, frozen_at):
    connection = server.connect()
    before = next_id(connection)
    server.freeze_clock(frozen_at - 1)
    assert next_id(connection) == before + 1

    connection.execute("SET timeid.max_clock_skew = 0")
    with fails("55000", "max_clock_skew is 0 s"):
        next_id(connection)


def test_frozen_clock_lends_milliseconds_until_the_skew_is_used_up(server, frozen_at):
    connection = server.connect(options="-c timeid.max_clock_skew=4ms -c timeid.worker_count=2")
    ids = next_ids(connection, 5 * 2048)
    assert strictly_rising(ids) and unix_time(ids[0]) == frozen_at
    assert list(Counter(id >> 23 for id in ids).values()) == [2048] * 5
    assert connection.rows(STATS) == [(5 * 2048, 4, 0)]
    with fails("55000", "0.005 s behind"):
        next_id(connection)


def test_sleep_in_a_full_millisecond_shows_as_a_wait_and_can_be_cancelled(make_server):
    server = make_server()
    busy, watcher = server.connect(), server.connect()
    last = next_id(busy)

    def cancel_when_asleep():
        waits = "SELECT wait_event_type = 'Extension' FROM pg_stat_activity WHERE pid = %s"
        wait_until(lambda: watcher.value(waits, busy.info.backend_pid), "it sleeps")
        busy.cancel()

    threading.Thread(target=cancel_when_asleep).start()
    with fails("57014"):
        busy.execute("SELECT count(snowflake_next()) FROM (SELECT generate_series(1, 1e9::int)) g")
    # A cancel is sent to the process and to its group, so it may hit a second statement too.
    assert next_id(server.connect()) > last


def test_clock_outside_the_layout_is_an_error_that_changes_nothing(server):
    connection = server.connect()
    for moment in ("2023-12-31 23:59:59", "2058-11-03 19:53:48"):
        server.freeze_clock(datetime.fromisoformat(moment).replace(tzinfo=timezone.utc).timestamp())
        with fails("22008", moment):
            next_id(connection)
    server.shift_clock(0)
    assert abs(unix_time(next_id(connection)) - time.time()) < 30
