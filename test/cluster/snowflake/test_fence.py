"""The fence: Snowflakes keep rising when shared memory is lost and the clock comes back earlier."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

from server import Server, wait_until
from support import BINDIR, MAJOR, fails, in_parallel, next_id, next_ids, unix_time, worker_of

FENCE = "SELECT last_value FROM snowflake_fence"
NEXT = "SELECT snowflake_next()"


@pytest.fixture
def server(make_server):
    # The WAL writer must not do the fence's flushing for it.
    return make_server({"wal_writer_delay": "10s"}, fake_clock=True)


def freeze_ahead(server, seconds=10):
    moment = int(time.time()) + seconds
    server.freeze_clock(moment)
    return moment


def restart(server, at, mode="immediate"):
    server.stop(mode)
    server.freeze_clock(at)
    server.start()


@pytest.mark.parametrize("mode", ["immediate", "fast"])
def test_ids_keep_rising_after_crash_with_clock_set_back(server, mode):
    moment = freeze_ahead(server)
    connection = server.connect(user="app")
    connection.execute("BEGIN")
    handed_out = next_ids(connection, 100)

    restart(server, moment - 10, mode)
    stored = server.value(FENCE)
    with fails("55000", "clock moved backwards", "11 s behind", "restart or failover"):
        server.value(NEXT)
    assert server.value(FENCE) == stored
    assert server.value("SELECT (ids_generated, clock_skew_errors)::text FROM snowflake_stats") == (
        "(0,1)"
    )

    server.freeze_clock(moment)
    assert server.value(NEXT) > handed_out[-1]


def test_fence_outlives_a_rolled_back_subtransaction_and_a_killed_backend(server):
    freeze_ahead(server)
    connection = server.connect()
    with connection.transaction(), connection.transaction(force_rollback=True):
        before = next_id(connection)
    server.crash_backend(connection.info.backend_pid)
    assert min(in_parallel(lambda _: server.value(NEXT), range(4))) > before


def test_fence_is_a_second_ahead_and_written_once_in_that_second(server):
    moment = freeze_ahead(server)
    first, second = server.connect(), server.connect()
    id = next_id(first)
    stored = server.value(FENCE)
    assert stored >> 22 == (id >> 23) + 1000

    next_ids(second, 5000)
    assert server.value(FENCE) == stored
    server.freeze_clock(moment + 1)
    next_id(first)
    assert server.value(FENCE) == stored + (1000 << 22)


def test_renewal_waits_for_no_flush_and_no_lock_timeout_fails(make_server):
    server = make_server({"lock_timeout": "1ms", "synchronous_commit": "off"}, fake_clock=True)
    server.stop()
    server.allow_slow_disk().start().slow_disk(500)
    moment = freeze_ahead(server)
    first = min(in_parallel(lambda _: server.value(NEXT), range(3)))
    lead = (server.value(FENCE) >> 22) - (first >> 23)
    assert 2000 <= lead <= 8000

    # The renewal is due, and its flush is as long as we like.
    server.freeze_clock(moment + (lead - 1) // 1000)
    renewer = server.connect()
    server.slow_disk(3000)
    renewal = next_id(renewer)
    written = renewer.value("SELECT pg_current_wal_insert_lsn()::text")
    assert server.value(FENCE) >> 22 >= (renewal >> 23) + 2000
    assert server.value(NEXT) > first and server.value("SELECT snowflake_horizon()") > first
    assert server.value("SELECT pg_current_wal_flush_lsn() < %s", written)
    server.slow_disk(0)
    assert server.value("SELECT snowflake_reset_clock()") is None

    # A crash waits out the long lead, and takes it for no fault of the clock.
    reserved = unix_time(server.value(FENCE) >> 22 << 23)
    assert reserved - unix_time(renewal) >= 2
    server.stop("immediate")
    server.run_clock_from(reserved - 2.5)
    assert unix_time(server.start().value(NEXT)) >= reserved


def test_no_id_relies_on_a_renewal_that_is_not_on_disk(server):
    connection = server.connect()
    is_flushed = "SELECT pg_current_wal_flush_lsn() >= %s"
    moment = freeze_ahead(server)
    connection.execute("BEGIN")
    next_id(connection)

    server.freeze_clock(moment + 0.75)
    assert (next_id(connection) >> 23) + 1000 == connection.value(FENCE) >> 22
    written = connection.value("SELECT pg_current_wal_insert_lsn()::text")
    server.freeze_clock(moment + 1.25)
    last = next_id(connection)
    assert connection.value(is_flushed, written)
    restart(server, moment + 1.25)
    assert server.value(NEXT) > last


def test_open_transaction_holds_up_nobody_and_leaves_lastval_alone(server):
    moment = freeze_ahead(server)
    idle, other = server.connect(), server.connect(options="-c lock_timeout=5s")
    idle.execute("CREATE SEQUENCE counter START 7; SELECT nextval('counter'); BEGIN")
    before = next_id(idle)
    server.freeze_clock(moment + 5)
    assert next_id(other) > before
    assert idle.value("SELECT lastval()") == 7


def test_ordinary_owner_cannot_move_the_fence(db):
    next_id(db)
    for statement in (
        "SELECT setval('_timeid.snowflake_fence', 0)",
        "ALTER SEQUENCE _timeid.snowflake_fence RESTART",
        "SELECT snowflake_advance(1)",
        "SELECT snowflake_reset_clock()",
    ):
        with fails("42501"):
            db.execute(statement)
    assert db.value("SELECT current_user") == "app"


def advice(server):
    return server.connect(user="app").rows("SELECT finding, advice FROM timeid_advise()")


@pytest.mark.parametrize("change", ["RESTART", "SET UNLOGGED"])
def test_tampered_fence_is_an_error_until_it_is_repaired(server, change):
    if change == "SET UNLOGGED" and MAJOR < 15:
        pytest.skip("unlogged sequences came with PostgreSQL 15")
    moment = freeze_ahead(server)
    live = server.connect()
    before = next_id(live)
    server.execute(f"ALTER SEQUENCE _timeid.snowflake_fence {change}")
    with fails("55000", "the Snowflake fence"):
        next_id(live)
    restart(server, moment)
    with fails("55000", "the Snowflake fence"):
        server.value(NEXT)

    ((finding, text),) = advice(server)
    assert finding == "tampered fence"
    server.execute(text.partition("run: ")[2] or f"SELECT snowflake_advance({before})")
    assert server.value(NEXT) > before and advice(server) == []


def test_clients_that_retry_during_the_repair_get_no_old_id(server):
    moment = freeze_ahead(server)
    before = next_ids(server.connect(), 50)[-1]
    server.execute("ALTER SEQUENCE _timeid.snowflake_fence RESTART")
    restart(server, moment)

    def retry_or_repair(number):
        with server.connect() as connection:
            if number == 0:
                time.sleep(0.1)
                connection.execute(f"SELECT snowflake_advance({before})")
            while True:
                with suppress(psycopg.errors.ObjectNotInPrerequisiteState):
                    return next_id(connection)

    assert min(in_parallel(retry_or_repair, range(5))) > before


def test_script_that_changes_every_owner_stops_no_id_and_is_reported(server):
    server.execute(
        "ALTER SCHEMA _timeid OWNER TO app; ALTER TABLE _timeid.snowflake_fence OWNER TO app"
    )
    assert server.value(NEXT) > 0
    ((finding, text),) = advice(server)
    assert finding == "tampered fence" and "belongs to app" in text


def test_fence_that_a_rollback_would_take_back_issues_nothing(server):
    freeze_ahead(server)
    with server.connect() as admin:
        before = next_id(admin)
        with fails("55000", "altered in this transaction"), admin.transaction():
            admin.execute("ALTER SEQUENCE _timeid.snowflake_fence CACHE 2")
            next_id(admin)
        assert next_id(admin) > before


def test_role_that_can_set_the_fence_is_reported(server):
    server.execute("GRANT ALL ON ALL SEQUENCES IN SCHEMA _timeid TO app")
    ((finding, text),) = advice(server)
    server.execute(text.partition("run: ")[2])
    assert finding == "tampered fence" and advice(server) == []


def test_cancelled_wait_for_the_fence_changes_nothing(server):
    moment = freeze_ahead(server)
    before = server.value(NEXT)
    # Two seconds short: each attempt sleeps for one, finds the clock no further, and fails.
    restart(server, moment - 1)
    stored, connection, done = server.value(FENCE), server.connect(), threading.Event()

    def cancel_sleeper():
        while not done.is_set():
            server.execute(
                "SELECT pg_cancel_backend(pid) FROM pg_stat_activity "
                "WHERE wait_event_type = 'Extension'"
            )

    def is_cancelled():
        with pytest.raises(Exception) as caught:
            next_id(connection)
        return caught.value.sqlstate == "57014"

    canceller = threading.Thread(target=cancel_sleeper)
    canceller.start()
    try:
        wait_until(is_cancelled, "a wait is cancelled")
    finally:
        done.set()
        canceller.join()
    assert server.value(FENCE) == stored
    server.freeze_clock(moment + 1)
    assert server.value(NEXT) > before


def test_dropping_and_creating_the_extension_under_a_live_connection(server):
    moment = freeze_ahead(server)
    live = server.connect()
    first = next_id(live)
    server.execute("DROP EXTENSION timeid", "CREATE EXTENSION timeid")
    second = next_id(live)
    assert second > first

    # The live connection must have written the new fence, not trusted its memory of the old one.
    restart(server, moment)
    assert server.value(NEXT) > second


def test_database_made_from_a_template_inherits_the_fence(server):
    moment = freeze_ahead(server)
    server.execute("CREATE DATABASE original")
    server.execute("CREATE EXTENSION timeid", dbname="original")
    before = server.value(NEXT, dbname="original")
    server.execute("CREATE DATABASE copy TEMPLATE original")
    assert server.value(NEXT, dbname="copy") == before + 1

    restart(server, moment - 10)
    with fails("55000", "clock moved backwards"):
        server.value(NEXT, dbname="copy")


def test_promoted_standby_with_a_slow_clock_repeats_nothing(server, make_server):
    standby = make_server(standby_of=server, fake_clock=True)
    moment = freeze_ahead(server, 30)
    connection = server.connect()
    connection.execute("BEGIN")
    handed_out = next_ids(connection, 100)
    wait_until(lambda: standby.value(FENCE) == server.value(FENCE), "the fence is replicated")

    with fails("25006"):
        standby.value(NEXT)
    assert standby.value("SELECT is_uuidv7(gen_random_uuid_v7())")

    server.stop("immediate")
    assert standby.value("SELECT pg_promote()")
    standby.freeze_clock(moment - 10)
    with fails("55000", "restart or failover"):
        standby.value(NEXT)
    standby.freeze_clock(moment)
    after = standby.value(NEXT)
    assert after > handed_out[-1] and worker_of(after) == worker_of(handed_out[0])


def test_advance_after_a_restore_puts_new_ids_above_the_restored(server, make_server):
    moment = freeze_ahead(server)
    server.execute("SET timeid.region_id = 7", "CREATE TABLE t AS SELECT snowflake_next() AS id")
    target = make_server(fake_clock=True)
    target.psql(server.run("pg_dump"))
    advance = "SELECT snowflake_advance(max(id)) FROM t"

    target.freeze_clock(moment - 2)
    with fails("55000", "2 s ahead"):
        target.execute(advance)
    assert target.value(FENCE) == 0
    assert unix_time(target.value(NEXT)) == moment - 2

    target.freeze_clock(moment)
    target.execute(advance)
    assert target.value("SELECT snowflake_next() > max(id) FROM t")
    with fails("22003"):
        target.execute("SELECT snowflake_advance(-1)")


def test_advance_outlives_a_crash(server):
    moment = freeze_ahead(server)
    imported = server.value("SELECT snowflake_max(now())")
    server.connect().execute(f"BEGIN; SELECT snowflake_advance({imported})")
    restart(server, moment)
    assert server.value(NEXT) > imported


@pytest.mark.parametrize("restart_first", [False, True])
def test_reset_clock_is_the_way_back_from_a_jump_ahead(server, restart_first):
    server.execute("CREATE DATABASE other", "ALTER DATABASE other SET timeid.worker_id = 2")
    server.execute("CREATE EXTENSION timeid", dbname="other")
    databases = ["postgres", "other"]
    before = [server.value(NEXT, dbname=name) for name in databases]
    assert server.value("SELECT snowflake_reset_clock()") is None

    future = freeze_ahead(server, 86400)
    live = [server.connect(name) for name in databases]
    assert [unix_time(next_id(connection)) for connection in live] == [future] * 2
    moment = freeze_ahead(server)
    if restart_first:
        restart(server, moment)
        live = [server.connect(name) for name in databases]
    with fails("55000", "snowflake_reset_clock()"):
        next_id(live[0])

    after = []
    for name, connection, earlier in zip(databases, live, before):
        assert server.value("SELECT snowflake_reset_clock()", dbname=name).timestamp() == future
        after.append(next_id(connection))
        assert earlier < after[-1] and unix_time(after[-1]) < moment + 1

    # The connection from before the reset keeps the lowered fence moving again.
    server.freeze_clock(moment + 60)
    last = next_id(live[0])
    restart(server, moment + 60)
    assert server.value(NEXT) > last


def test_pg_upgrade_keeps_the_fence_and_the_defaults_bound_to_ours():
    if "TIMEID_OLD_BINDIR" not in os.environ:
        pytest.skip("set OLD_PG_CONFIG to an earlier PostgreSQL to test pg_upgrade")
    old = Server(Path(os.environ["TIMEID_OLD_BINDIR"]), fake_clock=True).initdb("-k")
    new = Server(BINDIR, fake_clock=True).initdb("-k").configure({"timeid.worker_id": 1})
    try:
        old.configure({"timeid.worker_id": 1}).start()
        moment = freeze_ahead(old, 3600)
        old.execute(
            "CREATE EXTENSION timeid",
            "CREATE TABLE t (v7 uuid DEFAULT uuidv7(), flake bigint DEFAULT snowflake_next())",
            "INSERT INTO t DEFAULT VALUES",
            "SELECT snowflake_worker_acquire('holder', '1 day')",
            # 15.20 gives columns an option that 19rc1, being older, would refuse.
            "UPDATE pg_attribute SET attoptions = NULL WHERE attoptions::text ~ 'pg_attver'",
        )
        old.stop()
        new.run(
            "pg_upgrade",
            "-b",
            old.bindir,
            "-B",
            new.bindir,
            "-d",
            old.data,
            "-D",
            new.data,
            "-p",
            5432,
            "-P",
            5432,
            *["--no-sync"] * (MAJOR >= 15),
        )
        new.start()

        with fails("55000", "restart or failover"):
            new.value(NEXT)
        new.freeze_clock(moment + 1)
        assert new.value("SELECT snowflake_next() > max(flake) FROM t")
        assert new.value("SELECT holder FROM snowflake_worker_leases") == "holder"
        assert new.value(
            """SELECT count(*) FROM pg_depend
               WHERE classid = 'pg_attrdef'::regclass
                   AND refobjid = 'public.uuidv7()'::regprocedure"""
        )
    finally:
        old.remove()
        new.remove()
