"""What a writer meets while a plan is under way."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from migration_support import run_up_to_the_swap

pytestmark = pytest.mark.by_version


def test_links_are_written_while_their_table_is_analyzed(db, connect_again):
    db.execute(
        """CREATE TABLE parents (id serial PRIMARY KEY, at timestamptz DEFAULT now());
           CREATE TABLE children (parent_id integer REFERENCES parents);
           INSERT INTO parents DEFAULT VALUES"""
    )
    swap = run_up_to_the_swap(db, "parents", "at")
    other = connect_again()

    def disturb():
        for _ in range(500):
            other.execute("INSERT INTO parents DEFAULT VALUES; ANALYZE parents")

    written = 0
    with ThreadPoolExecutor() as pool:
        disturbance = pool.submit(disturb)
        while not disturbance.done():
            written += db.execute("INSERT INTO children VALUES (1)").rowcount
        disturbance.result()
    db.execute(swap)
    assert db.value("SELECT count(*) FROM children JOIN parents ON id = parent_id") == written


def test_cancelled_commit_leaves_the_session_idle(db, connect_again):
    db.execute("CREATE TABLE t AS SELECT generate_series(1, 20000) id, 0 n")
    db.execute("ALTER TABLE t ADD PRIMARY KEY (id)")
    swap = run_up_to_the_swap(db, "t", None, "widen")
    writer, observer = connect_again(), connect_again()
    cancel = """SELECT pg_cancel_backend(pid) FROM pg_stat_activity
                WHERE pid = %s AND query = 'COMMIT' AND state = 'active'"""
    committed = cancelled = 0
    with ThreadPoolExecutor() as pool:
        while cancelled < 3:
            writer.execute("BEGIN; UPDATE t SET n = n + 1")
            pid, commit = writer.info.backend_pid, pool.submit(writer.execute, "COMMIT")
            while not commit.done() and not observer.rows(cancel, pid):
                pass
            if isinstance(commit.exception(), psycopg.errors.QueryCanceled):
                cancelled += 1
            else:
                commit.result()
                committed += 1
            assert writer.info.transaction_status == psycopg.pq.TransactionStatus.IDLE
    db.execute(swap)
    assert db.rows("SELECT n, count(*) FROM t GROUP BY n") == [(committed, 20000)]
