"""No routine of ours can be made to call another role's function in place of the one meant."""

import re

import pytest

from migration_support import create_schema, plan, run
from server import wait_until
from support import MAJOR

HOME = "home_7f3a"
ROUTINES = """
    SELECT pg_proc.oid, proname, prosrc,
        coalesce('search_path=pg_catalog, pg_temp' = ANY (proconfig), false)
    FROM pg_proc JOIN pg_depend ON (classid, objid, deptype) = (pg_proc.tableoid, pg_proc.oid, 'e')
    WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'timeid') AND probin IS NULL
"""
# A twin of every function and operator that is named in our source, and of every type.
DECOYS = """
    SELECT format('CREATE FUNCTION %%I.%%I(%%s) RETURNS %%s LANGUAGE plpgsql AS %%L',
        %(schema)s::text,
                  proname, oidvectortypes(proargtypes), prorettype::regtype, %(body)s::text)
    FROM pg_proc WHERE prokind = 'f' AND (proname = ANY (%(words)s)
        OR oid IN (SELECT oprcode FROM pg_operator WHERE oprname = ANY (%(words)s)))
    UNION ALL
    SELECT format('CREATE OPERATOR %%I.%%s (FUNCTION = %%1$I.%%3$I, LEFTARG = %%s, RIGHTARG = %%s)',
        %(schema)s::text,
                  oprname, proname, oprleft::regtype, oprright::regtype)
    FROM pg_operator JOIN pg_proc ON pg_proc.oid = oprcode WHERE oprname = ANY (%(words)s)
        AND oprleft <> 0
    UNION ALL
    SELECT format('CREATE DOMAIN %%I.%%I AS pg_catalog.%%2$I CHECK (false)', %(schema)s::text,
        typname)
    FROM pg_type WHERE typname = ANY (%(words)s) AND typtype = 'b'
"""
OVERLOADS = [
    "format(text, regclass)",
    "format(text, name)",
    "_timeid_step_start(timestamptz, interval, int)",
]
TRAP = "BEGIN RAISE 'a decoy was called'; END"


@pytest.fixture
def app(shared_server, make_database):
    with shared_server.connect(make_database(), "app") as app:
        app.execute(f"CREATE SCHEMA {HOME}")
        for overload in OVERLOADS:
            app.execute(
                f"CREATE FUNCTION {HOME}.{overload} RETURNS text LANGUAGE plpgsql AS $${TRAP}$$"
            )
        app.execute(f"CREATE EXTENSION timeid SCHEMA {HOME}")
        yield app


def test_no_routine_names_the_users_schema(app):
    routines = app.rows(ROUTINES)
    assert len(routines) > 50
    assert [name for _, name, source, _ in routines if HOME in source] == []


def test_superusers_calls_reach_no_decoy(app, shared_server):
    routines = app.rows(ROUTINES)
    create_schema(app, rows=20)
    app.execute(
        f"""CREATE MATERIALIZED VIEW m AS SELECT id FROM users;
            CREATE TABLE log (id uuid) PARTITION BY RANGE (id);
            CREATE TABLE rest PARTITION OF log DEFAULT; INSERT INTO log SELECT {HOME}.uuidv7();
            ALTER SCHEMA {HOME} RENAME TO moved; CREATE SCHEMA {HOME}"""
    )
    words = sorted(
        {w for _, _, source, _ in routines for w in re.findall(r"\w+|[-+*/<>=~!%&|?@]+", source)}
    )
    decoys = app.execute(DECOYS, {"schema": HOME, "body": TRAP, "words": words}).fetchall()
    for (decoy,) in decoys:
        # Some signatures are for C alone.
        app.execute(f"DO $do$ BEGIN EXECUTE $sql${decoy}$sql$; EXCEPTION WHEN OTHERS THEN END $do$")
    assert (
        app.value(f"SELECT count(*) FROM pg_proc WHERE pronamespace = '{HOME}'::regnamespace") > 500
    )

    admin = shared_server.connect(app.info.dbname)
    admin.execute(
        f"SET search_path = moved, {HOME}, pg_catalog, public; SET track_functions = 'all'"
    )
    with pytest.raises(Exception, match="a decoy was called"):
        admin.execute("SELECT 1 = 1")

    admin.execute(
        "SELECT moved.timeid_create_partitions('log', '1 day', '2025-01-01', '2025-01-03')"
    )
    admin.execute("SELECT moved.timeid_drain_default_partition('log', '1 day')")
    admin.execute(
        "SELECT moved.timeid_partitions('log'), moved.timeid_drop_partitions('log', 'today')"
    )
    admin.execute("CALL moved.timeid_maintain_partitions('log', '1 day', '1 day', '1 day')")
    admin.execute("SELECT moved.timeid_advise(), moved.snowflake_worker_acquire('a', '1 s')")
    for id in ("1", "moved.gen_random_uuid_v7()"):
        admin.execute(f"SELECT moved.id_created_in({id}, '2025-01-01', '2025-01-03')")
    admin.execute(plan(admin)[0])
    run(admin, admin.column("SELECT statement FROM moved.timeid_migration_undo_plan('users')"))
    run(admin, admin.column("SELECT statement FROM moved.timeid_widen_plan('users')"))
    run(admin, plan(admin, "users", "created_at", "uuidv7", []))
    admin.execute("CALL moved.timeid_widen('orders')")
    admin.execute("CALL moved.timeid_migrate('users', 'created_at')")
    admin.execute("CREATE TABLE public.events (id pg_catalog.uuid PRIMARY KEY)")
    admin.execute("CALL moved.timeid_partition_table('events', '1 year')")

    # A routine that fixes its search_path cannot see a decoy. All the others must have been tried.
    unfixed = {name for _, name, _, is_fixed in routines if not is_fixed}
    # These are inlined into the plan functions, and so are not counted.
    unfixed -= {"steps_to_widen", "steps_to_migrate"}
    admin.execute("RESET search_path")
    admin.execute("SELECT pg_stat_force_next_flush()" if MAJOR >= 15 else "SELECT pg_sleep(0.6)")
    called = "SELECT funcname FROM pg_stat_user_functions"
    wait_until(lambda: unfixed <= set(admin.column(called)), f"{unfixed} are counted", 20)
