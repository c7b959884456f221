"""What others do between the first step and the swap is carried over or refused, never lost."""

import psycopg
import pytest

from migration_support import ADDED, dumped_schema, plan, run, run_up_to_the_swap, undo
from support import MAJOR, fails

SCHEMA = """
    CREATE TABLE p (id serial PRIMARY KEY, tag integer, at timestamptz DEFAULT clock_timestamp());
    CREATE TABLE c (tag integer, p_id integer CONSTRAINT link REFERENCES p
        ON DELETE CASCADE DEFERRABLE);
    CREATE UNIQUE INDEX only_one ON c (p_id, tag);
    INSERT INTO p (tag) SELECT generate_series(1, 9); INSERT INTO c SELECT tag, id FROM p;
"""
WRONG_LINKS = "SELECT c.tag FROM c LEFT JOIN p ON id = p_id WHERE p.tag IS DISTINCT FROM c.tag"


@pytest.fixture
def swap(db):
    db.execute(SCHEMA)
    return run_up_to_the_swap(db, "p", "at")


@pytest.fixture
def replica(connect_again):
    return lambda: connect_again("postgres", options="-c session_replication_role=replica")


def finish(db, stale_swap, table="p", created_at="at"):
    with pytest.raises(psycopg.Error) as refusal:
        db.execute(stale_swap)
    assert refusal.value.sqlstate in ("55000", "42P01", "3F000"), refusal.value
    run(db, plan(db, table, created_at))
    assert db.column(ADDED) == []


def test_link_that_a_replica_commits_before_its_row_is_kept(db, swap, replica):
    replica().execute("INSERT INTO c VALUES (50, 50)")
    with fails("23503", "id = 50"):
        db.execute(swap)
    replica().execute("INSERT INTO p VALUES (50, 50, '2025-01-15Z')")
    run(db, plan(db, "p", "at"))
    assert db.column(WRONG_LINKS) == []
    assert db.value("SELECT extract_timestamp(id) = at FROM p WHERE tag = 50")


def test_link_and_row_that_never_see_each_other_are_joined(db, swap, replica):
    with replica() as child, replica() as parent, child.transaction(), parent.transaction():
        parent.execute("INSERT INTO p VALUES (50, 50)")
        child.execute("INSERT INTO c VALUES (50, 50)")
    db.execute(swap)
    assert db.column(WRONG_LINKS) == []


def test_old_snapshot_that_still_sees_a_replaced_row_loses_no_link(db, swap, replica):
    with replica() as late:
        late.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE p")
        db.execute("DELETE FROM p WHERE id = 3; INSERT INTO p VALUES (3, 3)")
        late.execute("INSERT INTO c VALUES (3, 3); COMMIT")
    db.execute(swap)
    assert db.column(WRONG_LINKS) == []


def test_snapshot_from_before_the_migration_loses_no_link(db, connect_again):
    db.execute(SCHEMA + "DELETE FROM c")
    with connect_again() as late:
        late.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        db.execute("UPDATE p SET at = '2020-01-01'")
        first, *rest = plan(db, "p", "at")
        run(db, [first, *rest[:2]])
        late.execute("INSERT INTO c VALUES (3, 3); COMMIT")
    run(db, rest[2:])
    assert db.column(WRONG_LINKS) == []


def test_link_before_its_row_fires_no_trigger_of_the_applications(db, swap):
    db.execute(
        """CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''fired''; END';
           CREATE TRIGGER fail AFTER UPDATE ON c EXECUTE FUNCTION fail();
           SET CONSTRAINTS ALL DEFERRED; INSERT INTO c VALUES (50, 50);
           INSERT INTO p VALUES (50, 50)"""
    )
    run(db, plan(db, "p", "at"))
    assert db.column(WRONG_LINKS) == []


def test_steps_see_the_present_whatever_the_default_isolation(db, connect_again):
    db.execute(SCHEMA)
    strict = connect_again(options="-c default_transaction_isolation=serializable")
    run(strict, plan(strict, "p", "at"))
    assert db.column(WRONG_LINKS) == [] and plan(db, "p", "at") == []


@pytest.mark.parametrize(
    "change, query, expected",
    [
        (
            """ALTER TABLE c DROP CONSTRAINT link,
                   ADD CONSTRAINT link FOREIGN KEY (p_id) REFERENCES p ON DELETE RESTRICT""",
            "SELECT confdeltype FROM pg_constraint WHERE conname = 'link'",
            ["r"],
        ),
        ("DROP INDEX only_one", "SELECT indexname FROM pg_indexes WHERE tablename = 'c'", []),
        (
            "DROP INDEX only_one; CREATE INDEX only_one ON c (p_id, tag)",
            "SELECT indisunique FROM pg_index WHERE indrelid = 'c'::regclass",
            [False],
        ),
        (
            "ALTER TABLE c ALTER p_id SET NOT NULL",
            "SELECT attnotnull FROM pg_attribute WHERE attrelid = 'c'::regclass"
            " AND attname = 'p_id'",
            [True],
        ),
        ("CREATE VIEW v AS SELECT id FROM p", "SELECT bool_and(is_uuidv7(id)) FROM v", [True]),
        (
            "COMMENT ON CONSTRAINT link ON c IS 'new'",
            "SELECT obj_description(oid) FROM pg_constraint WHERE conname = 'link'",
            ["new"],
        ),
        (
            "ALTER TABLE c ADD note text DEFAULT 'x'; INSERT INTO c VALUES (2, NULL, 'y');"
            "DELETE FROM c WHERE p_id IS NULL",
            "SELECT DISTINCT note FROM c",
            ["x"],
        ),
        ("TRUNCATE c; INSERT INTO c VALUES (4, 4)", "SELECT tag FROM c", [4]),
        (
            "INSERT INTO c VALUES (1, NULL); TRUNCATE c; INSERT INTO c VALUES (3, 3); TRUNCATE c",
            "SELECT tag FROM c",
            [],
        ),
        ("DELETE FROM c WHERE tag > 2; CLUSTER c USING only_one", "SELECT tag FROM c", [1, 2]),
        ("CREATE INDEX ON p (tag)", "SELECT count(*) FROM pg_indexes WHERE tablename = 'p'", [3]),
    ],
)
def test_schema_change_is_carried_over(db, swap, change, query, expected):
    db.execute(change)
    finish(db, swap)
    assert db.column(query) == expected and db.column(WRONG_LINKS) == []


RENAMES = [
    ("ALTER TABLE p RENAME TO q", "q", "at"),
    ("ALTER TABLE p RENAME at TO made", "p", "made"),
    ("ALTER TABLE p RENAME id TO key; ALTER TABLE c RENAME p_id TO key", "p", "at"),
    ("CREATE SCHEMA app; ALTER TABLE p SET SCHEMA app", "p", "at"),
    ("ALTER SCHEMA public RENAME TO app", "p", "at"),
]


@pytest.mark.parametrize("ending", ["swap", "undo"])
@pytest.mark.parametrize("rename, table, created_at", RENAMES)
def test_renaming_stops_no_writer_and_leaves_nothing(db, swap, rename, table, created_at, ending):
    db.execute(rename)
    db.execute(f"INSERT INTO {table} VALUES (50, 50); INSERT INTO c VALUES (50, 50)")
    db.execute(f"DELETE FROM {table} WHERE tag = 1")
    if ending == "swap":
        run(db, plan(db, table, created_at))
    else:
        undo(db, table)
    assert db.column(ADDED) == []
    key, link = ("key", "key") if "key" in rename else ("id", "p_id")
    joined = f"SELECT count(*) FROM c JOIN {table} p ON (p.{key}, p.tag) = (c.{link}, c.tag)"
    assert db.value(joined) == 9


def test_functions_in_indexes_and_checks_keep_the_usual_search_path(db, connect_again):
    db.execute(
        SCHEMA
        + """CREATE FUNCTION inner_(integer) RETURNS integer LANGUAGE sql IMMUTABLE AS 'SELECT $1';
             CREATE FUNCTION outer_(integer) RETURNS integer LANGUAGE sql IMMUTABLE
                 AS 'SELECT {}inner_($1)';
             CREATE INDEX ON p (outer_(tag)); CREATE INDEX ON c (p_id, outer_(tag));
             ALTER TABLE p ADD CHECK (outer_(tag) > 0);
             CREATE MATERIALIZED VIEW m AS SELECT id, tag FROM p; CREATE INDEX ON m (outer_(tag))"""
        # From 17, PostgreSQL itself builds no such index.
        .format("public." * (MAJOR >= 17))
    )
    for number, statement in enumerate(plan(connect_again(), "p", "at"), 10):
        connect_again().execute(statement)
        connect_again().execute(
            f"""INSERT INTO p (tag) VALUES ({number});
                INSERT INTO c (tag, p_id) SELECT tag, id FROM p WHERE tag = {number}"""
        )
    assert db.column(WRONG_LINKS) == [] and db.column(ADDED) == []


def test_writes_with_the_owners_triggers_off_are_followed(db, swap):
    db.execute(
        """ALTER TABLE c DISABLE TRIGGER USER; UPDATE c SET p_id = p_id % 9 + 1;
           UPDATE c SET tag = p_id"""
    )
    db.execute(swap)
    assert db.column(WRONG_LINKS) == [] and db.value("SELECT count(*) FROM c") == 9


def test_staging_copy_of_a_table_takes_rows(db, swap):
    db.execute(
        "CREATE TEMP TABLE staging (LIKE c INCLUDING ALL); INSERT INTO staging VALUES (4, 4)"
    )
    run(db, ["DELETE FROM c WHERE tag = 4", "INSERT INTO c TABLE staging", swap])
    assert db.column(WRONG_LINKS) == [] and db.value("SELECT count(*) FROM c") == 9


def test_partitions_may_come_and_go(db):
    db.execute(
        SCHEMA
        + """DROP TABLE c; CREATE TABLE c (tag integer, p_id integer NOT NULL REFERENCES p)
                 PARTITION BY RANGE (tag);
             CREATE INDEX ON c (p_id); CREATE TABLE old PARTITION OF c FOR VALUES FROM (0) TO (3);
             CREATE TABLE aged PARTITION OF c FOR VALUES FROM (3) TO (5);
             INSERT INTO c SELECT tag, id FROM p WHERE tag < 5"""
    )
    swap = run_up_to_the_swap(db, "p", "at")
    db.execute(
        """CREATE TABLE new PARTITION OF c DEFAULT; INSERT INTO c VALUES (7, 7);
           DROP TABLE old; ALTER TABLE c DETACH PARTITION aged"""
    )
    finish(db, swap)
    assert db.column(
        "SELECT p.tag FROM (TABLE c UNION TABLE aged) c JOIN p ON id = p_id ORDER BY 1"
    ) == [3, 4, 7]


def test_type_that_changes_and_changes_back_loses_no_write(db):
    db.execute(SCHEMA + "ALTER TABLE c ADD note text")
    swap = run_up_to_the_swap(db, "p", "at")
    db.execute("ALTER TABLE c ALTER note TYPE varchar")
    db.execute("UPDATE c SET note = 'meanwhile'")
    run(db, ["ALTER TABLE c ALTER note TYPE text", swap])
    assert db.column("SELECT DISTINCT note FROM c") == ["meanwhile"]


def test_renaming_or_a_new_view_costs_no_second_copy(db, swap):
    db.execute(
        "ALTER TABLE c RENAME tag TO label; CREATE VIEW v AS TABLE c; ALTER TABLE p RENAME TO q"
    )
    comparison, swap = plan(db, "q", "at")
    run(db, [comparison, swap])
    assert db.value("SELECT count(*) FROM v JOIN q ON (id, tag) = (p_id, label)") == 9


@pytest.mark.skipif(MAJOR < 19, reason="REPACK came with PostgreSQL 19")
def test_repack_is_noticed(make_server):
    db = make_server({"wal_level": "logical"}).connect()
    db.execute(SCHEMA)
    swap = run_up_to_the_swap(db, "p", "at")
    run(db, ["UPDATE p SET at = now()", "REPACK (CONCURRENTLY) p", "DELETE FROM p WHERE tag = 1"])
    finish(db, swap)
    assert db.column(WRONG_LINKS) == [] and db.value("SELECT count(*) FROM p") == 8


def test_undo_leaves_what_only_looks_like_ours(db, shared_server):
    db.execute(SCHEMA + "CREATE TABLE timeid_rewrite_notes (); CREATE VIEW timeid_x AS TABLE c")
    before = dumped_schema(shared_server, db.info.dbname)
    run_up_to_the_swap(db, "p", "at")
    undo(db, "p")
    assert dumped_schema(shared_server, db.info.dbname) == before
