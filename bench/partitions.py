"""How the advisor and the creation of partitions grow with the database."""

from context import Context
from report import Table, interleave, medians, progress, seconds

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
    table.rows += [[f"{n:,}", *(f"{time:.2f}" for time in times)] for n, times in results.items()]
    (small, large), report = results.values(), context.report
    report.tables.append(table)
    report.at_most("Creating ten times the partitions", large[0] / small[0], 15)
    report.at_most("Advice on ten times the tables and partitions", large[2] / small[2], 15)
