"""What a writer meets while a plan is under way."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from migration_support import run, run_up_to_the_swap, statements_of, steps, widen
from server import wait_until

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


def test_unchanged_toast_value_is_not_written_again(db):
    db.execute(
        """CREATE TABLE t (id integer PRIMARY KEY, n integer, body text);
           INSERT INTO t SELECT 1, 0, string_agg(md5(i::text), '')
           FROM generate_series(1, 3000) i"""
    )
    swap = run_up_to_the_swap(db, "t", None, "widen")
    size = "SELECT pg_relation_size(reltoastrelid) FROM pg_class WHERE relname ~ '^copy_.*_1$'"
    before, body = db.column(size), db.value("SELECT body FROM t")
    run(db, ["UPDATE t SET n = n + 1"] * 5)
    assert db.column(size) == before and max(before) > 50_000
    db.execute(swap)
    assert db.rows("TABLE t") == [(1, 5, body)]


@pytest.mark.parametrize("change", ["DELETE FROM t", "UPDATE t SET n = n + 2"])
def test_rows_that_are_alike_are_found_in_one_pass(db, change):
    db.execute("CREATE TABLE t AS SELECT 1 AS id, i % 2 AS n FROM generate_series(1, 2000) i")
    *earlier, swap = statements_of(widen(db, "t", "id"))
    run(db, earlier)
    scans = "SELECT pg_stat_get_tuples_returned(oid) FROM pg_class WHERE relname ~ '^copy_.*_key$'"
    run(db, [change, "SELECT pg_sleep(1.1)", "SELECT pg_sleep(0.6)"])
    assert 2000 <= db.value(scans) <= 2 * 2000
    after = db.rows("TABLE t ORDER BY n")
    db.execute(swap)
    assert db.rows("TABLE t ORDER BY n") == after


def test_write_to_many_tables_takes_few_xids_and_autovacuum_learns_of_dead_rows(make_server):
    db = make_server().connect()
    db.execute("CREATE TABLE t (id integer, n integer) PARTITION BY LIST (n)")
    run(db, [f"CREATE TABLE t{n} PARTITION OF t FOR VALUES IN ({n})" for n in range(40)])
    for purpose, swap in widen(db, "t", "id"):
        if purpose.startswith("swap:"):
            break
        db.execute(swap)
    first = db.value("SELECT txid_current()")
    db.execute("INSERT INTO t SELECT n, n % 40 FROM generate_series(1, 400) n")
    assert db.value("SELECT txid_current()") - first <= 5

    dead = "SELECT n_dead_tup FROM pg_stat_user_tables WHERE relname = 't0'"
    run(db, ["UPDATE t SET id = -id", "SELECT pg_sleep(1.1)", "SELECT pg_sleep(0.6)", "VACUUM t"])
    db.execute(swap)
    wait_until(lambda: db.value(dead) == 10, "the dead rows are counted")


def test_unique_link_that_comes_and_goes_before_its_row(db):
    key = "'00000000-0000-4000-8000-000000000001'"
    db.execute("CREATE TABLE t (id uuid PRIMARY KEY); CREATE TABLE c (t_id uuid UNIQUE)")
    swap = run_up_to_the_swap(db, "t", None, "uuidv7", ["c.t_id"])
    link = f"INSERT INTO c VALUES ({key})"
    run(db, [link, f"INSERT INTO t VALUES ({key})", "DELETE FROM c", link, swap])
    assert db.column("SELECT is_uuidv7(id) FROM t JOIN c ON id = t_id") == [True]


def test_writers_under_discarded_caches(db, connect_again):
    writer = connect_again("postgres")
    if not writer.rows("SELECT FROM pg_settings WHERE name ~ 'discard_caches' AND max_val > '0'"):
        pytest.skip("needs a server with assertions")
    db.execute(
        """CREATE TABLE t (id serial PRIMARY KEY, at timestamptz DEFAULT now(), n integer);
           CREATE TABLE c (t_id integer REFERENCES t); INSERT INTO t DEFAULT VALUES"""
    )
    writer.execute("SET debug_discard_caches = 1")
    write = """INSERT INTO t DEFAULT VALUES; INSERT INTO c VALUES (lastval());
               UPDATE t SET n = 1 WHERE id = lastval()"""
    first, *others, swap = statements_of(steps(db, "t", "at"))
    # Once into the log, and once into the copies.
    for statements in ([first], others):
        run(db, statements)
        writer.execute(write)
    db.execute(swap)
    assert db.column("SELECT id_old FROM t JOIN c ON id = t_id WHERE n = 1 ORDER BY 1") == [2, 3]


def test_backlog_is_applied_while_clients_go_on(db, connect_again):
    """An index function holds the catch-up up, in the middle of the log."""
    db.execute(
        """CREATE TABLE t (id integer PRIMARY KEY, n integer);
           CREATE FUNCTION pause(n integer) RETURNS integer IMMUTABLE LANGUAGE plpgsql AS $$
           BEGIN
               PERFORM pg_advisory_xact_lock(1) WHERE current_setting('application_name') = 'plan';
               RETURN n;
           END $$;
           CREATE INDEX ON t (pause(n))"""
    )
    prepare, copy, *rest = statements_of(widen(db, "t"))
    run(db, [prepare, copy, "INSERT INTO t SELECT generate_series(1, 30000)"])
    run(db, ["SELECT pg_advisory_lock(1)", "SET lock_timeout = '10s'"])
    with ThreadPoolExecutor() as pool:
        steps = pool.submit(run, connect_again(application_name="plan"), rest)
        waits = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
        wait_until(lambda: db.value(waits), "the catch-up has begun")
        try:
            run(db, ["UPDATE t SET n = 1 WHERE id = 1", "INSERT INTO t VALUES (0, 2)"])
        finally:
            db.execute("SELECT pg_advisory_unlock(1)")
        steps.result()
    assert db.rows("SELECT count(*), sum(n) FROM t") == [(30001, 3)]
