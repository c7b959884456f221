"""Uniqueness and order across connections, and the text forms in other locales."""

import hashlib
import time
import uuid

import pytest

from support import MAJOR, fails, in_parallel, next_id, next_ids, strictly_rising


@pytest.mark.parametrize("function", ["snowflake_next", "gen_random_uuid_v7"])
@pytest.mark.parametrize("worker_count", [1, 4])
def test_eight_connections_give_no_duplicate(db, connect_again, function, worker_count):
    def generate(_):
        # No skew allowed, so that a false alarm between backends would show.
        options = f"-c timeid.worker_count={worker_count} -c timeid.max_clock_skew=0"
        with connect_again("postgres", options=options) as connection:
            return next_ids(connection, 25_000, function)

    batches = in_parallel(generate, range(8))
    assert all(strictly_rising(batch) for batch in batches)
    assert len(set().union(*batches)) == 200_000


def test_snowflakes_rise_across_connections_that_take_turns(db, connect_again):
    connections = [connect_again("postgres", options="-c timeid.worker_count=8") for _ in range(3)]
    ids = []
    for turn in range(200):
        ids += next_ids(connections[turn % 3], 1500 if turn % 2 else 1)
    assert strictly_rising(ids)


def test_lastval_belongs_to_the_connection_and_survives_rollback(db, connect_again):
    with db.transaction(force_rollback=True):
        mine = next_id(db)
    next_id(connect_again())
    assert db.value("SELECT snowflake_lastval()") == mine


def test_parallel_workers_share_no_random_bits(db):
    db.execute("CREATE TABLE t WITH (parallel_workers = 2) AS SELECT generate_series(1, 200000)")
    db.execute("SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0")
    db.execute("SELECT gen_random_uuid_v7()")
    query = "SELECT uuidv7_at('2025-01-01') FROM t"
    assert "Workers Launched: 2" in str(db.column("EXPLAIN ANALYZE " + query))
    assert len(set(db.column(query))) == 200_000


def test_uuids_rise_through_a_frozen_and_a_backward_clock(make_server):
    server = make_server(fake_clock=True)
    connection = server.connect()
    ids = next_ids(connection, 100, "gen_random_uuid_v7")
    server.freeze_clock(time.time() + 10)
    frozen = next_ids(connection, 1000, "gen_random_uuid_v7")
    server.shift_clock(-3600)
    assert strictly_rising(ids + frozen + next_ids(connection, 1000, "gen_random_uuid_v7"))
    assert len({b.int - a.int for a, b in zip(frozen, frozen[1:])}) == 999, "steps are guessable"


def test_text_is_read_in_the_databases_encoding(shared_server, make_database):
    with shared_server.connect(make_database("ENCODING 'LATIN1'")) as connection:
        connection.execute("CREATE EXTENSION timeid")
        derived = connection.value("SELECT uuidv7_derive('1970-01-01Z', 'Grüße')")
        digest = hashlib.sha256("Grüße".encode()).digest()
        assert derived.bytes[9:] == digest[3:10] and derived.variant == uuid.RFC_4122
        with fails("22P02", '"ü" at position 3'):
            connection.execute("SELECT base62_decode('Grüße')")


def test_documented_code_column_sorts_like_the_ids_under_icu(shared_server, make_database):
    if not shared_server.value("SELECT count(*) FROM pg_collation WHERE collname = 'en-x-icu'"):
        pytest.skip("this server has no ICU")
    name = make_database("LOCALE_PROVIDER icu ICU_LOCALE 'en'" if MAJOR >= 15 else "")
    with shared_server.connect(name) as connection:
        connection.execute(
            """CREATE EXTENSION timeid;
               CREATE TABLE links (id bigint,
                   code text COLLATE "C" GENERATED ALWAYS AS (base62_encode(id, 11)) STORED);
               INSERT INTO links SELECT generate_series(839299365868340124, 839299365868340324)"""
        )
        by_id = connection.column("SELECT id FROM links ORDER BY id")
        assert connection.column("SELECT id FROM links ORDER BY code") == by_id
        assert connection.column('SELECT id FROM links ORDER BY code COLLATE "en-x-icu"') != by_id
