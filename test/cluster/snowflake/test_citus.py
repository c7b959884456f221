"""Snowflakes in a Citus cluster that takes writes on every node."""

from collections import Counter

import pytest

from server import free_port
from support import in_parallel, worker_of

# Citus reaches its nodes by host and port.
SETTINGS = {
    "shared_preload_libraries": "citus",
    "listen_addresses": "127.0.0.1",
    "citus.shard_count": 6,
}
WORKER_IDS = [1, 2, 3]
IDENTITY = "SELECT worker_id FROM snowflake_config()"


@pytest.fixture
def nodes(shared_server, make_server):
    """A coordinator and two workers, each with a worker id in its own configuration file."""
    if not shared_server.value("SELECT count(*) FROM pg_available_extensions WHERE name = 'citus'"):
        pytest.skip("this PostgreSQL has no Citus")

    nodes = []
    for worker_id in WORKER_IDS:
        node = make_server(worker_id=worker_id)
        node.stop()
        node.port = free_port()
        node.configure(SETTINGS).start()
        node.execute("DROP EXTENSION timeid", "CREATE EXTENSION citus")
        nodes.append(node)

    coordinator = nodes[0]
    coordinator.value("SELECT citus_set_coordinator_host('127.0.0.1', %s)", coordinator.port)
    for node in nodes[1:]:
        coordinator.value("SELECT citus_add_node('127.0.0.1', %s)", node.port)
    # Citus creates it on the workers.
    coordinator.execute("CREATE EXTENSION timeid")
    return nodes


@pytest.mark.parametrize("key", ["id", "shop"])
def test_citus_takes_writes_through_every_node_without_a_duplicate(nodes, key):
    coordinator = nodes[0].connect()
    coordinator.execute(
        "CREATE TABLE orders (id bigint NOT NULL DEFAULT snowflake_next(), shop int, via int)"
    )
    coordinator.execute("SELECT create_distributed_table('orders', %s)", [key])

    def write(via):
        insert = "INSERT INTO orders (shop, via)"
        with nodes[via - 1].connect() as connection:
            # Often enough to be prepared, and to reach a cached plan.
            one_row = f"{insert} VALUES (%s, {via}) RETURNING id"
            returned = [connection.value(one_row, shop) for shop in range(20)]
            connection.execute(f"{insert} VALUES (1, {via}), (2, {via}), (3, {via})")
            connection.execute(f"{insert} SELECT n, {via} FROM generate_series(1, 2000) n")
            with connection.cursor().copy("COPY orders (shop, via) FROM STDIN") as copy:
                copy.write("".join(f"{shop}\t{via}\n" for shop in range(977)))
        return returned

    returned = in_parallel(write, WORKER_IDS)
    rows = coordinator.rows("SELECT id, via FROM orders")
    ids = {id for id, _ in rows}
    assert len(ids) == 9000 and all(ids.issuperset(some) for some in returned)
    # The node that takes the statement makes the id, not the one that stores the row.
    assert Counter((worker_of(id), via) for id, via in rows) == {(n, n): 3000 for n in WORKER_IDS}

    # Except when it reads a distributed table: then the ids are made beside the rows it reads.
    coordinator.execute("CREATE TABLE copies (LIKE orders INCLUDING DEFAULTS)")
    coordinator.execute("SELECT create_distributed_table('copies', %s)", [key])
    coordinator.execute("INSERT INTO copies (shop) SELECT shop FROM orders")
    copies = coordinator.column("SELECT id FROM copies")
    assert len(ids.union(copies)) == 18_000
    assert {worker_of(id) for id in copies} == {2, 3}


def test_citus_copies_a_stored_worker_id_to_every_node(nodes):
    def worker_ids():
        return [node.value(IDENTITY) for node in nodes]

    assert worker_ids() == WORKER_IDS
    for target in ("DATABASE postgres", "ROLE postgres"):
        nodes[0].execute(f"ALTER {target} SET timeid.worker_id = 9")
        assert worker_ids() == [9, 9, 9]
        nodes[0].execute(f"ALTER {target} RESET timeid.worker_id")
        assert worker_ids() == WORKER_IDS

    # ALTER SYSTEM stays on its own node.
    with nodes[0].connect() as connection:
        connection.execute("LOAD 'timeid'")
        connection.execute("ALTER SYSTEM SET timeid.worker_id = 9")
    for node in nodes:
        node.configure({})
    assert worker_ids() == [9, 2, 3]
