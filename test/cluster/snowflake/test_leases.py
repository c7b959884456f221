"""Worker ids leased to applications."""

import time

import pytest

from support import fails, in_parallel

ACQUIRE = "SELECT snowflake_worker_acquire(%s, '60 s')"
RENEW = "SELECT snowflake_worker_renew(%s, %s, '60 s')"
RELEASE = "SELECT snowflake_worker_release(%s, %s)"


@pytest.fixture
def server(make_server):
    """Owns every worker id but 0."""
    return make_server({"timeid.worker_count": 1023}, fake_clock=True)


def test_concurrent_callers_share_out_exactly_the_free_ids(make_server):
    server = make_server({"timeid.worker_count": 944}, worker_id=40)

    def acquire_ten(number):
        with server.connect() as connection:
            return [connection.value(ACQUIRE, f"app {number}") for _ in range(10)]

    leased = sum(in_parallel(acquire_ten, range(8)), [])
    assert sorted(leased) == [*range(40), *range(984, 1024)]
    with fails("55000", "no worker id is free"):
        server.value(ACQUIRE, "one too many")


def test_open_transaction_neither_blocks_nor_shares_its_lease(make_server):
    server = make_server({"lock_timeout": "5s"})
    with server.connect() as slow, slow.transaction():
        assert slow.value(ACQUIRE, "slow") == 1023
        assert server.value(ACQUIRE, "quick") == 1022


def test_ids_of_other_databases_and_roles_are_not_leased(make_server):
    server = make_server(worker_id=1023)
    server.execute(
        "ALTER DATABASE template1 SET timeid.worker_id = 1020",
        "ALTER DATABASE template1 SET timeid.worker_count = 2",
        "ALTER ROLE app SET timeid.worker_id = 1018",
    )
    with server.connect(options="-c timeid.worker_id=1022") as connection:
        assert connection.value(ACQUIRE, "app") == 1017


@pytest.mark.parametrize("ending, ends_after", [("expiry", 60), ("release", 0)])
def test_id_is_reused_only_when_the_skew_has_passed_too(server, ending, ends_after):
    start = int(time.time())
    server.freeze_clock(start)
    server.configure({"timeid.max_clock_skew": "5s"})
    assert server.value(ACQUIRE, "first") == 0
    if ending == "release":
        assert server.value(RELEASE, 0, "first") is True

    server.freeze_clock(start + ends_after + 5)
    with fails("55000", "no worker id is free"):
        server.value(ACQUIRE, "second")
    with fails("55000", "holds no lease"):
        server.value(RENEW, 0, "first")
    server.freeze_clock(start + ends_after + 6)
    assert server.value(ACQUIRE, "second") == 0
    assert server.value(RELEASE, 0, "first") is False


def test_only_the_holder_renews_and_only_while_the_id_is_not_the_servers(server):
    start, holder = int(time.time()), 'it\'s "me"; %s'
    server.freeze_clock(start)
    server.value(ACQUIRE, holder)
    server.freeze_clock(start + 50)
    assert server.value(RENEW, 0, holder).timestamp() == start + 110
    shorter = "SELECT snowflake_worker_renew(0, %s, '1 s')"
    assert server.value(shorter, holder).timestamp() == start + 110
    with fails("55000", '"other" holds no lease on worker id 0'):
        server.value(RENEW, 0, "other")
    assert server.value(RELEASE, 0, "other") is False

    server.configure({"timeid.worker_id": 0})
    with fails("55000", "now the server's"):
        server.value(RENEW, 0, holder)


def test_lease_outlives_a_crash_without_synchronous_commit(server):
    server.configure({"synchronous_commit": "off", "wal_writer_delay": "10s"})
    server.value(ACQUIRE, "first")
    server.stop("immediate")
    with fails("55000", "no worker id is free"):
        server.start().value(ACQUIRE, "second")


def test_leasing_needs_a_grant_and_nothing_more(db, connect_again):
    with fails("42501"):
        db.value(ACQUIRE, "app")
    with fails("42501"):
        db.execute("DELETE FROM snowflake_worker_leases")
    connect_again("postgres").execute(
        """GRANT EXECUTE ON FUNCTION snowflake_worker_acquire, snowflake_worker_renew,
           snowflake_worker_release TO app"""
    )
    db.execute("SET search_path = ''")
    assert db.value(
        """SELECT public.snowflake_worker_release(id, 'app')
           FROM public.snowflake_worker_acquire(holder => 'app', ttl => '1 min') id
           WHERE public.snowflake_worker_renew(id, 'app', '2 min') > now()"""
    )


def test_bad_terms_are_refused(db, connect_again):
    admin = connect_again("postgres")
    for call, sqlstate in [
        ("acquire('', '1 s')", "22023"),
        ("acquire('app', '0')", "22023"),
        ("acquire('app', '-1 min')", "22023"),
        ("acquire('app', '1000000 years')", "22008"),
        ("acquire(repeat('x', 1025), '1 s')", "54000"),
        ("renew(1024, 'app', '1 s')", "22003"),
        ("release(-1, 'app')", "22003"),
    ]:
        with fails(sqlstate):
            admin.execute(f"SELECT snowflake_worker_{call}")
    assert admin.value("SELECT snowflake_worker_acquire(NULL, '1 s')") is None
    assert admin.value("SELECT count(*) FROM snowflake_worker_leases") == 0


def test_ids_that_this_connections_setting_hides_are_not_leased(make_server):
    server = make_server({"timeid.max_clock_skew": "1h"}, worker_id=1022, env={"WORKER_ID": "1023"})
    server.execute("SET timeid.worker_id = 1021", "SELECT snowflake_next()")
    with open(server.data / "postgresql.conf", "a") as conf:
        conf.write("a syntax error\n")
    with server.connect(options="-c timeid.worker_id=5") as connection:
        assert connection.value(ACQUIRE, "app") == 1020


def test_leases_are_exclusive_under_an_old_snapshot(make_server):
    server = make_server()
    with server.connect() as late:
        late.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        assert server.value(ACQUIRE, "early") == 1023
        assert late.value(ACQUIRE, "late") == 1022


def test_ids_that_another_roles_count_makes_the_servers_are_not_leased(make_server):
    server = make_server(worker_id=None, env={"WORKER_ID": "pg-63"})
    server.execute("ALTER ROLE app SET timeid.worker_count = 16")
    assert server.value(ACQUIRE, "app") == 1007


def test_holders_renew_side_by_side_under_serializable(make_server):
    server = make_server({"default_transaction_isolation": "serializable"})
    holders = {server.value(ACQUIRE, name): name for name in "ab"}
    connections = [server.connect() for _ in holders]
    for connection, lease in zip(connections, holders.items()):
        connection.execute("BEGIN")
        connection.value(RENEW, *lease)
    for connection in connections:
        assert connection.execute("COMMIT").statusmessage == "COMMIT"


def test_strangers_failed_release_does_not_hold_up_the_holder(make_server):
    server = make_server({"lock_timeout": "5s"})
    id = server.value(ACQUIRE, "holder")
    with server.connect() as stranger, stranger.transaction():
        assert stranger.value(RELEASE, id, "stranger") is False
        assert server.value(RENEW, id, "holder")


@pytest.mark.by_version
def test_any_index_on_the_leases_is_kept_up(make_server):
    with make_server({"enable_seqscan": "off"}).connect() as admin:
        admin.execute(
            """CREATE INDEX ON _timeid.snowflake_worker_leases (lower(holder));
               CREATE INDEX ON _timeid.snowflake_worker_leases (expires_at) WHERE worker_id > 9"""
        )
        expiry = admin.value(RENEW, admin.value(ACQUIRE, "Ada"), "Ada")
        find = "SELECT worker_id FROM snowflake_worker_leases WHERE "
        assert admin.column(find + "lower(holder) = 'ada'") == [1023]
        assert admin.column(find + "worker_id > 9 AND expires_at = %s", expiry) == [1023]


def test_renaming_the_schema_neither_breaks_leases_nor_lets_stand_ins_be_used(db, connect_again):
    db.execute(
        """ALTER SCHEMA public RENAME TO moved;
           CREATE SCHEMA public;
           CREATE TABLE public.snowflake_worker_leases (LIKE moved.snowflake_worker_leases)"""
    )
    admin = connect_again("postgres")
    assert admin.value("SELECT moved.snowflake_worker_acquire('app', '1 min')") == 1023
    assert db.column("SELECT holder FROM moved.snowflake_worker_leases") == ["app"]
    assert db.value("SELECT moved.snowflake_next()") > 0
