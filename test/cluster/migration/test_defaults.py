"""With no more than a table and a time column, no link is lost, and no id can be guessed."""

import hashlib
import re
from uuid import UUID

import pytest

from migration_support import ADDED, plan, refusal_after, run
from support import fails

DOCS = """
    CREATE TABLE docs (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), tag integer);
    INSERT INTO docs (tag) SELECT generate_series(1, 5);
"""
NUMBERED = """
    CREATE TABLE {0} (id serial PRIMARY KEY, day timestamptz DEFAULT '2025-01-15Z');
    INSERT INTO {0} SELECT FROM generate_series(1, 20);
"""


def pasted(db, call, argument):
    """That argument, as the call's refusal gives it."""
    try:
        db.execute(call)
    except Exception as refusal:
        assert refusal.sqlstate == "0A000" and db.column(ADDED) == []
        return re.findall(rf"\b{argument} => ARRAY\[.*?\]", refusal.diag.message_primary)
    pytest.fail("it was not refused")


def test_one_key_in_a_large_column_is_a_refusal_until_it_is_decided(db):
    db.execute(
        DOCS
        + """CREATE TABLE "Log" (subject uuid, noise uuid, doc_id uuid, "docIds" uuid[]);
             INSERT INTO "Log" SELECT gen_random_uuid(), gen_random_uuid(), gen_random_uuid()
                 FROM generate_series(1, 30000);
             INSERT INTO "Log" (subject, "docIds") SELECT id, ARRAY[id] FROM docs WHERE tag = 1"""
    )
    call = "CALL timeid_migrate('docs', NULL{})"
    (links,) = pasted(db, call.format(""), "links")
    assert links == """links => ARRAY['public."Log".subject']"""
    assert pasted(db, call.format(f", {links}"), "links") == []
    (not_links,) = pasted(db, call.format(f", {links}"), "not_links")
    assert not_links == """not_links => ARRAY['public."Log"."docIds"']"""

    with fails("22023", "not_links names"):
        db.execute(call.format(f", {links}, not_{links}"))
    db.execute(call.format(f", {links}, {not_links}"))
    assert db.rows('SELECT tag, id_old = "docIds"[1] FROM docs JOIN "Log" ON id = subject') == [
        (1, True)
    ]


def test_integer_that_may_be_a_link_is_a_refusal_too(db):
    db.execute(NUMBERED.format("users") + "CREATE TABLE versions (item_type text, item_id integer)")
    db.execute("INSERT INTO versions VALUES ('Team', 21)")
    assert plan(db, "users", "day")
    db.execute("INSERT INTO versions VALUES ('User', 20)")
    (not_links,) = pasted(db, "CALL timeid_migrate('users', 'day')", "not_links")
    db.execute(f"CALL timeid_migrate('users', 'day', {not_links})")
    assert db.column("SELECT item_id FROM versions JOIN users ON id_old = item_id") == [20]


@pytest.mark.by_version
@pytest.mark.parametrize("type", ["varchar(40)", "text", "char(40)"])
def test_text_column_of_keys_moves_and_keeps_its_spelling(db, type):
    spellings = "(VALUES (1, id::text), (2, upper(id::text)), (3, replace(id::text, '-', '')))"
    add = f"""INSERT INTO versions SELECT 'Doc', spelled, tag * 10 + n
              FROM docs, LATERAL {spellings} s (n, spelled) WHERE tag {{}}"""
    late = "abcdef00-0000-4000-8000-000000000001"
    db.execute(
        DOCS
        + f"""CREATE TABLE versions (item_type text, item_id {type} DEFAULT '', n integer);
              CREATE INDEX ON versions (item_type, item_id); {add.format("< 4")};
              INSERT INTO versions VALUES ('User', '7', 1), ('Team', '{UUID(int=5)}', 2)"""
    )
    (links,) = pasted(db, "CALL timeid_migrate('docs', NULL)", "links")
    db.execute(f"CALL timeid_migrate('docs', NULL, {links}, swap => false)")
    run(db, [add.format(">= 4"), f"INSERT INTO versions VALUES ('Doc', '{late}', 61)"])
    db.execute(f"INSERT INTO docs VALUES ('{late}', 6)")
    db.execute(f"CALL timeid_migrate('docs', NULL, {links})")

    expected = [(1, "7"), (2, str(UUID(int=5)))]
    for id, tag in db.rows("SELECT id, tag FROM docs ORDER BY tag"):
        assert id.version == 7
        forms = [str(id), str(id).upper(), id.hex][: 1 if tag == 6 else 3]
        expected += [(tag * 10 + n, form) for n, form in enumerate(forms, 1)]
    assert db.rows("SELECT n, item_id::text FROM versions ORDER BY n") == expected


def test_new_ids_of_a_counter_follow_from_no_other(db):
    db.execute(NUMBERED.format("a") + NUMBERED.format("b"))
    db.execute("CALL timeid_migrate('a', 'day', swap => false)")
    assert db.value("SELECT salt FROM _timeid.read_state('a')") is None
    run(db, ["CALL timeid_migrate('a', 'day')", "CALL timeid_migrate('b', 'day')"])
    assert db.value("SELECT count(*) FROM a WHERE id = uuidv7_derive(day, id_old::text)") == 0
    assert db.value("SELECT count(*) FROM a JOIN b USING (id)") == 0
    assert db.value("SELECT bool_and(extract_timestamp(id) = day) FROM a")


@pytest.mark.parametrize("salt", ["", "pépper'"])
def test_salt_gives_the_same_ids_anywhere(db, salt):
    db.execute(NUMBERED.format("a"))
    db.execute("CALL timeid_migrate('a', 'day', salt => %s)", [salt])
    id = db.value("SELECT id FROM a WHERE id_old = 12")
    assert id.bytes[9:] == hashlib.sha256(f"{salt}12".encode()).digest()[3:10]
    db.execute(NUMBERED.format("b"))
    with fails("22023", "takes no salt"):
        db.execute("CALL timeid_migrate('b', 'day', 'uuidv7_ordered', salt => 'x')")


@pytest.mark.parametrize("scheme, stays", [("", True), (", 'uuidv7'", False)])
def test_key_that_is_a_uuidv7_stays_unless_the_scheme_is_named(db, scheme, stays):
    db.execute(DOCS + "INSERT INTO docs VALUES (uuidv7(), 6)")
    db.execute(f"CALL timeid_migrate('docs', NULL{scheme})")
    assert db.column("SELECT id = id_old FROM docs ORDER BY tag") == [False] * 5 + [stays]


@pytest.mark.parametrize("type", ["timestamp", "date"])
def test_time_without_a_zone_is_not_taken_for_utc(db, connect_again, type):
    db.execute(f"CREATE TABLE t (id int PRIMARY KEY, at {type})")
    db.execute("INSERT INTO t VALUES (1, '2025-01-15'); SET TimeZone = 'UTC'")
    assert plan(db, "t", "at")
    for zone in ("Europe/London", "Australia/Sydney"):
        db.execute(f"SET TimeZone = '{zone}'")
        with fails("22023", f"time_zone => '{zone}'"):
            db.execute("CALL timeid_migrate('t', 'at')")
    with fails("22023", "unknown time_zone"):
        db.execute("CALL timeid_migrate('t', 'at', time_zone => '+11')")

    db.execute("CALL timeid_migrate('t', 'at', time_zone => 'australia/sydney', swap => false)")
    writer = connect_again(options="-c TimeZone=Asia/Tokyo")
    writer.execute("INSERT INTO t VALUES (2, '2025-07-15')")
    db.execute("CALL timeid_migrate('t', 'at', time_zone => 'Australia/Sydney')")
    run(db, ["CALL timeid_migrate('t', 'at')", "SET TimeZone = 'UTC'"])
    assert db.column("SELECT extract_timestamp(id)::text FROM t ORDER BY id") == [
        "2025-01-14 13:00:00+00",
        "2025-07-14 14:00:00+00",
    ]


def test_suspected_link_that_is_running_out_is_reported_after_widening(db):
    db.execute(
        """CREATE TABLE users (id serial PRIMARY KEY);
           CREATE TABLE versions (item_type text, item_id integer, user_id integer, n_id integer);
           CREATE TABLE tags (owner_type text, owner_id integer);
           INSERT INTO versions VALUES ('User', 2000000000); INSERT INTO tags VALUES ('Team', 1);
           SELECT setval('users_id_seq', 2000000000)"""
    )
    db.execute("CALL timeid_widen('users')")
    findings = "SELECT column_name, finding, advice FROM timeid_advise()"
    assert [row[:2] for row in db.rows(findings)] == [
        ("item_id", "key running out"),
        ("user_id", "key running out"),
    ]
    run(db, [advice.partition("run: ")[2] for *_, advice in db.rows(findings)])
    assert db.rows(findings) == []


@pytest.mark.parametrize("typed", ["createdat", '"createdAt"', "created_at"])
def test_column_that_was_meant_is_named(db, typed):
    db.execute('CREATE TABLE t (id serial PRIMARY KEY, "createdAt" timestamptz)')
    with fails("42703", "but it has 'createdAt'"):
        plan(db, "t", typed)


@pytest.mark.parametrize(
    "body, is_refused",
    [
        ("r := CASE WHEN TG_OP = 'DELETE' THEN old ELSE new END; INSERT INTO h SELECT r.*", True),
        ("INSERT INTO h VALUES (now(), new.*)", True),
        ("EXECUTE format('INSERT INTO %I SELECT $1.*', 'h') USING new", True),
        ("INSERT INTO h VALUES (jsonb_build_object('row', new.*))", False),
        ("INSERT INTO h SELECT jsonb_build_object('row', new.*, 'at', now())", False),
    ],
)
def test_trigger_is_refused_only_if_it_spreads_a_row(db, body, is_refused):
    db.execute(DOCS)
    trigger = f"""CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql
                      AS $$DECLARE r record; BEGIN {body}; RETURN NULL; END$$;
                  CREATE TRIGGER keep AFTER INSERT ON docs FOR EACH ROW EXECUTE FUNCTION keep()"""
    assert ("copies a whole row" in refusal_after(db, trigger, "docs", None)) == is_refused


def test_partitioning_reads_no_comment_and_refuses_in_its_own_words(db):
    db.execute(
        """CREATE TABLE t (id uuid PRIMARY KEY DEFAULT uuidv7(), n integer UNIQUE);
           CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql
               AS 'BEGIN /* new.id := uuidv7(); */ RETURN new; END';
           CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()"""
    )
    with fails("0A000", "cannot partition public.t: Index"):
        db.execute("CALL timeid_partition_table('t', '1 year')")
    run(db, ["ALTER TABLE t DROP n", "CALL timeid_partition_table('t', '1 year')"])
    assert db.value("SELECT relkind FROM pg_class WHERE relname = 't'") == "p"


def test_text_of_any_name_is_suspected_and_a_tables_own_id_is_not(db):
    db.execute(
        DOCS
        + NUMBERED.format("a")
        + """CREATE TABLE notes AS SELECT id::text AS target, ARRAY[id::text] AS more, 'x' AS body
                 FROM docs;
             CREATE TABLE sessions (id serial PRIMARY KEY, type text);
             INSERT INTO sessions DEFAULT VALUES"""
    )
    assert pasted(db, "CALL timeid_migrate('docs', NULL)", "not_links") == [
        "not_links => ARRAY['public.notes.more', 'public.notes.target']"
    ]
    assert plan(db, "a", "day")
