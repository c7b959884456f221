"""An hour and a page out of a large table, by key and by time; and what the planner pays."""

import statistics

from context import Context
from pgbench import mean_latencies
from report import Table, interleave, medians, progress, ratio, seconds
from server import Connection

SINCE, UNTIL = "timestamptz '2025-01-02 12:00Z'", "timestamptz '2025-01-02 13:00Z'"
BY_KEY, BY_COLUMN = "`id_created_in`", "an index on `created_at`"
BY_TIME, BY_FILTER = "comparing `extract_timestamp(id)`", "the same, with key ranges off"
COMPARISON = f"extract_timestamp(id) >= {SINCE} AND extract_timestamp(id) < {UNTIL}"
CONDITIONS = {
    BY_KEY: f"id_created_in(id, {SINCE}, {UNTIL})",
    BY_COLUMN: f"created_at >= {SINCE} AND created_at < {UNTIL}",
    BY_TIME: COMPARISON,
    BY_FILTER: COMPARISON,
}
PAGE = "SELECT * FROM {} WHERE (created_at, id) > ({}, {}) ORDER BY created_at, id LIMIT 20"
PLANNING = """DO $$ BEGIN FOR n IN 1 .. 500 LOOP
    EXECUTE 'SELECT FROM plain a JOIN plain b USING (id) WHERE a.n > 0 AND b.n IN (1, 2) LIMIT 0';
END LOOP; END $$"""


def time_pages(context: Context, connection: Connection, middle: int) -> None:
    """On two tables, so that each has only the index that it would have in an application."""
    connection.execute(
        """CREATE TABLE keyed AS SELECT id, payload FROM log;
           ALTER TABLE keyed ADD PRIMARY KEY (id);
           CREATE VIEW dated AS SELECT id, extract_timestamp(id) AS created_at, payload FROM keyed;
           CREATE VIEW stored AS TABLE log;
           DROP INDEX log_created_at_idx; CREATE INDEX ON log (created_at, id)"""
    )
    connection.execute("VACUUM ANALYZE keyed")
    connection.execute("RESET timeid.enable_key_ranges")
    views = ("dated", "stored")
    # A scan reads the rest of an index page, so it matters where in one the cursor falls.
    cursors = connection.rows(
        "SELECT created_at::text, id::text FROM log ORDER BY log.id OFFSET %s LIMIT 300", middle
    )[::34][: context.rounds(9)]
    for time, key in cursors:
        pages = [connection.rows(PAGE.format(view, f"'{time}'", f"'{key}'")) for view in views]
        if pages[0] != pages[1] or len(pages[0]) != 20:
            raise RuntimeError("the queries do not find the same page")

    table = Table("A page of 20 rows from the middle", ["Statement", "By key, µs", "By index, µs"])
    statements = [PAGE.format(view, ":time", ":key") for view in views]
    for protocol, name in [("prepared", "prepared"), ("extended", "planned each time")]:
        rounds = [
            mean_latencies(context, statements, f"-M{protocol}", f"-Dtime={time}", f"-Dkey={key}")
            for time, key in cursors
        ]
        ours, theirs = zip(*rounds)
        table.rows.append([name, *(f"{statistics.median(side):,.0f}" for side in (ours, theirs))])
        what = f"A page, {name}, against an index on `(created_at, id)`"
        context.report.at_most(what, ratio(ours, theirs), 1.1)
    context.report.tables.append(table)
    connection.execute("DROP TABLE keyed CASCADE")


def run(context: Context) -> None:
    connection, rows = context.server.connect(), context.rows(10_000_000)
    progress(f"ranges: loading {rows:,} rows, one a second")
    connection.execute(
        f"""CREATE TABLE log AS
            SELECT uuidv7_at(at) AS id, at AS created_at, 1 AS payload
            FROM (SELECT timestamptz '2025-01-02Z' + generate_series(1, {rows}) * interval '1 s')
                times (at);
            ALTER TABLE log ADD PRIMARY KEY (id);
            CREATE INDEX ON log (created_at)"""
    )
    connection.execute("VACUUM ANALYZE log")
    queries = {name: f"SELECT sum(payload) FROM log WHERE {c}" for name, c in CONDITIONS.items()}
    if {connection.value(query) for query in queries.values()} != {3600}:
        raise RuntimeError("the queries do not find the same hour")

    def measure(name: str) -> float:
        connection.execute(f"SET timeid.enable_key_ranges = {name != BY_FILTER}")
        repeats = 1 if name == BY_FILTER else 50
        return sum(seconds(connection, queries[name]) for _ in range(repeats)) / repeats

    times = medians(interleave("ranges", list(queries), measure, context.rounds(15)))

    report = context.report
    table = Table(f"One hour (3,600 rows) out of {rows:,}", ["By", "Milliseconds"])
    table.rows += [[name, f"{1000 * time:,.2f}"] for name, time in times.items()]
    report.tables.append(table)
    for name in (BY_TIME, BY_KEY):
        report.at_least(
            f"An hour by {name}, against {BY_COLUMN}", times[BY_COLUMN] / times[name], 0.8
        )
    time_pages(context, connection, rows // 2)
    connection.execute("DROP TABLE log CASCADE")


def run_planning(context: Context) -> None:
    context.server.execute("CREATE TABLE plain (id bigint PRIMARY KEY, n integer)")

    def measure(is_loaded: bool) -> float:
        # Each in a new backend, because one can be luckier with its memory than another.
        with context.server.connect() as connection:
            connection.execute(f"SELECT {'extract_timestamp' * is_loaded}(id) FROM plain")
            return min(seconds(connection, PLANNING) for _ in range(3))

    samples = interleave("planning", [True, False], measure, context.rounds(61))
    context.server.execute("DROP TABLE plain")
    slowdown = 100 * (ratio(samples[True], samples[False]) - 1)
    context.report.at_most("Planning other queries, slower by", slowdown, 2, "%")
