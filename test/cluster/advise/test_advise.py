"""What timeid_advise reports, and what it leaves alone."""

import pytest

from support import MAJOR

LARGE = 100_000
FINDINGS = "SELECT relation::text, column_name, finding FROM timeid_advise()"
ICU = "SELECT count(*) FROM pg_collation WHERE collname = 'en-x-icu'"


def columns(db, finding):
    return [f"{table}.{column}" for table, column, kind in db.rows(FINDINGS) if kind == finding]


def follow_advice(db):
    """Runs the statement that ends each row."""
    for advice in db.column("SELECT advice FROM timeid_advise()"):
        db.execute(advice[advice.index(": ALTER ") + 2 :])


@pytest.fixture
def fill(db, connect_again):
    """Analyzes a few rows, and has the statistics count many: it is quicker than inserting them."""

    def fill(table, values="gen_random_uuid()", rows=LARGE):
        if values:
            db.execute(f"INSERT INTO {table} SELECT {values} FROM generate_series(1, 300) n")
            db.execute(f"ANALYZE {table}")
        superuser.execute(
            "UPDATE pg_class SET reltuples = %s WHERE oid = %s::regclass", [rows, table]
        )

    with connect_again("postgres") as superuser:
        yield fill


def test_healthy_tables_get_no_advice(db, fill):
    db.execute(
        """CREATE TABLE events (id uuid PRIMARY KEY DEFAULT gen_random_uuid_v7(),
                                old_id uuid UNIQUE DEFAULT gen_random_uuid());
           CREATE TABLE links (id bigint PRIMARY KEY DEFAULT snowflake_next(),
                               code text COLLATE "C" GENERATED ALWAYS AS (base62_encode(id)) STORED,
                               token text DEFAULT random_token())"""
    )
    fill("events", "gen_random_uuid_v7()")
    assert db.rows(FINDINGS) == []


def test_random_key_is_reported_once_the_table_is_large(db):
    db.execute("CREATE TABLE t (id uuid PRIMARY KEY DEFAULT gen_random_uuid())")
    db.execute(f"INSERT INTO t SELECT FROM generate_series(2, {LARGE}); ANALYZE t")
    assert db.rows(FINDINGS) == []
    db.execute("INSERT INTO t DEFAULT VALUES; ANALYZE t")
    assert db.rows(FINDINGS) == [("t", "id", "random UUID key")]
    assert "timeid_migrate('public.t'" in db.value("SELECT advice FROM timeid_advise()")


def test_random_key_is_known_by_its_values_or_else_by_its_default(db, fill):
    db.execute("CREATE DOMAIN key AS uuid DEFAULT gen_random_uuid()")
    for table, key, values in [
        ("from_the_app", "uuid", "gen_random_uuid()"),
        ("hashed", "uuid", "md5(n::text)::uuid"),
        ("no_statistics", "key", None),
        ("nothing_known", "uuid", None),
        ("ordered_by_the_app", "key", "gen_random_uuid_v7()"),
        ("ordered_from_now_on", "uuid DEFAULT gen_random_uuid_v7()", "gen_random_uuid()"),
        ("ulids", "uuid", "('0194' || right(md5(n::text), 28))::uuid"),
    ]:
        db.execute(f"CREATE TABLE {table} (id {key} PRIMARY KEY)")
        fill(table, values)
    assert columns(db, "random UUID key") == ["from_the_app.id", "hashed.id", "no_statistics.id"]


def test_keys_that_are_secret_borrowed_or_a_tenants_may_be_random(db, fill):
    db.execute(
        """CREATE TABLE users (id uuid PRIMARY KEY);
           CREATE TABLE profiles (id uuid PRIMARY KEY REFERENCES users);
           CREATE TABLE sessions (token uuid PRIMARY KEY DEFAULT gen_random_uuid());
           CREATE TABLE orders (tenant uuid, n int, PRIMARY KEY (tenant, n))"""
    )
    fill("users", "md5(n::text)::uuid")
    fill("profiles", "md5(n::text)::uuid")
    fill("sessions")
    fill("orders", "gen_random_uuid(), n")
    assert columns(db, "random UUID key") == ["users.id"]


def test_partitioned_table_is_reported_once_for_all_its_partitions(db, fill):
    db.execute(
        """CREATE TABLE t (id uuid DEFAULT gen_random_uuid(), day int, PRIMARY KEY (id, day),
                           token bigint DEFAULT snowflake_next()) PARTITION BY LIST (day);
           CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
           CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2)"""
    )
    for day in (1, 2):
        fill(f"t{day}", f"gen_random_uuid(), {day}", LARGE // 2)
    assert db.rows(FINDINGS) == [
        ("t", "id", "random UUID key"),
        ("t", "token", "time-ordered secret"),
    ]


def test_secret_is_known_by_the_words_of_its_name(db):
    secrets = ["token", "resetToken", "API Key", "apikey", "client_secret", "invite_code", "token2"]
    others = ["id", "token_id", "tokenID", "secretary", "key", "basalt", "fencing_token", "code"]
    definitions = [f'"{name}" uuid DEFAULT uuidv7()' for name in secrets + others]
    db.execute(f"CREATE TABLE t ({', '.join(definitions)})")
    assert columns(db, "time-ordered secret") == sorted(f"t.{name}" for name in secrets)


def test_encoding_does_not_make_a_secret_but_a_mask_or_random_bytes_do(db):
    db.execute(
        """CREATE FUNCTION hide(bigint) RETURNS bigint LANGUAGE sql AS 'SELECT 1::bigint';
           CREATE TABLE t (
               base62_token text DEFAULT 'sk_' || base62_encode(snowflake_next()),
               cast_token text DEFAULT gen_random_uuid_v7()::text,
               literal_token text DEFAULT 'uuidv7()',
               masked_token uuid DEFAULT uuidv7_mask(uuidv7(), '0123456789abcdef'),
               padded_token text DEFAULT snowflake_next() || random_token(),
               wrapped_token bigint DEFAULT hide(snowflake_next()))"""
    )
    assert columns(db, "time-ordered secret") == ["t.base62_token", "t.cast_token"]


def test_base62_is_reported_only_where_its_order_is_lost(db):
    if not db.value(ICU):
        pytest.skip("this PostgreSQL has no ICU")
    db.execute(
        """CREATE TABLE "My %s" (
               id bigint,
               "a""b" varchar(11) COLLATE "en-x-icu" GENERATED ALWAYS AS (base62_encode(id)) STORED,
               id_base62 text COLLATE "en-x-icu",
               in_c text DEFAULT base62_encode(snowflake_next()),
               in_posix text COLLATE "POSIX" DEFAULT base62_encode(snowflake_next()),
               random text COLLATE "en-x-icu" DEFAULT base62_encode_uuid(gen_random_uuid()),
               title text COLLATE "en-x-icu")"""
    )
    assert columns(db, "missorted base62") == ['"My %s".a"b', '"My %s".id_base62']
    follow_advice(db)
    assert db.rows(FINDINGS) == []


def test_base62_under_the_databases_own_locale_is_reported(db, shared_server, make_database):
    if MAJOR < 15 or not db.value(ICU):
        pytest.skip("this PostgreSQL cannot make ICU the default")
    with shared_server.connect(make_database("LOCALE_PROVIDER icu ICU_LOCALE 'en'"), "app") as app:
        app.execute("CREATE EXTENSION timeid")
        app.execute("CREATE TABLE t (code text DEFAULT base62_encode(snowflake_next()))")
        assert app.rows(FINDINGS) == [("t", "code", "missorted base62")]


def test_default_bound_to_the_built_in_uuidv7_is_reported_from_18(db):
    db.execute(
        """CREATE TABLE t (bare uuid DEFAULT uuidv7(), shifted uuid DEFAULT uuidv7('1 hour'),
                           ours uuid DEFAULT public.uuidv7())"""
    )
    assert columns(db, "built-in uuidv7()") == (["t.bare", "t.shifted"] if MAJOR >= 18 else [])


def test_snowflake_default_is_reported_until_there_is_a_valid_worker_id(make_server):
    server = make_server(worker_id=None)

    def advice():
        with server.connect(user="app") as app:
            return app.rows("SELECT column_name, finding, advice FROM timeid_advise()")

    assert advice() == []
    server.execute("CREATE TABLE t (id bigint DEFAULT snowflake_next()); GRANT SELECT ON t TO app")
    ((column, finding, text),) = advice()
    assert (column, finding) == ("id", "no worker id") and "Set timeid.worker_id" in text

    server.configure({"timeid.worker_id": "seven"})
    ((column, finding, text),) = advice()
    assert finding == "no worker id" and 'invalid value for timeid.worker_id: "seven"' in text

    server.configure({"timeid.worker_id": 0})
    assert advice() == []

    # Without Citus, the writer's role is as good a place as any.
    server.configure({"timeid.worker_id": None})
    server.execute("ALTER ROLE postgres SET timeid.worker_id = 3")
    assert advice() == []


def test_worker_id_that_citus_would_copy_is_reported(shared_server, make_server):
    if not shared_server.value("SELECT count(*) FROM pg_available_extensions WHERE name = 'citus'"):
        pytest.skip("this PostgreSQL has no Citus")
    server = make_server({"shared_preload_libraries": "citus"})
    server.execute("CREATE EXTENSION citus", "ALTER DATABASE template1 SET timeid.worker_id = 9")
    server.execute("ALTER DATABASE postgres SET timeid.region_id = 1")
    with server.connect(user="app") as app, server.connect() as superuser:
        assert app.rows(FINDINGS) == []
        for target in [
            "DATABASE postgres",
            "ROLE app",
            "ROLE app IN DATABASE postgres",
            "ROLE ALL",
        ]:
            superuser.execute(f"ALTER {target} SET timeid.worker_id = 9")
            assert app.rows(FINDINGS) == [(None, None, "worker id copied by Citus")]
            follow_advice(superuser)
            assert app.rows(FINDINGS) == []


def test_needs_no_right_to_a_table_and_never_waits_for_one(db, fill, connect_again):
    with connect_again("postgres") as owner:
        owner.execute(
            """CREATE SCHEMA private;
               CREATE COLLATION private.bytes FROM "C";
               CREATE TABLE private.t (id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
                   token text COLLATE private.bytes DEFAULT base62_encode(snowflake_next()));
               CREATE TEMP TABLE scratch (token bigint DEFAULT snowflake_next())"""
        )
        fill("private.t", None)
        with owner.transaction():
            owner.execute("LOCK private.t")
            db.execute("SET lock_timeout = '5s'; SET default_transaction_read_only = on")
            assert db.rows(FINDINGS) == [
                ("private.t", "id", "random UUID key"),
                ("private.t", "token", "time-ordered secret"),
            ]


@pytest.mark.parametrize(
    "statement, is_readable",
    [
        ("TRUNCATE t, parts, ids RESTART IDENTITY", False),
        ("ALTER SEQUENCE t_id_seq RESTART", True),
        ("DROP TABLE t, parts, ids", False),
    ],
)
def test_never_waits_for_ddl_and_keeps_no_lock(db, connect_again, statement, is_readable):
    finding = ("t", "id", "key running out")
    db.execute(
        """CREATE TABLE t (id serial PRIMARY KEY); SELECT setval('t_id_seq', 2000000000);
           CREATE TABLE parts (id bigint DEFAULT snowflake_next()) PARTITION BY RANGE (id);
           CREATE TABLE rest PARTITION OF parts DEFAULT;
           SELECT timeid_create_partitions('parts', '1 day', now(), now() + '9 days');
           CREATE TABLE ids (id uuid PRIMARY KEY); ANALYZE; SET lock_timeout = '5s'"""
    )
    with connect_again() as other, other.transaction(force_rollback=True):
        other.execute(statement)
        unchecked = [("parts", "id", "not checked")] * 2 + [("t", "id", "not checked")]
        assert db.rows(FINDINGS) == ([finding] if is_readable else unchecked)
    with db.transaction():
        assert db.rows(FINDINGS) == [finding]
        assert not db.rows(
            """SELECT FROM pg_locks JOIN pg_class ON oid = relation
               WHERE pid = pg_backend_pid() AND relnamespace = 'public'::regnamespace"""
        )


def test_sequence_is_read_only_with_a_right_to_it(db, connect_again):
    connect_again("postgres").execute(
        "CREATE TABLE t (id serial PRIMARY KEY); SELECT setval('t_id_seq', 2000000000)"
    )
    assert db.rows(FINDINGS) == [("t", "id", "not checked")]
    connect_again("postgres").execute("GRANT USAGE ON t_id_seq TO app")
    assert db.rows(FINDINGS) == [("t", "id", "key running out")]


def test_monitor_is_told_what_it_could_not_check_and_which_grants_would_let_it(
    db, fill, connect_again
):
    db.execute(
        """CREATE TABLE counted (id smallserial); SELECT setval('counted_id_seq', 32000);
           CREATE TABLE random (id uuid PRIMARY KEY);
           CREATE TABLE log (id bigint DEFAULT snowflake_next()) PARTITION BY RANGE (id);
           SELECT timeid_create_partitions('log', '1 month', '2024-01-01Z', '2024-03-01Z');
           CREATE TABLE rest PARTITION OF log DEFAULT;
           INSERT INTO log VALUES (1), (DEFAULT), (snowflake_min(now() + '1 year'))"""
    )
    fill("random")
    owners_findings = db.rows(FINDINGS)
    assert len(owners_findings) == 6

    monitor = connect_again("postgres")
    monitor.execute("SET ROLE pg_monitor")
    assert columns(monitor, "not checked") == ["counted.id", *["log.id"] * 3, "random.id"]
    for advice in monitor.column("SELECT advice FROM timeid_advise() WHERE finding ~ 'checked'"):
        db.execute(advice[advice.index("GRANT ") :])
    assert monitor.rows(FINDINGS) == owners_findings

    db.execute("ALTER TABLE log ENABLE ROW LEVEL SECURITY")
    hidden = "SELECT count(*) FROM timeid_advise() WHERE advice LIKE '%Row security hides%'"
    assert monitor.value(hidden) == 3


def test_advice_names_the_schema_that_the_extension_is_in(shared_server, make_database):
    with shared_server.connect(make_database(), "app") as app:
        app.execute('CREATE SCHEMA "My %s Ids"; CREATE EXTENSION timeid SCHEMA "My %s Ids"')
        app.execute('CREATE TABLE t (token uuid DEFAULT "My %s Ids".uuidv7())')
        app.execute("SET search_path = ''")
        advice = app.value('SELECT advice FROM "My %s Ids".timeid_advise()')
        assert '"My %s Ids".random_token()' in advice


def test_snowflake_default_on_an_integer_column_is_reported(db):
    db.execute(
        """CREATE TABLE t (id integer DEFAULT snowflake_next(),
                           wide bigint DEFAULT snowflake_next(),
                           shard integer DEFAULT snowflake_next() % 8)"""
    )
    assert db.rows(FINDINGS) == [("t", "id", "Snowflake in a narrow column")]


@pytest.mark.parametrize(
    "table",
    [
        "",
        "PARTITION BY LIST (id); CREATE TABLE part PARTITION OF t DEFAULT",
        """PARTITION BY LIST (id); CREATE TABLE old (gone text, id bigint NOT NULL);
           ALTER TABLE old DROP gone; ALTER TABLE t ATTACH PARTITION old DEFAULT""",
    ],
)
def test_ids_of_another_layout_are_reported_until_the_default_carries_on_in_it(db, table):
    db.execute(f"CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next()) {table}")
    db.execute("INSERT INTO t VALUES (DEFAULT), (1)")
    assert db.rows(FINDINGS) == []
    theirs = db.value(
        "INSERT INTO t SELECT snowflake_convert(max(id), 'twitter') FROM t RETURNING id"
    )
    assert db.rows(FINDINGS) == [("t", "id", "ids far in the future")]
    db.execute("ALTER TABLE t ALTER id SET DEFAULT snowflake_convert(snowflake_next(), 'twitter')")
    assert db.value("INSERT INTO t DEFAULT VALUES RETURNING id") > theirs
    assert db.rows(FINDINGS) == []


def test_key_is_reported_past_half_of_what_it_or_a_link_can_hold(db):
    db.execute(
        """CREATE TABLE a (id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY);
           CREATE TABLE b (id bigserial PRIMARY KEY); CREATE TABLE c (id bigserial PRIMARY KEY);
           CREATE TABLE link (b integer REFERENCES b)"""
    )
    for used, expected in [(2**30 - 1, []), (2**30 + 1, ["a.id", "b.id"])]:
        for table in "abc":
            db.execute(f"SELECT setval('{table}_id_seq', {used})")
        assert columns(db, "key running out") == expected


@pytest.mark.parametrize("key", ["uuid", "bigint DEFAULT snowflake_next()"])
def test_partitions_are_reported_when_they_run_out(db, key):
    def reported(step, since, until):
        with db.transaction(force_rollback=True):
            db.execute(f"CREATE TABLE t (id {key}) PARTITION BY RANGE (id)")
            db.execute(
                """SELECT timeid_create_partitions('t', %s,
                       date_trunc('minute', now()) + %s::interval,
                                                   date_trunc('minute', now()) + %s::interval)""",
                [step, since, until],
            )
            return columns(db, "partitions running out") == ["t.id"]

    assert reported("1 day", "-9 days", "-2 days") and reported("1 day", "2 days", "9 days")
    assert reported("1 day", "-47 hours", "1 hour") and reported("30 days", "-28 days", "2 days")
    assert not reported("1 day", "-1 day", "2 days") and not reported("1 hour", "0", "3 hours")
    assert not reported("30 days", "-25 days", "5 days")


def test_plain_numbers_in_range_partitions_are_not_taken_for_times(db):
    db.execute(
        """CREATE TABLE t (id bigserial) PARTITION BY RANGE (id);
           CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (1000000)"""
    )
    assert db.rows(FINDINGS) == []


@pytest.mark.parametrize(
    "key", ["uuid PRIMARY KEY DEFAULT gen_random_uuid_v7()", "bigint DEFAULT snowflake_next()"]
)
def test_current_rows_in_a_default_partition_are_reported_without_waiting(db, connect_again, key):
    finding = "current rows in the default partition"
    db.execute(
        f"""CREATE TABLE t (id {key}) PARTITION BY RANGE (id);
            CREATE TABLE rest PARTITION OF t DEFAULT;
            INSERT INTO t SELECT {"uuidv7" if "uuid" in key else "snowflake"}_min('2024-06-01')"""
    )
    assert columns(db, finding) == []
    db.execute("INSERT INTO t DEFAULT VALUES")
    assert columns(db, finding) == ["t.id"]
    assert columns(connect_again("postgres", options="-c role=pg_monitor"), finding) == []
    with connect_again() as other, other.transaction():
        other.execute("LOCK t")
        assert columns(db, finding) == []
    db.execute("SELECT timeid_drain_default_partition('t', '1 day')")
    assert columns(db, finding) == []
