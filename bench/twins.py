"""Partitioned logs, queried by their key's time, against twins that have a real column."""

import statistics
from typing import Any

from context import Context
from pgbench import mean_latencies
from report import Table, interleave, medians, progress, ratio
from server import Connection

START = "timestamptz '2025-01-01Z'"
VIEWS = ("by_key", "by_column")
QUERIES = {
    "the newest ten rows": "SELECT * FROM {} ORDER BY created_at DESC LIMIT 10",
    "a page": """SELECT * FROM {} WHERE created_at >= '2025-01-01 12:30Z'
        AND (created_at, id) > ('2025-01-01 12:30Z', '00000000-0000-0000-0000-000000000000')
        ORDER BY created_at, id LIMIT 10""",
}


def create_twins(connection: Connection, partitions: int) -> None:
    """An hour, and 60 rows, to a partition."""
    progress(f"twins: {partitions:,} partitions")
    connection.execute(
        f"""CREATE TABLE keyed (id uuid PRIMARY KEY CHECK (is_uuidv7(id)), n integer)
                PARTITION BY RANGE (id);
            CREATE TABLE dated (id uuid, n integer, created_at timestamptz,
                PRIMARY KEY (created_at, id)) PARTITION BY RANGE (created_at);
            CREATE VIEW by_key AS SELECT *, extract_timestamp(id) AS created_at FROM keyed;
            CREATE VIEW by_column AS TABLE dated;
            SELECT timeid_create_partitions('keyed', '1 h', {START}, {START} + '{partitions} h')"""
    )
    for statement in connection.column(
        """SELECT format('CREATE TABLE dated_%%s PARTITION OF dated FOR VALUES FROM (%%L) TO (%%L)',
                         partition::oid, since, until) FROM timeid_partitions(%s)""",
        "keyed",
    ):
        connection.execute(statement)
    connection.execute(
        f"""INSERT INTO keyed SELECT uuidv7_at({START} + n * interval '1 min'), n
                FROM generate_series(0, {60 * partitions - 1}) n"""
    )
    connection.execute("INSERT INTO dated TABLE by_key")
    connection.execute("VACUUM ANALYZE keyed, dated")


def time_queries(context: Context, connection: Connection, partitions: int, table: Table) -> None:
    for name, query in QUERIES.items():
        statements = [query.format(view) for view in VIEWS]
        if connection.rows(statements[0]) != connection.rows(statements[1]):
            raise RuntimeError("the twins do not give the same rows")
        for protocol, how in [("prepared", "prepared"), ("extended", "planned each time")]:
            option = f"-M{protocol}"
            rounds = [mean_latencies(context, statements, option) for _ in range(context.rounds(3))]
            ours, theirs = zip(*rounds)
            what = f"{name} of {partitions:,} partitions, {how}"
            times = [f"{statistics.median(side):,.0f} µs" for side in (ours, theirs)]
            table.rows.append([what.capitalize(), *times])
            context.report.at_most(f"Against a real column: {what}", ratio(ours, theirs), 1.2)


def time_planning(context: Context, connection: Connection, table: Table) -> None:
    arms = " OR ".join(
        f"created_at BETWEEN '2025-01-{day:02} {hour}:10Z' AND '2025-01-{day:02} {hour}:20Z'"
        for day, hour in ((1 + 2 * arm // 24, 2 * arm % 24) for arm in range(50))
    )
    query = f"SELECT * FROM {{}} WHERE {arms}"

    def explain(view: str, option: str) -> Any:
        return connection.value(f"EXPLAIN ({option}, FORMAT JSON) {query.format(view)}")[0]

    samples = interleave(
        "50 arms",
        VIEWS,
        lambda view: float(explain(view, "SUMMARY")["Planning Time"]),
        context.rounds(15),
    )
    what = "Planning 50 `OR` arms over 100 partitions"
    table.rows.append([what, *(f"{time:,.0f} ms" for time in medians(samples).values())])
    context.report.at_most(what, ratio(*samples.values()), 2)
    if connection.info.server_version < 170000:
        return
    ours, theirs = (explain(view, "MEMORY")["Planning"]["Memory Used"] for view in VIEWS)
    table.rows.append(["Its memory", f"{ours:,} kB", f"{theirs:,} kB"])
    context.report.at_most("Its memory", ours / theirs, 2)


def run(context: Context) -> None:
    connection = context.server.connect()
    table = Table("A partitioned log", ["Query", "By key", "By a real column"])
    for partitions in [100] if context.is_quick else [100, 1000]:
        create_twins(connection, partitions)
        time_queries(context, connection, partitions, table)
        if partitions == 100:
            time_planning(context, connection, table)
        connection.execute("DROP VIEW by_key, by_column")
        for name in connection.column(
            "SELECT relid::text FROM unnest('{keyed,dated}'::regclass[]) t, pg_partition_tree(t)"
            " ORDER BY level DESC"
        ):
            connection.execute(f"DROP TABLE {name}")
    context.report.tables.append(table)
