"""snowflake_horizon(): a reader that stays below it sees every row once."""

import time

import pytest

from server import wait_until
from support import fails, in_parallel, next_id

TABLE = """CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next(), n integer);
           GRANT ALL ON t TO app"""
READ = "SELECT n FROM t WHERE id < snowflake_horizon() ORDER BY id"
HORIZON = "SELECT snowflake_horizon()"
LEVELS = ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]


@pytest.fixture
def server(make_server):
    server = make_server({"max_prepared_transactions": 2}, fake_clock=True)
    server.execute(TABLE)
    return server


def insert(connection, n):
    return connection.value("INSERT INTO t (n) VALUES (%s) RETURNING id", n)


def begin(server, n, **options):
    connection = server.connect(**options)
    connection.execute("BEGIN")
    insert(connection, n)
    time.sleep(0.003)
    return connection


def read(server):
    with server.connect(user="app", options="-c default_transaction_read_only=on") as reader:
        return reader.column(READ)


def crash(server):
    server.stop("immediate")
    server.start()


@pytest.mark.by_version
def test_row_that_commits_late_is_not_passed(server):
    insert(server.connect(), 0)
    time.sleep(0.003)
    late = begin(server, 1, options="-c timeid.worker_id=900")
    insert(server.connect(), 2)
    assert read(server) == [0]
    ((pid, prepared, age),) = server.connect(user="app").rows(
        "SELECT pid, prepared, now() - since FROM snowflake_horizon_holders()"
    )
    assert (pid, prepared) == (late.info.backend_pid, None) and 0 < age.total_seconds() < 60
    late.execute("COMMIT")
    assert read(server) == [0, 1, 2]
    assert server.value("SELECT count(*) FROM snowflake_horizon_holders()") == 0


def test_only_open_drawers_of_this_database_hold_it_back(server):
    server.execute("CREATE DATABASE other")
    others = [server.connect("other"), server.connect(), begin(server, 9)]
    others[0].execute("CREATE EXTENSION timeid")
    others[0].execute("BEGIN; SELECT snowflake_next()")
    others[1].execute("BEGIN; INSERT INTO t VALUES (-1, -1)")
    others[2].execute("ROLLBACK")
    with server.connect() as connection:
        for n in range(20):
            assert insert(connection, n) < connection.value(HORIZON)


def test_id_from_a_savepoint_that_was_rolled_back_still_holds(server):
    with server.connect() as writer, writer.transaction():
        with writer.transaction(force_rollback=True):
            id = next_id(writer)
        writer.execute("SELECT pg_advisory_unlock_all()")
        insert(server.connect(), 2)
        assert server.value(HORIZON) <= id


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("commits_between", [1, 1500], ids=["remembered", "overflowing"])
def test_commit_between_the_snapshot_and_the_call_is_not_passed(server, level, commits_between):
    late, reader, gate = begin(server, 1), server.connect(), server.connect()
    insert(gate, 2)
    gate.execute("SELECT pg_advisory_lock(1)")

    def read_or_commit(is_reader):
        if is_reader:
            reader.execute(f"BEGIN ISOLATION LEVEL {level}")
            horizon = "SELECT snowflake_horizon() FROM pg_advisory_lock(1)"
            return reader.column(f"SELECT n FROM t WHERE id < ({horizon})")
        wait_until(
            lambda: gate.value("SELECT count(*) FROM pg_locks WHERE NOT granted"), "it waits"
        )
        late.execute("COMMIT")
        for n in range(commits_between):
            insert(late, n)
        gate.execute("SELECT pg_advisory_unlock(1)")

    # The planner would call it early, for its estimate.
    reader.execute("SET enable_indexscan = off; SET enable_bitmapscan = off")
    assert in_parallel(read_or_commit, [True, False])[0] == []


@pytest.mark.parametrize("crashes", [False, True])
@pytest.mark.parametrize("ending, rows", [("COMMIT", [1, 2]), ("ROLLBACK", [2])])
def test_prepared_transaction_holds_it_until_it_ends(server, crashes, ending, rows):
    begin(server, 1).execute("PREPARE TRANSACTION 'late'")
    if crashes:
        crash(server)
    insert(server.connect(), 2)
    assert read(server) == []
    holder = """SELECT gid FROM snowflake_horizon_holders() h
                JOIN pg_prepared_xacts ON transaction = h.prepared"""
    assert server.value(holder) == "late"
    server.execute(f"{ending} PREPARED 'late'")
    assert read(server) == rows


@pytest.mark.parametrize("crashes", [False, True])
def test_prepared_transaction_that_commits_after_the_snapshot_is_not_passed(server, crashes):
    begin(server, 1).execute("PREPARE TRANSACTION 'late'")
    insert(server.connect(), 2)
    if crashes:
        crash(server)
    with server.connect() as reader:
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        server.execute("COMMIT PREPARED 'late'")
        assert reader.column(READ) == []
    assert read(server) == [1, 2]


def test_only_prepared_commits_beside_a_long_report_do_not_hold_it_back(server):
    with server.connect() as report, server.connect() as writer:
        report.execute("BEGIN; SELECT pg_current_xact_id()")
        for n in range(1100):
            writer.execute(f"BEGIN; INSERT INTO t (n) VALUES ({n}); PREPARE TRANSACTION 'x'")
            writer.execute("COMMIT PREPARED 'x'")
        assert read(server) == list(range(1100))


def test_many_that_were_prepared_together_do_not_hold_it_back(make_server):
    server = make_server({"max_prepared_transactions": 1100})
    server.execute(TABLE)
    with server.connect() as report, server.connect() as writer:
        report.execute("BEGIN; SELECT pg_current_xact_id()")
        for n in range(1100):
            writer.execute(f"BEGIN; INSERT INTO t (n) VALUES ({n}); PREPARE TRANSACTION '{n}'")
        with server.connect() as early:
            early.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
            for n in range(1100):
                writer.execute(f"COMMIT PREPARED '{n}'")
            assert early.value(HORIZON) <= writer.value("SELECT min(id) FROM t")
        assert read(server) == list(range(1100))


def test_restored_rows_are_passed_before_any_insert(server, make_server):
    insert(server.connect(), 1)
    dump, restored = server.run("pg_dump", "--table=t"), make_server(fake_clock=True)
    restored.psql(dump)
    assert read(restored) == [1]

    horizon = restored.value(HORIZON)
    restored.stop("immediate")
    restored.shift_clock(-0.5)
    assert insert(restored.start().connect(), 2) >= horizon


def test_rows_that_are_imported_later_are_passed_after_an_advance(server):
    insert(server.connect(), 1)
    server.shift_clock(60)
    server.execute("INSERT INTO t VALUES (snowflake_min(now()), 2)")
    server.execute("SELECT snowflake_advance(max(id)) FROM t")
    wait_until(lambda: read(server) == [1, 2], "it passes them", 5)


@pytest.mark.parametrize("restarts", [False, True])
def test_metric_shows_a_horizon_that_waits_for_the_clock(server, restarts):
    insert(server.connect(), 1)
    if restarts:
        crash(server)
    server.shift_clock(-600)
    age = server.value("SELECT substring(snowflake_metrics() FROM 'age_seconds (\\d+)')")
    assert read(server) == [] and 500 < int(age) <= 600
    assert server.value("SELECT count(*) FROM snowflake_horizon_holders()") == 0


def test_cursor_gets_one_answer_for_all_its_fetches(server):
    holder = server.connect()
    holder.execute("BEGIN; SELECT snowflake_next()")
    insert(server.connect(), 1)
    with server.connect() as reader:
        reader.execute(f"BEGIN; DECLARE c CURSOR FOR {HORIZON} UNION ALL {HORIZON}")
        first = reader.value("FETCH c")
        holder.execute("ROLLBACK")
        assert reader.value("FETCH c") == first < server.value(HORIZON)


def test_no_later_id_is_below_it_whatever_the_clock_does(server):
    moment = int(time.time()) + 10
    server.freeze_clock(moment)
    first = insert(server.connect(options="-c timeid.worker_id=900"), 1)
    assert read(server) == [1]
    server.freeze_clock(moment - 1)
    horizon = server.value(HORIZON)
    server.configure({"timeid.max_clock_skew": "5s"})
    assert first < horizon <= insert(server.connect(), 2)
    time.sleep(0.005)
    assert read(server) == [1, 2]

    server.freeze_clock(moment + 3600)
    horizon = server.value(HORIZON)
    server.stop("immediate")
    server.freeze_clock(moment + 2)
    assert server.start().value(HORIZON) >= horizon and read(server) == [1, 2]
    assert insert(server.connect(), 3) >= horizon


def test_one_statement_gets_one_answer_and_can_use_the_index(server):
    with server.connect() as reader:
        reader.execute(
            "CREATE FUNCTION wrapped() RETURNS bigint LANGUAGE plpgsql STABLE "
            "AS 'BEGIN RETURN snowflake_horizon(); END'"
        )
        answers = """SELECT count(DISTINCT h) FROM generate_series(1, 20) n,
            pg_sleep(0.002 + 0 * n), unnest(ARRAY[snowflake_horizon() + 0 * n, wrapped()]) h"""

        def read_or_write(is_reader):
            with server.connect() as writer:
                return (
                    reader.value(answers) if is_reader else [insert(writer, n) for n in range(200)]
                )

        assert in_parallel(read_or_write, [True, False])[0] == 1
        reader.execute("SET enable_seqscan = off")
        assert "Index Cond: (id < snowflake_horizon())" in str(reader.column("EXPLAIN " + READ))


def test_standby_refuses(server, make_server):
    standby = make_server({"max_prepared_transactions": 2}, standby_of=server)
    with fails("55000", "standby"):
        standby.value(HORIZON)
    assert standby.value("SELECT count(*) FROM snowflake_horizon_holders()") == 0


def test_metrics_give_the_age_of_the_oldest_holder(server):
    moment = int(time.time()) + 10
    server.freeze_clock(moment)
    holder = begin(server, 1)
    server.freeze_clock(moment + 400)
    assert "\nsnowflake_horizon_age_seconds 400\n" in server.value("SELECT snowflake_metrics()")
    holder.execute("COMMIT")
    assert "\nsnowflake_horizon_age_seconds 0\n" in server.value("SELECT snowflake_metrics()")
