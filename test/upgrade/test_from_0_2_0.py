"""What the update does to a database that has the schema _timeid already."""

import pytest

from statements import UPDATE
from support import fails


@pytest.fixture
def release():
    return "0.2.0"


def test_users_object_on_an_internal_routine_stops_the_update_and_stays(server, update):
    server.execute("CREATE VIEW mine AS SELECT _timeid.digest('x')")
    with fails("2BP01", "view public.mine depends"):
        update()
    server.execute("DROP VIEW mine")
    update()


def test_administrator_who_revoked_the_internal_routines_is_told(server, install, update):
    install("new")
    warnings = []
    with server.connect() as admin:
        admin.execute("REVOKE ALL ON ALL ROUTINES IN SCHEMA _timeid FROM PUBLIC")
        admin.add_notice_handler(lambda notice: warnings.append(notice.message_hint))
        admin.execute(UPDATE)
    assert warnings == ["Repeat your GRANT and REVOKE commands for them."]


def test_old_library_holds_the_horizon_and_shares_the_fence(server, update):
    old = server.connect(user="app")
    old.execute("SELECT snowflake_next()")
    update()
    with old.transaction():
        held = old.value("SELECT snowflake_next()")
        assert server.value("SELECT snowflake_next()") > held
        assert server.value("SELECT snowflake_horizon()") <= held
    assert server.value("SELECT snowflake_horizon()") > held
