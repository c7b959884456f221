"""The extension stays out of the way of an owner's scripts, and those open nothing."""

import pytest

from support import MAJOR, fails, next_id

GUARDED = [
    "SELECT snowflake_advance(1)",
    "SELECT snowflake_reset_clock()",
    "SELECT snowflake_worker_acquire('web', '1 s')",
    "SELECT snowflake_worker_renew(1023, 'holder', '1 s')",
    "SELECT snowflake_worker_release(1023, 'holder')",
    "SELECT setval('_timeid.snowflake_fence', 0)",
    "DELETE FROM snowflake_worker_leases",
    "DELETE FROM _timeid.snowflake_worker_leases",
    "CREATE TABLE _timeid.intruder ()",
]


def assert_nothing_is_open(connect, role):
    admin = connect()
    admin.execute("SELECT snowflake_worker_acquire('holder', '1 hour')")
    admin.execute(f"SET ROLE {role}")
    for statement in GUARDED:
        with fails("42501"):
            admin.execute(statement)
    assert admin.rows("SELECT * FROM timeid_advise()") == []


def test_owners_blanket_grants_work_and_open_nothing(db, connect_again):
    db.execute("CREATE FUNCTION mine() RETURNS integer LANGUAGE sql AS 'SELECT 1'")
    may_call = "SELECT has_function_privilege('pg_monitor', 'mine()', 'EXECUTE')"
    for kind in ("FUNCTIONS", "ROUTINES", "TABLES", "SEQUENCES"):
        db.execute(f"REVOKE ALL ON ALL {kind} IN SCHEMA public FROM PUBLIC")
    assert not db.value(may_call)
    for kind in ("FUNCTIONS", "ROUTINES", "TABLES", "SEQUENCES"):
        db.execute(f"GRANT ALL ON ALL {kind} IN SCHEMA public TO pg_monitor")
    assert db.value(may_call)
    for role in ("pg_monitor", "app"):
        assert_nothing_is_open(lambda: connect_again("postgres"), role)


def test_superusers_grant_on_all_tables_leaves_the_views_read_only(db, connect_again):
    connect_again("postgres").execute("GRANT ALL ON ALL TABLES IN SCHEMA public TO app")
    assert_nothing_is_open(lambda: connect_again("postgres"), "app")


@pytest.mark.parametrize("installer", ["app", "postgres"])
def test_default_privileges_open_nothing_and_close_nothing_internal(
    shared_server, make_database, installer
):
    name = make_database()
    for kind in ("FUNCTIONS", "SEQUENCES", "TABLES", "SCHEMAS"):
        shared_server.execute(
            f"ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO pg_monitor WITH GRANT OPTION",
            f"ALTER DEFAULT PRIVILEGES REVOKE ALL ON {kind} FROM PUBLIC",
            dbname=name,
        )
    shared_server.connect(name, installer).execute("CREATE EXTENSION timeid")
    assert_nothing_is_open(lambda: shared_server.connect(name), "pg_monitor")


def test_owner_empties_restarts_and_drops_everything_in_the_schema(db):
    db.execute("CREATE TABLE t (n serial, id bigint DEFAULT snowflake_next())")
    before = next_id(db)
    for command, listing in [
        ("TRUNCATE %I", "tablename FROM pg_tables"),
        ("ALTER SEQUENCE %I RESTART", "sequencename FROM pg_sequences"),
        ("DROP TABLE %I", "tablename FROM pg_tables"),
    ]:
        (name,) = db.column(f"SELECT {listing} WHERE schemaname = 'public'")
        db.execute(command.replace("%I", name))
    assert next_id(db) > before


def test_empty_private_schema_is_replaced_and_a_filled_one_is_refused(shared_server, make_database):
    with shared_server.connect(make_database(), "app") as app:
        app.execute("CREATE SCHEMA _timeid; CREATE TABLE _timeid.mine ()")
        with fails("42P06", "not empty"):
            app.execute("CREATE EXTENSION timeid")
        app.execute("DROP TABLE _timeid.mine; CREATE EXTENSION timeid")
        assert app.value("SELECT nspowner FROM pg_namespace WHERE nspname = '_timeid'") == 10
        app.execute("DROP EXTENSION timeid")
        assert app.value("SELECT to_regnamespace('_timeid')") is None


def test_grant_counts_through_membership_and_ends_at_once(make_server):
    server = make_server()
    server.execute(
        "CREATE ROLE operators ROLE app",
        "GRANT EXECUTE ON FUNCTION snowflake_reset_clock TO operators",
    )
    with server.connect(user="app") as app:
        app.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT snowflake_reset_clock()")
        ((finding, advice),) = server.connect().rows("SELECT finding, advice FROM timeid_advise()")
        assert finding == "can reset the clock" and advice.startswith("app, operators can call")
        server.execute(advice[advice.index("REVOKE") :])
        with fails("42501", "A superuser must grant"):
            app.execute("SELECT snowflake_reset_clock()")
    assert server.value("SELECT count(*) FROM timeid_advise()") == 0


@pytest.mark.by_version
@pytest.mark.parametrize("preload", ["", "timeid"], ids=["lazy", "preloaded"])
def test_snowflakes_start_when_the_spare_shared_memory_is_gone(make_server, preload):
    server = make_server({"shared_preload_libraries": preload, "max_connections": 10})
    for _ in range(2):
        with fails("53200"):
            server.execute(
                "SELECT count(pg_advisory_xact_lock(g)) FROM generate_series(1, 1e6::int) g"
            )
        # Each in a connection that then ends: the counter shows that they share one generator.
        ids = [server.value("SELECT snowflake_next()") for _ in range(3)]
        assert ids == sorted(set(ids))
        assert server.value("SELECT ids_generated FROM snowflake_stats") == 3
        assert (server.data / "pg_dynshmem/timeid v1").exists() == (MAJOR < 17 and not preload)
        with server.connect() as victim:
            server.crash_backend(victim.info.backend_pid)


def test_long_input_is_clipped_between_the_clients_characters(shared_server, make_database):
    with shared_server.connect(make_database("ENCODING 'SQL_ASCII'"), "app") as app:
        app.execute("CREATE EXTENSION timeid")
        for function in ("base62_decode", "ulid_decode", "typeid_decode", "extract_timestamp"):
            with fails("22P02", "§..."):
                app.execute(f"SELECT {function}('a' || repeat('§', 80))")
