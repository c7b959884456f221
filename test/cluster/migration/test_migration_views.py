"""Where values change, a view is either refused or goes on giving the same rows."""

import itertools
import random

import pytest

from migration_support import refusal_after, run

KEY = "'00000000-0000-4000-8000-000000000002'"
# notes.doc holds keys but has no foreign key, so it keeps the old values.
SCHEMA = """
    CREATE TABLE docs (id uuid PRIMARY KEY, tag integer);
    INSERT INTO docs SELECT ('00000000-0000-4000-8000-00000000000' || n)::uuid, n
        FROM generate_series(1, 9) n;
    CREATE TABLE pages (doc uuid REFERENCES docs, tag integer);
    CREATE TABLE notes (doc uuid, tag integer, name text);
    INSERT INTO pages SELECT id, tag * 10 FROM docs WHERE tag % 2 = 0;
    INSERT INTO notes SELECT id, tag * 100, id || '/file' FROM docs WHERE tag % 3 = 0;
"""
# Each takes rows of (k, tag) and gives such rows.
WRAPPERS = [
    "SELECT k, tag FROM ({}) s",
    "WITH w AS MATERIALIZED ({}) SELECT k, tag FROM w",
    "SELECT k, max(tag) AS tag FROM ({}) s GROUP BY k",
    "SELECT k, sum(tag)::integer AS tag FROM ({}) s GROUP BY ROLLUP (k)",
    "SELECT DISTINCT k, tag FROM ({}) s",
    "({}) UNION ALL SELECT doc, tag FROM pages",
    "({}) UNION ALL SELECT doc, tag FROM notes",
    "SELECT coalesce(k, doc) AS k, s.tag FROM ({}) s FULL JOIN pages ON k = doc",
    "SELECT k, s.tag FROM ({}) s JOIN (SELECT doc AS k FROM pages) p USING (k)",
    "SELECT CASE WHEN tag > 2 THEN k END AS k, tag FROM ({}) s",
    "SELECT k::text::uuid AS k, tag FROM ({}) s",
    "SELECT unnest(array_agg(k)) AS k, min(tag) AS tag FROM ({}) s",
    "SELECT l.k, tag FROM ({}) s, LATERAL (SELECT s.k OFFSET 0) l",
    "SELECT (SELECT k) AS k, tag FROM ({}) s",
    "SELECT lag(k, 0) OVER () AS k, tag FROM ({}) s",
    "SELECT (to_jsonb(s) ->> 'k')::uuid AS k, tag FROM ({}) s",
]
SAFE = [
    "k IS NOT NULL",
    "k IN (SELECT doc FROM pages)",
    "NOT EXISTS (SELECT FROM pages WHERE doc = k)",
]
UNSAFE = [
    "k IN (SELECT doc FROM notes)",
    "(k, 0) IN (SELECT doc, 0 FROM notes)",
    "k = ANY (ARRAY(SELECT doc FROM notes))",
    "EXISTS (SELECT FROM notes WHERE k = split_part(name, '/', 1)::uuid)",
    "EXISTS (SELECT FROM notes WHERE name LIKE k || '%')",
    "EXISTS (SELECT k INTERSECT SELECT doc FROM notes)",
    f"CASE k WHEN {KEY} THEN true END",
    f"NULLIF(k, {KEY}) IS NULL",
    f"k IS NOT DISTINCT FROM {KEY}",
    f"greatest(k, {KEY}) = k",
    f"ARRAY[k] @> ARRAY[{KEY}::uuid]",
    "right(k::text, 1) = '2'",
]


def view(name, wrappers, condition):
    query = "SELECT id AS k, tag FROM docs"
    for wrapper in wrappers:
        query = wrapper.format(query)
    return f"CREATE VIEW {name} AS SELECT tag FROM ({query}) s WHERE {condition}"


@pytest.mark.by_version
def test_generated_views_are_refused_or_unchanged(db):
    rng, names = random.Random(3), (f"v{n}" for n in itertools.count())
    shapes = [([], condition) for condition in SAFE + UNSAFE]
    shapes += [([wrapper], condition) for wrapper in WRAPPERS for condition in (SAFE[1], UNSAFE[0])]
    shapes += [(rng.sample(WRAPPERS, 2), rng.choice(SAFE * 4 + UNSAFE)) for _ in range(100)]
    views = {name: view(name, *shape) for shape, name in zip(shapes, names)}
    db.execute(SCHEMA)

    refusal = refusal_after(db, ";".join(views.values()), "docs", None)
    kept = [name for name in views if f"View public.{name} " not in refusal]
    run(db, [views[name] for name in kept])
    before = {name: db.column(f"TABLE {name} ORDER BY 1") for name in kept}
    db.execute("CALL timeid_migrate('docs', NULL, not_links => '{notes.doc}')")

    assert [views[n] for n in kept if db.column(f"TABLE {n} ORDER BY 1") != before[n]] == []
    assert kept[: len(SAFE)] == ["v0", "v1", "v2"] and len(kept) > 25


def test_policy_that_takes_a_key_from_text_is_refused(db):
    db.execute(SCHEMA)
    policy = """CREATE POLICY own ON notes
        USING (EXISTS (SELECT FROM docs WHERE id = split_part(name, '/', 1)::uuid))"""
    assert "Policy own on table public.notes" in refusal_after(db, policy, "docs", None)
