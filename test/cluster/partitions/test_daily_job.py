"""Retention that loses nothing, and the daily call beside the application."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from migration_support import warnings_of
from server import wait_until
from support import MAJOR, REPO, fails, in_parallel

MAINTAIN = "CALL timeid_maintain_partitions('t', '1 day', '3 days', '10 days')"
DAYS = "SELECT since::date - current_date FROM timeid_partitions('t') WHERE since IS NOT NULL"
WAITING = "SELECT count(*) FROM pg_locks WHERE pid = %s AND NOT granted"


def make_table(db, since="20 days", default=True):
    db.execute(
        """CREATE TABLE users (n integer PRIMARY KEY); INSERT INTO users VALUES (1), (2);
           CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next(),
               who integer DEFAULT 1 REFERENCES users ON DELETE CASCADE) PARTITION BY RANGE (id);
           CREATE TABLE notes (t_id bigint REFERENCES t)"""
    )
    db.execute(
        """SELECT timeid_create_partitions('t', '1 day', now() - %s::interval,
                                           now() - interval '2 days')""",
        [since],
    )
    if default:
        db.execute("CREATE TABLE rest PARTITION OF t DEFAULT")


@contextmanager
def clients(connect, *transactions):
    """Each runs its transaction again and again. None may fail."""
    stop = threading.Event()

    def repeat(transaction):
        with connect() as client:
            while not stop.wait(0.002):
                client.execute(transaction, prepare=False)

    with ThreadPoolExecutor() as pool:
        running = [pool.submit(repeat, transaction) for transaction in transactions]
        try:
            yield
        finally:
            stop.set()
        for client in running:
            client.result()


@pytest.mark.by_version
def test_call_drains_creates_drops_and_says_so(db):
    make_table(db, "12 days")
    db.execute("INSERT INTO t VALUES (DEFAULT), (snowflake_min(now() - interval '1 day'))")
    said = []
    db.add_notice_handler(lambda notice: said.append(re.sub(r"\d", "", notice.message_primary)))
    db.execute(MAINTAIN)
    assert said == [
        *["created public.t_p, and moved its rows there from the default partition"] * 2,
        *["created public.t_p"] * 3,
        *["dropped public.t_p"] * 2,
    ]
    assert db.column(DAYS) == list(range(-10, 4))
    assert len(db.rows("TABLE t")) == 2 and db.rows("TABLE rest") == []
    db.execute("CALL timeid_maintain_partitions('t', '1 day', '3 days')")
    assert len(said) == 7


def test_bad_arguments_change_nothing(db, connect_again):
    make_table(db)
    for arguments, sqlstate in [
        ("'t', '1 day', '1 day', '0'", "22023"),
        ("'t', '1 day', '1 day', '90 days ago'", "22023"),
        ("'t', '1 day', '1 day', '90'", "22023"),
        ("'t', '1 day', '-1 day'", "22023"),
        ("'t', '1 day', NULL", "22023"),
        ("NULL, '1 day', '1 day'", "22023"),
        ("'t', '0', '1 day'", "22023"),
        ("'users', '1 day', '1 day'", "22023"),
        ("'t', '1 s', '1 day'", "54000"),
    ]:
        with fails(sqlstate):
            db.execute(f"CALL timeid_maintain_partitions({arguments})")
    with fails("42501"):
        connect_again("postgres", options="-c role=pg_monitor").execute(MAINTAIN)
    assert db.column(DAYS) == list(range(-20, -1))


def test_partition_that_is_still_referred_to_is_kept_and_the_others_go(db):
    make_table(db, "13 days")
    db.execute("INSERT INTO t SELECT snowflake_min(now() - interval '12 days')")
    db.execute("INSERT INTO notes SELECT id FROM t")
    warnings = warnings_of(db)
    db.execute(MAINTAIN)
    assert db.column(DAYS)[:2] == [-12, -10] and warnings[0].startswith("keeping public.t_p")


@pytest.mark.parametrize("job", [MAINTAIN, "SELECT timeid_drop_partitions('t', 'today')"])
def test_counters_are_spared_and_reported(db, job):
    db.execute(
        """CREATE TABLE t (id bigserial PRIMARY KEY) PARTITION BY RANGE (id);
           CREATE TABLE waiting PARTITION OF t FOR VALUES FROM (-9) TO (1);
           SELECT timeid_create_partitions('t', '1 month', '2024-01-01Z', '2024-03-01Z');
           INSERT INTO t DEFAULT VALUES"""
    )
    finding = "SELECT advice FROM timeid_advise() WHERE finding ~ '^counter ids'"
    assert "t_p20240101" in db.value(finding)
    warnings = warnings_of(db)
    db.execute(job)
    assert db.column("TABLE t") == [1] and db.value("SELECT to_regclass('t_p20240201')") is None
    assert re.findall(r"sparing \S+ public.(\w+)", str(warnings)) == ["waiting", "t_p20240101"]


def test_archive_stays_whole_and_blocks_no_delete(db):
    make_table(db)
    db.execute(
        """ALTER TABLE t ADD boss integer DEFAULT 2 REFERENCES users;
           INSERT INTO t SELECT snowflake_min(now() - interval '20 days')"""
    )
    archive, *_ = db.column("SELECT timeid_drop_partitions('t', now() - interval '15 days', true)")
    db.execute("DELETE FROM users")
    assert db.rows(f"SELECT who, boss FROM {archive}") == [(1, 2)]


@pytest.mark.parametrize(
    "job",
    [
        MAINTAIN,
        """SELECT timeid_create_partitions('t', '1 day', now() + '1 day', now() + '3 days');
           SELECT pg_sleep(0.2); SELECT timeid_drop_partitions('t', now() - interval '10 days')""",
    ],
)
def test_no_client_fails(db, connect_again, job):
    make_table(db, "40 days")
    with clients(
        lambda: connect_again(options="-c statement_timeout=30s"),
        "SELECT count(*) FROM t; SELECT count(*) FROM users",
        "SELECT FROM users; INSERT INTO t DEFAULT VALUES",
        "INSERT INTO notes SELECT max(id) FROM t",
    ):
        wait_until(lambda: db.value("SELECT count(*) > 3 FROM notes"), "they have begun")
        db.execute(job)
    assert db.column(DAYS)[0] == -10 and db.column(DAYS)[-1] == 3


def test_insert_into_a_referring_table_goes_on_while_a_drop_waits(db, connect_again):
    make_table(db)
    id = db.value("INSERT INTO t DEFAULT VALUES RETURNING id")
    reader, writer = connect_again(), connect_again()
    with ThreadPoolExecutor() as pool:
        with reader.transaction():
            reader.execute("TABLE t")
            pid = db.info.backend_pid
            drop = pool.submit(db.column, "SELECT timeid_drop_partitions('t', 'today')")
            wait_until(lambda: writer.value(WAITING, pid), "the drop waits")
            writer.execute("INSERT INTO notes VALUES (%s)", [id])
        assert len(drop.result()) == 19


def test_drop_honours_the_lock_timeout(db, connect_again):
    make_table(db)
    with connect_again() as reader, reader.transaction():
        reader.execute("TABLE t")
        with fails("55P03"):
            db.execute("SET lock_timeout = '300ms'; SELECT timeid_drop_partitions('t', 'today')")


def test_backlog_that_no_transaction_could_drop_is_cleared_by_two_at_once(make_server):
    server = make_server({"max_locks_per_transaction": 10, "max_connections": 50})
    db = server.connect()
    db.execute("CREATE TABLE t (id uuid PRIMARY KEY, body text) PARTITION BY RANGE (id)")
    for ago in range(20, 220, 20):
        db.execute(
            f"""SELECT timeid_create_partitions('t', '1 day', now() - interval '{ago} days',
                                                now() - interval '{ago - 20} days')"""
        )
    with fails("54000", "timeid_maintain_partitions"):
        db.execute("SELECT timeid_drop_partitions('t', 'today')")
    with fails("57014"):
        server.connect(options="-c statement_timeout=150ms").execute(MAINTAIN)
    with clients(server.connect, "INSERT INTO t VALUES (uuidv7())"):
        in_parallel(server.execute, [MAINTAIN] * 2)
    assert db.column(DAYS) == list(range(-10, 4))


@pytest.mark.by_version
def test_manuals_recipe_runs_under_pg_cron(shared_server, make_server):
    if not shared_server.value("SELECT 'pg_cron' IN (SELECT name FROM pg_available_extensions)"):
        pytest.skip("this PostgreSQL has no pg_cron")
    server = make_server()
    server.stop()
    server.configure({"shared_preload_libraries": "pg_cron", "cron.host": server.folder}).start()
    db = server.connect()
    db.execute("CREATE EXTENSION pg_cron")
    db.execute("CREATE TABLE events (id uuid PRIMARY KEY) PARTITION BY RANGE (id)")
    manual = (REPO / "docs/partitions.md").read_text()
    (recipe,) = re.findall(r"SELECT cron\.schedule.*?;$", manual, re.DOTALL | re.MULTILINE)
    db.execute(re.sub(r"'[\d *]+'", "'* * * * *'", recipe))
    ended = "SELECT status FROM cron.job_run_details WHERE end_time IS NOT NULL"
    wait_until(lambda: db.rows(ended), "the job has run", 90)
    assert db.column(ended) == ["succeeded"]
    assert db.value("SELECT count(*) FROM timeid_partitions('events')") == 8


def test_vacuum_of_a_later_partition_holds_up_no_client(db, connect_again):
    make_table(db)
    first, second = db.column("SELECT partition::text FROM timeid_partitions('t') LIMIT 2")
    vacuum, job = connect_again(), connect_again()
    with ThreadPoolExecutor() as pool:
        with vacuum.transaction():
            vacuum.execute(f"LOCK {second} IN SHARE UPDATE EXCLUSIVE MODE")
            running = pool.submit(job.execute, MAINTAIN)
            wait_until(lambda: not db.value("SELECT to_regclass(%s)", first), "one is dropped")
            wait_until(lambda: db.value(WAITING, job.info.backend_pid), "the job waits")
            db.execute("BEGIN; LOCK ONLY t IN ROW EXCLUSIVE MODE NOWAIT; COMMIT")
        running.result()
    assert min(db.column(DAYS)) == -10


def test_row_that_cannot_be_drained_stops_no_other_task(db):
    make_table(db)
    db.execute(
        """INSERT INTO t VALUES (snowflake_min(now() - interval '1 day'), 2), (DEFAULT, 1);
           ALTER TABLE t ADD CONSTRAINT first CHECK (who = 1) NOT VALID"""
    )
    warnings = warnings_of(db)
    db.execute(MAINTAIN)
    assert 'constraint "first"' in warnings[0] and db.column("SELECT who FROM rest") == [2]
    assert db.column(DAYS) == [*range(-10, -1), *range(0, 4)]


@pytest.mark.skipif(MAJOR < 14, reason="DETACH CONCURRENTLY came with PostgreSQL 14")
def test_interrupted_detach_stops_no_other_drop(db, connect_again):
    make_table(db, default=False)
    first = db.value("SELECT partition::text FROM timeid_partitions('t') LIMIT 1")
    with connect_again() as reader, reader.transaction():
        reader.execute("TABLE t")
        with fails("57014"):
            connect_again(options="-c statement_timeout=300ms").execute(
                f"ALTER TABLE t DETACH PARTITION {first} CONCURRENTLY"
            )
    warnings = warnings_of(db)
    db.execute(MAINTAIN)
    assert db.column(DAYS)[:2] == [-20, -10] and warnings[0].startswith(f"keeping public.{first}")


def test_call_gets_its_locks_beside_overlapping_queries(db, connect_again):
    make_table(db, "12 days")
    queries = [f"SELECT pg_sleep({0.9 + n / 20}), (SELECT count(*) FROM t)" for n in range(4)]
    with clients(connect_again, *queries):
        holders = "SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass"
        wait_until(lambda: db.value(holders) > 3, "they overlap")
        db.execute("CALL timeid_maintain_partitions('t', '1 day', '0', '11 days')")
    assert (min(db.column(DAYS)), max(db.column(DAYS))) == (-11, 0)


def test_long_transaction_is_named_and_waited_for_only_briefly(db, connect_again):
    make_table(db)
    reader = connect_again()
    reader.execute("BEGIN; TABLE t")
    # A client fails if any one attempt holds it up for long.
    with clients(lambda: connect_again(options="-c lock_timeout=900ms"), "TABLE t"):
        with fails("55P03", f"held by process {reader.info.backend_pid}"):
            db.execute("SET lock_timeout = '3s'; SELECT timeid_drop_partitions('t', 'today')")


@pytest.mark.parametrize("default", [True, False])
def test_event_trigger_for_plain_tables_leaves_partitions_alone(db, connect_again, default):
    connect_again("postgres").execute(
        """CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
           CREATE FUNCTION add_audit() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
               EXECUTE concat((
                   SELECT format('CREATE TRIGGER audit AFTER INSERT ON %s FOR EACH ROW '
                                 'EXECUTE FUNCTION public.audit()', object_identity)
                   FROM pg_event_trigger_ddl_commands() JOIN pg_class ON oid = objid
                   WHERE command_tag = 'CREATE TABLE' AND NOT relispartition LIMIT 1));
           END $$;
           CREATE EVENT TRIGGER add_audit ON ddl_command_end WHEN TAG IN ('CREATE TABLE')
               EXECUTE FUNCTION add_audit()"""
    )
    make_table(db, default=default)
    if default:
        db.execute("INSERT INTO t DEFAULT VALUES")
    db.execute(MAINTAIN)
    assert db.column(DAYS)[-4:] == [0, 1, 2, 3]
