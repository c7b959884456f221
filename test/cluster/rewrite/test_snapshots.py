"""Every snapshot sees the right rows across a swap, and no writer meets a new error."""

from concurrent.futures import ThreadPoolExecutor, wait

import psycopg
import pytest

from migration_support import logged_changes, run, run_up_to_the_swap, statements_of, widen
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
        wait_until(lambda: observer.value(WAITING, pid, "Extension"), "it waits for the snapshot")
        assert reader.rows(ROWS) == [(1, 1), (2, 2), (3, 3)]
        reader.execute("COMMIT")
        migration.result()
    assert db.rows(ROWS) == [(1, 1), (2, 2)]


@pytest.mark.parametrize(
    "query, expected", [("SELECT sum(n) FROM t", 6), ("SELECT n FROM t WHERE id = 1 FOR UPDATE", 9)]
)
def test_execute_that_queues_behind_the_swap_sees_its_rows(db, connect_again, query, expected):
    """Its snapshot is from before an update that the swap waits for."""
    swap = run_up_to_the_swap(db, *WIDEN)
    reader, writer, admin = connect_again(), connect_again(), connect_again("postgres")
    reader.execute(f"PREPARE read AS {query}; EXECUTE read")
    writer.execute("BEGIN; UPDATE t SET n = 9 WHERE id = 1")
    # Within the swap, this holds it up for as long as the test needs.
    admin.execute(
        """CREATE FUNCTION pause() RETURNS event_trigger LANGUAGE plpgsql SET lock_timeout = 0
               AS 'BEGIN PERFORM pg_advisory_xact_lock(1); END';
           CREATE EVENT TRIGGER pause ON ddl_command_start EXECUTE FUNCTION pause();
           SELECT pg_advisory_lock(1)"""
    )
    waits = "SELECT mode FROM pg_locks WHERE pid = %s AND NOT granted"
    swapper, pid = db.info.backend_pid, reader.info.backend_pid
    with ThreadPoolExecutor() as pool:
        swapping = pool.submit(db.execute, swap)
        # The swap lets go again and again, and a read that gets through is sent anew.
        result = pool.submit(int)
        while not admin.rows(waits, pid):
            if result.done() and admin.column(waits, swapper) == ["AccessExclusiveLock"]:
                result = pool.submit(reader.value, "EXECUTE read")
        writer.execute("COMMIT")
        wait_until(lambda: admin.column(waits, swapper) == ["ExclusiveLock"], "it has its locks")
        admin.execute("SELECT pg_advisory_unlock(1)")
        swapping.result()
        assert result.result() == expected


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
    assert logged_changes(connect_again("postgres")) == 0
    db.execute(swap)
    assert db.rows(ROWS) == [(1, -1), (2, -2), (3, 3)]


def test_writer_whose_snapshot_is_older_than_the_copys_rows_changes_them(db, connect_again):
    *copying, follow, comparison, swap = statements_of(widen(db, "t"))
    writer, observer = connect_again(), connect_again()
    writer.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    run(db, copying)
    with ThreadPoolExecutor() as pool:
        pid, following = db.info.backend_pid, pool.submit(db.execute, follow)
        wait_until(lambda: observer.value(WAITING, pid, "Extension"), "it waits for the snapshot")
        writer.execute("UPDATE t SET n = 0 WHERE id = 1; DELETE FROM t WHERE id = 2; COMMIT")
        following.result()
    run(db, [comparison, swap])
    assert db.rows(ROWS) == [(1, 0), (3, 3)]


def test_snapshot_that_is_imported_during_the_wait_holds_the_swap_back(db, connect_again):
    exporter, importer, observer = connect_again(), connect_again(), connect_again()
    exporter.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    snapshot = exporter.value("SELECT pg_export_snapshot()")
    db.execute("DELETE FROM t WHERE id = 3")
    with ThreadPoolExecutor() as pool:
        pid, statements = db.info.backend_pid, statements_of(widen(db, "t"))
        migration = pool.submit(run, db, statements)
        wait_until(lambda: observer.value(WAITING, pid, "Extension"), "it waits for the snapshot")
        importer.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        importer.execute(f"SET TRANSACTION SNAPSHOT '{snapshot}'")
        exporter.execute("COMMIT")
        assert not wait([migration], 1.5).done
        assert importer.rows(ROWS) == [(1, 1), (2, 2), (3, 3)]
        importer.execute("COMMIT")
        migration.result()
    assert db.rows(ROWS) == [(1, 1), (2, 2)]


def test_older_snapshot_on_a_standby_without_feedback_is_cancelled(make_server):
    primary = make_server()
    db = primary.connect()
    db.execute("CREATE TABLE t (id serial PRIMARY KEY, n integer); INSERT INTO t VALUES (1, 1)")
    standby = make_server({"max_standby_streaming_delay": 0}, standby_of=primary)
    # It keeps pruning from cancelling the reader first.
    holder = primary.connect()
    holder.execute("BEGIN; SELECT txid_current()")
    reader = standby.connect()
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    db.execute("INSERT INTO t VALUES (2, 2)")
    swap = run_up_to_the_swap(db, *WIDEN)

    def wait_for_replay():
        position = db.value("SELECT pg_current_wal_lsn()::text")
        is_past = "SELECT pg_last_wal_replay_lsn() >= %s"
        wait_until(lambda: standby.value(is_past, position), "replay")

    wait_for_replay()
    reader.execute("SELECT 1")
    db.execute(swap)
    wait_for_replay()
    with pytest.raises(psycopg.Error, match="conflict with recovery|closed the connection"):
        reader.rows(ROWS)
    assert standby.connect().rows(ROWS) == [(1, 1), (2, 2)]
