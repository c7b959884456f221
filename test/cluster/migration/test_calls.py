"""The calls that run a whole plan, and what a DBA sees of them."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from migration_support import ADDED, CONTENTS, create_schema, dumped_schema, plan, run
from server import wait_until
from support import MAJOR, fails

pytestmark = pytest.mark.by_version
EVENTS = """
    CREATE TABLE events (id uuid PRIMARY KEY DEFAULT uuidv7(), n serial);
    CREATE MATERIALIZED VIEW seen AS SELECT id, n FROM events;
    INSERT INTO events DEFAULT VALUES
"""
CALLS = [
    "timeid_widen('users'{})",
    "timeid_migrate('users', 'created_at'{})",
    "timeid_partition_table('events', '1 year'{})",
]
PROGRESS = "SELECT relation::text, step, is_running FROM timeid_progress()"


@pytest.fixture
def schema(db):
    create_schema(db, rows=30)
    db.execute(EVENTS)


@pytest.mark.parametrize("call", CALLS)
def test_call_does_what_its_plan_does_and_a_second_does_nothing(
    db, schema, shared_server, make_database, call
):
    other = shared_server.connect(make_database(), "app")
    shared_server.psql(shared_server.run("pg_dump", db.info.dbname), "-U", "app", other.info.dbname)
    name, arguments = call.format("").split("(")
    planner = {"timeid_migrate": "timeid_migration", "timeid_partition_table": "timeid_partition"}
    run(db, db.column(f"SELECT statement FROM {planner.get(name, name)}_plan({arguments}"))

    files = "SELECT relfilenode FROM pg_class ORDER BY oid"
    other.execute(f"CALL {call.format('')}")
    before = other.column(files)
    other.execute(f"CALL {call.format('')}")
    assert other.column(files) == before and other.column(ADDED) == []
    assert other.rows(CONTENTS) == db.rows(CONTENTS)
    assert dumped_schema(shared_server, other.info.dbname) == dumped_schema(
        shared_server, db.info.dbname
    )
    other.close()


@pytest.mark.parametrize("call", CALLS)
def test_call_stops_before_the_swap_and_carries_on(db, schema, shared_server, call):
    before = dumped_schema(shared_server, db.info.dbname)
    run(db, [f"CALL {call.format(', swap => false')}"] * 2)
    assert dumped_schema(shared_server, db.info.dbname) == before
    assert db.rows(PROGRESS) == [(call.split("'")[1], "swap", False)]

    notices = []
    db.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    db.execute(f"CALL {call.format('')}")
    assert notices == [] and db.rows(PROGRESS) == []
    assert dumped_schema(shared_server, db.info.dbname) != before


@pytest.mark.parametrize("call", CALLS)
def test_call_in_a_transaction_fails_before_it_looks_at_anything(db, schema, connect_again, call):
    with connect_again() as blocker, blocker.transaction():
        blocker.execute("LOCK users, events")
        for statement in ("BEGIN; CALL {}", "SELECT 1; CALL {}"):
            with fails("25001", "atomic = False", "disable_ddl_transaction!"):
                db.execute(statement.format(call.format("")))
            db.rollback()


@pytest.mark.parametrize("call", CALLS)
def test_calls_from_several_deployments_take_turns(db, schema, connect_again, call):
    contents = db.rows(CONTENTS)
    with ThreadPoolExecutor() as pool:
        sessions = [connect_again() for _ in range(3)]
        list(pool.map(lambda session: session.execute(f"CALL {call.format('')}"), sessions))
    assert db.rows(CONTENTS) == contents and db.column(ADDED) == []
    assert db.value("SELECT count(*) FROM events") == 1


def test_call_works_from_a_do_block_and_under_odd_settings(db, schema):
    if MAJOR < 19:
        db.execute("SET standard_conforming_strings = off; SET escape_string_warning = off")
    db.execute("DO $$ BEGIN " + "".join(f"CALL {c.format('')};" for c in CALLS) + " END $$")
    assert db.value("SELECT bool_and(is_uuidv7(id)) FROM users") and db.column(ADDED) == []


def test_asking_for_a_plan_stops_nobody_and_gives_the_sizes(db, schema):
    with db.transaction():
        db.execute("SELECT timeid_partition_plan('events', '1 day')")
        purposes = db.column("SELECT purpose FROM timeid_migration_plan('users', 'created_at')")
        modes = db.column("SELECT DISTINCT mode FROM pg_locks WHERE relation IS NOT NULL"
                          " AND pid = pg_backend_pid()")
    assert modes == ["AccessShareLock"]
    size = db.value("SELECT pg_size_pretty(pg_total_relation_size('orders'))")
    assert f"copy public.orders, and build its indexes: {size} on disk" in purposes


def test_copy_is_seen_from_another_session_and_slowed_like_a_vacuum(db, connect_again):
    db.execute(
        """CREATE TABLE t AS SELECT generate_series(1, 50000) id;
           ALTER TABLE t ADD PRIMARY KEY (id);
           CREATE FUNCTION pause(n integer) RETURNS integer IMMUTABLE LANGUAGE plpgsql AS $$
           BEGIN
               PERFORM pg_advisory_xact_lock(1) WHERE n = 0;
               RETURN n;
           END $$;
           ALTER TABLE t ADD n integer DEFAULT 0; CREATE INDEX ON t (pause(n));
           SELECT pg_advisory_lock(1)"""
    )
    copier = connect_again()
    copier.execute("SET vacuum_cost_delay = 10; SET vacuum_cost_limit = 20")
    view = "pg_stat_progress_repack" if MAJOR >= 19 else "pg_stat_progress_cluster"
    sleeps = f"""SELECT FROM {view} JOIN pg_stat_activity USING (pid)
                 WHERE relid = 't'::regclass AND wait_event = 'VacuumDelay'
                     AND heap_blks_scanned BETWEEN 1 AND heap_blks_total - 1"""
    with ThreadPoolExecutor() as pool:
        call = pool.submit(copier.execute, "CALL timeid_widen('t')")
        try:
            wait_until(lambda: db.rows(sleeps), "the copy sleeps")
            wait_until(lambda: db.rows("SELECT FROM pg_stat_progress_create_index"), "it indexes")
            assert db.rows(PROGRESS) == [("t", "copy", True)]
            assert db.value("SELECT copy_bytes FROM timeid_progress()") > 50000 * 30
            assert db.rows("SELECT FROM timeid_advise() WHERE finding = 'unfinished plan'") == []
        finally:
            db.execute("SELECT pg_advisory_unlock(1)")
        call.result()


def test_plan_that_was_left_is_reported_to_anyone(db, schema, connect_again):
    started = time.time()
    db.execute(plan(db)[0])
    monitor = connect_again("postgres", options="-c role=pg_monitor")
    logged = monitor.value("SELECT log_bytes FROM timeid_progress()")
    db.execute("UPDATE users SET created_at = now()")

    assert monitor.rows(PROGRESS) == [("users", "copy", False)]
    assert monitor.value("SELECT started FROM timeid_progress()").timestamp() > started - 1
    assert monitor.value("SELECT log_bytes FROM timeid_progress()") > logged
    advice = monitor.value("SELECT advice FROM timeid_advise() WHERE finding = 'unfinished plan'")
    assert "logs each write" in advice and "timeid_migration_undo_plan('public.users')" in advice
    series = f'timeid_plan_interrupted{{datname="{db.info.dbname}",schemaname="public",'
    assert f'{series}relname="users"}} 1\n' in monitor.value("SELECT timeid_metrics()")
    db.execute("CALL timeid_migrate('users', 'created_at', swap => false)")
    assert f'{series}relname="users"}} 0\n' in monitor.value("SELECT timeid_metrics()")
