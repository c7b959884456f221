"""Each kind of dependent comes through: the result dumps like a schema that had the new types."""

import pytest

from migration_support import dumped_schema, plan, run, run_up_to_the_swap, steps, undo
from support import MAJOR, fails

# The scheme, the old key, the type of its links, and the type that both get.
TARGETS = {
    "integer": ("uuidv7", "integer", "uuid"),
    "varchar": ("uuidv7", "varchar(9)", "uuid"),
    "ordered": ("uuidv7_ordered", "smallint", "uuid"),
    "snowflake": ("snowflake", "integer", "bigint"),
    "widened": ("widen", "integer", "bigint"),
}
TABLES = """
    CREATE TABLE p (id {type} PRIMARY KEY {default}, tag integer UNIQUE,
        at timestamptz DEFAULT now());
    CREATE TABLE c (tag integer, p_id {type} REFERENCES p, other {type} REFERENCES p, n integer);
"""
ROWS = """
    INSERT INTO p (id, tag) SELECT n, n FROM generate_series(1, 20) n;
    INSERT INTO c SELECT tag, id, NULL, tag FROM p;
"""
# The schema, and what to put in it. A table's `tag` is the one of the row that `p_id` leads to.
KINDS = {
    "views": (
        """CREATE SCHEMA api;
           CREATE VIEW api.p WITH (security_barrier, check_option = local) AS SELECT id, tag FROM p;
           CREATE VIEW totals AS SELECT p.id, p.at, count(*) FROM p JOIN c ON p.id = c.p_id
               GROUP BY p.id;
           CREATE VIEW nested AS SELECT t.id, CASE WHEN tag > 1 THEN a.id END AS maybe,
               NULL::int AS n
               FROM totals t, api.p a UNION ALL SELECT NULL::{null}, NULL::{null}, NULL;
           CREATE MATERIALIZED VIEW kept WITH (fillfactor = 50) AS SELECT * FROM nested;
           CREATE MATERIALIZED VIEW kept_again AS SELECT id FROM kept;
           CREATE MATERIALIZED VIEW unfilled AS SELECT p_id FROM c WITH NO DATA;
           CREATE INDEX kept_id ON kept (id) WHERE n IS NULL;
           ALTER TABLE kept ALTER id SET STATISTICS 7;
           ALTER VIEW api.p ALTER tag SET DEFAULT 5;
           CREATE RULE nothing AS ON DELETE TO totals DO INSTEAD DELETE FROM c
               WHERE c.p_id = OLD.id;
           CREATE TRIGGER t INSTEAD OF UPDATE ON totals FOR EACH ROW
               EXECUTE FUNCTION suppress_redundant_updates_trigger();
           CREATE FUNCTION all_totals() RETURNS SETOF totals LANGUAGE sql AS 'TABLE totals';
           REVOKE ALL ON FUNCTION all_totals FROM PUBLIC;
           COMMENT ON VIEW totals IS 'it''s'; COMMENT ON COLUMN kept.id IS 'column';
           COMMENT ON INDEX kept_id IS 'index'; COMMENT ON RULE nothing ON totals IS 'rule';
           GRANT SELECT ON totals, kept TO PUBLIC; GRANT UPDATE (tag) ON api.p TO pg_monitor;
           REVOKE DELETE ON totals FROM app;
           ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO pg_signal_backend""",
        "REFRESH MATERIALIZED VIEW kept; REFRESH MATERIALIZED VIEW kept_again",
    ),
    "policies": (
        """ALTER TABLE c ENABLE ROW LEVEL SECURITY; CREATE TABLE elsewhere (n integer);
           CREATE POLICY mine ON c AS RESTRICTIVE FOR UPDATE TO pg_monitor, app
               USING (p_id::text = current_setting('app.id')) WITH CHECK (p_id <> other);
           CREATE POLICY via ON elsewhere USING (n IN (SELECT c.n FROM c JOIN p ON p.id = c.p_id));
           COMMENT ON POLICY mine ON c IS 'policy'""",
        "",
    ),
    "checks": (
        """ALTER TABLE c ADD CHECK (num_nonnulls(p_id, other) > 0), ADD CHECK (p_id <> other),
               ADD CONSTRAINT lone CHECK ((other IS NULL) <> (n < 0)) NO INHERIT;
           COMMENT ON CONSTRAINT lone ON c IS 'check'""",
        """ALTER TABLE c ADD CONSTRAINT broken CHECK (other IS NOT NULL) NOT VALID,
               ADD CONSTRAINT also_broken CHECK (n > 10) NOT VALID""",
    ),
    "partitions": (
        """CREATE TABLE d (tag integer, p_id {type} NOT NULL REFERENCES p ON DELETE CASCADE,
                           o {type} CHECK (o <> p_id), PRIMARY KEY (p_id, tag))
                                   PARTITION BY RANGE (tag);
           CREATE TABLE d1 PARTITION OF d FOR VALUES FROM (0) TO (5);
           CREATE TABLE d2 PARTITION OF d FOR VALUES FROM (5) TO (15) PARTITION BY HASH (tag);
           CREATE TABLE d21 PARTITION OF d2 FOR VALUES WITH (MODULUS 1, REMAINDER 0);
           CREATE TABLE d3 (o {type} CONSTRAINT d_check CHECK (o <> p_id), tag integer NOT NULL,
                            p_id {type} CONSTRAINT d_p_id_not_null NOT NULL
                                CONSTRAINT own_name REFERENCES p ON DELETE CASCADE);
           ALTER TABLE d ATTACH PARTITION d3 DEFAULT;
           ALTER TABLE d1 ADD FOREIGN KEY (o) REFERENCES p;
           CREATE INDEX ON d (o DESC) WHERE tag > 0; CREATE INDEX ON d1 (p_id);
           CREATE TRIGGER t AFTER UPDATE OF p_id ON d FOR EACH ROW
               EXECUTE FUNCTION suppress_redundant_updates_trigger();
           ALTER TABLE d1 DISABLE TRIGGER t;
           CREATE TABLE e (tag integer, p_id {type}, FOREIGN KEY (p_id, tag) REFERENCES d)""",
        "INSERT INTO d SELECT tag, id FROM p; INSERT INTO e SELECT tag, id FROM p",
    ),
    "inheritance": (
        """CREATE TABLE d (tag integer, p_id {type} NOT NULL REFERENCES p);
           CREATE TABLE e (more text) INHERITS (d); CREATE INDEX ON e (p_id)""",
        "INSERT INTO d SELECT tag, id FROM p; INSERT INTO e SELECT tag, id FROM p",
    ),
    "chains": (
        """ALTER TABLE p ADD UNIQUE (tag, id);
           CREATE TABLE d (tag integer, p_id {type} PRIMARY KEY, FOREIGN KEY (tag, p_id)
               REFERENCES p (tag, id) MATCH FULL ON UPDATE CASCADE DEFERRABLE INITIALLY DEFERRED);
           CREATE TABLE e (tag integer, p_id {type} REFERENCES d ON DELETE SET NULL);
           CREATE UNIQUE INDEX covering ON c (n) INCLUDE (p_id);
           CREATE TABLE f (n integer REFERENCES c (n))""",
        """INSERT INTO d SELECT tag, id FROM p; INSERT INTO e SELECT tag, id FROM p;
           ALTER TABLE e ADD CONSTRAINT lax FOREIGN KEY (p_id) REFERENCES p NOT VALID""",
    ),
    "indexes": (
        """ALTER TABLE c ADD UNIQUE (p_id, n) DEFERRABLE,
               ADD PRIMARY KEY (n, p_id) INITIALLY DEFERRED;
           ALTER TABLE c ADD zone text; ALTER TABLE c RENAME other TO "time";
           CREATE INDEX ON c (zone COLLATE "POSIX" text_pattern_ops NULLS FIRST, "time")
               WHERE to_timestamp(n) > '2025-01-01' AND "time" IS NOT NULL;
           CREATE INDEX ranges ON c USING brin (p_id) WITH (pages_per_range = 4);
           CREATE INDEX both_ends
               ON c (least(p_id, "time"), (CASE WHEN n > 0 THEN p_id END), lower(zone));
           ALTER INDEX both_ends ALTER 3 SET STATISTICS 9""",
        "",
    ),
    "triggers and statistics": (
        """CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''fired''; END';
           ALTER TABLE c ADD twice integer GENERATED ALWAYS AS (n * 2) STORED;
           CREATE TRIGGER on_twice AFTER UPDATE OF twice ON c FOR EACH ROW EXECUTE FUNCTION fail();
           CREATE TRIGGER "é" BEFORE UPDATE ON c FOR EACH ROW EXECUTE FUNCTION fail();
           CREATE TRIGGER any_update AFTER UPDATE ON p EXECUTE FUNCTION fail();
           CREATE CONSTRAINT TRIGGER moved AFTER UPDATE OF p_id ON c INITIALLY DEFERRED FOR EACH ROW
               WHEN (OLD.p_id IS DISTINCT FROM NEW.p_id) EXECUTE FUNCTION fail();
           ALTER TABLE c ENABLE ALWAYS TRIGGER "é", ENABLE REPLICA TRIGGER moved;
           CREATE RULE never AS ON UPDATE TO c DO INSTEAD NOTHING;
           COMMENT ON TRIGGER moved ON c IS 'trigger';
           CREATE STATISTICS ends (ndistinct) ON tag, p_id FROM c;
           COMMENT ON STATISTICS ends IS 's'""",
        "",
    ),
}
if MAJOR >= 14:
    KINDS["functions"] = (
        """CREATE FUNCTION children(tag_ integer) RETURNS bigint LANGUAGE sql
               BEGIN ATOMIC SELECT count(*) FROM c JOIN p ON p.id = c.p_id WHERE p.tag = tag_; END;
           CREATE VIEW counts AS SELECT children(tag) FROM p;
           COMMENT ON FUNCTION children IS 'f'""",
        "",
    )


def links(db):
    tables = db.column("SELECT relname FROM pg_class WHERE relname IN ('c', 'd', 'e') ORDER BY 1")
    query = "SELECT t.tag, p.tag FROM {} t LEFT JOIN p ON id = p_id ORDER BY 1"
    return [db.rows(query.format(table)) for table in tables]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("kind", KINDS)
def test_comes_through_as_if_made_for_the_new_type(db, shared_server, make_database, kind, target):
    (scheme, old_type, new_type), (schema, filling) = TARGETS[target], KINDS[kind]
    null = new_type if new_type == "bigint" else old_type.partition("(")[0]
    name, ideal = db.info.dbname, make_database()
    db.execute(
        (TABLES + schema + ";" + ROWS + filling).format(type=old_type, default="", null=null)
    )
    generator = "snowflake_next" if scheme == "snowflake" else "gen_random_uuid_v7"
    default = "" if scheme == "widen" else f"DEFAULT {generator}()"
    with shared_server.connect(ideal, "app") as other:
        script = "CREATE EXTENSION timeid;" + TABLES + schema + ";" + filling
        other.execute(script.format(type=new_type, default=default, null=new_type))
    before, links_before = dumped_schema(shared_server, name), links(db)

    run_up_to_the_swap(db, "p", "at", scheme)
    undo(db, "p")
    assert dumped_schema(shared_server, name) == before

    run(db, plan(db, "p", "at", scheme))
    assert links(db) == links_before and plan(db, "p", "at", scheme) == []
    db.execute("ALTER TABLE p DROP COLUMN IF EXISTS id_old")
    assert dumped_schema(shared_server, name) == dumped_schema(shared_server, ideal)


@pytest.fixture
def tables(db):
    db.execute(TABLES.format(type="integer", default="") + ROWS)


def test_materialized_view_is_unreadable_only_from_the_swap_to_its_refresh(db, tables):
    db.execute("CREATE MATERIALIZED VIEW m AS SELECT id FROM p")
    *earlier, (_, swap), (purpose, refresh) = steps(db, "p", "at")
    assert "has not been populated" in purpose
    run(db, [statement for _, statement in earlier] + [refresh, swap])
    with fails("55000", "has not been populated"):
        db.execute("TABLE m")
    assert plan(db, "p", "at") == [refresh]
    db.execute(refresh)
    assert db.value("SELECT count(*) FROM m JOIN p USING (id)") == 20


def test_foreign_keys_act_in_the_same_order(db, tables):
    db.execute(
        """CREATE TABLE d (owner integer REFERENCES p ON DELETE CASCADE,
                           author integer REFERENCES p);
           DELETE FROM c; INSERT INTO d VALUES (2, 2)"""
    )
    run(db, plan(db, "p", "at"))
    assert db.execute("DELETE FROM p WHERE tag = 2").rowcount == 1


def test_comparison_that_would_quietly_stop_matching_is_refused(db):
    db.execute(
        TABLES.format(type="text", default="")
        + """CREATE TABLE ban (who text, id text); CREATE VIEW renamed AS SELECT id AS uid FROM p;
             CREATE VIEW unrelated AS SELECT p.id, coalesce(array_agg(p.id), '{}') FROM p, ban
                 WHERE ban.id = 'theme' GROUP BY 1"""
    )
    for definition, reason in [
        ("VIEW v AS SELECT tag FROM p JOIN ban ON who = p.id", "values that are not moved"),
        ("VIEW v AS SELECT tag FROM p WHERE id IN (SELECT who FROM ban)", "name it in links"),
        ("VIEW v AS SELECT 1 FROM renamed WHERE uid IN ('a', 'b')", "a constant"),
        ("POLICY b ON p USING (NOT EXISTS (SELECT FROM ban WHERE who = p.id))", "name it in links"),
    ]:
        with db.transaction(force_rollback=True):
            db.execute(f"CREATE {definition}")
            with fails("0A000", reason):
                plan(db, "p", "at")
    run(db, plan(db, "p", "at"))


def test_link_default_still_leads_to_the_same_row(db, tables):
    db.execute("ALTER TABLE c ALTER p_id SET DEFAULT 7, ALTER other SET DEFAULT '8'")
    run(db, plan(db, "p", "at"))
    db.execute("INSERT INTO c (n) VALUES (0)")
    both = "SELECT a.tag, b.tag FROM c, p a, p b WHERE n = 0 AND (a.id, b.id) = (p_id, other)"
    assert db.rows(both) == [(7, 8)]


def test_unique_index_with_a_constant_for_null_still_refuses_duplicates(db, tables):
    db.execute("CREATE UNIQUE INDEX ON c (n, coalesce(other, -1))")
    run(db, plan(db, "p", "at"))
    with fails("23505"):
        db.execute("INSERT INTO c (n) VALUES (1)")


def test_deferrable_constraint_stays_deferrable_throughout(db, tables):
    db.execute("UPDATE c SET p_id = 1; ALTER TABLE c ADD CONSTRAINT u UNIQUE (p_id, n) DEFERRABLE")
    for statement in plan(db, "p", "at"):
        db.execute(statement)
        db.execute("SET CONSTRAINTS u DEFERRED; UPDATE c SET n = 0; UPDATE c SET n = tag")
    with fails("23505"):
        db.execute("UPDATE c SET n = 0")


def test_dangling_link_of_an_unvalidated_key_keeps_its_number_or_finds_its_row(db, tables):
    db.execute(
        """CREATE TABLE d AS SELECT unnest('{5, 254, 255}'::int[]) AS p_id;
           ALTER TABLE d ADD FOREIGN KEY (p_id) REFERENCES p NOT VALID"""
    )
    swap = run_up_to_the_swap(db, "p", "at")
    run(db, ["INSERT INTO p VALUES (254, 254)", swap])
    assert db.column(
        "SELECT coalesce(tag::text, p_id::text) FROM d LEFT JOIN p ON id = p_id ORDER BY tag"
    ) == [
        "5",
        "254",
        "00000000-0000-0000-0000-0000000000ff",
    ]


def test_row_security_that_hides_rows_from_the_caller_is_refused(db, tables, connect_again):
    for table in "pc":
        db.execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
        db.execute(f"CREATE POLICY few ON {table} USING (tag < 3)")
    with fails("0A000", "public.c has row security", "public.p has row security"):
        plan(db, "p", "at")
    admin = connect_again("postgres")
    swap = run_up_to_the_swap(admin, "p", "at")
    db.execute("INSERT INTO c VALUES (0, 15)")
    admin.execute(swap)
    assert admin.value("SELECT sum(p.tag) FROM c JOIN p ON id = p_id") == 210 + 15


def test_without_a_time_column_rows_are_dated_at_the_start(db, tables):
    first, *rest = plan(db, "p", None)
    clock = "SELECT date_trunc('milliseconds', clock_timestamp())"
    before = db.value(clock)
    db.execute(first)
    after = db.value(clock)
    run(db, ["SELECT pg_sleep(0.01)", "INSERT INTO p VALUES (21, 21)", *rest])
    times = db.column("SELECT extract_timestamp(id) FROM p ORDER BY tag")
    assert len(set(times[:20])) == 1 and before <= times[0] <= after < times[20]


def test_ordered_scheme_keeps_the_order_within_a_millisecond(db):
    db.execute("CREATE TABLE p (id bigint PRIMARY KEY, at timestamptz DEFAULT '2025-01-15Z')")
    old = [-(2**63), *range(-100, 100), 2**62, 2**63 - 1]
    db.execute("INSERT INTO p SELECT unnest(%s::bigint[])", [old[::-1]])
    run(db, plan(db, "p", "at", " UUIDv7_ordered"))
    assert db.column("SELECT id_old FROM p ORDER BY id") == old
    assert db.value("SELECT bool_and(extract_timestamp(id) = at) FROM p")


def test_bigint_key_needs_only_its_default_changed(db):
    db.execute("CREATE TABLE p (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY)")
    run(db, plan(db, "p", "ignored", "snowflake"))
    assert db.value("INSERT INTO p DEFAULT VALUES RETURNING id") > 2**53
    db.execute("ALTER TABLE p ALTER id DROP DEFAULT; INSERT INTO p VALUES (2 ^ 62.9)")
    with fails("0A000", "greater than a new Snowflake"):
        plan(db, "p", None, "snowflake")


def test_scheme_must_be_known_and_suit_the_key(db):
    db.execute("CREATE TABLE p (id uuid PRIMARY KEY)")
    for scheme in ("snowflake", "uuidv7_ordered"):
        with fails("0A000", f"which {scheme} cannot move"):
            plan(db, "p", None, scheme)
    for scheme in ("ulid", None):
        with fails("22023", "The schemes are"):
            plan(db, "p", None, scheme)


def test_planning_never_waits_and_the_first_step_refuses_in_its_place(db, tables, connect_again):
    db.execute("CREATE VIEW v AS SELECT id FROM p WHERE id = current_setting('a.b')::integer")
    with connect_again() as reader, reader.transaction():
        reader.execute("LOCK v IN ACCESS SHARE MODE")
        first = plan(db, "p", "at")[0]
    assert plan(connect_again(options="-c default_transaction_read_only=on"), "p", "at")[0] == first
    with fails("0A000", "View public.v"):
        db.execute(first)
    assert db.value("SELECT count(*) FROM pg_class WHERE relname ~ '^timeid'") == 0
