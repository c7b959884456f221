"""Every snapshot sees the right rows across a swap, and no writer meets a new error."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from migration_support import run, run_up_to_the_swap, statements_of, widen
from server import wait_until

pytestmark = pytest.mark.by_version
WIDEN = ("t", None, "widen")
ROWS = "SELECT id, n FROM t ORDER BY id"
WAITING = "SELECT count(*) FROM pg_stat_activity WHERE pid = %s AND wait_event_type = %s"


@pytest.fixture(autouse=True)
def table(db):
    db.execute("CREATE TABLE t (id serial PRIMARY KEY, n integer)")
    db.execute("INSERT INTO t (n) VALUES (1), (2), (3)")


@pytest.mark.parametrize("level", ["REPEATABLE READ", "SERIALIZABLE"])
def test_snapshot_first_reads_the_table_after_the_swap(db, connect_again, level):
    swap = run_up_to_the_swap(db, *WIDEN)
    db.execute("UPDATE t SET n = 10 WHERE id = 1")
    reader = connect_again()
    reader.execute(f"BEGIN ISOLATION LEVEL {level}; SELECT 1")
    db.execute("UPDATE t SET n = 20 WHERE id = 2; DELETE FROM t WHERE id = 3")
    run(db, ["INSERT INTO t (n) VALUES (4)", swap])
    assert reader.rows(ROWS) == [(1, 10), (2, 2), (3, 3)]
    reader.execute("SET enable_seqscan = off")
    assert reader.rows(ROWS) == [(1, 10), (2, 2), (3, 3)]
    assert db.rows(ROWS) == [(1, 10), (2, 20), (4, 4)]


def test_snapshot_from_before_the_copy_holds_the_swap_back(db, connect_again):
    reader, observer = connect_again(), connect_again()
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    db.execute("DELETE FROM t WHERE id = 3")
    with ThreadPoolExecutor() as pool:
        pid, statements = db.info.backend_pid, statements_of(widen(db, "t"))
        migration = pool.submit(run, db, statements)
        wait_until(lambda: observer.value(WAITING, pid, "Timeout"), "it waits for the snapshot")
        assert reader.rows(ROWS) == [(1, 1), (2, 2), (3, 3)]
        reader.execute("COMMIT")
        migration.result()
    assert db.rows(ROWS) == [(1, 1), (2, 2)]


def test_execute_that_waits_for_the_swap_sees_every_row(db, connect_again):
    swap = run_up_to_the_swap(db, *WIDEN)
    reader, observer = connect_again(), connect_again()
    reader.execute("PREPARE total AS SELECT sum(n) FROM t; EXECUTE total")
    with ThreadPoolExecutor() as pool:
        with db.transaction():
            db.execute(swap)
            pid, total = reader.info.backend_pid, pool.submit(reader.value, "EXECUTE total")
            wait_until(lambda: observer.value(WAITING, pid, "Lock"), "it waits for the lock")
        assert total.result() == 6


def test_dump_with_a_snapshot_from_before_the_swap_has_the_rows(db, connect_again, shared_server):
    # As after any ALTER TYPE, it would fail to find an index on the column, and say so.
    db.execute("ALTER TABLE t DROP CONSTRAINT t_pkey")
    *earlier, swap = statements_of(widen(db, "t", "id"))
    run(db, earlier)
    exporter = connect_again()
    exporter.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    snapshot = exporter.value("SELECT pg_export_snapshot()")
    run(db, ["DELETE FROM t WHERE id = 2", swap])
    dump = shared_server.run("pg_dump", "-a", "-tt", f"--snapshot={snapshot}", db.info.dbname)
    assert "1\t1\n2\t2\n3\t3\n" in dump


def test_serializable_writers_of_different_rows_both_commit(db, connect_again):
    swap = run_up_to_the_swap(db, *WIDEN)
    writers = {1: connect_again(), 2: connect_again()}
    for id, writer in writers.items():
        writer.execute("SET enable_seqscan = off; BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT 1")
        writer.execute("UPDATE t SET n = -n WHERE id = %s", [id])
    for writer in writers.values():
        writer.execute("COMMIT")
    with db.transaction():
        # In a transaction block the swap cannot catch up, so the writers have left it nothing.
        db.execute(swap)
    assert db.rows(ROWS) == [(1, -1), (2, -2), (3, 3)]


def test_writer_whose_snapshot_is_older_than_the_copys_rows_changes_them(db, connect_again):
    *copying, follow, swap = statements_of(widen(db, "t"))
    writer, observer = connect_again(), connect_again()
    writer.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    run(db, copying)
    with ThreadPoolExecutor() as pool:
        pid, following = db.info.backend_pid, pool.submit(db.execute, follow)
        wait_until(lambda: observer.value(WAITING, pid, "Timeout"), "it waits for the snapshot")
        writer.execute("UPDATE t SET n = 0 WHERE id = 1; DELETE FROM t WHERE id = 2; COMMIT")
        following.result()
    db.execute(swap)
    assert db.rows(ROWS) == [(1, 0), (3, 3)]
