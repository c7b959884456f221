"""Partitions over the years: listing, retention, draining, and what a new one inherits."""

from datetime import datetime, timezone

import pytest

from server import wait_until
from support import fails

KINDS = {"uuid": "uuidv7", "bigint": "snowflake"}
CREATE = "SELECT timeid_create_partitions('t', '1 month', %s, %s)"
DRAIN = "SELECT timeid_drain_default_partition('t', '1 month')"
LISTING = "SELECT partition::text, since::date::text, until::date::text FROM timeid_partitions('t')"


@pytest.fixture(params=KINDS)
def least(request, db):
    """Makes `t`, with January to March 2025 and a default partition. Gives SQL for a time's key."""
    db.execute(
        f"""CREATE TABLE t (id {request.param} PRIMARY KEY, n integer GENERATED ALWAYS AS IDENTITY,
                            twice integer GENERATED ALWAYS AS (2 * n) STORED)
                                    PARTITION BY RANGE (id);
            CREATE TABLE rest PARTITION OF t DEFAULT"""
    )
    db.execute(f"ALTER TABLE t ALTER id SET DEFAULT {KINDS[request.param]}_next()")
    db.execute(CREATE, ["2025-01-01", "2025-04-01"])
    return lambda time: f"{KINDS[request.param]}_min('{time}')"


def drop(db, before, *keep):
    return db.column(f"SELECT timeid_drop_partitions('t', %s{', %s' * len(keep)})", before, *keep)


def test_listing_is_in_order_of_time_with_the_default_last(db, least):
    db.execute(
        f"CREATE TABLE early PARTITION OF t FOR VALUES FROM (MINVALUE) TO ({least('2025-01-01')})"
    )
    assert db.rows(LISTING) == [
        ("early", "-infinity", "2025-01-01"),
        ("t_p20250101", "2025-01-01", "2025-02-01"),
        ("t_p20250201", "2025-02-01", "2025-03-01"),
        ("t_p20250301", "2025-03-01", "2025-04-01"),
        ("rest", None, None),
    ]
    with fails("22023", "not a partitioned table"):
        db.execute("SELECT timeid_partitions('rest')")


def test_drop_takes_only_what_lies_wholly_before_the_time(db, least):
    for time in ("-infinity", "4000-01-01 BC", "2019-01-01", "2025-01-31 23:59:59.999999"):
        assert drop(db, time) == []
    assert drop(db, datetime(2025, 2, 1, tzinfo=timezone.utc), True) == ["public.t_p20250101"]
    assert db.rows("TABLE t_p20250101") == []
    assert drop(db, "infinity") == ["public.t_p20250201", "public.t_p20250301"]
    assert db.rows(LISTING) == [("rest", None, None)]
    assert db.value("SELECT to_regclass('t_p20250201')") is None


def test_drop_never_cascades(db, least):
    db.execute(
        f"""INSERT INTO t VALUES ({least('2025-02-10')}); CREATE VIEW v AS TABLE t_p20250301;
            CREATE TABLE c AS SELECT id FROM t;
            ALTER TABLE c ADD FOREIGN KEY (id) REFERENCES t ON DELETE CASCADE"""
    )
    with fails("23503"):
        drop(db, "infinity")
    db.execute("DELETE FROM c")
    with fails("2BP01", "view public.v"):
        drop(db, "infinity")
    assert len(db.rows(LISTING)) == 4 and len(drop(db, "2025-03-01")) == 2


def test_drain_moves_rows_and_nothing_reacts(db, least, connect_again):
    db.execute(
        f"""INSERT INTO t VALUES ({least('2025-06-10')}), ({least('2025-06-30 23:59:59.999')}),
                                 ({least('2024-02-29')}), ({least('2025-02-10')});
            INSERT INTO t SELECT {"gen_random_uuid()" if "uuid" in least(0) else -1};
            CREATE TABLE c AS SELECT id FROM t;
            ALTER TABLE c ADD CONSTRAINT link FOREIGN KEY (id) REFERENCES t ON DELETE CASCADE;
            COMMENT ON CONSTRAINT link ON c IS 'kept';
            CREATE TABLE numbers AS SELECT n FROM t; ALTER TABLE numbers ADD PRIMARY KEY (n);
            ALTER TABLE t ADD FOREIGN KEY (n) REFERENCES numbers INITIALLY DEFERRED;
            CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''fired''; END';
            CREATE TRIGGER each_row AFTER INSERT OR DELETE ON t FOR EACH ROW
                EXECUTE FUNCTION fail();
            CREATE TRIGGER once BEFORE INSERT OR DELETE ON t EXECUTE FUNCTION fail();
            CREATE TRIGGER own BEFORE DELETE ON rest EXECUTE FUNCTION fail();
            ALTER TABLE rest ENABLE ALWAYS TRIGGER own"""
    )
    rows = db.rows("SELECT * FROM t JOIN c USING (id) ORDER BY id")
    assert db.column(DRAIN) == ["public.t_p20240201", "public.t_p20250601"]
    assert db.rows("SELECT * FROM t JOIN c USING (id) ORDER BY id") == rows and len(rows) == 5
    assert db.value("SELECT count(*) FROM rest") == 1 and db.column(DRAIN) == []

    assert (
        db.value("SELECT obj_description(oid) FROM pg_constraint WHERE conname = 'link'") == "kept"
    )
    assert db.value("SELECT tgenabled FROM pg_trigger WHERE tgname = 'own'") == "A"
    with fails("P0001", "fired"):
        db.execute("DELETE FROM t_p20250601")
    with fails("23503"):
        db.execute(f"INSERT INTO c VALUES ({least('2025-06-11')})")


@pytest.mark.parametrize(
    "obstacle, reason",
    [
        (
            "CREATE TABLE c AS TABLE t; ALTER TABLE c ADD FOREIGN KEY (id) REFERENCES rest",
            "c_id_fkey",
        ),
        ("CREATE PUBLICATION feed FOR TABLE t", "publish_via_partition_root"),
        ("ALTER TABLE rest ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY", "row security"),
    ],
)
def test_drain_refuses_where_it_would_be_noticed(db, least, connect_again, obstacle, reason):
    db.execute(f"INSERT INTO t VALUES ({least('2025-06-10')})")
    connect_again("postgres").execute(obstacle)
    with fails("0A000", reason):
        db.execute(DRAIN)
    assert connect_again("postgres").value("SELECT count(*) FROM rest") == 1


@pytest.mark.parametrize("identity, code", [("FULL", "f"), ("USING INDEX t_pkey", "i")])
def test_new_partition_replicates_as_its_parent_does(db, least, identity, code):
    db.execute(f"ALTER TABLE t REPLICA IDENTITY {identity}")
    (name,) = db.column(CREATE, "2025-04-01", "2025-05-01")
    assert db.value("SELECT relreplident FROM pg_class WHERE oid = %s::regclass", name) == code


def test_subscriber_follows_new_partitions_and_a_drain(make_server):
    publisher, subscriber = make_server({"wal_level": "logical"}), make_server(worker_id=2)
    publisher.execute(
        """CREATE TABLE t (id bigint DEFAULT snowflake_next(), n integer) PARTITION BY RANGE (id);
           CREATE TABLE rest PARTITION OF t DEFAULT;
           ALTER TABLE t REPLICA IDENTITY FULL; ALTER TABLE rest REPLICA IDENTITY FULL;
           CREATE PUBLICATION feed FOR TABLE t WITH (publish_via_partition_root)"""
    )
    subscriber.execute(
        "CREATE TABLE t (id bigint, n integer)",
        f"CREATE SUBSCRIPTION feed CONNECTION '{publisher.conninfo()}' PUBLICATION feed"
        " WITH (copy_data = false)",
    )
    publisher.execute("INSERT INTO t (n) VALUES (1), (2)", DRAIN, "DELETE FROM t WHERE n = 1")
    publisher.execute("INSERT INTO t (n) VALUES (3)")
    wait_until(lambda: subscriber.value("SELECT max(n) FROM t") == 3, "it has caught up")
    assert subscriber.connect().column("SELECT n FROM t ORDER BY n") == [2, 3]


def test_new_partition_shows_no_row_that_its_parent_hides(db, least, connect_again):
    db.execute(
        """ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO pg_monitor, pg_signal_backend;
           GRANT SELECT ON t TO pg_monitor; ALTER TABLE t ENABLE ROW LEVEL SECURITY"""
    )
    (name,) = db.column(CREATE, "2025-04-01", "2025-05-01")
    db.execute(f"INSERT INTO t VALUES ({least('2025-04-10')})")
    assert connect_again("postgres", options="-c role=pg_monitor").rows(f"TABLE {name}") == []
    with fails("42501"):
        connect_again("postgres", options="-c role=pg_signal_backend").execute(f"TABLE {name}")


def test_new_partition_takes_the_storage_options_of_the_newest(db, least):
    db.execute(
        """ALTER TABLE t ADD body text; ALTER TABLE t_p20250101 SET (fillfactor = 50);
           ALTER TABLE t_p20250301 SET (fillfactor = 70, toast.autovacuum_enabled = off)"""
    )
    options = """SELECT own.reloptions || toast.reloptions FROM pg_class own
                 JOIN pg_class toast ON toast.oid = own.reltoastrelid
                     WHERE own.oid = %s::regclass"""
    for name in db.column(CREATE, "2025-04-01", "2025-06-01"):
        assert db.value(options, name) == ["fillfactor=70", "autovacuum_enabled=off"]
