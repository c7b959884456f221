"""Installing: as an ordinary owner, in any schema, beside PostgreSQL's own functions."""

import json
import subprocess

import pytest

from support import BINDIR, MAJOR, REPO, fails, next_id

SCHEMA = """
    CREATE SCHEMA "My Ids";
    CREATE EXTENSION timeid SCHEMA "My Ids";
    SET search_path = '';
    CREATE TABLE public.links (
        id bigint PRIMARY KEY DEFAULT "My Ids".snowflake_next(),
        v7 uuid DEFAULT "My Ids".uuidv7() CHECK ("My Ids".is_uuidv7(v7)),
        code text GENERATED ALWAYS AS ("My Ids".base62_encode(id, 11)) STORED);
    CREATE INDEX ON public.links ("My Ids".extract_timestamp(v7));
    INSERT INTO public.links SELECT FROM generate_series(1, 100);
"""


@pytest.mark.parametrize("form", ["plain", "custom"])
def test_ordinary_owner_installs_in_any_schema_and_restores_a_dump(
    shared_server, make_database, form
):
    source, target = make_database(), make_database()
    shared_server.psql(SCHEMA, "-U", "app", source)
    dump = shared_server.folder / f"{source}.dump"
    shared_server.run("pg_dump", "-U", "app", "-F", form, "-f", dump, source)
    if form == "plain":
        shared_server.psql("", "-U", "app", "-f", dump, target)
    else:
        shared_server.run("pg_restore", "-U", "app", "--exit-on-error", "-d", target, dump)

    everything = "SELECT * FROM public.links ORDER BY id"
    with shared_server.connect(source) as old, shared_server.connect(target, "app") as new:
        assert new.rows(everything) == old.rows(everything)
        added = new.value("INSERT INTO public.links DEFAULT VALUES RETURNING id")
        assert added > old.value("SELECT max(id) FROM public.links")


@pytest.mark.by_version
def test_works_when_preloaded(make_server):
    server = make_server({"shared_preload_libraries": "timeid"}, worker_id=5)
    with server.connect(user="app") as app:
        assert app.value("SELECT extract_worker_id(snowflake_next())") == 5
        before = next_id(app)
        server.crash_backend(app.info.backend_pid)
    assert server.value("SELECT snowflake_next()") > before


@pytest.mark.by_version
def test_bare_uuidv7_is_the_built_in_one_from_18(db):
    db.execute("CREATE TABLE t (bare uuid DEFAULT uuidv7(), ours uuid DEFAULT public.uuidv7())")
    bound_to_ours = db.column(
        """SELECT adnum FROM pg_attrdef JOIN pg_depend ON objid = pg_attrdef.oid
           WHERE refobjid = 'public.uuidv7()'::regprocedure ORDER BY 1"""
    )
    assert bound_to_ours == ([2] if MAJOR >= 18 else [1, 2])


def test_existing_function_of_the_same_name_is_never_replaced(shared_server, make_database):
    with shared_server.connect(make_database(), "app") as app:
        app.execute("CREATE FUNCTION uuidv7() RETURNS uuid LANGUAGE sql AS 'SELECT NULL::uuid'")
        with fails("42723", "uuidv7"):
            app.execute("CREATE EXTENSION timeid")


def test_version_is_the_one_in_meta_json(db):
    meta = json.loads((REPO / "META.json").read_text())
    assert (REPO / "debian/changelog").read_text().startswith(f"timeid ({meta['version']})")
    assert meta["provides"]["timeid"]["version"] == meta["version"]
    assert db.value("SELECT extversion FROM pg_extension WHERE extname = 'timeid'") == (
        meta["version"]
    )


@pytest.mark.by_version
def test_module_exports_its_entry_points_and_nothing_else(db):
    (module,) = [
        path for path in BINDIR.parent.rglob("timeid.so") if "build" not in path.parent.parts[-1:]
    ]
    listing = subprocess.check_output(["nm", "-D", "--defined-only", module], text=True)
    used = db.column("SELECT prosrc FROM pg_proc WHERE probin = '$libdir/timeid'")
    used.append("timeid_snowflake_next")  # only tells a database of 0.1.0 to update
    assert {line.split()[-1] for line in listing.splitlines()} == {
        "Pg_magic_func",
        "_PG_init",
        *used,
        *(f"pg_finfo_{name}" for name in used),
    }
