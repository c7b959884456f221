"""The manual is true: its SQL runs and gives what it says, and it covers every object."""

import re
import subprocess

import pytest
from psycopg.rows import dict_row

from support import REPO

PAGES = [REPO / "README.md", *sorted((REPO / "docs").glob("*.md"))]
SQL_BLOCK = re.compile(r"(?:<!-- needs (\w+) -->\n)?```sql\n(.*?)```", re.DOTALL)
STATED_RESULT = re.compile(r"^((?:SELECT|INSERT) .*;) +-- (.*)$", re.MULTILINE)


def recipes(page):
    """A page runs without the recipes that need another extension, and then with each of them."""
    return sorted({"", *(needs for needs, _ in SQL_BLOCK.findall(page.read_text()))})


@pytest.mark.parametrize(
    "page, extension",
    [(page, name) for page in PAGES if "```sql" in page.read_text() for name in recipes(page)],
    ids=lambda value: getattr(value, "name", value),
)
def test_examples_run_and_give_the_stated_results(make_server, page, extension):
    server = make_server()
    if extension not in ["", *server.connect().column("SELECT name FROM pg_available_extensions")]:
        pytest.skip(f"the recipe in {page.name} needs {extension}")
    blocks = SQL_BLOCK.findall(page.read_text())
    script = "".join(block for needs, block in blocks if needs in ("", extension))
    if "CREATE EXTENSION timeid" in script:
        server.execute("DROP EXTENSION timeid")

    marked = STATED_RESULT.sub(r"\\echo -n 'result: '\n\1", script)
    output = server.psql(marked, "-P", "null=NULL")
    stated = [result for _, result in STATED_RESULT.findall(script)]
    assert re.findall("^result: (.*)", output, re.MULTILINE) == stated


def test_monitoring_textfile_recipe_forgets_a_dead_server(make_server, tmp_path):
    (recipe,) = re.findall("```sh\n([^`]*timeid.prom\n)", (REPO / "docs/monitoring.md").read_text())
    server = make_server()
    env = server.client_env()
    env["PATH"] = f"{server.bindir}:{env['PATH']}"

    def collect():
        subprocess.run(["sh", "-ec", recipe], env=env, cwd=tmp_path, check=True)
        return (tmp_path / "timeid.prom").read_text()

    assert "snowflake_worker_info{" in collect()
    server.stop()
    assert collect() == ""


def test_monitoring_exporter_queries_give_the_same_series_as_the_text(make_server):
    entries = re.findall(
        r"^(\w+):\n.*?query: \|\n(.*?)  metrics:\n((?:    - [^\n]*\n)+)",
        (REPO / "monitoring/postgres_exporter.yml").read_text(),
        re.MULTILINE | re.DOTALL,
    )
    primary = make_server({"timeid.worker_count": 3})
    primary.value("SELECT snowflake_next()")
    primary.execute(
        """CREATE TABLE "A b" (seen smallserial, hidden serial);
           SELECT setval('"A b_seen_seq"', 9000); GRANT SELECT ON "A b_seen_seq" TO app;
           CREATE TABLE log (id uuid DEFAULT uuidv7_next()) PARTITION BY RANGE (id)"""
    )
    for server in primary, make_server(standby_of=primary):
        monitor, samples = server.connect(user="app"), []
        for prefix, query, columns in entries:
            usage = dict(re.findall(r"(\w+): {usage: (\w+)", columns))
            labels = [name for name in usage if usage[name] == "LABEL"]
            for row in monitor.cursor(row_factory=dict_row).execute(query):
                pairs = ",".join(f'{name}="{row[name]}"' for name in labels)
                pairs = pairs and f"{{{pairs}}}"
                samples += [
                    (f"{prefix}_{n}{pairs}", float(row[n])) for n in usage if n not in labels
                ]
        text = monitor.value("SELECT snowflake_metrics() || timeid_metrics()")
        lines = re.findall(r"^([^#].*) (\S+)$", text, re.MULTILINE)
        assert sorted(samples) == sorted((series, float(value)) for series, value in lines)
        assert sum(series.startswith("timeid") for series, _ in samples) == 4


def test_every_object_and_argument_is_in_the_reference(db):
    page_of = {
        name: (REPO / "docs" / page).read_text()
        for page, names in re.findall(
            r"^\| \[.*\]\((.*)\) \| (.*) \|$",
            (REPO / "docs/reference.md").read_text(),
            re.MULTILINE,
        )
        for name in re.findall("`(.*?)`", names)
    }
    db.execute("SELECT snowflake_config()")
    objects = db.rows(
        """SELECT coalesce(proname, relname, '_timeid')::text, coalesce(proargnames, '{}'),
                  obj_description(objid, classid::regclass::name)
           FROM pg_depend
           LEFT JOIN pg_proc ON (classid, objid) = (pg_proc.tableoid, pg_proc.oid)
           LEFT JOIN pg_class ON (classid, objid) = (pg_class.tableoid, pg_class.oid)
           WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'timeid')
               AND deptype = 'e' AND classid <> 'pg_type'::regclass
           UNION ALL
           SELECT name, '{}', '' FROM pg_settings WHERE name LIKE 'timeid.%'"""
    )
    public = [(name, words) for name, words, comment in objects if "Internal:" not in comment]
    assert {name for name, _ in public} == set(page_of)
    for name, arguments in public:
        code = " ".join(re.findall("`(.+?)`", page_of[name].replace("```", "")))
        for word in (name, *arguments):
            assert re.search(rf"\b{word}\b", code), f"{word} of {name} is not documented"


def test_links_and_named_tests_exist():
    tests = "".join(path.read_text() for path in (REPO / "test").rglob("test_*.py"))
    for page in [*PAGES, REPO / "CONTRIBUTING.md", REPO / "CHANGELOG.md"]:
        prose = re.sub("```.*?```", "", page.read_text(), flags=re.DOTALL)
        for name in re.findall(r"`(test_\w+)`", prose):
            assert f"def {name}(" in tests
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall("^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
