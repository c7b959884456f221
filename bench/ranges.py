"""One hour's rows out of a large table, by key and by time."""

from context import Context
from report import Table, interleave, medians, progress, seconds

SINCE, UNTIL = "timestamptz '2025-01-02 12:00Z'", "timestamptz '2025-01-02 13:00Z'"
BY_KEY, BY_COLUMN, BY_FILTER = "`id_created_in`", "an index on `created_at`", "`extract_timestamp`"
CONDITIONS = {
    BY_KEY: f"id_created_in(id, {SINCE}, {UNTIL})",
    BY_COLUMN: f"created_at >= {SINCE} AND created_at < {UNTIL}",
    BY_FILTER: f"extract_timestamp(id) >= {SINCE} AND extract_timestamp(id) < {UNTIL}",
}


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
        repeats = 1 if name == BY_FILTER else 50
        return sum(seconds(connection, queries[name]) for _ in range(repeats)) / repeats

    times = medians(interleave("ranges", list(queries), measure, context.rounds(7)))
    connection.execute("DROP TABLE log")

    report = context.report
    table = Table(f"One hour (3,600 rows) out of {rows:,}", ["By", "Milliseconds"])
    table.rows += [[name, f"{1000 * time:,.2f}"] for name, time in times.items()]
    report.tables.append(table)
    report.at_least(f"{BY_KEY} against {BY_FILTER}", times[BY_FILTER] / times[BY_KEY], 100)
    report.at_least(f"{BY_KEY} against {BY_COLUMN}", times[BY_COLUMN] / times[BY_KEY], 0.8)
