"""The fence is overwritten, by setval() or by a subscription FOR ALL SEQUENCES."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from server import wait_until
from support import MAJOR, fails, next_id, next_ids

FENCE = "SELECT last_value FROM snowflake_fence"
NEXT = "SELECT snowflake_next()"
SET_FENCE = "SELECT setval('_timeid.snowflake_fence', %s)"
needs_19 = pytest.mark.skipif(MAJOR < 19, reason="sequences are replicated from PostgreSQL 19")


def crash_into(server, moment):
    server.stop("immediate")
    server.freeze_clock(moment)
    server.start()


@pytest.mark.parametrize("other_tag", [0, 1], ids=["our tag", "another tag"])
@pytest.mark.parametrize("later", [0, 2], ids=["at once", "when a renewal is due"])
def test_next_id_repairs_a_fence_that_was_set_back(make_server, other_tag, later):
    server = make_server({"wal_writer_delay": "10s"}, fake_clock=True)
    moment = int(time.time()) + 10
    server.freeze_clock(moment)
    live = server.connect(user="app")
    last = next_ids(live, 100)[-1]

    for connection in (live, server.connect(user="app")):
        server.value(SET_FENCE, (server.value(FENCE) - (3000 << 22)) ^ other_tag)
        moment += later
        server.freeze_clock(moment)
        before, last = last, next_id(connection)
        assert before < last and server.value(FENCE) >> 22 > last >> 23

    crash_into(server, moment - 2)
    with fails("55000", "clock moved backwards"):
        server.value(NEXT)
    server.freeze_clock(moment)
    assert server.value(NEXT) > last


@pytest.mark.by_version
def test_repair_covers_the_ids_of_other_workers(make_server):
    server = make_server({"timeid.max_clock_skew": "1min"}, fake_clock=True)
    moment = int(time.time()) + 10
    server.freeze_clock(moment + 20)
    other_worker = "-c timeid.worker_id=2"
    ahead = next_id(server.connect(options=other_worker))
    server.freeze_clock(moment)
    server.value(SET_FENCE, 0)
    assert server.value(NEXT) < ahead
    assert server.value(FENCE) >> 22 > ahead >> 23


def test_horizon_does_not_count_on_a_fence_that_is_overwritten_again(make_server):
    server = make_server()
    server.value(NEXT)
    own = server.value(FENCE)
    server.value(SET_FENCE, (own + (5000 << 22)) ^ 1)
    horizon = server.value("SELECT snowflake_horizon()")
    server.value(SET_FENCE, own)
    assert server.value(NEXT) >= horizon > 0


@pytest.mark.skipif(MAJOR < 17, reason="pg_buffercache_evict came with PostgreSQL 17")
def test_overwrite_is_noticed_after_the_fence_has_left_its_buffer(make_server):
    server = make_server(fake_clock=True)
    server.freeze_clock(time.time() + 10)
    live = server.connect()
    next_id(live), next_id(live)
    server.execute(
        "CREATE EXTENSION pg_buffercache",
        """SELECT pg_buffercache_evict(bufferid) FROM pg_buffercache
           WHERE relfilenode = pg_relation_filenode('_timeid.snowflake_fence')""",
        "SELECT count(*) FROM pg_attribute",
    )
    server.value(SET_FENCE, 0)
    assert next_id(live) >> 23 < server.value(FENCE) >> 22


@pytest.mark.parametrize("call", ["snowflake_next()", "snowflake_advance(1)"])
def test_calls_take_a_timeout_while_the_fence_is_overwritten_without_end(make_server, call):
    server = make_server()
    saboteur, victim = server.connect(), server.connect(options="-c statement_timeout=300")
    overwrite = "DO $$ BEGIN LOOP PERFORM setval('_timeid.snowflake_fence', 77); END LOOP; END $$"
    with ThreadPoolExecutor() as pool:
        pool.submit(saboteur.execute, overwrite)
        try:
            wait_until(lambda: server.value(FENCE) == 77, "it is being overwritten")
            with fails("57014"):
                victim.execute(f"DO $$ BEGIN LOOP PERFORM {call}; END LOOP; END $$")
        finally:
            server.value("SELECT pg_terminate_backend(%s)", saboteur.info.backend_pid)


@pytest.fixture
def publisher(make_server):
    server = make_server({"wal_level": "logical"}, worker_id=1, fake_clock=True)
    server.execute(
        "CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_next(), n serial)",
        "CREATE PUBLICATION everything FOR ALL TABLES, ALL SEQUENCES",
    )
    return server


@pytest.fixture
def subscriber(make_server):
    server = make_server({"wal_retrieve_retry_interval": "50ms"}, worker_id=2, fake_clock=True)
    server.execute("CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_next(), n serial)")
    return server


def wait_for_copy(subscriber):
    copied = "SELECT bool_and(srsubstate IN ('s', 'r')) FROM pg_subscription_rel"
    wait_until(lambda: subscriber.value(copied), "tables and sequences are copied")


@needs_19
@pytest.mark.parametrize("lead", [-60, 0], ids=["idle publisher", "busy publisher"])
def test_subscriber_keeps_rising_through_a_copy_and_a_crash(publisher, subscriber, lead):
    live = subscriber.connect(user="app")
    last = next_id(live)
    publisher.shift_clock(lead)
    for command in (
        f"CREATE SUBSCRIPTION s CONNECTION '{publisher.conninfo()}' PUBLICATION everything",
        "ALTER SUBSCRIPTION s REFRESH SEQUENCES",
    ):
        published = publisher.value("INSERT INTO events DEFAULT VALUES RETURNING id")
        subscriber.execute(command)
        wait_for_copy(subscriber)
        assert subscriber.value(FENCE) == publisher.value(FENCE)
        before, last = last, next_id(live)
        assert last > max(before, published)

    subscriber.stop("immediate")
    subscriber.shift_clock(-30)
    with fails("55000", "clock moved backwards"):
        subscriber.start().value(NEXT)
    subscriber.shift_clock(0)
    assert subscriber.value(NEXT) > last

    publisher.execute("INSERT INTO events DEFAULT VALUES")
    wait_until(lambda: subscriber.value("SELECT count(*) FROM events") == 3, "rows still arrive")


@needs_19
def test_ordinary_owner_subscribes_with_the_grants_that_the_manual_gives(publisher, subscriber):
    publisher.execute("INSERT INTO events DEFAULT VALUES")
    subscriber.execute(
        "GRANT pg_create_subscription TO app; GRANT CREATE ON DATABASE postgres TO app",
        "ALTER TABLE events OWNER TO app",
        "GRANT UPDATE ON _timeid.snowflake_fence TO app",
        "GRANT ALL ON _timeid.snowflake_worker_leases TO app",
        f"""CREATE SUBSCRIPTION s CONNECTION '{publisher.conninfo()}' PUBLICATION everything
                WITH (run_as_owner, enabled = false, password_required = false)""",
        "ALTER SUBSCRIPTION s OWNER TO app",
        "ALTER SUBSCRIPTION s ENABLE",
    )
    wait_for_copy(subscriber)
    assert subscriber.value("SELECT last_value FROM events_n_seq") == 1
    assert subscriber.value("SELECT snowflake_next() > max(id) FROM events")
