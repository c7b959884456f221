"""Where a server's identity comes from. A value that cannot be used never means the default."""

import psycopg
import pytest

from support import MAJOR, fails, next_id, strictly_rising, worker_of

CONFIG = "SELECT * FROM snowflake_config()"
LOADED_OR_NOT = pytest.mark.parametrize("preload", ["", "timeid"], ids=["lazy", "preloaded"])


@pytest.mark.parametrize(
    "env, settings, expected",
    [
        ({"WORKER_ID": "42", "REGION_ID": "3"}, {}, (3, 42, 1, "environment")),
        ({"WORKER_ID": "pg-3"}, {"timeid.worker_count": 16}, (0, 48, 16, "environment")),
        ({"WORKER_ID": "bad"}, {"timeid.worker_id": 0}, (0, 0, 1, "setting")),
    ],
)
def test_setting_comes_before_environment(make_server, env, settings, expected):
    with make_server(settings, worker_id=None, env=env).connect() as connection:
        assert connection.rows(CONFIG) == [expected]
        assert next_id(connection) >> 10 & 0x1FFF == expected[0] << 10 | expected[1]


@pytest.mark.parametrize(
    "env, cause",
    [
        ({"WORKER_ID": ""}, 'WORKER_ID: ""'),
        ({"WORKER_ID": "-1"}, 'WORKER_ID: "-1"'),
        ({"WORKER_ID": "pg-512"}, "1024 to 1025"),
        ({"WORKER_ID": "pg-2147483647"}, "4294967294 to 4294967295"),
        ({"WORKER_ID": "1", "REGION_ID": "us-east-1"}, 'REGION_ID: "us-east-1"'),
    ],
)
def test_bad_environment_is_an_error(make_server, env, cause):
    server = make_server({"timeid.worker_count": 2}, worker_id=None, env=env)
    with fails("55000", cause):
        server.value("SELECT snowflake_next()")


def default_worker(server):
    return server.value("SELECT worker_id FROM snowflake_config() WHERE source = 'default'")


def test_unconfigured_server_keeps_its_worker_and_warns_once_per_start(make_server):
    server = make_server(worker_id=None)
    worker = default_worker(server)
    assert 256 <= worker < 768
    for starts in (1, 2):
        for _ in range(2):
            with server.connect() as connection:
                assert worker_of(next_id(connection)) == worker
        assert server.log.read_text().count("timeid.worker_id is not set") == starts
        server.stop()
        server.start()


def test_clone_and_promoted_standby_get_workers_of_their_own(make_server):
    primary = make_server(worker_id=None)
    standby = make_server(worker_id=None, standby_of=primary)
    early = standby.connect()
    assert early.rows(CONFIG) == [(0, default_worker(primary), 1, "default")]
    assert standby.value("SELECT pg_promote()")
    assert worker_of(next_id(early)) == default_worker(standby) != default_worker(primary)

    clone = make_server(worker_id=None)
    clone.stop()
    clone.port += 1
    assert default_worker(clone.start()) != default_worker(primary)


def test_ids_keep_rising_when_a_count_moves_the_default_worker(make_server):
    connection = make_server(worker_id=None).connect()
    draw = "SELECT set_config('timeid.worker_count', %s, false), snowflake_next()"
    ids = [connection.rows(draw, count)[0][1] for count in ["1", "1024"] * 50]
    assert strictly_rising(ids) and worker_of(ids[1]) == 0


def test_default_worker_is_never_leased(make_server):
    server = make_server(worker_id=None)
    acquire = "SELECT snowflake_worker_acquire('app', '1 hour') FROM generate_series(1, 1023)"
    assert set(range(1024)) - set(server.connect().column(acquire)) == {default_worker(server)}


@LOADED_OR_NOT
def test_bad_value_in_a_reloaded_file_is_an_error_until_corrected(make_server, preload):
    server = make_server({"shared_preload_libraries": preload}, worker_id=7)
    old = server.connect()
    assert worker_of(next_id(old)) == 7

    server.configure({"timeid.worker_id": "1024"})
    for connection in (old, server.connect()):
        with fails("55000", 'timeid.worker_id: "1024"', "configuration file"):
            next_id(connection)

    server.configure({"timeid.worker_id": 8})
    assert worker_of(next_id(old)) == 8
    server.configure({"timeid.worker_id": None})
    assert old.rows(CONFIG) == [(0, default_worker(server), 1, "default")]


def test_bad_value_stored_for_a_database_is_an_error(db, connect_again):
    connect_again("postgres").execute(f"ALTER DATABASE {db.info.dbname} SET timeid.region_id = 'x'")
    with fails("55000", 'timeid.region_id: "x"', "database"):
        next_id(connect_again())


def test_commands_refuse_a_bad_value_once_the_library_is_loaded(make_server):
    with make_server().connect() as admin:
        admin.execute("LOAD 'timeid'")
        for command in ("", "ALTER DATABASE postgres", "ALTER ROLE app", "ALTER SYSTEM"):
            with fails("22023", "from 0 to 1023"):
                admin.execute(f"{command} SET timeid.worker_id = 1024")


@LOADED_OR_NOT
def test_settings_per_database_and_role_reach_an_ordinary_role(make_server, preload):
    server = make_server({"shared_preload_libraries": preload})
    server.execute(
        "ALTER DATABASE postgres SET timeid.region_id = 2",
        "ALTER ROLE app SET timeid.worker_id = 9",
    )
    with server.connect(user="app") as app:
        assert app.rows(CONFIG) == [(2, 9, 1, "setting")]
        app.execute("DISCARD ALL")
        assert worker_of(next_id(app)) == 9


@LOADED_OR_NOT
@pytest.mark.by_version
def test_ordinary_role_cannot_choose_its_worker_id(make_server, preload):
    server = make_server({"shared_preload_libraries": preload}, worker_id=7)
    with pytest.raises(psycopg.Error, match="may not set it|permission denied"):
        next_id(server.connect(user="app", options="-c timeid.worker_id=9"))

    with server.connect(user="app") as app:
        with pytest.raises(psycopg.Error, match="may not set it|permission denied"):
            app.execute("SET timeid.worker_id = 9")
            next_id(app)
        app.execute("DISCARD ALL")
        assert worker_of(next_id(app)) == 7
        for name in ("worker_id", "region_id", "worker_count", "max_clock_skew"):
            with fails("42501"):
                app.execute(f"SET timeid.{name} = 2")


def test_refused_value_hidden_by_a_local_one_is_still_refused(db, connect_again):
    with connect_again("postgres") as admin:
        admin.execute("SET ROLE app; SET timeid.worker_id = 9; RESET ROLE")
        with admin.transaction():
            admin.execute("SET LOCAL timeid.worker_id = 3")
            assert worker_of(next_id(admin)) == 3
        with fails("55000", "may not set it"):
            next_id(admin)


@pytest.mark.parametrize("reset", ["RESET timeid.worker_id", "RESET ALL", "DISCARD ALL"])
@pytest.mark.parametrize("load_first", [False, True])
def test_reset_leaves_a_working_generator(make_server, reset, load_first):
    with make_server(worker_id=None, env={"WORKER_ID": "6"}).connect() as admin:
        admin.execute("SET timeid.worker_count = 2; RESET timeid.worker_count")
        admin.execute("SET timeid.worker_id = 9")
        if load_first:
            assert worker_of(next_id(admin)) == 9
        admin.execute(reset)
        assert worker_of(next_id(admin)) == 6


@pytest.mark.by_version
@pytest.mark.skipif(MAJOR < 15, reason="GRANT SET came with PostgreSQL 15")
def test_role_granted_the_setting_may_set_it(make_server):
    server = make_server()
    server.execute("GRANT SET ON PARAMETER timeid.worker_id TO app")
    assert worker_of(next_id(server.connect(user="app", options="-c timeid.worker_id=9"))) == 9


def test_bad_identity_does_not_break_parallel_queries(db, connect_again):
    db.execute("CREATE TABLE t WITH (parallel_workers = 2) AS SELECT generate_series(1, 10000) n")
    with connect_again(options="-c timeid.worker_id=x -c parallel_setup_cost=0") as app:
        plan = app.column("EXPLAIN ANALYZE SELECT max(base62_encode(n)) FROM t")
        assert "Workers Launched: 2" in str(plan)


@pytest.mark.by_version
@pytest.mark.parametrize("statement", ["SELECT max(code(n)) FROM t", "CREATE INDEX ON t (code(n))"])
def test_settings_survive_a_first_load_during_a_parallel_operation(db, connect_again, statement):
    db.execute(
        """CREATE TABLE t WITH (parallel_workers = 2) AS SELECT generate_series(1, 10000) n;
           CREATE FUNCTION code(n bigint) RETURNS text LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
               AS 'BEGIN RETURN public.base62_encode(n); END'"""
    )
    with connect_again(options="-c parallel_setup_cost=0") as fresh:
        fresh.execute(statement)
        assert fresh.rows(CONFIG) == [(0, 1, 1, "setting")]
        fresh.execute("SELECT max(code(n)) FROM t")
        assert worker_of(next_id(fresh)) == 1


@pytest.mark.parametrize("value", ["1h", "nonsense"])
def test_ordinary_role_cannot_knock_the_skew_back_to_its_default(db, connect_again, value):
    with fails("55000", "timeid.max_clock_skew was set by a role that may not"):
        next_id(connect_again(options=f"-c timeid.max_clock_skew={value}"))
