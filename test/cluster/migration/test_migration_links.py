"""Links that no foreign key declares, the schemes that keep UUIDs, and the warnings."""

from uuid import UUID

import pytest

from migration_support import (
    links_argument,
    plan,
    refusal_after,
    run,
    run_up_to_the_swap,
    warnings_of,
)
from support import fails

DOCS = """
    CREATE TABLE docs (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), tag integer);
    INSERT INTO docs (tag) SELECT generate_series(1, 5);
"""
USERS = """
    CREATE TABLE users (id serial PRIMARY KEY); INSERT INTO users VALUES (1);
    CREATE TABLE versions (item_type text, item_id integer);
    INSERT INTO versions VALUES ('User', 1), ('Team', 2);
"""


def test_polymorphic_uuids_move_where_they_match_and_else_stay(db):
    db.execute(
        DOCS
        + """CREATE TABLE "Payments" (tag integer, payable_type text, payable_id uuid);
             INSERT INTO "Payments" SELECT tag, 'Doc', id FROM docs;
             CREATE VIEW paid AS SELECT p.tag, docs.tag AS doc
                 FROM "Payments" p JOIN docs ON id = payable_id"""
    )
    other = db.value("""INSERT INTO "Payments" VALUES (0, 'Team', gen_random_uuid())
                        RETURNING payable_id""")
    warnings, links = warnings_of(db), ['public."Payments".payable_id']
    swap = run_up_to_the_swap(db, "docs", None, "uuidv7", links)
    db.execute("""INSERT INTO docs (tag) VALUES (6);
                  INSERT INTO "Payments" SELECT tag, 'Doc', id FROM docs WHERE tag = 6""")
    with fails("0A000", "list of links"):
        plan(db, "docs", None)
    db.execute(swap)
    assert db.rows("SELECT * FROM paid ORDER BY 1") == [(n, n) for n in range(1, 7)]
    assert db.value('SELECT payable_id FROM "Payments" WHERE tag = 0') == other
    assert db.value("SELECT bool_and(is_uuidv7(id)) FROM docs") and warnings == []


@pytest.mark.parametrize("scheme", ["widen", "snowflake"])
def test_polymorphic_integers_are_widened_whole(db, scheme):
    db.execute(USERS)
    warnings = warnings_of(db)
    plan(db, "users", None, scheme)
    assert links_argument(warnings[-1]) == ["public.versions.item_id"]
    run(db, plan(db, "users", None, scheme, [" Versions . Item_id"]))
    db.execute("INSERT INTO versions VALUES ('User', 1 << 30), ('User', 1::bigint << 60)")
    assert db.column("SELECT item_id FROM versions ORDER BY 1") == [1, 2, 2**30, 2**60]


def test_polymorphic_integers_cannot_become_uuids(db):
    db.execute(USERS)
    with fails("0A000", "item_id of table public.versions", "other tables' ids"):
        plan(db, "users", None, "uuidv7", ["versions.item_id"])


def test_one_warning_lists_functions_with_the_one_that_will_fail_first(db):
    db.execute(
        """CREATE TABLE users (id serial PRIMARY KEY, n integer);
           CREATE FUNCTION a_count() RETURNS bigint LANGUAGE sql AS 'SELECT count(id) FROM users';
           CREATE FUNCTION harmless() RETURNS bigint LANGUAGE sql
               AS 'SELECT sum(n) FROM users -- and not id';
           CREATE FUNCTION f(integer) RETURNS void LANGUAGE sql AS '';
           CREATE FUNCTION z_added() RETURNS trigger LANGUAGE plpgsql
               AS 'BEGIN PERFORM f(NEW.id); RETURN NULL; END';
           CREATE TRIGGER added AFTER INSERT ON users FOR EACH ROW EXECUTE FUNCTION z_added()"""
    )
    warnings = warnings_of(db)
    run(db, plan(db, "users", None, "widen"))
    (warning,) = warnings
    assert warning.splitlines()[1:] == [
        "public.z_added() passes public.users.id to public.f(integer)",
        "public.a_count() mentions public.users.id",
    ]
    with fails("42883"):
        db.execute("INSERT INTO users DEFAULT VALUES")


def test_whole_row_in_a_comment_is_no_obstacle(db):
    db.execute(
        DOCS
        + """CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql
                 AS 'BEGIN /* INSERT INTO audit SELECT NEW.*; */ RETURN NULL; END';
             CREATE TRIGGER keep AFTER INSERT ON docs FOR EACH ROW EXECUTE FUNCTION keep()"""
    )
    run(db, plan(db, "docs", None))
    assert db.value("SELECT bool_and(is_uuidv7(id)) FROM docs")


def test_domain_loses_no_rule(db):
    db.execute(USERS)
    link = "CREATE DOMAIN link AS integer {}; CREATE TABLE c (who link REFERENCES users)"
    assert "its domain" in refusal_after(db, link.format("CHECK (VALUE > 0)"), "users", None)
    db.execute(link.format("NOT NULL"))
    run(db, plan(db, "users", None, "widen"))
    with fails("23502"):
        db.execute("INSERT INTO c VALUES (NULL)")


def test_mixed_scheme_keeps_the_uuidv7s_that_clients_made(db):
    db.execute(DOCS + "CREATE TABLE pages (doc uuid REFERENCES docs, tag integer)")
    own = db.value("INSERT INTO docs VALUES (gen_random_uuid_v7(), 6) RETURNING id")
    db.execute("INSERT INTO pages SELECT id, tag FROM docs")
    warnings = warnings_of(db)
    plan(db, "docs", None, "uuidv7")
    assert len(warnings) == 1 and warnings[0].startswith("1 keys") and "mixed" in warnings[0]

    run(db, plan(db, "docs", None, "uuidv7_mixed"))
    assert db.execute("INSERT INTO docs VALUES (%s) ON CONFLICT DO NOTHING", [own]).rowcount == 0
    assert db.rows(
        """SELECT is_uuidv7(id), id = id_old FROM docs
           JOIN pages ON (doc, pages.tag) = (id, docs.tag) ORDER BY docs.tag"""
    ) == [(True, False)] * 5 + [(True, True)]


def test_uuid_scheme_changes_the_type_and_no_value(db):
    texts = ["A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "f" * 32, "0" * 24 + "1z"]
    db.execute("CREATE TABLE t (id text PRIMARY KEY); CREATE TABLE c (t varchar(40) REFERENCES t)")
    db.execute("INSERT INTO t SELECT unnest(%s::text[])", [texts + ["cjld2cjxh0000qzrmn831i7rn"]])
    with fails("0A000", "neither a UUID nor a ULID", "'cjld2cjxh0000qzrmn831i7rn'"):
        plan(db, "t", None, "uuid")
    db.execute("DELETE FROM t WHERE id LIKE 'cjl%'; INSERT INTO c TABLE t")

    swap = run_up_to_the_swap(db, "t", None, "uuid")
    # The writer gets no error; the swap does, until the row is gone.
    db.execute("INSERT INTO t VALUES ('late')")
    with fails("22P02", "late"):
        db.execute(swap)
    run(db, ["DELETE FROM t WHERE id = 'late'", *plan(db, "t", None, "uuid")])
    expected = [UUID(int=63), UUID(texts[0]), UUID(texts[1])]
    assert db.column("TABLE t ORDER BY 1") == db.column("TABLE c ORDER BY 1") == expected
    assert db.value("INSERT INTO t DEFAULT VALUES RETURNING id").version == 7
