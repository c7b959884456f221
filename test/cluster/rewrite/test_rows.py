"""Awkward tables and awkward writes, at each step of a rewrite."""

import random

import pytest

from migration_support import ADDED, copies_of, run, statements_of, widen

pytestmark = pytest.mark.by_version
LONG = "(SELECT string_agg(md5(i::text || {}), '') FROM generate_series(1, 300) i)"
TABLES = {
    "keyed": "CREATE TABLE {t} (id int PRIMARY KEY DEFERRABLE, n numeric, body text, doc json)",
    "keyless": "CREATE TABLE {t} (id int, n numeric, body text, doc json)",
    "altered": """CREATE TABLE {t} (gone text, id int, n numeric, lost bigint, body text);
        INSERT INTO {t} VALUES ('a', 99, 1, 1, 'b');
        ALTER TABLE {t} DROP gone, DROP lost, ADD doc json DEFAULT '[7]',
            ADD late smallint DEFAULT -3""",
    "partitioned": """CREATE TABLE {t} (id int, n numeric, body text, doc json)
            PARTITION BY RANGE (n);
        CREATE TABLE {t}1 PARTITION OF {t} FOR VALUES FROM (0) TO (3);
        CREATE TABLE {t}2 PARTITION OF {t} DEFAULT""",
    "unlogged": "CREATE UNLOGGED TABLE {t} (id int UNIQUE, n numeric, body text, doc json)",
    "self-changing": """CREATE TABLE {t} (id int PRIMARY KEY DEFERRABLE, n numeric, body text,
            doc json);
        CREATE FUNCTION {t}_mark() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN UPDATE {t} SET n = 2 WHERE id = NEW.id; RETURN NULL; END';
        CREATE TRIGGER a_first AFTER INSERT ON {t} FOR EACH ROW EXECUTE FUNCTION {t}_mark()""",
}
WRITES = [
    "INSERT INTO {t} (id, n, body, doc) VALUES ({new}, 1.0, " + LONG.format("{new}") + ", '[]')",
    "UPDATE {t} SET n = n + 1 WHERE id % 3 = {a}",
    "UPDATE {t} SET n = n * 1.0 WHERE id % 3 = {a} AND scale(n) < 5",
    "UPDATE {t} SET body = " + LONG.format("{new}") + " WHERE id = {a}",
    "UPDATE {t} SET id = -id",
    "DELETE FROM {t} WHERE abs(id) = {new} % 30",
    "SAVEPOINT s; DELETE FROM {t}; ROLLBACK TO s",
    "SET LOCAL session_replication_role = replica; UPDATE {t} SET doc = '{new}' WHERE id = 1",
]


@pytest.mark.parametrize("kind", TABLES)
def test_table_ends_like_a_twin_that_got_the_same_writes(db, connect_again, kind):
    copies = 2 if kind in ("keyless", "altered", "partitioned") else 1
    for name in ("t", "twin"):
        db.execute(TABLES[kind].format(t=name))
        db.execute(
            f"""INSERT INTO {name} (id, n, body) SELECT id, id % 5, {LONG.format("id")}
                FROM generate_series(1, 30) id, generate_series(1, {copies})"""
        )
    writer, rng = connect_again("postgres"), random.Random(kind)
    for step, statement in enumerate(statements_of(widen(db, "t", "id"))):
        db.execute(statement)
        for number, write in enumerate(rng.sample(WRITES, len(WRITES)) * 2):
            values = {"new": 100 + 20 * step + number, "a": rng.randrange(3)}
            for name in ("t", "twin"):
                writer.execute(f"BEGIN; {write.format(t=name, **values)}; COMMIT")
    rows = "SELECT md5(r::text) FROM {} r ORDER BY 1"
    assert db.column(rows.format("t")) == db.column(rows.format("twin"))
    assert db.value("SELECT DISTINCT pg_typeof(id)::text FROM t") == "bigint"
    assert db.column(ADDED) == []
    misnamed = """SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace
        AND reltoastrelid <> 0 AND reltoastrelid::regclass::text <> 'pg_toast.pg_toast_' || oid"""
    assert db.column(misnamed) == []


@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
def test_writes_that_went_to_the_log_and_writes_that_did_not_add_up(db, connect_again, key):
    db.execute(f"CREATE TABLE t (id int {key}, n int); INSERT INTO t VALUES (1, 0), (2, 0)")
    *earlier, swap = statements_of(widen(db, "t", "id"))
    run(db, earlier)
    (copy,) = copies_of(db, "t")
    with connect_again("postgres") as blocker, blocker.transaction():
        blocker.execute(f"LOCK {copy}")
        run(db, ["BEGIN", "UPDATE t SET n = n", "COMMIT"])
        run(db, ["UPDATE t SET n = 1 WHERE id = 2", "UPDATE t SET n = 0 WHERE id = 2"])
    run(db, ["UPDATE t SET n = 5", swap])
    assert db.rows("TABLE t ORDER BY id") == [(1, 5), (2, 5)]
