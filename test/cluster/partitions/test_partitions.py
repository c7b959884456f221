"""Range partitions made by timeid_create_partitions."""

import re
from datetime import datetime, timedelta, timezone

import pytest

from server import wait_until
from support import MAJOR, fails, in_parallel

LEAST = {"uuid": "uuidv7_min", "bigint": "snowflake_min"}
GREATEST = {"uuid": "uuidv7_max", "bigint": "snowflake_max"}


@pytest.fixture(params=LEAST)
def key(request, db):
    """The key type of the partitioned table `t`."""
    make_table(db, key=request.param)
    return request.param


def make_table(db, name="t", key="uuid"):
    db.execute(f"CREATE TABLE {name} (id {key} PRIMARY KEY) PARTITION BY RANGE (id)")


def create(db, step, since, until, table="t"):
    return db.column("SELECT timeid_create_partitions(%s, %s, %s, %s)", table, step, since, until)


def add(db, name, low, high):
    db.execute(f"CREATE TABLE {name} PARTITION OF t FOR VALUES FROM ({low}) TO ({high})")


def bounds(db, name):
    text = db.value(
        "SELECT pg_get_expr(relpartbound, oid) FROM pg_class WHERE oid = %s::regclass", name
    )
    return re.findall(r"\('?(.*?)'?\)", text)


def edges(db, names):
    """The boundaries of adjoining partitions, in UTC and without trailing zeros."""
    ranges = [bounds(db, name) for name in names]
    assert all(before[1] == after[0] for before, after in zip(ranges, ranges[1:]))
    times = [
        db.value("SELECT (extract_timestamp(%s::text) AT TIME ZONE 'UTC')::text", bound)
        for bound in [ranges[0][0], *(high for _, high in ranges)]
    ]
    return [re.sub(r"( 00:00)?:00$", "", time) for time in times]


def home_of(db, id):
    return db.value(f"INSERT INTO t VALUES ({id}) RETURNING 'public.' || tableoid::regclass")


def test_ids_at_both_edges_of_a_day_land_in_its_partition(db, key):
    names = create(db, "1 day", "2025-01-15", "2025-01-17")
    assert names == ["public.t_p20250115", "public.t_p20250116"]
    assert home_of(db, f"{LEAST[key]}('2025-01-15')") == names[0]
    assert home_of(db, f"{GREATEST[key]}('2025-01-15 23:59:59.999')") == names[0]
    assert home_of(db, f"{LEAST[key]}('2025-01-16')") == names[1]
    with fails("23514", "no partition"):
        home_of(db, f"{LEAST[key]}('2025-01-17')")

    assert create(db, "1 day", "2025-01-15", "2025-01-17") == []
    assert create(db, "1 day", "2025-01-15", "2025-01-17 00:00:00.000001") == ["public.t_p20250117"]


def test_boundaries_are_round_from_a_clock_reading_and_as_given_from_a_round_time(db):
    now = "2025-02-13 10:17:23.4567"
    for step, since, expected in [
        ("1 ms", now, ["2025-02-13 10:17:23.456", "2025-02-13 10:17:23.457"]),
        ("6 hours", now, ["2025-02-13 06:00", "2025-02-13 12:00"]),
        ("1 day", now, ["2025-02-13", "2025-02-14"]),
        ("1 day", "2025-02-13 03:00:00.0004", ["2025-02-13", "2025-02-14"]),
        ("1 week", now, ["2025-02-10", "2025-02-17"]),
        ("3 months", now, ["2025-01-01", "2025-04-01"]),
        ("1 year", "1999-12-31 23:59:59.9", ["1999-01-01", "2000-01-01"]),
        ("1 month", "9000-03-01 00:00:01", ["9000-03-01", "9000-04-01"]),
        ("1 ms", "9000-03-01 00:00:01.003", ["9000-03-01 00:00:01.003", "9000-03-01 00:00:01.004"]),
        ("1 day", "2025-02-13 00:00+05:30", ["2025-02-12 18:30", "2025-02-13 18:30"]),
        ("1 week", "2025-02-09", ["2025-02-09", "2025-02-16"]),
        ("3 months", "2025-02-01", ["2025-02-01", "2025-05-01"]),
    ]:
        with db.transaction(force_rollback=True):
            make_table(db)
            until = db.value("SELECT %s::timestamptz + '1 us'", since)
            assert edges(db, create(db, step, since, until)) == expected


@pytest.mark.parametrize(
    "step, first_run, expected",
    [
        ("1 month", "2025-01-31T03:00:00.123", ["01-01", "02-01", "03-01", "04-01", "05-01"]),
        ("1 month", "2025-01-31T00:00:00", ["01-31", "02-28", "03-31", "04-30"]),
        ("3 weeks", "2025-01-31T00:00:00", ["01-31", "02-21", "03-14", "04-04", "04-25"]),
    ],
)
def test_daily_job_keeps_to_one_grid(db, step, first_run, expected):
    make_table(db)
    names = []
    for day in range(60):
        since = datetime.fromisoformat(first_run).replace(tzinfo=timezone.utc) + timedelta(day)
        names += create(db, step, since, since + timedelta(7))
    assert edges(db, names) == [f"2025-{day}" for day in expected]


def test_months_do_not_drift_after_a_short_one(db, key):
    names = create(db, "1 month", "2024-01-31", "2024-05-01")
    assert edges(db, names) == [f"2024-{day}" for day in "01-31 02-29 03-31 04-30 05-31".split()]


def test_months_from_midnight_east_of_greenwich_are_whole_months_there(db):
    make_table(db)
    names = create(db, "1 month", "2025-03-01 00:00+09", "2025-04-15")
    names += create(db, "1 month", "2025-04-15", "2025-05-15")
    assert edges(db, names) == [f"2025-{day} 15:00" for day in "02-28 03-31 04-30 05-31".split()]


@pytest.mark.parametrize("step", ["1 day", "1 month"])
def test_same_call_gives_the_same_partitions_in_any_time_zone(db, step):
    results = []
    for zone in ["UTC", "America/New_York", "Australia/Lord_Howe"]:
        with db.transaction(force_rollback=True):
            db.execute(f"SET TimeZone = '{zone}'")
            make_table(db)
            names = create(db, step, "2025-03-01 00:00Z", "2025-03-11 00:00Z")
            names += create(db, step, "2025-04-05 23:10:01Z", "2025-04-08 00:00Z")
            results.append([(name, bounds(db, name)) for name in names])
    assert results[0] == results[1] == results[2]


def test_gaps_between_hand_made_partitions_are_filled(db, key):
    least = LEAST[key]
    add(db, "past", "MINVALUE", f"{least}('2025-01-02 06:00')")
    add(db, "lunch", f"{least}('2025-01-03 12:00')", f"{least}('2025-01-03 13:00')")
    add(db, "future", f"{least}('2025-01-04 18:00')", "MAXVALUE")
    names = create(db, "1 day", "2025-01-01", "2025-02-01")
    assert edges(db, names[:2]) == ["2025-01-02 06:00", "2025-01-03", "2025-01-03 12:00"]
    assert edges(db, names[2:]) == ["2025-01-03 13:00", "2025-01-04", "2025-01-04 18:00"]
    assert create(db, "1 ms", "2024-01-01", "2050-01-01") == []


def test_another_step_carries_on_where_the_last_one_ended(db, key):
    names = create(db, "1 day", "2025-01-20", "2025-01-22")
    names += create(db, "1 month", "2025-01-21", "2025-02-02")
    names += create(db, "1 week", "2025-02-20 03:00:01", "2025-03-04")
    days = "01-20 01-21 01-22 02-01 03-01 03-03 03-10".split()
    assert edges(db, names) == [f"2025-{day}" for day in days]


def test_bounds_of_version_0_are_met_without_a_crack_or_an_overlap(db):
    def partman(day):
        return str(db.value("SELECT uuidv7_min(%s)", day))[:14] + "0000-0000-000000000000"

    make_table(db)
    second, third = partman("2025-01-02"), partman("2025-01-03")
    add(db, "theirs", f"'{second}'", f"'{third}'")
    before, after = create(db, "1 day", "2025-01-01", "2025-01-04")
    assert (bounds(db, before)[1], bounds(db, after)[0]) == (second, third)
    assert home_of(db, "uuidv7_min('2025-01-03')") == after


def test_no_partition_is_made_for_the_greatest_id_of_a_day(db, key):
    for day in ["2025-01-01", "2025-01-02"]:
        add(db, f'"{day}"', f"{LEAST[key]}('{day}')", f"{GREATEST[key]}('{day} 23:59:59.999')")
    assert create(db, "1 day", "2025-01-01", "2025-01-04") == ["public.t_p20250103"]


def test_snowflakes_follow_the_partitions_of_a_former_counter(db):
    make_table(db, key="bigint")
    for low, high in [("MINVALUE", -5), (-5, 900), (1000, 20000), (900, 1000)]:
        add(db, f'"up to {high}"', low, high)
    (name,) = create(db, "1 year", "2024-01-01", "2025-01-01")
    assert bounds(db, name)[0] == "20000"


def test_partitions_stop_at_the_ends_of_the_keys_range(db, key):
    first, last = {
        "uuid": ("1970-01-01 00:00:01", "10889-08-02 05:31:50.655"),
        "bigint": ("2024-01-01 00:00:01", "2058-11-03 19:53:47.775"),
    }[key]
    names = create(db, "1000 years", first, last)
    assert home_of(db, f"{LEAST[key]}('{first}')") == names[0]
    assert home_of(db, f"{GREATEST[key]}('{last}')") == names[-1]


def test_range_with_rows_in_the_default_partition_is_skipped_with_a_warning(db, key):
    db.execute("CREATE TABLE strays PARTITION OF t DEFAULT")
    home_of(db, f"{LEAST[key]}('2025-01-02 12:00')")
    warnings = []
    db.add_notice_handler(lambda notice: warnings.append((notice.severity, notice.message_primary)))

    names = create(db, "1 day", "2025-01-01", "2025-01-04")
    assert names == ["public.t_p20250101", "public.t_p20250103"]
    assert warnings == [("WARNING", "skipping partition public.t_p20250102")]
    assert db.value("SELECT count(*) FROM strays") == 1

    db.execute("DELETE FROM strays")
    assert create(db, "1 day", "2025-01-01", "2025-01-04") == ["public.t_p20250102"]


def test_any_spelling_of_a_name_stays_a_name(shared_server, make_database):
    with shared_server.connect(make_database(), "app") as app:
        app.execute('CREATE SCHEMA "My %s Ids"; CREATE EXTENSION timeid SCHEMA "My %s Ids"')
        app.execute('CREATE SCHEMA "a.b"; CREATE DOMAIN "a.b"."K" AS uuid')
        app.execute("SET search_path = ''")
        table = '"a.b"."It\'s ""%I""; \\ --"'
        app.execute(f'CREATE TABLE {table} ("the ) id" "a.b"."K") PARTITION BY RANGE ("the ) id")')
        call = 'SELECT "My %%s Ids".timeid_create_partitions(%s, %s, %s, %s)'
        arguments = [table, "1 day", "2025-01-01", "2025-01-02"]
        assert app.column(call, *arguments) == [table[:-1] + '_p20250101"']
        assert app.column(call, *arguments) == []


def test_long_names_are_cut_between_characters_and_stay_apart(db):
    names = []
    for table in ['"' + "é" * 31 + 'a"', '"' + "é" * 31 + 'b"']:
        make_table(db, table)
        names += create(db, "12 hours", "2025-01-01", "2025-01-02", table)
    stored = db.column("SELECT 'public.' || unnest(%s::text[])::regclass", names)
    assert stored == names and len(set(names)) == 4
    assert all(re.search(r'é_\w{6}_p20250101(_120000)?"$', name) for name in names)


def test_name_that_is_taken_is_not_mistaken_for_the_partition(db, key):
    db.execute("CREATE TABLE t_p20250101 (); CREATE TYPE t_p20250101_2 AS ENUM ()")
    assert create(db, "1 day", "2025-01-01", "2025-01-02") == ["public.t_p20250101_3"]


def test_temporary_table_gets_temporary_partitions(db):
    make_table(db, "pg_temp.t")
    assert edges(db, create(db, "1 day", "2025-01-01", "2025-01-02"))[1] == "2025-01-02"


def test_partition_is_like_one_made_with_partition_of(db, shared_server, connect_again):
    db.execute(
        """CREATE TABLE shops (id int PRIMARY KEY);
           CREATE TABLE t (
               id uuid PRIMARY KEY DEFAULT gen_random_uuid_v7() CHECK (is_uuidv7(id)), gone int,
               n int GENERATED ALWAYS AS IDENTITY, shop int NOT NULL REFERENCES shops, note text,
               at timestamptz GENERATED ALWAYS AS (extract_timestamp(id)) STORED
           ) PARTITION BY RANGE (id);
           ALTER TABLE t DROP gone, ALTER note SET STORAGE EXTERNAL;
           CREATE INDEX ON t (shop)"""
    )
    add(db, "t_p20250101", "uuidv7_min('2025-01-01')", "uuidv7_min('2025-01-02')")

    def description():
        return shared_server.psql("\\d+ t_p20250101\n\\dt t_p20250101", db.info.dbname)

    expected = description()
    db.execute("DROP TABLE t_p20250101")
    with connect_again("postgres") as superuser:
        create(superuser, "1 day", "2025-01-01", "2025-01-02")
    assert description() == expected


def test_readers_and_writers_neither_wait_nor_are_waited_for(db, key, connect_again):
    create(db, "1 day", "2025-01-01", "2025-01-02")
    with connect_again(options="-c lock_timeout=5s") as writer, writer.transaction():
        home_of(writer, f"{LEAST[key]}('2025-01-01')")
        db.execute("SET lock_timeout = '5s'")
        with db.transaction():
            assert len(create(db, "1 day", "2025-01-01", "2025-01-04")) == 2
            home_of(writer, f"{GREATEST[key]}('2025-01-01')")
            assert writer.value("SELECT count(*) FROM t") == 2


def test_concurrent_calls_create_each_partition_once(db, connect_again):
    make_table(db)

    def call(number):
        with connect_again() as connection, connection.transaction():
            if number == 0:
                names = create(connection, "1 day", "2025-01-01", "2025-01-03")
                wait_until(lambda: db.value(waiting) == 3, "the others wait")
                return names
            wait_until(lambda: db.value(locked), "the first has begun")
            return create(connection, "1 day", "2025-01-01", "2025-01-06")

    locked = "SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass AND mode ~ 'Update'"
    waiting = locked + " AND NOT granted"
    names = sum(in_parallel(call, range(4)), [])
    assert sorted(names) == [f"public.t_p2025010{day}" for day in range(1, 6)]


def test_outdated_snapshot_is_a_serialization_failure(db, connect_again):
    make_table(db)
    with connect_again() as late:
        late.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        create(db, "1 day", "2025-01-01", "2025-01-02")
        with fails("40001"):
            create(late, "1 day", "2025-01-01", "2025-01-03")
        late.execute("ROLLBACK; BEGIN ISOLATION LEVEL REPEATABLE READ")
        assert create(late, "1 day", "2025-01-01", "2025-01-03") == ["public.t_p20250102"]


def test_only_the_owner_creates_partitions(db, connect_again):
    with connect_again("postgres") as superuser:
        make_table(superuser)
        superuser.execute("GRANT ALL ON t TO app")
    with fails("42501"):
        create(db, "1 day", "2025-01-01", "2025-01-02")


def test_other_keys_are_refused_by_name(db):
    for key in ["LIST (u)", "HASH (u)", "RANGE (u, b)", "RANGE (i)", "RANGE (((b + 1)))", None]:
        by = f"PARTITION BY {key}" if key else ""
        db.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t (u uuid, b bigint, i int) {by}")
        with fails("22023", "public.t", "single uuid or bigint", key or "not a partitioned table"):
            create(db, "1 day", "2025-01-01", "2025-01-02")


def test_bad_arguments_are_refused_at_once(db, key):
    db.execute("SET statement_timeout = '5s'")
    for step in ["0", "-1 day", "-1 month", "999 us", "1.5 ms", "1 month -1 day", "1 mon 1 s"]:
        with fails("22023", "step"):
            create(db, step, "2025-01-01", "2025-01-02")
    for step in ["178000000 years", "2147483647 days", *["infinity"] * (MAJOR >= 17)]:
        with fails("22008", "step"):
            create(db, step, "2025-01-01", "2025-01-02")
    for since in ["-infinity", "infinity", "1969-12-31"]:
        with fails("22008"):
            create(db, "1 day", since, "2025-01-02")
    for until in ["infinity", "10890-01-01"]:
        with fails("22008"):
            create(db, "1 day", "2025-01-01", until)
    with fails("22023", "until"):
        create(db, "1 day", "2025-01-02", "2025-01-01")
    with fails("54000", "would create 2001"):
        create(db, "1 s", "2025-01-01", "2025-01-01 00:33:21")
    with fails("54000"):
        create(db, "1 ms", "2024-01-01", "2058-01-01")

    assert create(db, "1 day", "2025-01-01 10:00:00.0005", "2025-01-01 10:00:00.0005") == []
    assert create(db, None, "2025-01-01", "2025-01-02") == []
    assert db.value("SELECT count(*) FROM pg_inherits") == 0
