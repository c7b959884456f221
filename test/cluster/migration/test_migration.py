"""timeid_migration_plan: what it carries over, and what it refuses."""

import re

import psycopg
import pytest
from psycopg import sql

from migration_support import (
    CONTENTS,
    KEYS,
    create_schema,
    definitions,
    plan,
    refusal,
    refusal_after,
    run,
)
from support import fails

UNDO = "SELECT statement FROM timeid_migration_undo_plan('users')"


@pytest.mark.by_version
@pytest.mark.parametrize("key", KEYS)
def test_keeps_every_row_link_name_action_grant_and_comment(db, key):
    create_schema(db, key)
    contents, before = db.rows(CONTENTS), definitions(db)
    old_keys = db.rows("SELECT tag, id FROM users ORDER BY tag")
    oids = db.rows("SELECT 'users'::regclass::oid, 'orders'::regclass::oid")
    notices = []
    db.add_notice_handler(lambda notice: notices.append(notice.message_primary))

    run(db, plan(db))

    assert db.rows(CONTENTS) == contents
    assert before - definitions(db) == set()
    assert sorted(re.sub(r"\|[{t].*", "", line) for line in definitions(db) - before) == [
        "CREATE UNIQUE INDEX users_id_old_key ON public.users USING btree (id_old)",
        "users|id_old|f",
    ]
    assert db.rows("SELECT tag, id_old FROM users ORDER BY tag") == old_keys
    derived = "SELECT DISTINCT id = uuidv7_derive(created_at, id_old::text) FROM users"
    assert db.column(derived) == [key == "uuid"]
    assert db.value("SELECT bool_and(created_at - extract_timestamp(id) < '1 ms') FROM users")
    assert db.rows("SELECT 'users'::regclass::oid, 'orders'::regclass::oid") == oids
    columns = [column.name for column in db.execute("TABLE users").description]
    assert columns == ["id", "tag", "boss", "created_at", "edits", "id_old"]
    assert "users: 300 rows are copied; building its indexes" in notices

    assert db.value("INSERT INTO users (tag) VALUES (0) RETURNING is_uuidv7(id) AND id_old IS NULL")
    assert plan(db) == []
    db.execute("ALTER TABLE users DROP COLUMN id_old")
    assert definitions(db) == before and plan(db) == []


def test_swap_reads_no_table(db):
    create_schema(db)
    *steps, swap = plan(db)
    run(db, steps)
    scans = "SELECT sum(seq_tup_read) FROM pg_stat_user_tables WHERE schemaname = 'public'"
    flush = "SELECT pg_sleep(1.1)"
    run(db, [flush, flush])
    before = db.value(scans)
    run(db, [swap, flush, flush])
    assert before > 300 and db.value(scans) == before


def test_plan_shrinks_as_it_is_run_and_can_be_undone_at_any_step(db):
    create_schema(db, rows=30)
    contents, before, whole = db.rows(CONTENTS), definitions(db), plan(db)
    assert db.column(UNDO) == []
    for done in range(1, len(whole)):
        run(db, whole[:done])
        # The comparison is always made anew.
        assert plan(db) == whole[min(done, len(whole) - 2) :]
        run(db, db.column(UNDO))
        assert definitions(db) == before and db.rows(CONTENTS) == contents
        assert plan(db) == whole


@pytest.mark.parametrize("lost", ["copy public.users", "swap, first part"])
def test_running_on_past_a_failed_step_does_no_harm(db, lost):
    create_schema(db)
    for purpose, statement in db.rows(
        "SELECT purpose, statement FROM timeid_migration_plan('users', 'created_at')"
    ):
        try:
            if not purpose.startswith(lost):
                db.execute(statement)
        except psycopg.Error as error:
            last_error = error
    assert "has not run" in str(last_error)

    db.execute("INSERT INTO orders VALUES (0, 5, 6)")
    contents = db.rows(CONTENTS)
    run(db, plan(db))
    assert db.rows(CONTENTS) == contents and plan(db) == []


def test_stale_plan_is_refused_and_a_new_one_takes_in_what_was_added(db):
    create_schema(db)
    *steps, swap = plan(db)
    run(db, steps)
    db.execute("CREATE TABLE late (who integer REFERENCES users); INSERT INTO late VALUES (7)")
    with fails("55000", "has changed since"):
        db.execute(swap)
    run(db, plan(db))
    assert db.value("SELECT tag FROM late JOIN users ON id = who") == 7


def test_swap_gives_way_to_a_long_transaction(db, connect_again):
    create_schema(db, rows=30)
    *steps, swap = plan(db)
    run(db, steps)
    with connect_again() as reader, reader.transaction():
        reader.execute("TABLE orders")
        db.execute("SET statement_timeout = '1s'")
        with fails("57014"):
            db.execute(swap)
    db.execute("RESET statement_timeout")
    db.execute(swap)
    assert plan(db) == []


@pytest.mark.parametrize("stage", [1, 2, -3, -1], ids=["logged", "half", "copied", "compared"])
def test_links_stay_right_through_awkward_writes(db, connect_again, stage):
    create_schema(db, rows=30)
    db.execute("GRANT INSERT ON orders TO pg_signal_backend")
    steps = plan(db)
    run(db, steps[:stage])
    for writes in (
        # Before the parent exists: deferred, later in the statement, and the row itself.
        "INSERT INTO orders VALUES (100, 1, 100); INSERT INTO users (id, tag) VALUES (100, 100)",
        """SET CONSTRAINTS ALL DEFERRED; INSERT INTO profiles VALUES (101, 101), (102, 102);
           INSERT INTO users (id, tag, boss) VALUES (101, 101, 102), (102, 102, 102)""",
        # The old key passes to another row.
        "DELETE FROM users WHERE id = 14; INSERT INTO users (id, tag) VALUES (14, 103)",
        """UPDATE users SET id = -28 WHERE id = 28; UPDATE users SET id = 28 WHERE id = 12;
           UPDATE users SET id = 12 WHERE id = -28""",
        # The time changes after a link was derived from it, or is missing.
        "INSERT INTO orders VALUES (104, 5); UPDATE users SET created_at = now() WHERE id = 5",
        """INSERT INTO users (id, tag, created_at) VALUES (105, 105, NULL);
           INSERT INTO orders VALUES (105, 105)""",
        "UPDATE orders SET seller = NULL WHERE tag = 2",
        "DELETE FROM users WHERE id = 7",
    ):
        db.execute(writes)
    # A writer with no right to the parent, and one that has ordinary triggers off.
    admin = connect_again("postgres")
    admin.execute("SET ROLE pg_signal_backend; INSERT INTO orders VALUES (106, 3); RESET ROLE")
    admin.execute(
        """SET session_replication_role = replica;
           INSERT INTO orders VALUES (107, 107); INSERT INTO users (id, tag) VALUES (107, 107)"""
    )

    contents = db.rows(CONTENTS)
    run(db, steps[stage:])
    assert db.rows(CONTENTS) == contents


@pytest.mark.parametrize(
    "name",
    ["a\"b'c; DROP TABLE x --", "$q1$ %s $q2$ \\ $$\n", "é" * 30 + "x", "loop", "new", "btree"],
)
def test_any_name_stays_a_name(shared_server, make_database, name):
    db = shared_server.connect(make_database(), "app")
    db.execute('CREATE SCHEMA "Our %s Ids"; CREATE EXTENSION timeid SCHEMA "Our %s Ids"')
    names = {"n": sql.Identifier(name), "m": sql.Identifier(name + "2")}

    def compose(text):
        return sql.SQL(text).format(**names).as_string(db)

    db.execute(
        compose(
            """CREATE SCHEMA {n};
               CREATE TABLE {n}.{n} ({n} serial PRIMARY KEY, {m} timestamptz DEFAULT now());
               CREATE TABLE {n}.{m} ({n} integer CONSTRAINT {n} REFERENCES {n}.{n} UNIQUE);
               INSERT INTO {n}.{n} DEFAULT VALUES; INSERT INTO {n}.{m} VALUES (1);
               SET search_path = ''"""
        )
    )
    query = 'SELECT statement FROM "Our %%s Ids".timeid_migration_plan(%s, %s)'
    first, *rest = db.column(query, compose("{n}.{n}"), name + "2")
    writes = compose("INSERT INTO {n}.{n} DEFAULT VALUES; INSERT INTO {n}.{m} VALUES (2)")
    run(db, [first, writes, *rest])
    linked = db.column(compose("SELECT {n} FROM {n}.{n} JOIN {n}.{m} USING ({n})"))
    assert [id.version for id in linked] == [7, 7]
    db.close()


OBSTACLES = [
    ("CREATE PUBLICATION feed FOR TABLE profiles", "publication feed"),
    ("CREATE TABLE heir () INHERITS (users)", "or inherited"),
    ("CREATE TABLE p (u integer REFERENCES users) PARTITION BY HASH (u)", "partition key"),
    ("CREATE VIEW v AS SELECT tag FROM users WHERE id < tag + 1", "operator < on a moved"),
    ("CREATE VIEW v AS SELECT tag FROM users WHERE id::text = '7'", "with a constant"),
    (
        """CREATE FUNCTION everyone() RETURNS SETOF users LANGUAGE sql AS 'TABLE users';
           CREATE VIEW v AS SELECT tag FROM everyone()""",
        "row type to rule _RETURN on view public.v",
    ),
    ("CREATE POLICY few ON orders USING (buyer + 1 > 2)", "Policy few on table public.orders"),
    ("ALTER TABLE users ADD CONSTRAINT positive CHECK (id > 0)", "Constraint positive"),
    ("ALTER TABLE orders ADD CONSTRAINT pair CHECK (buyer < seller) NOT VALID", "Constraint pair"),
    ("ALTER TABLE orders ALTER buyer ADD GENERATED BY DEFAULT AS IDENTITY", "an identity column"),
    (
        """CREATE TABLE shops AS SELECT id FROM users; ALTER TABLE shops ADD PRIMARY KEY (id);
           ALTER TABLE orders ADD FOREIGN KEY (seller) REFERENCES shops""",
        "also a foreign key to public.shops",
    ),
    (
        "CREATE TABLE people (id int UNIQUE); INSERT INTO people SELECT id FROM users;"
        "ALTER TABLE users ADD FOREIGN KEY (id) REFERENCES people (id)",
        "Migrate that table instead",
    ),
    ("ALTER TABLE users ADD twice integer GENERATED ALWAYS AS (id * 2) STORED", "twice"),
    ("ALTER TABLE users ADD id_old text", "needs the name id_old"),
    ("CREATE INDEX shard ON orders ((buyer % 4))", "Index public.shard"),
    ("CREATE INDEX few ON orders (tag) WHERE buyer < 4", "Index public.few"),
    ("CREATE TABLE history (was orders[])", "row type to column was"),
    (
        """CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql
               AS 'BEGIN INSERT INTO history SELECT now(), NEW.*; RETURN NULL; END';
           CREATE TRIGGER keep AFTER INSERT ON users FOR EACH ROW EXECUTE FUNCTION keep()""",
        "Trigger keep on table public.users copies",
    ),
    (
        """CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS
               'DECLARE r record; BEGIN r := coalesce(NEW, OLD); INSERT INTO history SELECT r.*;
                RETURN r; END';
           CREATE TRIGGER keep AFTER INSERT ON users FOR EACH ROW EXECUTE FUNCTION keep()""",
        "copies a whole row",
    ),
    (
        """CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql
               AS 'BEGIN INSERT INTO history SELECT g.* FROM gone g; RETURN NULL; END';
           CREATE TRIGGER keep AFTER DELETE ON users REFERENCING OLD TABLE AS gone
               EXECUTE FUNCTION keep()""",
        "copies a whole row",
    ),
    ("ALTER TABLE users DROP CONSTRAINT users_key CASCADE", "no primary key"),
    ("ALTER TABLE users DROP CONSTRAINT users_key CASCADE, ADD PRIMARY KEY (id, tag)", "composite"),
    (
        "ALTER TABLE users DROP CONSTRAINT users_key CASCADE, ADD PRIMARY KEY (created_at)",
        "is of type timestamp",
    ),
]


def test_refuses_by_name_what_it_cannot_carry_over(db, connect_again):
    create_schema(db, rows=3)
    db = connect_again("postgres")
    refusals = {obstacle: refusal_after(db, obstacle) for obstacle, _ in OBSTACLES}
    assert [(sql, refusals[sql]) for sql, name in OBSTACLES if name not in refusals[sql]] == []


REHEARSED_OBSTACLES = [
    (
        "CREATE VIEW v AS SELECT 1 FROM users WHERE id = current_setting('a.b')::integer",
        "View public.v cannot be carried over",
    ),
    ("ALTER TABLE orders ALTER seller SET DEFAULT pg_backend_pid()", "seller of table"),
    (
        """ALTER TABLE users ALTER id DROP DEFAULT; DROP SEQUENCE users_id_seq;
           ALTER TABLE users ALTER id ADD GENERATED ALWAYS AS IDENTITY;
           CREATE TABLE borrower (id integer DEFAULT nextval('users_id_seq'))""",
        "borrower",
    ),
]


@pytest.mark.parametrize("ddl, name", REHEARSED_OBSTACLES, ids=["view", "default", "sequence"])
def test_first_step_refuses_what_postgresql_would(db, ddl, name):
    create_schema(db, rows=3)
    db.execute(ddl)
    assert name in refusal(db)


def test_refuses_rows_and_columns_without_a_usable_time(db):
    create_schema(db, rows=3)
    for time in ("NULL", "'infinity'", "'1969-12-31'"):
        db.execute(f"UPDATE users SET created_at = {time} WHERE id = 2")
        with fails("22008", "1 of its rows have no usable time in created_at", "id = 2"):
            plan(db)
    with fails("42703", '"made_at"'):
        plan(db, created_at="made_at")
    with fails("22023", "must be a timestamptz"):
        plan(db, created_at="tag")


def test_refuses_a_second_migration_and_a_stranger(db, connect_again):
    create_schema(db, rows=3)
    db.execute("ALTER TABLE users ADD seen_at timestamptz DEFAULT now()")
    db.execute(plan(db)[0])
    with fails("0A000", "another time column"):
        plan(db, created_at="seen_at")
    with fails("42501", "must be owner"):
        plan(connect_again("postgres", options="-c role=pg_monitor"))


def test_writes_with_the_triggers_off_make_the_migration_start_over(db, connect_again):
    create_schema(db, rows=30)
    *steps, swap = plan(db)
    run(db, steps)
    admin = connect_again("postgres")
    admin.execute("ALTER TABLE orders DISABLE TRIGGER ALL")
    db.execute("UPDATE orders SET buyer = 2 WHERE tag = 1")
    admin.execute("ALTER TABLE orders ENABLE TRIGGER ALL")
    contents = db.rows(CONTENTS)
    with fails("55000", "since it was copied"):
        db.execute(swap)
    run(db, plan(db))
    assert db.rows(CONTENTS) == contents and plan(db) == []


def test_triggers_take_no_lock_of_their_own_on_a_parent(db, connect_again):
    create_schema(db, rows=30)
    db.execute(plan(db)[0])
    with connect_again() as other, other.transaction():
        other.execute("SELECT FROM users WHERE id = 1 FOR UPDATE")
        db.execute("SET lock_timeout = '5s'")
        assert db.execute("UPDATE orders SET note = 'changed' WHERE buyer = 1").rowcount == 1


def test_undo_finds_a_table_whose_foreign_key_was_dropped(db):
    create_schema(db, rows=30)
    before = definitions(db)
    db.execute(plan(db)[0])
    db.execute("ALTER TABLE profiles DROP CONSTRAINT profiles_owner_fkey")
    run(db, db.column(UNDO))
    assert definitions(db) < before


def test_key_that_is_polled_keeps_its_generator(db):
    db.execute(
        """CREATE TABLE outbox (id uuid PRIMARY KEY DEFAULT uuidv7_next());
           INSERT INTO outbox VALUES (gen_random_uuid()), (DEFAULT)"""
    )
    steps = "SELECT statement FROM timeid_migration_plan('outbox', NULL, 'uuidv7_mixed')"
    run(db, db.column(steps))
    assert db.column("SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef") == ["uuidv7_next()"]
    assert db.column(steps) == []
