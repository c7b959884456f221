"""The cost of text forms, ciphers and tokens, each against the nearest thing in PostgreSQL."""

from dataclasses import dataclass

from calls import Call, connect, measure_calls
from context import Context
from keys import BUILT_IN_V7, install_extension
from report import Table, medians, ratio

KEY = "'thirty-two bytes, as for AES-256'"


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


def run(context: Context) -> None:
    connection, report = connect(context), context.report
    connection.execute("SET temp_buffers = '1GB'")
    for name, query in INPUTS.items():
        connection.execute(f"CREATE TEMP TABLE {name} AS {query}")
        connection.execute(f"VACUUM FREEZE {name}")
    has_pgcrypto = install_extension(connection, "pgcrypto")
    contests = [
        contest
        for contest in CONTESTS
        if (has_pgcrypto or "gen_random_bytes" not in contest.theirs.expression)
        and (BUILT_IN_V7 in context.keys or contest.theirs.expression != BUILT_IN_V7.expression)
    ]
    calls = [call for contest in contests for call in (contest.ours, contest.theirs)]
    samples = measure_calls(context, connection, list(dict.fromkeys(calls)))
    cost = medians(samples)

    table = Table("Cost of other calls", ["Ours", "ns per row", "Against", "ns per row"])
    for contest in contests:
        names = [
            f"`{call.expression.replace(KEY, 'key')}`" for call in (contest.ours, contest.theirs)
        ]
        mine, theirs = cost[contest.ours], cost[contest.theirs]
        table.rows.append([names[0], f"{mine:,.0f}", names[1], f"{theirs:,.0f}"])
        report.at_least(
            " against ".join(names),
            ratio(samples[contest.theirs], samples[contest.ours]),
            contest.speedup,
        )
    report.tables.append(table)
