"""Filling a table: one large INSERT, and single-row transactions."""

from context import Context
from keys import (
    BUILT_IN_V4,
    CACHED_SEQUENCE,
    LIMIT,
    ONE_WORKER,
    OUR_SNOWFLAKE,
    OUR_V7,
    PEERS,
    PORTABLE_SNOWFLAKE,
    PORTABLE_V7,
    SEQUENCE,
    MANY_WORKERS,
    Key,
)
from pgbench import mean_latencies
from report import Bars, Table, interleave, medians, ratio, seconds
from server import Connection

CLIENTS = (1, 8)


def contenders(context: Context) -> list[Key]:
    return [
        key
        for key in context.keys
        if key not in (ONE_WORKER, CACHED_SEQUENCE, MANY_WORKERS, PORTABLE_V7, PORTABLE_SNOWFLAKE)
    ]


def create_table(connection: Connection, name: str, key: Key) -> None:
    connection.execute(f"DROP TABLE IF EXISTS {name}")
    connection.execute(f"CREATE TABLE {name} ({key.column}, payload integer)")


def measure_bulk(context: Context, rows: int, rounds: int) -> dict[Key, list[float]]:
    connection = context.server.connect()
    sizes: dict[Key, tuple[int, ...]] = {}

    def fill(key: Key) -> float:
        create_table(connection, "bulk", key)
        connection.execute("CHECKPOINT")
        start = connection.value("SELECT pg_current_wal_insert_lsn()::text")
        time = seconds(connection, f"INSERT INTO bulk (payload) SELECT generate_series(1, {rows})")
        sizes[key] = connection.rows(
            "SELECT pg_relation_size('bulk_pkey'), (pg_current_wal_insert_lsn() - %s)::bigint",
            start,
        )[0]
        return time

    samples = interleave(f"inserting {rows:,} rows", contenders(context), fill, rounds)
    times = medians(samples)
    connection.execute("DROP TABLE bulk")
    table = Table(f"Inserting {rows:,} rows", ["Primary key", "Seconds", "Index MB", "WAL MB"])
    for key in sorted(times, key=times.__getitem__):
        megabytes = [f"{size / 2**20:,.0f}" for size in sizes[key]]
        table.rows.append([key.name, f"{times[key]:.2f}", *megabytes])
    context.report.tables.append(table)
    return samples


def run_bulk(context: Context) -> None:
    samples = measure_bulk(context, context.rows(1_000_000), context.rounds(7))
    context.report.at_least(
        "Inserting 1 million rows, UUIDv7 against identity",
        ratio(samples[SEQUENCE], samples[OUR_V7]),
        1,
    )


def run_large(context: Context) -> None:
    rows = context.rows(10_000_000)
    times = medians(measure_bulk(context, rows, context.rounds(3)))
    context.report.at_least(
        "Inserting 10 million rows, UUIDv7 against UUIDv4", times[BUILT_IN_V4] / times[OUR_V7], 3
    )
    values = {key.name: times[key] for key in sorted(times, key=times.__getitem__)}
    ours = {key.name for key in times if key.is_ours}
    context.report.panels.append(Bars(f"Seconds to insert {rows:,} rows", values, ours))


def run_close_race(context: Context) -> None:
    """A machine's speed drifts by more than these differ, so their tables grow by turns."""
    connection, rows = context.server.connect(), context.rows(10_000_000)
    rivals = {LIMIT: 1.02, **{key: 1.0 for key in context.keys if key == PEERS["snowflake"]}}
    tables = {key: f"race_{number}" for number, key in enumerate([OUR_SNOWFLAKE, *rivals])}
    for key, name in tables.items():
        create_table(connection, name, key)
    batch = f"(payload) SELECT generate_series(1, {rows // 100})"
    samples = interleave(
        "inserting by turns",
        list(tables),
        lambda key: seconds(connection, f"INSERT INTO {tables[key]} {batch}"),
        100,
    )
    connection.execute(f"DROP TABLE {', '.join(tables.values())}")

    table = Table(f"Inserting {rows:,} rows, by turns", ["Against", "Time of timeid's Snowflake"])
    for key, target in rivals.items():
        share = ratio(samples[OUR_SNOWFLAKE], samples[key])
        table.rows.append([key.name, f"{share:.1%}"])
        context.report.at_most(f"Inserting by turns, against {key.name}", share, target)
    context.report.tables.append(table)


def measure_share(context: Context, key: Key, clients: int) -> float:
    """Of an identity key's rate."""
    with context.server.connect() as connection:
        create_table(connection, "theirs", SEQUENCE)
        create_table(connection, "ours", key)
    theirs, ours = mean_latencies(
        context,
        [f"INSERT INTO {name} (payload) VALUES (1)" for name in ("theirs", "ours")],
        f"--client={clients}",
        f"--jobs={min(clients, 2)}",
        "--protocol=prepared",
    )
    return 100 * theirs / ours


def run_transactions(context: Context) -> None:
    keys = [key for key in contenders(context) if key != SEQUENCE]
    # Or the disk's noise would decide it.
    context.server.configure({"synchronous_commit": "off"})
    samples = interleave(
        "pgbench",
        [(key, clients) for clients in CLIENTS for key in keys],
        lambda run: measure_share(context, *run),
        context.rounds(7),
    )
    context.server.configure({"synchronous_commit": None})
    shares = medians(samples)
    table = Table(
        "Single-row transactions, as a share of an identity key's rate",
        ["Primary key", *(f"{clients} client{'s' * (clients > 1)}" for clients in CLIENTS)],
    )
    table.rows += [[key.name, *(f"{shares[key, c]:.1f}%" for c in CLIENTS)] for key in keys]
    context.report.tables.append(table)
    for key in (OUR_SNOWFLAKE, OUR_V7):
        for clients in CLIENTS:
            what = f"pgbench -c {clients}, {key.name} against identity"
            context.report.at_least(what, shares[key, clients], 97, "%")
