"""ALTER EXTENSION timeid UPDATE from each release."""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from migration_support import ADDED, run
from server import wait_until
from statements import ACQUIRE, GUARDED, UPDATE
from support import MAJOR, REPO, fails, next_id, next_ids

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

LEFTOVERS = """
    SELECT name FROM (
        SELECT relname FROM pg_class UNION SELECT attname FROM pg_attribute
        UNION SELECT tgname FROM pg_trigger UNION SELECT conname FROM pg_constraint
        UNION SELECT proname FROM pg_proc WHERE prorettype = 'trigger'::regtype) names (name)
    WHERE name ~ 'timeid'"""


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
    assert 5 < len(before) < 15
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


def begin_old_migration(app, scheme):
    app.execute(
        """CREATE TABLE p (id serial PRIMARY KEY, at timestamptz DEFAULT now());
           CREATE TABLE c (p_id integer NOT NULL REFERENCES p DEFERRABLE INITIALLY DEFERRED);
           CREATE INDEX ON c (p_id); INSERT INTO p VALUES (1); INSERT INTO c VALUES (1)"""
    )
    arguments = "'p', 'at'" + f", '{scheme}'" * (scheme != "uuidv7")
    plan = f"SELECT purpose, statement FROM timeid_migration_plan({arguments})"
    for purpose, statement in app.rows(plan):
        if purpose.startswith("swap"):
            return statement
        app.execute(statement, prepare=False)


@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
@pytest.mark.parametrize("scheme", ["uuidv7", "snowflake"])
def test_old_plan_never_swaps_and_is_undone(server, release, install, update, scheme):
    with server.connect(user="app") as app:
        swap = begin_old_migration(app, scheme)
    install("new")
    app = server.connect(user="app")
    with fails("55000", "undo"):
        update()
    if release == "0.3.0":
        with fails("42883"):
            app.execute(swap)
    run(app, app.column("SELECT statement FROM timeid_migration_undo_plan('p')"))
    app.execute("INSERT INTO c VALUES (2); INSERT INTO p VALUES (2)")
    assert app.rows("TABLE c ORDER BY 1") == [(1,), (2,)] and app.column(ADDED) == []
    update()


def test_script_removes_the_old_plan_that_a_dump_brings_back(server, install, update):
    app = server.connect(user="app")
    begin_old_migration(app, "uuidv7")
    dump = server.run("pg_dump")
    install("new")
    with create_fresh(server) as fresh:
        server.psql(dump, "fresh", "-v", "ON_ERROR_STOP=0")
        assert fresh.column(LEFTOVERS)
        script = (REPO / "scripts/remove_old_plans.sql").read_text()
        server.psql(script, "-1", "-f", "-", "-U", "app", "fresh")
        assert fresh.column(LEFTOVERS) == []
        run(fresh, ["INSERT INTO p VALUES (2); INSERT INTO c VALUES (2)"])
        fresh.execute("CALL timeid_migrate('p', 'at')")
        assert fresh.column("SELECT id_old FROM c JOIN p ON id = p_id ORDER BY 1") == [1, 2]


@pytest.mark.parametrize("release", ["0.1.0"])
def test_update_refuses_during_a_migration_of_the_first_release(server, update):
    with server.connect(user="app") as app:
        app.execute("CREATE TABLE p (id serial PRIMARY KEY, at timestamptz)")
        app.execute(app.column("SELECT statement FROM timeid_migration_plan('p', 'at')")[0])
        with fails("55000", "migration", "undo"):
            update()
        app.execute(app.value("SELECT statement FROM timeid_migration_undo_plan('p')"))
    update()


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


@pytest.mark.parametrize("release", ["0.3.0"])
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
            goal = {connection: len(drawn) + 20_000 for connection, drawn in ids.items()}
            wait_until(
                lambda: all(each in errors or len(ids[each]) > goal[each] for each in ids),
                "they have drawn under the new SQL",
            )
        finally:
            stop.set()
    assert errors == {}
    assert len({*ids[old], *ids[new]}) == len(ids[old]) + len(ids[new])


@pytest.mark.parametrize("release", ["0.3.0"])
def test_open_connections_keep_their_plans_and_indexes_through_the_update(server, install, update):
    install("new")
    with server.connect(user="app") as app:
        app.execute(
            """CREATE TABLE t (id uuid DEFAULT gen_random_uuid_v7());
               CREATE INDEX ON t (id) WHERE id_created_in(id, '2024-01-01Z', 'infinity');
               PREPARE recent AS
                   SELECT count(*) FROM t WHERE extract_timestamp(id) > now() - interval '1 day'"""
        )
        for count, step in enumerate([update, lambda: None], 1):
            app.execute("INSERT INTO t DEFAULT VALUES")
            assert app.value("EXECUTE recent") == count
            step()
