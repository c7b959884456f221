"""Creating partitions, partitioning a live table, and clearing a backlog of expired ones."""

from context import Context
from online import measure_offline, measure_online, report_online, run_beside
from report import Table, interleave, medians, progress, ratio, seconds

# What anyone would write. PostgreSQL reads all the bounds again for each partition it attaches.
BY_HAND = """
DO $$ DECLARE day timestamptz; BEGIN
    FOR n IN 1 .. {count} LOOP
        day := timestamptz '2025-01-01Z' + n * interval '1 day';
        EXECUTE format('CREATE TABLE t_%s (LIKE t); ALTER TABLE t ATTACH PARTITION t_%1$s '
                       'FOR VALUES FROM (%L) TO (%L)',
                       n, uuidv7_min(day), uuidv7_min(day + '1 day'));
    END LOOP;
END $$"""
OURS = """SELECT count(*) FROM timeid_create_partitions(
    't', '1 day', '2025-01-01Z', timestamptz '2025-01-01Z' + {count} * interval '1 day')"""
PARENT = "CREATE TABLE t (id uuid PRIMARY KEY DEFAULT gen_random_uuid()) PARTITION BY RANGE (id)"

# Eleven whole months and the present one.
LOG = """
CREATE TABLE log (id uuid DEFAULT gen_random_uuid_v7(), n integer, body text);
INSERT INTO log SELECT uuidv7_at(since + (now() - since) * (n::float / {rows})), n, md5(n::text)
    FROM (SELECT generate_series(1, {rows})) series (n),
         (SELECT date_trunc('month', now()) - interval '11 months') first (since);
ALTER TABLE log ADD PRIMARY KEY (id);
CREATE INDEX ON log (n);
"""
PARTITION_OFFLINE = """
CREATE TABLE parted (LIKE log INCLUDING DEFAULTS) PARTITION BY RANGE (id);
SELECT timeid_create_partitions('parted', '1 month', now() - interval '11 months', now());
INSERT INTO parted TABLE log;
ALTER TABLE parted ADD PRIMARY KEY (id);
CREATE INDEX ON parted (n);
ANALYZE parted;
"""
UNDRAINED = """
CREATE TABLE log (id uuid PRIMARY KEY, n integer, body text) PARTITION BY RANGE (id);
CREATE TABLE rest PARTITION OF log DEFAULT;
INSERT INTO log SELECT uuidv7_at(now() - interval '{hours} hours' * (1 - n::float / {rows})), n,
                       md5(n::text)
    FROM generate_series(1, {rows}) n;
CREATE INDEX ON log (n);
"""
WRITE = "INSERT INTO log (n) VALUES (0); UPDATE log SET body = 'changed' WHERE n = {}"


def measure(context: Context, count: int) -> tuple[float, float, float]:
    progress(f"partitions: {count:,}, and twice as many tables")
    context.server.execute("CREATE DATABASE partitions")
    with context.server.connect("partitions") as connection:
        connection.execute(f"CREATE EXTENSION timeid; {PARENT}")
        with connection.transaction(force_rollback=True):
            by_hand = seconds(connection, BY_HAND.format(count=count))
        ours = seconds(connection, OURS.format(count=count))
        for n in range(2 * count):
            connection.execute(f"CREATE TABLE p{n} (id uuid PRIMARY KEY DEFAULT gen_random_uuid())")
        advice = "SELECT count(*) FROM timeid_advise()"
        samples = interleave(
            "advice", [advice], lambda q: seconds(connection, q), context.rounds(3)
        )
    context.server.execute("DROP DATABASE partitions")
    return ours, by_hand, medians(samples)[advice]


def run(context: Context) -> None:
    results = {count: measure(context, count) for count in map(context.rows, (100, 1000))}
    table = Table(
        "Daily partitions, in a database with twice as many other tables",
        ["Partitions", "Creating them, s", "By a loop of `ATTACH`, s", "`timeid_advise()`, s"],
    )
    table.rows += [[f"{n:,}", *(f"{taken:.2f}" for taken in times)] for n, times in results.items()]
    (small, large), report = results.values(), context.report
    report.tables.append(table)
    report.at_most("Creating ten times the partitions", large[0] / small[0], 15)
    report.at_most("Advice on ten times the tables and partitions", large[2] / small[2], 15)


def run_plan(context: Context) -> None:
    rows, server = context.rows(10_000_000), context.server
    progress(f"partitions: loading {rows:,} rows")
    server.execute(LOG.format(rows=rows), "VACUUM ANALYZE", "CHECKPOINT")
    offline = measure_offline(context, PARTITION_OFFLINE)
    server.execute("DROP TABLE parted", "CHECKPOINT")
    plan = "SELECT purpose, statement FROM timeid_partition_plan('log', '1 month')"
    online = measure_online(context, plan, WRITE, rows)
    server.execute("DROP TABLE log")
    report_online(context, "Partitioning by month", [(rows, online, offline)], limit=1.5)


def fill_default(context: Context, hours: int, rows: int) -> None:
    context.server.execute(UNDRAINED.format(hours=hours, rows=rows), "VACUUM rest", "CHECKPOINT")


def run_drain(context: Context) -> None:
    connection, rows, report = context.server.connect(), context.rows(1_000_000), context.report
    reader = context.server.connect()
    drain = "SELECT count(*) FROM timeid_drain_default_partition('log', '1 hour')"
    daily = "CALL timeid_maintain_partitions('log', '1 hour', '0')"
    cases = {
        "20 hours": (20, 20 * 100, daily),
        "200 hours": (200, 200 * 100, daily),
        "drain": (24, rows, drain),
        "CLUSTER": (24, rows, "CLUSTER rest USING rest_pkey"),
    }
    waits: dict[str, list[float]] = {name: [] for name in cases}

    def measure(name: str) -> float:
        hours, count, statement = cases[name]
        fill_default(context, hours, count)
        reads = [0.0]
        taken = run_beside(
            lambda: seconds(connection, statement),
            lambda: reads.append(seconds(reader, "SELECT FROM log LIMIT 0")),
            pause=0.01,
        )
        waits[name].append(max(reads))
        connection.execute("DROP TABLE log")
        return taken

    times = medians(interleave("drain", list(cases), measure, context.rounds(9)))
    table = Table("Draining the default partition", ["What", "Seconds", "A reader's longest wait"])
    titles = ["20 hours of rows", "200 hours", f"{rows:,} rows", "`CLUSTER` of as many"]
    for title, (name, wait) in zip(titles, medians(waits).items()):
        table.rows.append([title, f"{times[name]:.2f}", f"{wait:.2f}"])
    report.tables.append(table)
    report.at_most("Draining ten times the partitions", times["200 hours"] / times["20 hours"], 15)
    what = f"A reader's wait for a drain of {rows:,} rows, against CLUSTER"
    report.at_most(what, ratio(waits["drain"], waits["CLUSTER"]), 1)


def run_backlog(context: Context) -> None:
    count, server = context.rows(2000), context.server
    progress(f"partitions: a backlog of {count:,}")
    server.execute("CREATE TABLE log (id uuid PRIMARY KEY, body text) PARTITION BY RANGE (id)")
    for ago in range(count + 20, 0, -20):
        server.execute(
            f"""SELECT timeid_create_partitions('log', '1 day', now() - interval '{ago} days',
                                                now() - interval '{ago - 21} days')"""
        )
    job = "SELECT 'job', $$CALL timeid_maintain_partitions('log', '1 day', '7 days', '20 days')$$"
    result = measure_online(context, job, "INSERT INTO log VALUES (uuidv7())", 1)
    server.execute("DROP TABLE log")
    table = Table("Dropping expired partitions", ["Partitions", "Time, s", "Longest write, ms"])
    table.rows.append([f"{count:,}", f"{result.seconds:.1f}", f"{1000 * result.longest_write:.0f}"])
    context.report.tables.append(table)
    context.report.at_most("Dropping a backlog, longest write", result.longest_write, 1, " s")
