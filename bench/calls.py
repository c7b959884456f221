"""The cost of one call: generators, text forms and ciphers."""

from dataclasses import dataclass

from backend import cpu_seconds, private_kilobytes
from context import Context
from keys import (
    BUILT_IN_V7,
    ONE_WORKER,
    OUR_SNOWFLAKE,
    OUR_V7,
    SEQUENCE,
    MANY_WORKERS,
    install_extension,
)
from report import Bars, Table, interleave, medians, progress, ratio, seconds
from server import Connection

CAP_PER_SECOND = 1_024_000
FLOOR = "bench_floor()"
# Each does only what its generator cannot do without.
LIMITS = {OUR_V7: "bench_uuid_limit()", MANY_WORKERS: "bench_snowflake_limit()"}
KEY = "'thirty-two bytes, as for AES-256'"


@dataclass(frozen=True)
class Call:
    expression: str
    source: str = "series"
    worker_count: int = 16


@dataclass(frozen=True)
class Contest:
    ours: Call
    theirs: Call
    speedup: float  # the least that counts as met


def over(source: str, ours: str, theirs: str, speedup: float) -> Contest:
    return Contest(Call(ours, source), Call(theirs, source), speedup)


CONTESTS = [
    over("flakes", "base62_encode(id)", "id::text", 1),
    Contest(Call("base62_decode(code)", "codes"), Call("digits::bigint", "decimals"), 1),
    *(
        Contest(Call(call.replace("key", KEY), source), Call(BUILT_IN_V7.expression), 1)
        for call, source in [
            ("uuidv7_mask(id, key)", "uuids"),
            ("snowflake_mask(id, key)", "flakes"),
            ("short_code_encode(n, key)", "series"),
            ("short_code_encode(n, key, 10)", "series"),
        ]
    ),
    over("series", "random_token()", "encode(gen_random_bytes(32), 'hex')", 1),
    over("uuids", "ulid_encode(id)", "id::text", 0.67),
    over("uuids", "typeid_encode('user', id)", "id::text", 0.67),
    Contest(Call("ulid_decode(code)", "ulids"), Call("id::text", "uuids"), 0.67),
    Contest(Call("typeid_decode(code)", "typeids"), Call("id::text", "uuids"), 0.67),
]

INPUTS = {
    "flakes": "SELECT snowflake_next() AS id FROM series",
    "codes": "SELECT base62_encode(id) AS code FROM flakes",
    "decimals": "SELECT id::text AS digits FROM flakes",
    "uuids": "SELECT gen_random_uuid_v7() AS id FROM series",
    "ulids": "SELECT ulid_encode(id) AS code FROM uuids",
    "typeids": "SELECT typeid_encode('user', id) AS code FROM uuids",
}


def prepare(connection: Connection, rows: int) -> None:
    # In a subquery's select list, generate_series has no tuplestore to hide the differences.
    connection.execute(
        f"""CREATE FUNCTION {FLOOR} RETURNS bigint LANGUAGE c AS 'bench_floor';
            CREATE FUNCTION {LIMITS[OUR_V7]} RETURNS uuid LANGUAGE c AS 'bench_floor';
            CREATE FUNCTION {LIMITS[MANY_WORKERS]} RETURNS bigint LANGUAGE c AS 'bench_floor';
            CREATE TEMP VIEW series AS SELECT generate_series(1, {rows}) AS n;
            SET temp_buffers = '1GB'"""
    )
    for name, query in INPUTS.items():
        connection.execute(f"CREATE TEMP TABLE {name} AS {query}")
        connection.execute(f"VACUUM FREEZE {name}")


def run_call(connection: Connection, call: Call) -> float:
    connection.execute(f"SET timeid.worker_count = {call.worker_count}")
    return seconds(connection, f"SELECT count({call.expression}) FROM {call.source}")


def run(context: Context) -> None:
    connection, report, rows = context.server.connect(), context.report, context.rows(250_000)
    prepare(connection, rows)
    has_pgcrypto = install_extension(connection, "pgcrypto")

    generators = {key: Call(key.expression, "series", key.worker_count) for key in context.keys}
    contests = [
        contest
        for contest in CONTESTS
        if (has_pgcrypto or "gen_random_bytes" not in contest.theirs.expression)
        and (BUILT_IN_V7 in generators or contest.theirs.expression != BUILT_IN_V7.expression)
    ]
    calls = [Call(FLOOR)]
    for key, call in generators.items():
        calls += [call, *([Call(LIMITS[key])] if key in LIMITS else [])]
    calls += [call for contest in contests for call in (contest.ours, contest.theirs)]
    samples = interleave(
        "calls",
        list(dict.fromkeys(calls)),
        lambda call: run_call(connection, call),
        context.rounds(31),
    )
    cost = {call: time / rows * 1e9 for call, time in medians(samples).items()}
    key_cost = {key: cost[call] for key, call in generators.items()}
    key_samples = {key: samples[call] for key, call in generators.items()}

    for key, limit in LIMITS.items():
        report.at_most(
            f"{key.name} against its limit", ratio(key_samples[key], samples[Call(limit)]), 1.15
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
        "floor: a C function returning 0": cost[Call(FLOOR)],
        "limit: the clock and one compare-and-swap": cost[Call(LIMITS[MANY_WORKERS])],
        "limit: the clock and 16 bytes": cost[Call(LIMITS[OUR_V7])],
    }
    for name, nanos in {**bounds, **by_cost}.items():
        table.rows.append([name, f"{nanos:,.0f}", f"{1000 / nanos:.2f}"])
    ours = {key.name for key in context.keys if key.is_ours}
    report.panels.append(Bars("Nanoseconds per id", by_cost, ours))

    others = Table("Cost of other calls", ["Ours", "ns per row", "Against", "ns per row"])
    for contest in contests:
        names = [
            f"`{call.expression.replace(KEY, 'key')}`" for call in (contest.ours, contest.theirs)
        ]
        mine, theirs = cost[contest.ours], cost[contest.theirs]
        others.rows.append([names[0], f"{mine:,.0f}", names[1], f"{theirs:,.0f}"])
        report.at_least(
            " against ".join(names),
            ratio(samples[contest.theirs], samples[contest.ours]),
            contest.speedup,
        )
    report.tables += [table, others]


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
