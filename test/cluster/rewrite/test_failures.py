"""A crash, a failed write or a failover in any step loses nothing; replicas follow."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from migration_support import ADDED, CONTENTS, create_schema, plan, run, steps, warnings_of
from server import AS_SERVER_USER, wait_until
from support import MAJOR

AMCHECK = """
    SELECT bt_index_check(indexrelid, heapallindexed => true)
    FROM pg_index JOIN pg_class ON oid = indexrelid
    WHERE relnamespace = 'public'::regnamespace AND relam = 403
"""
TOASTED = """UPDATE orders SET note = (SELECT string_agg(md5(i::text), '')
             FROM generate_series(1, 80) i) WHERE tag = 1"""
WRITE = """INSERT INTO orders (tag, buyer) SELECT (SELECT max(tag) + 1 FROM orders), id
           FROM users WHERE tag = 5; UPDATE users SET created_at = now() WHERE tag = 5"""
MINIMAL = {"wal_level": "minimal", "max_wal_senders": 0}


def loaded(server):
    db = server.connect()
    db.execute("CREATE EXTENSION amcheck")
    create_schema(db, rows=2000)
    db.execute(TOASTED)
    return db


def check(db, contents):
    assert db.rows(CONTENTS) == contents
    assert len(db.rows(AMCHECK)) > 5
    if MAJOR >= 14:
        for table in ("users", "orders", "profiles"):
            assert db.rows("SELECT * FROM verify_heapam(%s, check_toast => true)", table) == []


def crash_before_commit(server, statement):
    """Each of these steps writes its plan's state last. A lock on that holds it up."""
    victim, blocker = server.connect(), server.connect()
    state = blocker.column("SELECT oid::regclass::text FROM pg_class WHERE relname ~ '^finish_or'")
    blocker.execute(f"BEGIN; LOCK {state[0] if state else 'pg_trigger'} IN SHARE MODE")
    with ThreadPoolExecutor() as pool:
        step = pool.submit(victim.execute, statement)
        waits = "SELECT count(*) FROM pg_locks WHERE NOT granted"
        wait_until(lambda: blocker.value(waits) or step.done(), "the step waits")
        server.execute("CHECKPOINT")
        server.stop("immediate")
        assert isinstance(step.exception(), psycopg.OperationalError)


def has_replayed(primary, standby):
    position = primary.value("SELECT pg_current_wal_insert_lsn()::text")
    primary.execute("SELECT pg_switch_wal()")
    wait_until(lambda: standby.value("SELECT pg_last_wal_replay_lsn() >= %s", position), "replay")


@pytest.mark.by_version
@pytest.mark.parametrize(
    "settings",
    [{}, MINIMAL, {**MINIMAL, "wal_skip_threshold": 0}],
    ids=["replica", "minimal", "minimal, synced"],
)
def test_crash_in_and_after_every_step(make_server, settings):
    server = make_server(settings)
    db = loaded(server)
    for purpose, statement in steps(db):
        contents = db.rows(CONTENTS)
        if purpose.startswith(("add", "copy", "swap:")):
            crash_before_commit(server, statement)
            db = server.start().connect()
            check(db, contents)
        run(db, [statement, WRITE])
        contents = db.rows(CONTENTS)
        server.stop("immediate")
        db = server.start().connect()
        check(db, contents)
    assert plan(db) == [] and db.column(ADDED) == []


def test_copy_that_cannot_grow_loses_nothing_and_can_be_run_again(make_server):
    server = make_server({"shared_buffers": "16MB"})
    db = server.connect()
    db.execute("CREATE UNLOGGED TABLE t AS SELECT generate_series(1, 100000) id")
    db.execute("ALTER TABLE t ADD PRIMARY KEY (id)")
    prepare, copy, *_ = plan(db, "t", None, "widen")
    db.execute(prepare)
    # To the backend, a limit on the size of its files is a full disk.
    cramped = server.connect()
    limit = ["prlimit", f"--pid={cramped.info.backend_pid}", f"--fsize={2**21}"]
    subprocess.run(limit, check=True, **AS_SERVER_USER)
    with pytest.raises(psycopg.Error, match="could not extend"):
        cramped.execute(copy)
    cramped.close()
    run(db, ["DELETE FROM t WHERE id = 1", *plan(db, "t", None, "widen")])
    assert db.rows("SELECT count(*), min(id) FROM t") == [(99999, 2)]


@pytest.mark.parametrize("done", [1, 2, -3, -1, None])
def test_failover_after_any_step(make_server, done):
    primary = make_server({"wal_keep_size": "64MB"})
    db = loaded(primary)
    feedback = {"hot_standby_feedback": "on", "wal_receiver_status_interval": 1}
    standby = make_server(feedback, standby_of=primary)
    for statement in plan(db)[:done]:
        run(db, [statement, WRITE])
    contents = db.rows(CONTENTS)
    has_replayed(primary, standby)
    check(standby.connect(), contents)

    primary.stop("immediate")
    standby.execute("SELECT pg_promote()")
    db = standby.connect()
    run(db, plan(db))
    check(db, contents)
    assert db.value("SELECT bool_and(is_uuidv7(id)) FROM users")


@pytest.mark.parametrize("published", ["ALL TABLES", "TABLE t, c"])
@pytest.mark.parametrize("scheme", ["widen", "snowflake"])
def test_subscriber_is_widened_first_and_then_follows(make_server, published, scheme):
    publisher, subscriber = make_server({"wal_level": "logical"}), make_server(worker_id=2)
    source, target = publisher.connect(), subscriber.connect()
    for db in (source, target):
        db.execute("CREATE TABLE t (id serial PRIMARY KEY, n integer)")
        db.execute("CREATE TABLE c (t_id integer PRIMARY KEY REFERENCES t)")
    source.execute(f"CREATE PUBLICATION feed FOR {published}")
    target.execute(f"CREATE SUBSCRIPTION s CONNECTION '{publisher.conninfo()}' PUBLICATION feed")
    rows = "SELECT ROW(t, c)::text FROM t LEFT JOIN c ON t_id = id ORDER BY id"

    def write_and_compare():
        source.execute(
            """WITH new AS (INSERT INTO t (n) VALUES (0), (0) RETURNING id) INSERT INTO c TABLE new;
               UPDATE t SET n = n + 1; DELETE FROM c WHERE t_id = (SELECT min(t_id) FROM c)"""
        )
        wait_until(lambda: target.rows(rows) == source.rows(rows), "the subscriber follows")

    write_and_compare()
    warnings = warnings_of(source)
    for db, its_scheme in ((target, "widen"), (source, scheme)):
        for statement in plan(db, "t", None, its_scheme):
            db.execute(statement)
            write_and_compare()
    source.execute("SELECT setval('t_id_seq', 1::bigint << 40)" if scheme == "widen" else "")
    write_and_compare()
    assert target.value("SELECT max(id) FROM t") > 2**40
    assert any("on the subscribers first" in warning for warning in warnings)
    assert "ERROR" not in subscriber.log.read_text()
