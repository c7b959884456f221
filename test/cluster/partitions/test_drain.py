"""Every snapshot sees exactly its rows across a drain, by any plan."""

import psycopg
import pytest

from migration_support import ADDED, run
from server import wait_until
from support import MAJOR, fails

pytestmark = pytest.mark.by_version
DRAIN = "SELECT timeid_drain_default_partition('t', '1 day')"
LONG = "(SELECT string_agg(md5(i::text || n), '') FROM generate_series(1, 200) i)"
KEY = "uuidv7_min(timestamptz '2025-01-01Z' + n * interval '3 hours')"
# The default partition has its columns in another order, and rows from before one was added.
TABLE = f"""
    CREATE TABLE t (id uuid PRIMARY KEY, n integer, body text) PARTITION BY RANGE (id);
    CREATE INDEX ON t (n);
    CREATE TABLE rest (gone text, body text, n integer, id uuid NOT NULL);
    INSERT INTO rest SELECT 'x', {LONG}, n, {KEY} FROM generate_series(1, 40) n;
    INSERT INTO rest VALUES ('x', 'other', 0, 'ffffffff-0000-4000-8000-000000000000');
    ALTER TABLE rest DROP gone; ALTER TABLE t ATTACH PARTITION rest DEFAULT;
    ALTER TABLE t ADD late integer DEFAULT 7;
"""
CHANGES = [
    "UPDATE t SET late = 8 WHERE n % 3 = 0",
    "UPDATE t SET body = reverse(body), n = n + 100 WHERE n % 4 = 0",
    "UPDATE t SET id = uuidv7_at('2025-02-01Z') WHERE n = 1",
    "DELETE FROM t WHERE n % 5 = 0",
    "BEGIN; DELETE FROM t; INSERT INTO t VALUES (uuidv7_at('2025-01-02Z')); ROLLBACK",
    "INSERT INTO t VALUES (uuidv7_at('2025-01-03Z'), 77)",
]
ROWS = "SELECT id, n, md5(body), late FROM t WHERE id > uuidv7_min('2024-01-01Z') ORDER BY id"


def rows_by_any_plan(reader):
    by_scan = reader.rows(ROWS)
    reader.execute("SET enable_seqscan = off")
    assert reader.rows(ROWS) == by_scan
    assert sorted(reader.rows(ROWS.replace("WHERE", "WHERE n >= 0 AND"))) == by_scan
    reader.execute("RESET enable_seqscan")
    return by_scan


def check_with_amcheck(admin):
    admin.execute("CREATE EXTENSION amcheck")
    leaves = "SELECT relid FROM pg_partition_tree('t') WHERE isleaf"
    indexes = f"pg_index WHERE indrelid IN ({leaves})"
    admin.execute(f"SELECT bt_index_check(indexrelid, true) FROM {indexes}")
    if MAJOR >= 14:
        assert admin.rows(f"SELECT msg FROM ({leaves}) l, verify_heapam(relid, false, true)") == []


def test_snapshots_from_before_each_change_see_their_rows(db, connect_again):
    db.execute(TABLE)
    snapshots = []
    for change in CHANGES:
        reader = connect_again()
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        snapshots.append((reader, db.rows(ROWS)))
        db.execute(change)
    now, oid = db.rows(ROWS), db.value("SELECT 'rest'::regclass::oid")

    assert len(db.column(DRAIN)) == 6
    for reader, expected in [*snapshots, (db, now)]:
        assert rows_by_any_plan(reader) == expected
    with fails("40001"):
        snapshots[0][0].execute("UPDATE t SET late = 0 WHERE n = 3")
    assert db.value("SELECT 'rest'::regclass::oid") == oid and db.column(ADDED) == []
    for reader, _ in snapshots:
        reader.close()
    check_with_amcheck(connect_again("postgres"))


def test_drain_that_is_rolled_back_or_follows_its_own_writes_loses_nothing(db):
    db.execute(TABLE)
    before = db.rows(ROWS)
    run(db, ["BEGIN", CHANGES[0], "SAVEPOINT s", DRAIN, "ROLLBACK TO s", DRAIN, "ROLLBACK"])
    assert rows_by_any_plan(db) == before
    run(db, ["BEGIN", CHANGES[1], "SAVEPOINT s", CHANGES[3], "ROLLBACK TO s"])
    changed = db.rows(ROWS)
    run(db, [DRAIN, "COMMIT"])
    assert rows_by_any_plan(db) == changed


@pytest.mark.parametrize("level", ["minimal", "replica"])
def test_crash_after_a_drain_loses_nothing(make_server, level):
    server = make_server({"wal_level": level, "max_wal_senders": 0})
    db = server.connect()
    run(db, [TABLE, *CHANGES, "CHECKPOINT"])
    before = db.rows(ROWS)
    db.execute(DRAIN)
    server.stop("immediate")
    db = server.start().connect()
    assert rows_by_any_plan(db) == before
    check_with_amcheck(db)


@pytest.mark.parametrize("is_kept", [True, False], ids=["feedback", "no feedback"])
def test_snapshot_on_a_standby_sees_its_rows_or_is_cancelled(make_server, is_kept):
    primary = make_server()
    db = primary.connect()
    db.execute(TABLE)
    settings = {"hot_standby_feedback": is_kept, "wal_receiver_status_interval": 1}
    standby = make_server({**settings, "max_standby_streaming_delay": 0}, standby_of=primary)
    reader, before = standby.connect(), db.rows(ROWS)
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    has_feedback = "SELECT bool_or(backend_xmin IS NOT NULL) FROM pg_stat_replication"
    wait_until(lambda: not is_kept or db.value(has_feedback), "the feedback has come")
    db.execute(f"BEGIN; {DRAIN}; ROLLBACK; {CHANGES[3]}")
    db.execute(DRAIN)

    position = db.value("SELECT pg_current_wal_lsn()::text")
    wait_until(lambda: standby.value("SELECT pg_last_wal_replay_lsn() >= %s", position), "replay")
    if is_kept:
        assert rows_by_any_plan(reader) == before
    else:
        with pytest.raises(psycopg.Error, match="conflict with recovery|closed the connection"):
            reader.rows(ROWS)
    assert rows_by_any_plan(standby.connect()) == db.rows(ROWS)


NOT_VALID = ["CHECK (n IS NOT NULL)"] + ["NOT NULL n"] * (MAJOR >= 18)


@pytest.mark.parametrize("rule", NOT_VALID)
def test_old_snapshot_finds_a_row_that_broke_a_constraint(db, connect_again, rule):
    run(db, [TABLE, "UPDATE t SET n = NULL WHERE n = 1", f"ALTER TABLE t ADD {rule} NOT VALID"])
    reader = connect_again()
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SET constraint_exclusion = on; SELECT 1")
    run(db, ["UPDATE t SET n = 1 WHERE n IS NULL", DRAIN])
    assert db.value("SELECT count(*) FROM rest") == 1
    assert reader.value("SELECT count(*) FROM t WHERE n IS NULL") == 1


@pytest.mark.skipif(MAJOR < 18, reason="NOT ENFORCED came with PostgreSQL 18")
def test_check_that_is_not_enforced_keeps_no_row_back(db):
    run(db, [TABLE, "ALTER TABLE t ADD CHECK (n < 0) NOT ENFORCED", DRAIN])
    assert db.value("SELECT count(*) FROM rest") == 1
