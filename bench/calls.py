"""The cost of one id, from each generator."""

from dataclasses import dataclass

from backend import cpu_seconds, private_kilobytes
from context import Context
from keys import BUILT_IN_V7, MANY_WORKERS, ONE_WORKER, ORDERED_V7, OUR_SNOWFLAKE, OUR_V7, SEQUENCE
from report import Bars, Table, interleave, medians, progress, ratio, seconds
from server import Connection

ROWS = 250_000
CAP_PER_SECOND = 1_024_000
FLOOR = "bench_floor()"
# Each does only what its generator cannot do without.
LIMITS = {OUR_V7: "bench_uuid_limit()", MANY_WORKERS: "bench_snowflake_limit()"}


@dataclass(frozen=True)
class Call:
    expression: str
    source: str = "series"
    worker_count: int = 16


def connect(context: Context) -> Connection:
    connection = context.server.connect()
    # In a subquery's select list, generate_series has no tuplestore to hide the differences.
    connection.execute(
        f"CREATE TEMP VIEW series AS SELECT generate_series(1, {context.rows(ROWS)}) AS n"
    )
    return connection


def run_call(connection: Connection, call: Call) -> float:
    connection.execute(f"SET timeid.worker_count = {call.worker_count}")
    return seconds(connection, f"SELECT count({call.expression}) FROM {call.source}")


def measure_calls(
    context: Context, connection: Connection, calls: list[Call]
) -> dict[Call, list[float]]:
    """In nanoseconds per row."""
    scale = 1e9 / context.rows(ROWS)
    return interleave(
        "calls", calls, lambda call: scale * run_call(connection, call), context.rounds(31)
    )


def run(context: Context) -> None:
    connection, report = connect(context), context.report
    connection.execute(
        f"""CREATE FUNCTION {FLOOR} RETURNS bigint LANGUAGE c AS 'bench_floor';
            CREATE FUNCTION {LIMITS[OUR_V7]} RETURNS uuid LANGUAGE c AS 'bench_floor'"""
    )
    generators = {key: Call(key.expression, "series", key.worker_count) for key in context.keys}
    calls = [Call(FLOOR)]
    for key, call in generators.items():
        calls += [call, *([Call(LIMITS[key])] if key in LIMITS else [])]
    samples = measure_calls(context, connection, calls)
    cost = medians(samples)
    key_cost = {key: cost[call] for key, call in generators.items()}
    key_samples = {key: samples[call] for key, call in generators.items()}

    for key, limit in LIMITS.items():
        report.at_most(
            f"{key.name} against its limit", ratio(key_samples[key], samples[Call(limit)]), 1.1
        )
    report.at_most(
        "`uuidv7_next()` against `gen_random_uuid_v7()`",
        ratio(key_samples[ORDERED_V7], key_samples[OUR_V7]),
        1.1,
    )
    if BUILT_IN_V7 in key_cost:
        report.at_least(
            "UUIDv7 against built-in `uuidv7()`",
            ratio(key_samples[BUILT_IN_V7], key_samples[OUR_V7]),
            7,
        )
    for key in (OUR_SNOWFLAKE, MANY_WORKERS):
        what = f"Snowflake, {key.worker_count} workers, against `nextval()`"
        report.at_least(what, ratio(key_samples[SEQUENCE], key_samples[key]), 3)
    report.at_least(
        "Snowflake, 1 worker, share of the layout's cap",
        100e9 / key_cost[ONE_WORKER] / CAP_PER_SECOND,
        95,
        "%",
    )
    cpu_before = cpu_seconds(connection)
    elapsed = sum(run_call(connection, generators[ONE_WORKER]) for _ in range(8))
    report.at_most(
        "Snowflake, 1 worker, time awake at the cap",
        100 * (cpu_seconds(connection) - cpu_before) / elapsed,
        25,
        "%",
    )

    by_cost = {key.name: key_cost[key] for key in sorted(key_cost, key=key_cost.__getitem__)}
    table = Table("Cost per id", ["Generator", "ns per row", "Million per second"])
    bounds = {
        "*limit of a Snowflake*": cost[Call(LIMITS[MANY_WORKERS])],
        "*limit of a UUIDv7*": cost[Call(LIMITS[OUR_V7])],
        "*floor*": cost[Call(FLOOR)],
    }
    for name, nanos in {**by_cost, **bounds}.items():
        table.rows.append([name, f"{nanos:,.0f}", f"{1000 / nanos:.2f}"])
    ours = {key.name for key in context.keys if key.is_ours}
    # Beside the portable generators' bars, all the others would look alike.
    charted = {name: nanos for name, nanos in by_cost.items() if not name.startswith("portable")}
    report.panels.append(Bars("Nanoseconds per id", charted, ours))
    report.tables.append(table)


def run_memory(context: Context) -> None:
    connection = context.server.connect()
    query = """SELECT count(gen_random_uuid_v7()), count(base62_encode(snowflake_next()))
               FROM (SELECT generate_series(1, {})) series"""
    connection.execute(query.format(1_000_000))
    before = private_kilobytes(connection)
    progress("memory: calling each generator")
    connection.execute(query.format(context.rows(100_000_000)))
    growth = private_kilobytes(connection) - before
    context.report.at_most("Backend's growth over 100 million calls", growth, 16, " kB")
