"""portable/timeid.sql gives what the module gives, and a database can move between the two."""

import random
import re
import subprocess
import time
import uuid

import psycopg
import pytest

from support import BINDIR, REPO, fails, in_parallel, next_id, next_ids, strictly_rising, worker_of

SCRIPT = (REPO / "portable/timeid.sql").read_text()
PAGE = (REPO / "docs/portable.md").read_text()
FIRST_SQL = re.search(
    "```sql\nCREATE EXTENSION timeid;(.*?)```", (REPO / "README.md").read_text(), re.S
)[1]
OUTCOME = """
CREATE FUNCTION outcome(call text) RETURNS text LANGUAGE plpgsql AS $$ BEGIN
    EXECUTE format('SELECT (%s)::text', call) INTO call;
    RETURN call;
EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
    RETURN 'error ' || SQLSTATE;
END $$"""
SIGNATURES = """SELECT proname, pg_get_function_arguments(oid), prorettype, provolatile, proparallel
                FROM pg_proc WHERE pronamespace = %s::regnamespace"""
INSTALL = {"The extension": "CREATE EXTENSION timeid", "The file": SCRIPT}
EDGES = ["1970-01-01", "2024-01-01", "2058-11-03 19:53:47.776", "10889-08-02 05:31:50.656"]


@pytest.fixture
def portable(shared_server, make_database):
    with shared_server.connect(make_database(), "app") as connection:
        connection.execute(SCRIPT)
        yield connection


def advance_statement(way):
    return re.search(rf"\| {way} \| `(.*)`", PAGE)[1]


def calls(rng):
    """One call of each function, with a @ where its schema goes."""

    def moment():
        spread = 10 ** rng.choice([0, 3, 4, 12, 15])
        seconds = rng.randint(-spread, spread) / 1e6
        near = f"timestamptz '{rng.choice(EDGES)}Z' + interval '{seconds:f} s'"
        return rng.choice([near] * 12 + ["'infinity'", "'-infinity'", "NULL"])

    def mistyped(text):
        at = rng.randrange(len(text) + 1)
        slip = text[:at] + rng.choice(" -é\n0") + text[at:]
        return "'" + rng.choice([text] * 4 + [slip, f" {text}\t", text[:at]]) + "'"

    def in_range(id):
        near = f"@extract_timestamp({id}) + interval '{rng.choice([-1, 0, 1, 1000])} us'"
        bounds = rng.sample([near, moment(), rng.choice(["'-infinity'", "'infinity'"])], 2)
        return f"@id_created_in({id}, {', '.join(bounds)}) IS TRUE"

    number = rng.choice([rng.getrandbits(rng.randint(1, 63))] * 6 + [0, -1, 2**63 - 1])
    seven = uuid.UUID(int=rng.getrandbits(128) & ~(15 << 76 | 3 << 62) | 7 << 76 | 2 << 62)
    id = rng.choice(
        [seven] * 4 + [uuid.UUID(int=n) for n in (rng.getrandbits(128), 0, 2**128 - 1)]
    )
    code = "".join(rng.choices("0179AZaz", k=rng.choice([1, 7, 11, 11, 22, 22, 23, 40])))
    code = rng.choice(
        [mistyped(code)] * 9 + ["'AzL8n0Y58m7'", "'AzL8n0Y58m8'", "repeat('0', 11008)"]
    )
    parts = ", ".join(
        str(rng.choice([0, 3, most, most, most, -1, most + 1])) for most in (7, 1023, 1023)
    )
    width = rng.choice(["", ", 0", ", 11", ", 30", ", -1", ", 11008", ", NULL"])
    return [
        *(
            f"@{kind}_{end}({moment()})"
            for kind in ("uuidv7", "snowflake")
            for end in ("min", "max")
        ),
        f"@extract_timestamp(@uuidv7_at({moment()}))",
        f"@snowflake_make({moment()}, {parts})",
        *(f"@{f}('{id}'::uuid)" for f in ("is_uuidv7", "extract_timestamp", "base62_encode_uuid")),
        *(
            f"@extract_{part}({number}::bigint)"
            for part in ("timestamp", "region_id", "worker_id", "sequence")
        ),
        *(
            f"@extract_timestamp({mistyped(str(text))})"
            for text in (number, 10 * number, id, id.hex, id.urn, f"{{{id}}}")
        ),
        in_range(f"'{id}'::uuid"),
        in_range(f"{abs(number)}::bigint"),
        f"@base62_encode({number}{width})",
        *(
            f"@base62_{f}({code})"
            for f in ("decode", "try_decode", "decode_uuid", "try_decode_uuid")
        ),
    ]


def test_values_and_errors_are_the_modules(db):
    db.execute(f"CREATE SCHEMA plain; SET LOCAL search_path = plain; {SCRIPT}")
    db.execute(OUTCOME)
    db.execute("SET TimeZone = 'Asia/Kathmandu'")
    assert set(db.rows(SIGNATURES, "plain")) < set(db.rows(SIGNATURES, "public"))

    rng = random.Random(1)
    results = db.rows(
        """SELECT call, outcome(replace(call, '@', 'public.')),
               outcome(replace(call, '@', 'plain.'))
           FROM unnest(%s::text[]) call""",
        [call for _ in range(300) for call in calls(rng)],
    )
    assert [row for row in results if row[1] != row[2]][:5] == []
    errors = [ours for _, ours, _ in results if str(ours).startswith("error")]
    assert len(set(errors)) == 5 and len(errors) < len(results) / 2


@pytest.mark.parametrize("function", ["extract_timestamp", "base62_decode", "base62_decode_uuid"])
def test_long_text_gets_the_modules_error_and_is_not_repeated(db, portable, function):
    for character in "1x":
        for size in (5_000, 20_000_000):
            errors = []
            for connection in (db, portable):
                with pytest.raises(psycopg.Error) as error:
                    connection.execute(f"SELECT {function}(repeat('{character}', {size}))")
                assert len(error.value.diag.message_primary) < 200
                errors.append(error.value.sqlstate)
            assert errors[0] == errors[1], (character, size)


def test_readme_runs_and_a_time_range_uses_the_key(portable):
    portable.execute(FIRST_SQL + "INSERT INTO events DEFAULT VALUES; SET enable_seqscan = off")
    for table in ("events", "links"):
        query = (
            f"SELECT count(*) FROM {table} WHERE id_created_in(id, now() - interval '1 min', now())"
        )
        time.sleep(0.002)
        assert portable.value(query) == 1
        assert "Index Cond" in str(portable.column("EXPLAIN " + query))
    shifted = "SELECT extract_timestamp(public.uuidv7('1 h')) - now()"
    assert abs(portable.value(shifted).total_seconds() - 3600) < 60


def test_snowflakes_rise_between_connections_and_through_a_crash_and_a_step_back(make_server):
    server = make_server(fake_clock=True)
    server.execute("DROP EXTENSION timeid", SCRIPT.replace("'SELECT 0, %s'", "'SELECT 0, 42'"))
    server.freeze_clock(time.time())
    with server.connect(user="app") as idle:
        idle.execute("BEGIN")
        first = next_id(idle)
        batches = in_parallel(lambda _: next_ids(server.connect(user="app"), 3000), range(4))
    ids = [first, *sorted(sum(batches, []))]
    assert all(map(strictly_rising, [ids, *batches])) and {worker_of(id) for id in ids} == {42}

    server.stop("immediate")
    server.shift_clock(-60)
    assert next_id(server.start().connect()) > ids[-1]
    with fails("25006"):
        server.execute("BEGIN READ ONLY; SELECT snowflake_next()")


@pytest.mark.parametrize(
    "earlier",
    [
        "CREATE EXTENSION timeid",
        "CREATE FUNCTION base62_decode(code text) RETURNS bigint LANGUAGE sql AS 'SELECT 1'",
    ],
)
def test_file_replaces_no_function(shared_server, make_database, earlier):
    with shared_server.connect(make_database()) as connection:
        connection.execute(earlier)
        with fails("42723"):
            connection.execute(SCRIPT)


def test_grant_on_the_public_functions_is_enough(shared_server, make_database):
    with shared_server.connect(make_database()) as connection:
        connection.execute(
            f"""ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC; {SCRIPT};
                GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO app; SET ROLE app"""
        )
        assert connection.value("SELECT is_uuidv7(gen_random_uuid_v7())")
        assert 256 <= connection.value("SELECT extract_worker_id(snowflake_next())") < 768


def test_each_install_picks_its_own_worker_id(shared_server, make_database):
    connection, workers = shared_server.connect(make_database()), set()
    for _ in range(5):
        with connection.transaction(force_rollback=True):
            connection.execute(f"SELECT setseed(0); {SCRIPT}")
            workers.add(worker_of(next_id(connection)))
    assert len(workers) > 1


def test_dump_restores_when_a_table_comes_before_the_helpers(make_server):
    server = make_server()
    server.execute(
        f"""DROP EXTENSION timeid; {SCRIPT};
            CREATE TABLE t (id bigint DEFAULT snowflake_next(),
                code text GENERATED ALWAYS AS (base62_encode(id)) STORED,
                at timestamptz GENERATED ALWAYS AS (extract_timestamp(id::text)) STORED);
            CREATE TYPE page AS (items t[]); INSERT INTO t DEFAULT VALUES""",
        "CREATE DATABASE copy",
    )
    server.psql(server.run("pg_dump"), "copy")
    assert server.connect("copy").rows("TABLE t") == server.connect().rows("TABLE t")
    inlined = """SELECT DISTINCT proname FROM pg_proc JOIN pg_language l ON l.oid = prolang
                 WHERE pronamespace = 'public'::regnamespace
                     AND (provolatile, lanname) = ('i', 'sql')"""
    assert server.connect().column(inlined) == ["id_created_in"]


@pytest.mark.parametrize("schema", ["public", '"My Ids"'])
@pytest.mark.parametrize("target", INSTALL)
def test_database_moves_as_the_manual_says(make_server, tmp_path, target, schema):
    server = make_server()
    (source,) = set(INSTALL) - {target}
    for name, way in (("old", source), ("new", target)):
        server.execute(
            f"CREATE DATABASE {name}", f"ALTER DATABASE {name} SET search_path = {schema}"
        )
        server.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}", INSTALL[way], dbname=name)
    server.execute(
        FIRST_SQL,
        "ALTER TABLE links ADD code text GENERATED ALWAYS AS (base62_encode(id, 11)) STORED",
        "CREATE FUNCTION base62_encode(bytea) RETURNS text LANGUAGE sql AS $$ SELECT 'mine' $$",
        "REVOKE ALL ON FUNCTION base62_encode(bytea) FROM PUBLIC",
        *(f"GRANT ALL ON ALL {kind} IN SCHEMA {schema} TO app" for kind in ("TABLES", "FUNCTIONS")),
        dbname="old",
    )
    recipe = re.findall("```sh\n(.*?)```", PAGE, re.S)[-1]
    env = server.client_env()
    env["PATH"] = f"{BINDIR}:/usr/bin:/bin"
    subprocess.run(["sh", "-ec", recipe], cwd=tmp_path, env=env, check=True)

    with server.connect("new") as new:
        new.execute(advance_statement(target))
        new.execute("INSERT INTO links DEFAULT VALUES; INSERT INTO events DEFAULT VALUES")
        links = new.rows("SELECT url, base62_decode(code) = id FROM links ORDER BY id")
        assert links == [("https://example.com", True), (None, True)]
        has_extension = bool(new.rows("SELECT FROM pg_extension WHERE extname = 'timeid'"))
        assert has_extension == (target == "The extension")
        assert new.value("SELECT base62_encode(bytea 'x')") == "mine"
        grants = "SELECT proacl::text FROM pg_proc WHERE oid = 'base62_encode(bytea)'::regprocedure"
        assert new.value(grants) == server.connect("old").value(grants)


def test_manuals_advance_never_moves_the_counter_back(portable):
    ahead = portable.value("SELECT snowflake_max(now() + '1 hour')")
    portable.execute(f"CREATE TABLE links AS SELECT {ahead} AS id")
    for change in ("SELECT", "UPDATE links SET id = 1", "DELETE FROM links"):
        portable.execute(f"{change}; {advance_statement('The file')}")
    assert next_id(portable) > ahead
