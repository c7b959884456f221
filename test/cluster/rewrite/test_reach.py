"""Nothing of a plan is within the application's reach, and nothing unproven is swapped in."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from migration_support import ADDED, copies_of, plan, run, run_up_to_the_swap, undo
from server import wait_until
from support import MAJOR, fails

pytestmark = pytest.mark.by_version
WIDEN = ("t", None, "widen")
PRIVATE_TABLES = """SELECT oid::regclass::text FROM pg_class
                    WHERE relkind = 'r' AND relnamespace::regnamespace::text ~ '^pg_timeid_'"""
IS_WAITING = "SELECT count(*) FROM pg_locks WHERE pid = %s AND NOT granted"


@pytest.fixture(autouse=True)
def table(db):
    db.execute(
        """CREATE TABLE t (id serial PRIMARY KEY, word text, at timestamptz DEFAULT now());
           CREATE TABLE c (t_id integer REFERENCES t);
           INSERT INTO t (word) VALUES ('a'), ('b'), ('c'); INSERT INTO c VALUES (1), (3)"""
    )


def rows_within_reach(connection, statement):
    try:
        return connection.execute(statement).rowcount
    except psycopg.errors.InsufficientPrivilege:
        return 0


@pytest.mark.parametrize("role", ["app", "pg_monitor", "pg_read_all_data", "pg_write_all_data"])
def test_no_ordinary_role_reads_or_changes_a_row_whatever_it_is_granted(db, connect_again, role):
    if MAJOR < 14 and role.endswith("all_data"):
        pytest.skip("that role came with PostgreSQL 14")
    swap = run_up_to_the_swap(db, "t", "at")
    db.execute("DELETE FROM t WHERE id = 2")
    admin = connect_again("postgres")
    schema = admin.value("SELECT _timeid.plan_schema('t')::text")
    admin.execute(f"GRANT ALL ON SCHEMA {schema} TO {role}")
    admin.execute(f"GRANT ALL ON ALL TABLES IN SCHEMA public, {schema} TO {role}")
    tables = admin.column(PRIVATE_TABLES)
    assert len(tables) == 7 and admin.value(f"SELECT count(*) FROM {copies_of(db, 't')[0]}") == 2

    stranger = connect_again("postgres", options=f"-c role={role}")
    for table in tables:
        for statement in ("TABLE {}", "DELETE FROM {}", "INSERT INTO {} DEFAULT VALUES"):
            assert rows_within_reach(stranger, statement.format(table)) == 0
    assert stranger.rows("SELECT FROM pg_stats WHERE schemaname = %s", schema) == []
    admin.execute(f"REVOKE ALL ON ALL TABLES IN SCHEMA public FROM {role}")
    admin.execute("GRANT ALL ON t, c TO app")
    db.execute(swap)
    assert db.column("SELECT word FROM t JOIN c ON id = t_id ORDER BY 1") == ["a", "c"]


@pytest.mark.parametrize("is_compared", [False, True])
@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM {} WHERE id = 2",
        "UPDATE {} SET word = 'x' WHERE id = 2",
        "UPDATE {} SET word = CASE word WHEN 'a' THEN 'b' WHEN 'b' THEN 'a' ELSE word END",
        "INSERT INTO {} VALUES (9)",
    ],
)
def test_damaged_copy_is_not_swapped_in_but_made_again(db, connect_again, damage, is_compared):
    before = db.rows("TABLE t ORDER BY id")
    *earlier, comparison, swap = plan(db, *WIDEN)
    run(db, earlier + [comparison] * is_compared)
    connect_again("postgres").execute(damage.format(*copies_of(db, "t")))
    with fails("55000", "public.t differs from its copy"):
        db.execute(swap if is_compared else comparison)
    with fails("55000", "has not run"):
        db.execute(swap)
    assert db.value("SELECT pg_typeof(id)::text FROM t LIMIT 1") == "integer"

    again = plan(db, *WIDEN)
    assert [step for step in again if "'copy'" in step] == [earlier[1]]
    run(db, again)
    assert db.rows("TABLE t ORDER BY id") == before and db.column(ADDED) == []


def test_truncated_copy_is_filled_again(db, connect_again):
    swap = run_up_to_the_swap(db, *WIDEN)
    connect_again("postgres").execute(f"TRUNCATE {copies_of(db, 't')[0]}")
    with fails("55000", "copies public.t has not run"):
        db.execute(swap)
    run(db, ["UPDATE t SET word = 'd' WHERE id = 3", *plan(db, *WIDEN)])
    assert db.column("SELECT word FROM t ORDER BY id") == ["a", "b", "d"]


def test_index_that_was_rebuilt_is_built_again(db):
    function = "CREATE OR REPLACE FUNCTION f(text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS {}"
    db.execute(function.format("'BEGIN RETURN $1; END'") + "; CREATE UNIQUE INDEX i ON t (f(word))")
    swap = run_up_to_the_swap(db, *WIDEN)
    run(db, [function.format("'BEGIN RETURN upper($1); END'"), "REINDEX INDEX i", swap])
    db.execute("SET enable_seqscan = off")
    assert db.column("SELECT id FROM t WHERE f(word) = 'B'") == [2]
    with fails("23505"):
        db.execute("INSERT INTO t (word) VALUES ('B')")


def test_dump_shows_no_trace_and_does_not_wait(db, connect_again, shared_server):
    def dump(user):
        text = shared_server.run("pg_dump", "--lock-wait-timeout=5s", "-U", user, db.info.dbname)
        return [line for line in text.splitlines() if "restrict" not in line]

    db.execute("CREATE TABLE a (t_id integer REFERENCES t); CREATE VIEW z AS TABLE t")
    before = dump("postgres")
    run_up_to_the_swap(db, "t", "at")
    with connect_again("postgres") as copier, copier.transaction():
        copier.execute("LOCK " + ", ".join(copier.column(PRIVATE_TABLES)))
        assert dump("app") == dump("postgres") == before


@pytest.mark.parametrize(
    "drop", ["TABLE t CASCADE", "TABLE t, c", "SCHEMA public CASCADE", "EXTENSION timeid"]
)
def test_plan_goes_with_its_table_or_the_extension(db, drop):
    run_up_to_the_swap(db, "t", "at")
    db.execute(f"INSERT INTO c VALUES (2); DROP {drop}")
    assert db.column(ADDED) == []


@pytest.mark.parametrize(
    "change",
    ["DROP TABLE c", "ALTER TABLE t DROP id CASCADE", "ALTER TABLE t DROP at, ADD x int"],
)
def test_plan_is_undone_whatever_was_dropped(db, change):
    run_up_to_the_swap(db, "t", "at")
    run(db, [change, "INSERT INTO t (word) VALUES ('d')", "UPDATE t SET word = 'e'"])
    undo(db, "t")
    assert db.column(ADDED) == [] and db.column("SELECT word FROM t") == ["e"] * 4


def test_table_is_in_one_plan_at_a_time(db, connect_again):
    db.execute("CREATE TABLE goods (id serial PRIMARY KEY)")
    db.execute("ALTER TABLE c ADD g int REFERENCES goods")
    firsts = {table: plan(db, table, None, "widen")[0] for table in ("t", "goods")}
    sessions, blocker = {table: connect_again() for table in firsts}, connect_again()
    blocker.execute("BEGIN; LOCK c IN SHARE MODE")
    with ThreadPoolExecutor() as pool:
        steps = {}
        for table, session in sessions.items():
            pid = session.info.backend_pid
            steps[table] = pool.submit(session.execute, firsts[table])
            wait_until(lambda: db.value(IS_WAITING, pid), "it waits for its locks")
        blocker.execute("COMMIT")
    (refusal,) = [step.exception() for step in steps.values() if step.exception()]
    assert refusal.sqlstate == "0A000" and "the plan of another table" in str(refusal)


def test_stranger_can_run_no_step(db, connect_again):
    statements = plan(db, *WIDEN)
    stranger = connect_again("postgres", options="-c role=pg_monitor")
    for statement in statements:
        with fails("42501"):
            stranger.execute(statement)
        db.execute(statement)
    locks = ["lock_relation('t', true)", "lock_out_writers('t')"]
    for call in (*locks, "set_table_privileges('t', '{=r/app}')"):
        with fails("42501"):
            stranger.execute(f"SELECT _timeid.{call}")


def test_owner_cannot_empty_a_table_that_a_stranger_refers_to(db, connect_again):
    swap = run_up_to_the_swap(db, *WIDEN)
    connect_again("postgres").execute("CREATE TABLE theirs (t_id bigint REFERENCES t)")
    for statement in (swap, "CALL _timeid.run_step('t', 'swap', 'SELECT 1')"):
        with fails("55000"):
            db.execute(statement)
    assert db.value("SELECT count(*) FROM t") == 3


def test_step_in_a_transaction_block_is_refused_at_once(db):
    for statement in plan(db, *WIDEN):
        with fails("25001", "atomic = False", "disable_ddl_transaction!"), db.transaction():
            db.execute(statement)
        db.execute(statement)
    assert db.column(ADDED) == []


def test_storage_parameters_cost_no_second_copy(db):
    swap = run_up_to_the_swap(db, *WIDEN)
    db.execute("ALTER TABLE t SET (autovacuum_enabled = off, toast.autovacuum_enabled = off)")
    db.execute(swap)
    assert db.column(
        """SELECT reloptions FROM pg_class
           WHERE oid IN ('t'::regclass, (SELECT reltoastrelid FROM pg_class WHERE relname = 't'))"""
    ) == [["autovacuum_enabled=off"]] * 2


def test_copies_keep_no_function_or_type_from_being_dropped(db):
    db.execute(
        """CREATE FUNCTION f(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1';
           CREATE INDEX i ON t (f(word)); CREATE TYPE mood AS ENUM (); ALTER TABLE t ADD m mood"""
    )
    run_up_to_the_swap(db, *WIDEN)
    run(db, ["DROP INDEX i", "DROP FUNCTION f", "INSERT INTO t (word) VALUES ('d')"])
    run(db, ["ALTER TABLE t DROP m", "DROP TYPE mood", "INSERT INTO t (word) VALUES ('e')"])
    run(db, plan(db, *WIDEN))
    assert db.value("SELECT string_agg(word, '' ORDER BY id) FROM t") == "abcde"
