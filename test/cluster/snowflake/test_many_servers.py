"""Snowflakes from several servers that meet in one table, and from behind a connection pooler."""

import subprocess
import time

import psycopg
import pytest

from server import AS_SERVER_USER, Connection, wait_until
from support import (
    fails,
    in_parallel,
    next_id,
    next_ids,
    require,
    require_program,
    strictly_rising,
    worker_of,
)


def make_twins(make_server, worker_ids, settings=None):
    """Servers whose clocks stand at one instant, so that only the worker id keeps ids apart."""
    moment = int(time.time())
    servers = [make_server(settings, worker_id=n, fake_clock=True) for n in worker_ids]
    for server in servers:
        server.freeze_clock(moment)
    return servers


def test_each_server_behind_foreign_partitions_makes_its_own_ids(make_server):
    router = make_server(worker_id=9).connect()
    available = "SELECT count(*) FROM pg_available_extensions WHERE name = 'postgres_fdw'"
    require(router.value(available), "postgres_fdw")
    router.execute("CREATE EXTENSION postgres_fdw")
    router.execute("CREATE TABLE orders (id bigint, shop int) PARTITION BY LIST (shop)")
    shards = make_twins(make_server, [1, 2, 3])
    for n, shard in enumerate(shards, 1):
        shard.execute(
            "CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_next(), shop int)"
        )
        router.execute(
            f"""
            CREATE SERVER shard{n} FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host '{shard.folder}', port '{shard.port}', dbname 'postgres');
            CREATE USER MAPPING FOR postgres SERVER shard{n} OPTIONS (user 'postgres');
            CREATE FOREIGN TABLE orders{n} PARTITION OF orders FOR VALUES IN ({n})
                SERVER shard{n} OPTIONS (table_name 'orders')"""
        )
    one_each = "INSERT INTO orders (shop) VALUES (1), (2), (3) RETURNING id"

    # postgres_fdw sends every column, so a shard's DEFAULT never applies. A trigger does.
    with fails("23502"):
        router.execute(one_each)
    for shard in shards:
        shard.execute(
            """
            CREATE FUNCTION fill_id() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN NEW.id := public.snowflake_next(); RETURN NEW; END';
            CREATE TRIGGER fill_id BEFORE INSERT ON orders
                FOR EACH ROW WHEN (NEW.id IS NULL) EXECUTE FUNCTION fill_id()"""
        )
    assert [worker_of(id) for id in router.column(one_each)] == [1, 2, 3]

    router.execute("INSERT INTO orders (shop) SELECT 1 + n % 3 FROM generate_series(1, 297) n")
    for n, shard in enumerate(shards, 1):
        shard.execute(f"INSERT INTO orders (shop) SELECT {n} FROM generate_series(1, 2000)")
    rows = router.rows("SELECT id, shop FROM orders")
    assert len({id for id, _ in rows}) == len(rows) == 6300
    assert all(worker_of(id) == shop for id, shop in rows)
    assert len({id & ~(1023 << 10) for id, _ in rows}) == 2100
    assert router.value("SELECT ids_generated FROM snowflake_stats") == 0

    # A DEFAULT on the parent is the router's to evaluate, under its own worker id.
    router.execute("ALTER TABLE orders ALTER id SET DEFAULT snowflake_next()")
    assert [worker_of(id) for id in router.column(one_each)] == [9, 9, 9]


@pytest.mark.parametrize("published", ["TABLE events", "ALL TABLES"])
def test_two_writers_replicate_into_one_table_without_conflict(make_server, published):
    writers = [make_server({"wal_level": "logical"}, worker_id=n) for n in (1, 2)]
    hub = make_server({"wal_retrieve_retry_interval": "50ms"}, worker_id=3)
    create = "CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_next())"
    insert = "INSERT INTO events SELECT FROM generate_series(1, 2000)"
    all_ids = "SELECT array_agg(id ORDER BY id) FROM events"
    reader = hub.connect()
    reader.execute(create)

    def write(servers):
        in_parallel(lambda server: server.execute(insert), servers)

    # Rows from before the subscription are copied, and later ones streamed.
    for writer in writers:
        writer.execute(create, f"CREATE PUBLICATION everything FOR {published}")
    write(writers)
    writers[0].value("SELECT snowflake_worker_acquire('app', '1 hour')")
    for n, writer in enumerate(writers):
        reader.execute(
            f"CREATE SUBSCRIPTION writer{n} CONNECTION '{writer.conninfo()}' PUBLICATION everything"
        )
    copied = "SELECT bool_and(srsubstate IN ('s', 'r')) FROM pg_subscription_rel"
    wait_until(lambda: reader.value(copied), "every table is copied")
    write([*writers, hub])
    wait_until(lambda: reader.value("SELECT count(*) FROM events") == 10_000, "all rows arrive")

    ids = reader.value(all_ids)
    for n, writer in enumerate(writers, 1):
        assert [id for id in ids if worker_of(id) == n] == writer.value(all_ids)
    assert reader.value("SELECT ids_generated FROM snowflake_stats") == 2000
    assert "duplicate key" not in hub.log.read_text()
    leases = reader.value("SELECT count(*) FROM snowflake_worker_leases")
    assert leases == (1 if published == "ALL TABLES" else 0)


@pytest.fixture
def connect_pooled(make_server):
    """Connects through a PgBouncer in transaction mode, whose two backends take turns."""
    program = require_program("pgbouncer")
    server = make_server(worker_id=7)
    users, config = server.folder / "users.txt", server.folder / "pgbouncer.ini"
    users.write_text('"app" ""\n')
    config.write_text(
        f"""\
[databases]
postgres = host={server.folder} port={server.port}
[pgbouncer]
unix_socket_dir = {server.folder}
listen_port = 6432
auth_type = trust
auth_file = {users}
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
"""
    )
    pooler = subprocess.Popen([program, config], cwd=server.folder, **AS_SERVER_USER)

    def connect():
        # Before 1.21, PgBouncer loses track of prepared statements.
        return Connection.connect(
            host=str(server.folder),
            port=6432,
            dbname="postgres",
            user="app",
            autocommit=True,
            prepare_threshold=None,
        )

    def is_up():
        assert pooler.poll() is None, "PgBouncer is down"
        try:
            connect().close()
        except psycopg.OperationalError:
            return False
        return True

    try:
        wait_until(is_up, "PgBouncer is up")
        with connect() as one, connect() as other, one.transaction(), other.transaction():
            assert one.value("SELECT pg_backend_pid()") != other.value("SELECT pg_backend_pid()")
        yield connect
    finally:
        pooler.kill()
        pooler.wait()


def test_pooled_clients_get_unique_rising_ids_whichever_backend_serves_them(connect_pooled):
    def work(_):
        with connect_pooled() as client:
            return [client.rows("SELECT snowflake_next(), pg_backend_pid()")[0] for _ in range(100)]

    clients = in_parallel(work, range(6))
    assert any(len({pid for _, pid in rows}) == 2 for rows in clients)
    assert all(strictly_rising([id for id, _ in rows]) for rows in clients)
    ids = {id for rows in clients for id, _ in rows}
    assert len(ids) == 600 and {worker_of(id) for id in ids} == {7}


def test_lastval_behind_a_pooler_holds_only_within_a_transaction(connect_pooled):
    mine, other = connect_pooled(), connect_pooled()
    with mine.transaction():
        id = next_id(mine)
        next_ids(other, 10)
        assert mine.value("SELECT snowflake_lastval()") == id

    theirs = [next_id(other) for _ in range(4)]
    assert mine.value("SELECT snowflake_lastval()") in theirs
