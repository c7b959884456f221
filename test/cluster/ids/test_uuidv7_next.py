"""uuidv7_next() and its horizon, on a primary and through a replica."""

import re
import time

import pytest

from migration_support import plan, warnings_of
from server import wait_until
from support import REPO, fails, in_parallel, next_id, next_ids, strictly_rising

NEXT = "SELECT uuidv7_next()"


@pytest.mark.by_version
def test_layout_is_a_snowflake_and_51_random_bits(make_server):
    db = make_server({"timeid.region_id": 5}, worker_id=700).connect()
    before, ids, after = next_id(db), next_ids(db, 3000, "uuidv7_next"), next_id(db)
    tails = [(id.int >> 64 & 0xFFF) << 62 | id.int & 2**62 - 1 for id in ids]
    times = [(id.int >> 80) - 1704067200000 for id in ids]
    snowflakes = [time << 23 | tail >> 51 for time, tail in zip(times, tails)]
    assert {id.version for id in ids} == {7} and {tail >> 61 for tail in tails} == {5 << 10 | 700}
    assert strictly_rising([before, *snowflakes, after])
    assert all(1200 < sum(tail >> bit & 1 for tail in tails) < 1800 for bit in range(51))


def test_rises_across_connections_a_step_of_the_clock_and_a_crash(make_server):
    server = make_server({"timeid.worker_count": 4, "timeid.max_clock_skew": "5s"}, fake_clock=True)
    connections, ids = [server.connect() for _ in range(3)], []
    for turn in range(300):
        ids += next_ids(connections[turn % 3], 1 + turn * 7, "uuidv7_next")
        if turn == 150:
            server.shift_clock(-0.5)
    server.stop("immediate")
    server.shift_clock(-1)
    assert strictly_rising([*ids, server.start().value(NEXT)])

    batches = in_parallel(lambda _: next_ids(server.connect(), 20_000, "uuidv7_next"), range(4))
    assert len({id.int >> 51 for batch in batches for id in batch}) == 80_000


def test_needs_no_worker_id_and_leaves_snowflakes_alone(make_server):
    db = make_server(worker_id=None).connect()
    warnings = warnings_of(db)
    db.execute("CREATE TABLE t (id uuid PRIMARY KEY DEFAULT uuidv7_next())")
    db.execute("INSERT INTO t DEFAULT VALUES")
    assert warnings == [] and db.rows("SELECT * FROM timeid_advise()") == []
    with fails("55000", "has not been called"):
        db.execute("SELECT snowflake_lastval()")
    id, _, last = db.rows("SELECT snowflake_next(), uuidv7_next(), snowflake_lastval()")[0]
    assert id == last and len(warnings) == 1
    with fails("25006", "uuidv7_next()"):
        db.execute("SELECT uuidv7_next(); SET TRANSACTION READ ONLY; SELECT uuidv7_next()")


def test_other_functions_know_it(db):
    db.execute(
        """CREATE TABLE t (id uuid PRIMARY KEY DEFAULT uuidv7_next(),
                           reset_token uuid DEFAULT uuidv7_next());
           INSERT INTO t DEFAULT VALUES"""
    )
    assert db.column("SELECT finding FROM timeid_advise()") == ["time-ordered secret"]
    assert plan(db, "t", None) == []
    for statement in db.column("SELECT statement FROM timeid_partition_plan('t', '1 day')"):
        db.execute(statement)
    assert db.rows(
        """SELECT uuidv7_unmask(uuidv7_mask(id, key), key) = id, tableoid::regclass::text ~ '_p2'
           FROM t, convert_to('0123456789abcdef', 'UTF8') key
           WHERE extract_timestamp(id) BETWEEN now() - interval '1 min' AND now()"""
    ) == [(True, True)]


def test_horizon_passes_no_row_that_commits_late_and_is_an_index_bound(db, connect_again):
    db.execute("CREATE TABLE t (id uuid PRIMARY KEY DEFAULT uuidv7_next(), n integer)")
    read = "SELECT n FROM t WHERE id < uuidv7_horizon() ORDER BY id"
    db.execute("INSERT INTO t (n) VALUES (0)")
    time.sleep(0.003)
    with connect_again() as late, late.transaction():
        late.execute("INSERT INTO t (n) VALUES (1)")
        db.execute("INSERT INTO t (n) VALUES (2)")
        assert db.column(read) == [0]
    assert db.column(read) == [0, 1, 2]
    db.execute("SET enable_seqscan = off")
    assert "Index Cond: (id < uuidv7_horizon())" in str(db.column("EXPLAIN " + read))


@pytest.mark.parametrize("kind", ["standby", "subscriber"])
def test_manuals_recipe_lets_a_replica_be_followed(make_server, kind):
    manual = (REPO / "docs/horizon.md").read_text().partition("## Following a replica")[2]
    create, update, prepare = re.findall("```sql\n(.*?)```", manual, re.DOTALL)[:3]
    tables = "CREATE TABLE jobs (id uuid PRIMARY KEY DEFAULT uuidv7_next(), n integer);" + create
    primary = make_server({"wal_level": "logical"})
    primary.execute(tables)
    if kind == "standby":
        replica = make_server({"wal_level": "logical"}, standby_of=primary)
        with fails("55000", "uuidv7_horizon() cannot be known on a standby"):
            replica.value("SELECT uuidv7_horizon()")
    else:
        replica = make_server(worker_id=2)
        primary.execute("CREATE PUBLICATION feed FOR TABLE jobs, safe_bound")
        replica.execute(
            tables + "TRUNCATE safe_bound",
            f"CREATE SUBSCRIPTION s CONNECTION '{primary.conninfo()}' PUBLICATION feed",
        )
        ready = "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel"
        wait_until(lambda: replica.value(ready), "the first copy is done")
    follower, seen = replica.connect(), [("00000000-0000-0000-0000-000000000000", None)]
    follower.execute(prepare)

    def follow():
        primary.execute(update)
        state = "SELECT (SELECT horizon FROM safe_bound) || ' ' || count(*) FROM jobs"
        wait_until(lambda: replica.value(state) == primary.value(state), "it has arrived")
        seen.extend(follower.rows(f"EXECUTE next_jobs('{seen[-1][0]}')"))

    for n in range(0, 10, 2):
        with primary.connect() as late, late.transaction():
            late.execute("INSERT INTO jobs (n) VALUES (%s)", [n])
            time.sleep(0.003)
            primary.execute(f"INSERT INTO jobs (n) VALUES ({n + 1})")
            follow()
    follow()
    assert [n for _, n in seen[1:]] == list(range(10))
