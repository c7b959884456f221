"""What only the update from 0.1.0 does: it moves the state into a schema, and guards it anew."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from migration_trial import Trial
from server import wait_until
from statements import ACQUIRE, GUARDED, UPDATE
from support import fails, next_id


@pytest.fixture
def release():
    return "0.1.0"


def test_what_default_privileges_opened_is_closed_with_a_warning(server, install):
    for kind in ("FUNCTIONS", "SEQUENCES", "TABLES", "SCHEMAS"):
        server.execute(f"ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO web")
    server.execute("CREATE EXTENSION timeid", ACQUIRE)
    install("new")
    warnings = []
    with server.connect() as admin:
        admin.add_notice_handler(lambda notice: warnings.append(notice.message_hint))
        admin.execute(UPDATE)
    assert warnings.count(None) == 2
    warnings = [hint for hint in warnings if hint]
    assert len(warnings) == len(GUARDED)

    with server.connect(user="web") as web:
        for call in [*GUARDED, "setval('_timeid.snowflake_fence', 0)"]:
            with fails("42501"):
                web.execute(f"SELECT {call}")
        with fails("42501"):
            web.execute("DELETE FROM _timeid.snowflake_worker_leases")
        server.execute(*(hint.removeprefix("To keep it: ") for hint in warnings))
        for call in GUARDED:
            web.execute(f"SELECT {call}")


def test_new_library_serves_the_old_sql_and_carries_on_through_the_update(server, install, update):
    install("new")
    with server.connect(user="app") as app, server.connect() as admin:
        # Not ours, and so neither used nor adopted.
        app.execute("CREATE SCHEMA _timeid; CREATE SEQUENCE _timeid.snowflake_fence")
        first = next_id(app)
        assert admin.value(ACQUIRE) == 1023
        assert not app.value("SELECT is_called FROM _timeid.snowflake_fence")
        with fails("42501"):
            app.execute(ACQUIRE)
        with fails("42P06", "not empty"):
            update()

        app.execute("DROP SEQUENCE _timeid.snowflake_fence")
        update()
        assert next_id(app) > first and admin.value(ACQUIRE) == 1022


def test_old_library_gets_errors_after_the_update_and_opens_nothing(server, old_library, update):
    old = server.connect(user="app")
    next_id(old)
    update()
    for call in [*GUARDED, "snowflake_next()"]:
        with fails("42883", "could not find function"):
            old.execute(f"SELECT {call}")
    assert old.value("SELECT is_uuidv7(gen_random_uuid_v7())")


@pytest.mark.parametrize("call", [*GUARDED[2:], "snowflake_next()"])
def test_statement_that_spans_the_update_in_the_old_library_does_not_crash(
    server, old_library, update, call
):
    server.execute(
        """CREATE TABLE gate (); INSERT INTO gate DEFAULT VALUES;
           CREATE FUNCTION pass() RETURNS bigint LANGUAGE plpgsql
               AS 'BEGIN RETURN (SELECT count(*) FROM gate); END'"""
    )
    with ThreadPoolExecutor() as pool, server.connect() as keeper:
        with keeper.transaction():
            keeper.execute("LOCK gate")
            result = pool.submit(server.execute, f"SELECT pass(), {call}")
            waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
            wait_until(lambda: server.value(waiting), "the statement has begun")
            update()
        assert result.exception().sqlstate in ("55000", "42809")


def test_update_waits_for_a_statement_that_is_about_to_release_a_lease(server, old_library, update):
    with ThreadPoolExecutor() as pool, server.connect() as old:
        next_id(old)
        result = pool.submit(old.rows, f"SELECT pg_sleep(1.5), {GUARDED[-1]}")
        sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        wait_until(lambda: server.value(sleeping), "the statement has begun")
        update()
        assert result.result() == [("", False)]


def test_migration_trial_finds_the_link_that_the_old_engine_loses(server, old_library, update):
    assert any(
        re.match(r"c\d differs", found) for found in Trial(server, "postgres", 1, True).run()
    )
