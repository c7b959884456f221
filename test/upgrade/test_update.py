"""ALTER EXTENSION timeid UPDATE from the released version."""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from migration_trial import Trial
from server import wait_until
from support import MAJOR, REPO, fails, next_id, next_ids

UPDATE = "ALTER EXTENSION timeid UPDATE"
ACQUIRE = "SELECT snowflake_worker_acquire('holder', '1 hour')"
GUARDED = [
    "snowflake_advance(1)",
    "snowflake_reset_clock()",
    "snowflake_worker_acquire('other', '1 s')",
    "snowflake_worker_renew(1023, 'holder', '1 s')",
    "snowflake_worker_release(1023, 'other')",
]
USERS_OBJECTS = """
    CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next(),
                    v7 uuid DEFAULT gen_random_uuid_v7() CHECK (is_uuidv7(v7)),
                    code text GENERATED ALWAYS AS (base62_encode(id, 11)) STORED);
    CREATE INDEX ON t (extract_timestamp(v7)) WHERE id_created_in(id, '2024-01-01Z', 'infinity');
    CREATE VIEW recent AS SELECT * FROM t WHERE id_created_in(v7, '2024-01-01Z', 'infinity');
    CREATE VIEW watch AS SELECT last_value > 0 AS is_set, holder, ids_generated > 0 AS is_busy
        FROM snowflake_fence, snowflake_worker_leases, snowflake_stats;
    INSERT INTO t SELECT FROM generate_series(1, 50);
"""


@pytest.fixture
def update(server, install):
    """Creates the old extension as an ordinary owner. The result updates it as that owner."""
    server.connect(user="app").execute("CREATE EXTENSION timeid")

    def update():
        install("new")
        with server.connect(user="app") as owner:
            owner.execute(UPDATE)

    return update


def definitions(server, database):
    """Only this mode of pg_dump lists an extension's members. Its OIDs rightly differ."""
    dump = server.run("pg_dump", "--binary-upgrade", "--schema-only", database)
    noise = (
        r"binary_upgrade_set_(next|attr)|relfrozenxid|pg_attver|^WHERE oid = .\d"
        r"|^SELECT pg_catalog.setval|^\\(un)?restrict|^--|^$"
    )
    return [line for line in dump.splitlines() if not re.search(noise, line)]


def create_fresh(server):
    server.execute("CREATE DATABASE fresh OWNER app")
    server.execute("ALTER SCHEMA public OWNER TO app", dbname="fresh")
    return server.connect("fresh", "app")


def test_updated_install_equals_a_fresh_one(server, update):
    update()
    create_fresh(server).execute("CREATE EXTENSION timeid")
    assert definitions(server, "postgres") == definitions(server, "fresh")

    server.execute("ALTER FUNCTION _timeid.extension_schema() COST 5")
    assert definitions(server, "postgres") != definitions(server, "fresh")


def test_readmes_first_sql_runs_after_the_update(server, update):
    update()
    first = re.search(r"```sql\n(.*?)```", (REPO / "README.md").read_text(), re.DOTALL)[1]
    output = server.psql(first.replace("CREATE EXTENSION timeid;", ""), "-U", "app")
    assert re.match(r"\w{11}\|20.*\|0\|1\|0\n", output)


def test_fence_leases_and_users_objects_come_through(server, update):
    moment = int(time.time()) + 10
    server.freeze_clock(moment)
    server.psql(USERS_OBJECTS, "-U", "app")
    server.execute(ACQUIRE)
    everything = "SELECT * FROM recent, watch, snowflake_fence, snowflake_worker_leases ORDER BY id"
    before = server.connect(user="app").rows(everything)

    update()
    assert len(before) == 50 and server.connect(user="app").rows(everything) == before
    assert server.value("SELECT snowflake_worker_renew(1023, 'holder', '1 s') > now()")
    assert server.value(ACQUIRE) == 1022

    # With the clock ahead, the postmaster may take its children for slow to stop, and kill them.
    server.shift_clock(0)
    server.stop("immediate")
    server.freeze_clock(moment)
    with server.start().connect(user="app") as app:
        assert app.value("INSERT INTO t DEFAULT VALUES RETURNING id") > before[-1][0]


def test_fence_that_was_never_used_works_in_the_updates_own_transaction(server, install, update):
    install("new")
    with server.connect(user="app") as app, app.transaction():
        app.execute(UPDATE)
        assert next_id(app) > 0


def test_grants_keep_their_meaning_and_are_still_dumped(server, update):
    server.execute(
        ACQUIRE,
        """GRANT EXECUTE ON FUNCTION snowflake_worker_acquire, snowflake_worker_release TO ops
               WITH GRANT OPTION;
           GRANT EXECUTE ON FUNCTION snowflake_advance TO PUBLIC;
           REVOKE EXECUTE ON FUNCTION snowflake_metrics FROM PUBLIC;
           REVOKE SELECT ON snowflake_worker_leases, snowflake_stats FROM PUBLIC;
           GRANT SELECT (worker_id) ON snowflake_worker_leases TO web;
           GRANT SELECT (since) ON snowflake_stats TO web;
           GRANT SELECT ON snowflake_worker_leases TO ops""",
    )
    probes = [
        *GUARDED,
        "snowflake_metrics()",
        "worker_id FROM snowflake_worker_leases",
        "holder FROM snowflake_worker_leases",
        "* FROM snowflake_stats",
        "* FROM snowflake_fence",
    ]

    def allowed():
        found = set()
        for role in ("app", "web", "ops"):
            with server.connect(user=role) as connection:
                for probe in probes:
                    try:
                        connection.execute(f"SELECT {probe}")
                        found.add((role, probe))
                    except psycopg.errors.InsufficientPrivilege:
                        pass
        return found

    before = allowed()
    assert len(before) == 11
    update()
    assert allowed() == before

    dump = server.run("pg_dump")
    assert re.search(r"snowflake_worker_release\(.*\) TO ops WITH GRANT OPTION", dump)
    assert "GRANT SELECT(worker_id) ON TABLE public.snowflake_worker_leases TO web" in dump
    assert "GRANT SELECT(since) ON TABLE public.snowflake_stats TO web" in dump
    server.execute("DROP OWNED BY ops, web; DROP ROLE ops, web")
    assert not re.search(r'(TO|FROM) "\d+"', server.run("pg_dump"))


def test_superuser_who_updated_it_can_be_dropped(server, install):
    server.execute("CREATE ROLE admin SUPERUSER LOGIN")
    server.connect(user="admin").execute("CREATE EXTENSION timeid")
    install("new")
    server.connect(user="admin").execute(UPDATE)
    server.execute("REASSIGN OWNED BY admin TO postgres; DROP OWNED BY admin; DROP ROLE admin")
    # Up to 16, PostgreSQL itself leaves the role in every extension's initial privileges.
    assert MAJOR < 17 or not re.search(r'(TO|FROM) "\d+"', server.run("pg_dump"))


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


def test_old_dump_restores(server, install, update):
    server.psql(USERS_OBJECTS, "-U", "app")
    server.execute("GRANT EXECUTE ON FUNCTION snowflake_worker_acquire TO ops")
    rows, dump = server.connect().rows("TABLE recent"), server.run("pg_dump")
    install("new")
    with create_fresh(server) as fresh:
        server.psql(dump, "fresh")
        assert fresh.rows("TABLE recent") == rows
        assert fresh.value("INSERT INTO t DEFAULT VALUES RETURNING id") > rows[-1][0]
    assert server.connect("fresh", "ops").value(ACQUIRE) == 1023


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


def test_both_libraries_draw_side_by_side_without_a_repeat(server, install, update):
    old = server.connect(user="app")
    ids, errors, stop = {old: [next_id(old)]}, {}, threading.Event()
    install("new")
    new = server.connect(user="app")
    ids[new] = [next_id(new)]

    def draw(connection):
        try:
            while not stop.is_set():
                ids[connection] += next_ids(connection, 200)
        except psycopg.Error as error:
            errors[connection] = str(error)

    with ThreadPoolExecutor() as pool:
        try:
            for connection in (old, new):
                pool.submit(draw, connection)
            wait_until(lambda: min(map(len, ids.values())) > 20_000, "both have drawn")
            update()
            goal = len(ids[new]) + 20_000
            wait_until(lambda: old in errors and len(ids[new]) > goal, "only the new one draws")
        finally:
            stop.set()
    assert list(errors) == [old] and re.search("could not find function|sequence", errors[old])
    assert len({*ids[old], *ids[new]}) == len(ids[old]) + len(ids[new])


def test_old_library_gets_errors_after_the_update_and_opens_nothing(server, update):
    old = server.connect(user="app")
    next_id(old)
    update()
    for call in [*GUARDED, "snowflake_next()"]:
        with fails("42883", "could not find function"):
            old.execute(f"SELECT {call}")
    assert old.value("SELECT is_uuidv7(gen_random_uuid_v7())")


@pytest.mark.parametrize("call", [*GUARDED[2:], "snowflake_next()"])
def test_statement_that_spans_the_update_in_the_old_library_does_not_crash(server, update, call):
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


def test_update_waits_for_a_statement_that_is_about_to_release_a_lease(server, update):
    with ThreadPoolExecutor() as pool, server.connect() as old:
        next_id(old)
        result = pool.submit(old.rows, f"SELECT pg_sleep(1.5), {GUARDED[-1]}")
        sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        wait_until(lambda: server.value(sleeping), "the statement has begun")
        update()
        assert result.result() == [("", False)]


def test_update_refuses_during_an_old_migration(server, update):
    with server.connect(user="app") as app:
        app.execute("CREATE TABLE p (id serial PRIMARY KEY, at timestamptz)")
        app.execute(app.column("SELECT statement FROM timeid_migration_plan('p', 'at')")[0])
        with fails("55000", "public.p", "undo"):
            update()
        app.execute(app.value("SELECT statement FROM timeid_migration_undo_plan('p')"))
    update()


def test_migration_trial_finds_the_link_that_the_old_engine_loses(server, update):
    assert any(
        re.match(r"c\d differs", found) for found in Trial(server, "postgres", 1, True).run()
    )


def test_update_works_in_a_renamed_schema_and_takes_over_no_function(server, update):
    with server.connect(user="app") as app:
        app.execute('ALTER SCHEMA public RENAME TO "My Ids"; CREATE SCHEMA public')
        app.execute(
            """CREATE FUNCTION "My Ids".format(text, regnamespace) RETURNS text
                   LANGUAGE sql AS 'SELECT (1 / 0)::text'"""
        )
    update()
    assert server.connect().rows('TABLE "My Ids".snowflake_worker_leases') == []
    assert server.value("""SELECT "My Ids".id_created_in(1, '2020-01-01', 'infinity')""")
