"""What is made again at the swap means the same, or the plan refuses before it copies."""

import pytest

from migration_support import ADDED, plan, refusal, run
from support import MAJOR, fails, require

pytestmark = pytest.mark.by_version
WIDEN = ("t", None, "widen")
PARTITION = "SELECT statement FROM timeid_partition_plan('t', '1 year')"
EVENT_TRIGGER = """
    CREATE FUNCTION on_new_table() RETURNS event_trigger LANGUAGE plpgsql AS $$
    DECLARE added text;
    BEGIN
        FOR added IN SELECT object_identity FROM pg_event_trigger_ddl_commands()
            WHERE object_type = 'table' LOOP
            EXECUTE format('{}', added);
        END LOOP;
    END $$;
    CREATE EVENT TRIGGER helpful ON ddl_command_end WHEN TAG IN ('CREATE TABLE')
        EXECUTE FUNCTION on_new_table();
"""


@pytest.fixture
def admin(connect_again):
    return connect_again("postgres")


@pytest.fixture
def install(admin):
    def install(name):
        available = admin.rows("SELECT FROM pg_available_extensions WHERE name = %s", name)
        require(available, name)
        admin.execute(f"CREATE EXTENSION {name}")

    return install


def test_citext_stays_blind_to_case(db, admin, install):
    install("citext")
    db.execute(
        """CREATE TABLE t (id serial PRIMARY KEY, nick citext,
               CONSTRAINT named CHECK (id IS NULL OR nick IS DISTINCT FROM 'ROOT'));
           CREATE UNIQUE INDEX ON t (nullif(nick, ''));
           CREATE UNIQUE INDEX ON t ((id * 0), nullif(nick, 'X'));
           CREATE TABLE mail (nick citext);
           INSERT INTO t (nick) VALUES ('Ann'), ('Hidden'); INSERT INTO mail VALUES ('ANN');
           CREATE VIEW joined AS SELECT id FROM t JOIN mail USING (nick);
           CREATE VIEW chosen AS SELECT id, CASE nick WHEN 'ann' THEN 1 END AS n FROM t;
           ALTER TABLE t ENABLE ROW LEVEL SECURITY; GRANT SELECT ON t TO pg_monitor;
           CREATE POLICY p ON t USING (id > 0 AND nick IS DISTINCT FROM 'hidden')"""
    )
    run(db, plan(db, *WIDEN))
    assert db.column("TABLE joined") == [1]
    assert db.rows("TABLE chosen ORDER BY id") == [(1, 1), (2, None)]
    admin.execute("SET ROLE pg_monitor")
    assert admin.column("SELECT id FROM t") == [1]
    with fails("23514"):
        db.execute("INSERT INTO t (nick) VALUES ('root')")
    with fails("23505"):
        db.execute("INSERT INTO t (nick) VALUES ('ANN')")


@pytest.mark.parametrize("type, values", [("ltree", ("a.b", "a.c")), ("hstore", ("a=>1", "a=>2"))])
def test_trigger_that_compares_an_extensions_type_is_carried_over(db, install, type, values):
    install(type)
    db.execute(
        f"""CREATE TABLE t (id serial PRIMARY KEY, path {type}, moves integer DEFAULT 0);
            CREATE FUNCTION moved() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN NEW.moves := OLD.moves + 1; RETURN NEW; END';
            CREATE TRIGGER moved BEFORE UPDATE ON t FOR EACH ROW
                WHEN (old.id = new.id AND old.path IS DISTINCT FROM new.path)
                EXECUTE FUNCTION moved();
            INSERT INTO t (path) VALUES ('{values[0]}')"""
    )
    run(db, plan(db, *WIDEN))
    assert [db.value(f"UPDATE t SET path = '{v}' RETURNING moves") for v in values] == [0, 1]


def test_operator_that_another_would_replace_is_refused(db):
    db.execute(
        """CREATE TABLE t (id serial PRIMARY KEY, word varchar); CREATE SCHEMA a; CREATE SCHEMA b;
           CREATE FUNCTION same(varchar, varchar) RETURNS boolean LANGUAGE sql AS 'SELECT true';
           CREATE OPERATOR a.= (LEFTARG = varchar, RIGHTARG = varchar, FUNCTION = same);
           CREATE OPERATOR b.= (LEFTARG = varchar, RIGHTARG = varchar, FUNCTION = same);
           SET search_path = public, b;
           CREATE VIEW v AS SELECT id, nullif(word, word), word OPERATOR(a.=) word AS other FROM t;
           RESET search_path"""
    )
    assert "View public.v cannot be carried over: it would gain operator a.=" in refusal(db, *WIDEN)


@pytest.mark.parametrize(
    "expression, lost",
    [("sum(id) / 2", "an integer division"), ("id << 31", "a shift"), ("to_hex(-id)", "function")],
)
def test_result_that_depends_on_the_width_is_refused(db, expression, lost):
    db.execute(f"CREATE TABLE t (id int PRIMARY KEY); CREATE VIEW v AS SELECT {expression} FROM t")
    assert f"lose {lost}" in refusal(db, *WIDEN)


def test_foreign_key_of_a_partitioned_table_holds_from_the_swap_on(db):
    db.execute(
        """CREATE TABLE t (id uuid PRIMARY KEY DEFAULT uuidv7()); INSERT INTO t DEFAULT VALUES;
           CREATE TABLE c (t_id uuid CONSTRAINT link REFERENCES t, p int) PARTITION BY LIST (p);
           CREATE TABLE c0 PARTITION OF c FOR VALUES IN (0) PARTITION BY LIST (p);
           CREATE TABLE c00 PARTITION OF c0 DEFAULT; INSERT INTO c SELECT id, 0 FROM t;
           COMMENT ON CONSTRAINT link ON c IS 'kept'"""
    )
    *up_to_the_swap, analyze = db.column(PARTITION)
    run(db, [*up_to_the_swap, "CREATE TABLE c1 PARTITION OF c FOR VALUES IN (1)"])
    for orphaning in ("INSERT INTO c VALUES (uuidv7(), 1)", "DELETE FROM t"):
        with fails("23503"):
            db.execute(orphaning)
    assert db.value("SELECT bool_and(convalidated) FROM pg_constraint")
    comment = "SELECT obj_description(oid) FROM pg_constraint WHERE conrelid = 'c'::regclass"
    assert "kept" in db.column(comment) and "analyze" in analyze


def test_steps_after_the_swap_follow_a_renaming_and_skip_what_was_dropped(db):
    db.execute(
        """CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1);
           CREATE MATERIALIZED VIEW a AS TABLE t; CREATE MATERIALIZED VIEW b AS TABLE t"""
    )
    run(db, plan(db, *WIDEN)[:-2])
    db.execute("DROP MATERIALIZED VIEW a; ALTER TABLE b RENAME TO c; ALTER TABLE t RENAME TO u")
    db.execute("CALL timeid_widen('u')")
    assert db.column("TABLE c") == [1] and db.column(ADDED) == []


def test_casts_and_literals_beside_a_moved_column_stay(db):
    db.execute(
        """CREATE TABLE t (id varchar(40) PRIMARY KEY); INSERT INTO t VALUES ('k');
           CREATE TABLE c (t_id varchar(40) REFERENCES t); INSERT INTO c VALUES ('k');
           CREATE TABLE a (id numeric); CREATE TABLE b (id numeric);
           INSERT INTO a VALUES (1.0); INSERT INTO b VALUES (1.00);
           CREATE VIEW v AS SELECT a.id::text = b.id::text AS same, NULL::text AS nothing,
                   '(a.id)::text = (b.id)::text NULL::text' AS literal, coalesce(t_id, NULL) AS link
               FROM t JOIN c ON t.id = t_id, a, b"""
    )
    run(db, plan(db, "t", None))
    literal = "(a.id)::text = (b.id)::text NULL::text"
    assert db.rows("TABLE v") == [(False, None, literal, db.value("SELECT id FROM t"))]
    assert "(t.id = c.t_id)" in db.value("SELECT pg_get_viewdef('v')")


@pytest.mark.parametrize("scheme", ["widen", "partition"])
def test_grant_keeps_its_grantor(db, admin, scheme):
    db.execute(
        """CREATE TABLE t (id uuid PRIMARY KEY DEFAULT uuidv7(), n serial);
           CREATE VIEW v AS TABLE t;
           GRANT SELECT, UPDATE (n) ON t, v TO pg_monitor WITH GRANT OPTION;
           GRANT USAGE ON SCHEMA public TO PUBLIC;
           ALTER DEFAULT PRIVILEGES GRANT DELETE ON TABLES TO PUBLIC"""
    )
    admin.execute("SET ROLE pg_monitor; GRANT SELECT, UPDATE (n) ON t, v TO pg_signal_backend")
    rights = """SELECT has_table_privilege('pg_signal_backend', name, 'SELECT'),
                       has_column_privilege('pg_signal_backend', name, 'n', 'UPDATE'),
                       has_table_privilege('pg_signal_backend', name, 'DELETE')
                FROM unnest('{t, v}'::text[]) name"""
    widen = "SELECT statement FROM timeid_widen_plan('t', 'n')"
    run(db, db.column(widen if scheme == "widen" else PARTITION))
    assert db.rows(rights) == [(True, True, False)] * 2
    db.execute("REVOKE ALL ON t, v FROM pg_monitor CASCADE")
    assert db.rows(rights) == [(False, False, False)] * 2


def test_row_security_that_an_event_trigger_adds_is_left_out(db, admin):
    db.execute("CREATE TABLE t (id uuid PRIMARY KEY DEFAULT uuidv7()); GRANT ALL ON t TO PUBLIC")
    db.execute("INSERT INTO t DEFAULT VALUES")
    admin.execute(EVENT_TRIGGER.format("ALTER TABLE %s ENABLE ROW LEVEL SECURITY"))
    run(db, db.column(PARTITION))
    admin.execute("SET ROLE pg_monitor")
    assert admin.value("SELECT count(*) FROM t") == 1


@pytest.mark.parametrize(
    "addition",
    [
        "ALTER TABLE %s ADD IF NOT EXISTS geom point",
        "CREATE POLICY extra ON %s USING (true)",
    ],
)
def test_what_else_an_event_trigger_adds_is_refused_by_its_name(db, admin, addition):
    db.execute("CREATE TABLE t (id uuid PRIMARY KEY DEFAULT uuidv7(), n serial)")
    admin.execute(EVENT_TRIGGER.format(addition))
    with fails("0A000", "event trigger", "helpful"):
        db.execute(db.column(PARTITION)[0])
    assert db.column(ADDED) == []

    run(db, db.column("SELECT statement FROM timeid_widen_plan('t', 'n')"))
    assert db.rows("INSERT INTO t DEFAULT VALUES RETURNING pg_typeof(n)::text") == [("bigint",)]


def test_index_that_tests_a_whole_row(db):
    db.execute(
        """CREATE TABLE t (id serial PRIMARY KEY, n integer);
           CREATE UNIQUE INDEX whole ON t ((1)) WHERE t IS NOT NULL;
           INSERT INTO t (n) VALUES (1), (NULL)"""
    )
    assert "tests a whole row" in refusal(db, "t", None)
    run(db, plan(db, *WIDEN))
    db.execute("INSERT INTO t (n) VALUES (NULL)")
    with fails("23505"):
        db.execute("INSERT INTO t (n) VALUES (2)")


@pytest.mark.skipif(MAJOR < 18, reason="WITHOUT OVERLAPS came with PostgreSQL 18")
def test_key_without_overlaps_is_widened(db, install):
    install("btree_gist")
    db.execute(
        """CREATE TABLE t (id serial PRIMARY KEY); INSERT INTO t VALUES (1);
           CREATE TABLE c (seat integer REFERENCES t, during int4range,
                           UNIQUE (seat, during WITHOUT OVERLAPS));
           INSERT INTO c VALUES (1, '[1,5)')"""
    )
    first, *rest = plan(db, *WIDEN)
    for number, statement in enumerate([first, *rest], 1):
        run(db, [statement, f"INSERT INTO c VALUES (1, int4range({number}0, {number}5))"])
    with fails("23P01"):
        db.execute("INSERT INTO c VALUES (1, '[4,6)')")


@pytest.mark.parametrize("type", ["integer", "bigint"])
def test_sequence_loses_the_limit_of_the_old_type(db, type):
    db.execute(
        f"""CREATE SEQUENCE s AS {type} MAXVALUE 2147483647 START 2147483647;
            CREATE TABLE t (id integer PRIMARY KEY DEFAULT nextval('s'));
            INSERT INTO t DEFAULT VALUES"""
    )
    run(db, plan(db, *WIDEN))
    assert db.value("INSERT INTO t DEFAULT VALUES RETURNING id") == 2**31


def test_key_whose_move_would_delete_children_is_partitioned_only_from_15(db):
    db.execute(
        """CREATE TABLE t (id uuid PRIMARY KEY DEFAULT uuidv7()); INSERT INTO t DEFAULT VALUES;
           CREATE TABLE c (t_id uuid REFERENCES t ON DELETE CASCADE ON UPDATE CASCADE);
           INSERT INTO c TABLE t"""
    )
    if MAJOR < 15:
        with fails("0A000", "ON DELETE action"):
            db.column(PARTITION)
    else:
        run(db, [*db.column(PARTITION), "UPDATE t SET id = uuidv7_at('2001-01-01')"])
    assert db.value("SELECT count(*) FROM c JOIN t ON id = t_id") == 1


def test_materialized_view_keeps_how_its_columns_are_stored(db):
    db.execute(
        """CREATE TABLE t (id serial PRIMARY KEY, body text); CREATE MATERIALIZED VIEW m AS TABLE t;
           ALTER MATERIALIZED VIEW m ALTER body SET STORAGE EXTERNAL"""
    )
    run(db, plan(db, *WIDEN))
    storage = "SELECT attstorage FROM pg_attribute WHERE (attrelid, attnum) = ('m'::regclass, 2)"
    assert db.value(storage) == "e"


def test_attached_partition_keeps_its_not_null_through_two_plans(db):
    db.execute(
        """CREATE TABLE t (id serial PRIMARY KEY);
           CREATE TABLE c (t_id int NOT NULL REFERENCES t, p int) PARTITION BY LIST (p);
           CREATE TABLE c0 (t_id int NOT NULL, p int); ALTER TABLE c ATTACH PARTITION c0 DEFAULT"""
    )
    constraints = """SELECT conname, conislocal, coninhcount FROM pg_constraint
                     WHERE conrelid = 'c0'::regclass ORDER BY 1"""
    before = db.rows(constraints)
    run(db, ["CALL timeid_widen('t')", "CALL timeid_migrate('t', NULL)"])
    assert db.rows(constraints) == before
