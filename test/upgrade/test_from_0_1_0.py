"""What only the update from 0.1.0 does: it moves the state into a schema, and guards it anew."""

import re

import pytest

from migration_trial import Trial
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


def test_new_library_issues_nothing_until_the_update(server, install, update):
    first = server.value("SELECT snowflake_next()")
    install("new")
    with server.connect(user="app") as app:
        # Not ours, and so neither used nor adopted.
        app.execute("CREATE SCHEMA _timeid; CREATE SEQUENCE _timeid.snowflake_fence")
        with fails("55000", UPDATE):
            next_id(app)
        with fails("42P06", "not empty"):
            update()

        app.execute("DROP SEQUENCE _timeid.snowflake_fence")
        update()
        assert next_id(app) > first


def test_old_library_gets_errors_after_the_update_and_opens_nothing(server, update):
    old = server.connect(user="app")
    next_id(old)
    update()
    for call in [*GUARDED, "snowflake_next()"]:
        with fails("42883", "could not find function"):
            old.execute(f"SELECT {call}")
    assert old.value("SELECT is_uuidv7(gen_random_uuid_v7())")


def test_migration_trial_finds_the_link_that_the_old_engine_loses(server, update):
    assert any(
        re.match(r"c\d differs", found) for found in Trial(server, "postgres", 1, True).run()
    )
