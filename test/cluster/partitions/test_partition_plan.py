"""timeid_partition_plan: a live table becomes a partitioned one, and nothing else changes."""

import threading
import time

import pytest

from migration_support import ADDED, dumped_schema, run, undo, warnings_of
from server import wait_until
from support import MAJOR, fails

KEYS = {"uuid": ("uuidv7_min", "gen_random_uuid_v7"), "bigint": ("snowflake_min", "snowflake_next")}
SCHEMA = """
    CREATE TABLE users (n integer PRIMARY KEY); INSERT INTO users VALUES (1), (2);
    CREATE TABLE t (id {type} DEFAULT {next}() CONSTRAINT key PRIMARY KEY WITH (fillfactor = 95),
        gone text, who integer NOT NULL DEFAULT 1 REFERENCES users ON DELETE CASCADE,
        body text CHECK (body <> ''), serial serial, n integer GENERATED ALWAYS AS IDENTITY,
        twice integer GENERATED ALWAYS AS (2 * who) STORED) {partitioning};
    ALTER TABLE t DROP gone, ALTER body SET STORAGE EXTERNAL, ALTER who SET STATISTICS 7,
        ENABLE ROW LEVEL SECURITY, REPLICA IDENTITY USING INDEX key;
    CREATE INDEX by_body ON t (lower(left(body, 9))) WHERE who > 0;
    CREATE TABLE notes (t_id {type} CONSTRAINT about REFERENCES t ON DELETE {action});
    CREATE VIEW v AS SELECT id, body FROM t GROUP BY id;
    CREATE FUNCTION latest() RETURNS t LANGUAGE sql AS 'SELECT * FROM t ORDER BY id DESC LIMIT 1';
    CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN NEW.body := upper(NEW.body); RETURN NEW; END';
    CREATE TRIGGER shout BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION shout();
    CREATE POLICY few ON t TO pg_monitor USING (who = 2);
    CREATE STATISTICS pairs ON who, n FROM t;
    GRANT SELECT, UPDATE (body) ON t TO pg_monitor; GRANT USAGE ON t_n_seq TO pg_monitor;
    COMMENT ON TABLE t IS 'log'; COMMENT ON COLUMN t.id IS 'key'; COMMENT ON INDEX by_body IS 'i';
"""
ROWS = """
    INSERT INTO t (id, who, body)
        SELECT {least}(timestamptz '2025-01-01Z' + n * interval '1 day'), 1 + n % 2,
               repeat(md5(n::text), 1 + n % 2 * 100)
        FROM generate_series(0, 119) n WHERE n NOT BETWEEN 31 AND 58;
    INSERT INTO notes SELECT id FROM t; CLUSTER t USING key;
"""
CONTENTS = "SELECT t::text, t_id FROM t LEFT JOIN notes ON t_id = id ORDER BY id"
PAST = """SELECT since::date::text, (SELECT count(*) FROM t WHERE tableoid = partition)
          FROM timeid_partitions('t') WHERE since < '2026-01-01'"""


def plan(db, step="1 month"):
    return db.column("SELECT statement FROM timeid_partition_plan('t', %s) ORDER BY step", step)


def create(db, key="uuid", partitioning=""):
    least, next = KEYS[key]
    action = "CASCADE" if MAJOR >= 15 else "RESTRICT"
    db.execute(SCHEMA.format(type=key, next=next, partitioning=partitioning, action=action))
    if not partitioning:
        db.execute(ROWS.format(least=least))


@pytest.mark.by_version
@pytest.mark.parametrize("key", KEYS)
def test_comes_through_as_if_it_had_been_partitioned(db, shared_server, make_database, key):
    create(db, key)
    name, ideal = db.info.dbname, make_database()
    before, contents, whole = dumped_schema(shared_server, name), db.rows(CONTENTS), plan(db)
    run(db, whole[:3])
    assert plan(db) == whole[3:]
    undo(db, "t")
    assert dumped_schema(shared_server, name) == before

    run(db, plan(db))
    assert db.rows(CONTENTS) == contents and plan(db) == [] and db.column(ADDED) == []
    assert db.rows(PAST) == [("2025-01-01", 31), ("2025-03-01", 31), ("2025-04-01", 30)]
    assert db.rows(
        "INSERT INTO t (body) VALUES ('a') RETURNING body, serial, n, tableoid::regclass::text"
    ) == [("A", 93, 93, time.strftime("t_p%Y%m01", time.gmtime()))]
    assert db.rows("SELECT * FROM timeid_advise()") == []
    if MAJOR < 15:
        with fails("23503"):
            db.execute("DELETE FROM t")
        db.execute("DELETE FROM notes USING t WHERE (id, who) = (t_id, 2)")
    db.execute("DELETE FROM users WHERE n = 2")
    assert db.value("SELECT count(*) FROM notes") == 46

    db.execute("TRUNCATE t, notes")
    for partition in db.column("SELECT partition::text FROM timeid_partitions('t')"):
        db.execute(f"ALTER TABLE t DETACH PARTITION {partition}; DROP TABLE {partition}")
    with shared_server.connect(ideal, "app") as other:
        other.execute("CREATE EXTENSION timeid")
        create(other, key, "PARTITION BY RANGE (id)")
    assert dumped_schema(shared_server, name) == dumped_schema(shared_server, ideal)


@pytest.mark.by_version
def test_statistics_target_reaches_every_partition(db):
    create(db)
    run(db, plan(db))
    db.execute("DROP TABLE notes; ALTER TABLE t DETACH PARTITION t_default")
    db.execute("SELECT timeid_create_partitions('t', '1 month', '2024-05-01Z', '2024-06-01Z')")
    assert db.rows(
        """SELECT DISTINCT attname, attstattarget FROM timeid_partitions('t')
           JOIN pg_attribute ON attrelid = partition
           WHERE attname = 'who' OR attnum > 0 AND attstattarget >= 0"""
    ) == [("who", 7)]


def test_daily_call_continues_the_partitions_and_expires_the_past(db):
    create(db)
    run(db, [*plan(db), "TRUNCATE notes"])
    db.execute("CALL timeid_maintain_partitions('t', '1 month', '1 year', '1 month')")
    assert db.value("SELECT count(*) FROM t") == 0
    assert db.rows(
        """SELECT count(*), bool_and(since = date_trunc('month', since))
           FROM timeid_partitions('t') WHERE since IS NOT NULL"""
    ) == [(13, True)]


def test_writer_loses_nothing_and_an_older_snapshot_sees_its_rows(db, connect_again):
    create(db)
    db.execute("CREATE TABLE twin AS SELECT id, body FROM t")
    writer, reader, stop, errors = connect_again(), connect_again(), threading.Event(), []
    write = """
        WITH new AS (INSERT INTO t (body) VALUES ('a') RETURNING id, body)
        INSERT INTO twin TABLE new;
        WITH old AS (UPDATE t SET id = uuidv7_at('2025-02-10Z'), body = 'MOVED'
                     WHERE id = (SELECT id FROM t WHERE body = 'A' LIMIT 1 OFFSET 3) RETURNING id)
        INSERT INTO twin SELECT id, 'MOVED' FROM old;
        DELETE FROM twin WHERE body = 'A' AND id NOT IN (SELECT id FROM t)"""

    def keep_writing():
        try:
            while not stop.wait(0.005):
                writer.execute(write)
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=keep_writing)
    thread.start()
    try:
        *earlier, swap, analyze = plan(db)
        run(db, earlier)
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        run(db, [swap, analyze])
        wait_until(lambda: errors or db.value("SELECT count(*) > 120 FROM t"), "writes go on")
    finally:
        stop.set()
        thread.join()
    assert errors == []
    for connection in (reader, db):
        rows = connection.rows("SELECT id, body FROM t ORDER BY id")
        assert rows == connection.rows("TABLE twin ORDER BY id") and len(rows) > 92
    assert db.value("SELECT count(*) FROM t_default") == db.value(
        "SELECT count(*) FROM t WHERE body = 'MOVED'"
    )


def test_refuses_before_any_change(db, connect_again):
    create(db)
    admin = connect_again("postgres")
    trigger = """CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {}; END';
                 CREATE TRIGGER f {}"""
    for obstacle, phrase in [
        ("CREATE UNIQUE INDEX lone ON t (n)", "public.lone enforces a constraint without id"),
        ("CREATE PUBLICATION feed FOR TABLE t", "publish_via_partition_root"),
        ("INSERT INTO t VALUES (gen_random_uuid())", "timeid_migrate()"),
        ("ALTER TABLE t ALTER id SET DEFAULT gen_random_uuid()", "tell no time"),
        ("CREATE VIEW own AS SELECT n FROM ONLY t", "View public.own uses ONLY"),
        ("CREATE TABLE heir () INHERITS (t)", "inheritance"),
        ("CREATE TABLE history (was t)", "row type"),
        ("ALTER EXTENSION plpgsql ADD TABLE t", "ALTER EXTENSION plpgsql DROP TABLE public.t"),
        (
            trigger.format(
                "NEW.id := uuidv7(); RETURN NEW",
                "BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()",
            ),
            "with a default instead",
        ),
        ("ALTER TABLE t ADD CONSTRAINT few CHECK (n < 0) NOT VALID", "few is NOT VALID"),
        (
            """ALTER TABLE t RENAME TO u; CREATE TABLE t (id bigint PRIMARY KEY
                   DEFAULT date_part('epoch', clock_timestamp()) * 1e6)""",
            "tell no time",
        ),
        (
            """ALTER TABLE t RENAME TO u; CREATE TABLE t (id bigint PRIMARY KEY);
               INSERT INTO t SELECT abs(hashint8extended(n, 0)) FROM generate_series(1, 99) n""",
            "too great for Snowflakes",
        ),
        ("ALTER TABLE t RENAME TO u; CREATE TABLE t (id serial PRIMARY KEY)", "has no UUIDv7"),
    ]:
        with admin.transaction(force_rollback=True):
            admin.execute(obstacle)
            with fails("0A000", phrase):
                plan(admin)
    with fails("22023", "invalid step"):
        plan(db, "0")
    db.execute("ALTER TABLE t ADD CONSTRAINT mine CHECK (n > 0) NO INHERIT")
    with fails("0A000", "Constraint mine"):
        db.execute(plan(db)[0])
    db.execute("ALTER TABLE t DROP CONSTRAINT mine")
    db.execute(plan(db)[0])
    with fails("0A000", "another step"):
        plan(db, "1 day")


@pytest.mark.by_version
def test_warns_of_what_will_behave_differently(db):
    db.execute(
        """CREATE TABLE t (id bigint PRIMARY KEY, reply_to bigint REFERENCES t);
           INSERT INTO t VALUES (snowflake_min('2025-01-05Z'));
           CREATE FUNCTION own() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM ONLY t';
           CREATE FUNCTION other() RETURNS text LANGUAGE sql AS $$SELECT 'only two'$$"""
    )
    warnings = warnings_of(db)
    plan(db)
    expected = ["newest to 2025-01-05", "from expiring", "own() says ONLY"]
    assert len(warnings) == len(expected)
    assert all(phrase in warning for phrase, warning in zip(expected, warnings))


def test_too_short_a_step_is_refused(db):
    db.execute(
        """CREATE TABLE t (id uuid PRIMARY KEY);
           INSERT INTO t SELECT uuidv7_at(now() - n * interval '1 h')
               FROM generate_series(1, 1500) n"""
    )
    with fails("54000", "Use a longer step"):
        plan(db, "1 hour")


def test_keys_without_a_true_time_stay_in_the_default_partition(db):
    db.execute(
        """CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next());
           INSERT INTO t VALUES (-1), (7), (snowflake_min('2025-01-05Z')), (1::bigint << 62)"""
    )
    warnings = warnings_of(db)
    run(db, plan(db, "1 day"))
    assert "never expire" in warnings[0]
    assert db.value("SELECT count(*) FROM timeid_partitions('t')") == 1 + 8 + 1
    db.execute("CALL timeid_maintain_partitions('t', '1 day', '7 days', '1 day')")
    assert db.column("TABLE t ORDER BY id") == [-1, 7, 2**62]


def test_subscriber_follows_through_the_swap(make_server):
    publisher, subscriber = make_server({"wal_level": "logical"}), make_server(worker_id=2)
    source, target = publisher.connect(), subscriber.connect()
    for db in (source, target):
        db.execute("CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next(), n integer)")
    source.execute("CREATE PUBLICATION feed FOR TABLE t WITH (publish_via_partition_root)")
    target.execute(f"CREATE SUBSCRIPTION s CONNECTION '{publisher.conninfo()}' PUBLICATION feed")
    rows = "TABLE t ORDER BY id"
    for statement in ["SELECT", *plan(source)]:
        run(source, [statement, "INSERT INTO t (n) VALUES (0); UPDATE t SET n = n + 1"])
        wait_until(lambda: target.rows(rows) == source.rows(rows), "the subscriber follows")
    assert "ERROR" not in subscriber.log.read_text()


@pytest.mark.parametrize("level", ["minimal", "replica"])
def test_crash_after_the_swap(make_server, level):
    server = make_server({"wal_level": level, "max_wal_senders": 0})
    db = server.connect()
    create(db)
    *earlier, swap, _ = plan(db)
    run(db, [*earlier, swap, "INSERT INTO t (body) VALUES ('last')"])
    contents = db.rows(CONTENTS)
    server.stop("immediate")
    db = server.start().connect()
    db.execute("SET enable_seqscan = off")
    assert db.rows(CONTENTS) == contents and len(contents) == 93
