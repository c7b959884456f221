"""The manual's recipes, under each framework's schema tools, as an ordinary owner."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from server import Server
from support import BINDIR, REPO

SANDBOX = Path(os.environ["TIMEID_SANDBOX"])
PYTHON_BIN = SANDBOX / "python" / "bin"
ORDERS = """
    CREATE EXTENSION timeid; CREATE TABLE orders (id serial PRIMARY KEY);
    CREATE TABLE items (id serial PRIMARY KEY, order_id integer REFERENCES orders);
"""


def recipe(framework, page="frameworks.md"):
    text = (REPO / "docs" / page).read_text()
    section = text.partition(f"## {framework}\n")[2].partition("\n##")[0]
    return re.findall(r"```\w*\n(.*?)```", section, re.DOTALL)


class Project:
    """A folder, and two empty databases of `app`: `first` to build, and `second` to load into."""

    def __init__(self, server):
        # Under the sandbox, where Node.js finds its modules.
        self.server, self.folder = server, Path(tempfile.mkdtemp(dir=SANDBOX))
        server.execute("CREATE ROLE app LOGIN")
        for name in ("first", "second"):
            server.execute(f"CREATE DATABASE {name} OWNER app")

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def run(self, *command, database="first"):
        env = {**self.server.client_env(), "PGUSER": "app", "PGDATABASE": database}
        done = subprocess.run(
            command,
            cwd=self.folder,
            env={**env, "HOME": str(self.folder), "PYTHONPATH": "."},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    def create_extension(self, database):
        self.server.connect(database, "app").execute("CREATE EXTENSION timeid")

    def keys(self, database="first", tables=("events", "links")):
        """The stored keys, each checked to be of the right kind."""
        with self.server.connect(database) as connection:
            fresh = "extract_timestamp(id) > now() - interval '1 hour'"
            rows = [row for t in tables for row in connection.rows(f"SELECT id, {fresh} FROM {t}")]
        assert all(is_fresh for _, is_fresh in rows)
        return [str(id) for id, _ in rows]

    def execute(self, statement):
        with self.server.connect("first", "app") as connection:
            connection.execute(statement)

    def is_widened(self, table):
        link = "SELECT atttypid FROM pg_attribute WHERE (attrelid, attname) = (%s::regclass, %s)"
        return self.server.value(f"SELECT ({link}) = 20", table, "order_id", dbname="first")

    def assert_same_schema(self):
        first, second = (
            re.sub(
                r"\\(un)?restrict .*", "", self.server.run("pg_dump", "-s", "-n", "public", name)
            )
            for name in ("first", "second")
        )
        assert first == second and "snowflake_next()" in first and "gen_random_uuid_v7()" in first


@pytest.fixture
def project():
    server = Server(BINDIR).initdb().configure({"timeid.worker_id": 1, "fsync": "off"})
    yield Project(server.start())
    server.remove()


@pytest.mark.parametrize(
    "preamble", ["", '  execute "CREATE SCHEMA _timeid"\n'], ids=["6.1", "7.1"]
)
def test_rails(project, preamble):
    def rails(task, **options):
        return project.run("ruby", Path(__file__).parent / "frameworks/rails.rb", task, **options)

    project.write("recipe.rb", recipe("Rails")[0])
    rails("migrate")
    schema = rails("dump")
    assert re.findall(r'create_table "(\w+)"', schema) == ["events", "links"]
    project.write(
        "schema.rb", schema.replace("  enable_extension", preamble + "enable_extension", 1)
    )
    rails("load", database="second")
    assert rails("dump", database="second") == schema
    assert rails("insert", database="second").split() == project.keys("second")
    rails("truncate", database="second")
    assert project.keys("second") == []


def test_rails_widens_a_key(project):
    def rails(task):
        return project.run("ruby", Path(__file__).parent / "frameworks/rails.rb", task)

    project.execute(ORDERS)
    before = rails("dump")
    project.execute("CALL timeid_widen('orders', swap => false)")
    assert rails("dump") == before
    project.write("recipe.rb", recipe("Rails", "migration.md")[0])
    rails("widen")
    assert project.is_widened("items")


def test_plain_file_widens_a_key(project):
    project.execute(ORDERS)
    (script,) = recipe("A plain SQL file", "migration.md")
    project.execute(script)
    project.server.psql(script, "-U", "app", "first")
    assert project.is_widened("items")


def start_django(project):
    project.write(
        "conf.py",
        "import os\nSECRET_KEY = 'test'\nINSTALLED_APPS = ['shop']\nDATABASES = {'default': "
        "{'ENGINE': 'django.db.backends.postgresql', 'NAME': os.environ['PGDATABASE']}}\n",
    )
    project.write("shop/__init__.py", "")
    project.write("shop/migrations/__init__.py", "")
    return lambda *arguments, **options: project.run(
        PYTHON_BIN / "django-admin", *arguments, "--settings=conf", **options
    )


def test_django_widens_a_key(project):
    django = start_django(project)
    models = (
        "from django.db.models import *\n"
        "class Order(Model): id = {}(primary_key=True)\n"
        "class Item(Model): order = ForeignKey(Order, CASCADE)\n"
    )
    project.create_extension("first")
    project.write("shop/models.py", models.format("AutoField"))
    django("makemigrations")
    django("migrate")
    assert not project.is_widened("shop_item")

    project.write("shop/models.py", models.format("BigAutoField"))
    project.write("shop/migrations/0002_widen.py", recipe("Django", "migration.md")[0])
    django("migrate")
    assert project.is_widened("shop_item")
    assert "No changes detected" in django("makemigrations", "--check")


def test_django(project):
    django, tables = start_django(project), ("shop_event", "shop_link")
    project.write("shop/models.py", recipe("Django")[0])
    project.write(
        "shop/migrations/0001_timeid.py",
        "from django.contrib.postgres.operations import CreateExtension\n"
        "from django.db import migrations\n"
        "class Migration(migrations.Migration): operations = [CreateExtension('timeid')]\n",
    )
    django("makemigrations")
    for database in ("first", "second"):
        django("migrate", database=database)
    assert "No changes detected" in django("makemigrations", "--check")
    assert "snowflake" not in django("inspectdb")
    project.assert_same_schema()

    create = "from shop.models import *; print(Event.objects.create().id, Link.objects.create().id)"
    assert django("shell", "-v0", "-c", create).split() == project.keys("first", tables)
    django("dumpdata", "-o", "data.json")
    django("loaddata", "data.json", database="second")
    assert project.keys("second", tables) == project.keys("first", tables)
    django("flush", "--no-input")
    assert project.keys("first", tables) == []


def start_alembic(project):
    def alembic(*arguments, **options):
        return project.run(PYTHON_BIN / "alembic", *arguments, **options)

    alembic("init", "revisions")
    project.write(
        "revisions/env.py",
        "from alembic import context; import sqlalchemy; from models import metadata\n"
        "with sqlalchemy.create_engine('postgresql+psycopg://').connect() as db:\n"
        "    context.configure(db, target_metadata=metadata, compare_server_default=True)\n"
        "    with context.begin_transaction(): context.run_migrations()\n",
    )
    return alembic


def test_alembic_widens_a_key(project):
    def names(pattern):
        return re.findall(pattern, project.run(PYTHON_BIN / "python", "models.py"))

    alembic = start_alembic(project)
    project.execute(ORDERS)
    project.execute("CALL timeid_widen('orders', swap => false)")
    project.write(
        "models.py",
        "import sqlalchemy as sa; metadata = sa.MetaData()\n"
        "found = sa.inspect(sa.create_engine('postgresql+psycopg://'))\n"
        "print([(s, found.get_table_names(s)) for s in found.get_schema_names()])\n",
    )
    assert names("orders") and not names("pg_timeid|copy_")
    revision = "\nrevision, down_revision = 'widen', None\n"
    project.write("revisions/versions/widen.py", recipe("Alembic", "migration.md")[0] + revision)
    alembic("upgrade", "head")
    assert project.is_widened("items")


def test_alembic(project):
    def python(code):
        connect = "from models import *; import sqlalchemy as sa\n"
        connect += "with sa.create_engine('postgresql+psycopg://').begin() as db: "
        return project.run(PYTHON_BIN / "python", "-c", connect + code)

    alembic = start_alembic(project)
    for database in ("first", "second"):
        project.create_extension(database)
    project.write("models.py", "import sqlalchemy; metadata = sqlalchemy.MetaData()")
    assert "No new upgrade operations" in alembic("check")

    project.write("models.py", recipe("Alembic")[0])
    alembic("revision", "--autogenerate")
    for database in ("first", "second"):
        alembic("upgrade", "head", database=database)
    assert "No new upgrade operations" in alembic("check")
    project.assert_same_schema()

    insert = "print(*(db.execute(t.insert()).inserted_primary_key[0] for t in (events, links)))"
    assert python(insert).split() == project.keys()
    python("m = MetaData(); m.reflect(db); [db.execute(t.delete()) for t in m.sorted_tables]")
    assert project.keys() == []


def test_drizzle(project):
    def kit(*arguments, **options):
        output = project.run(SANDBOX / "node_modules/.bin/drizzle-kit", *arguments, **options)
        # It reports an error from the server, and then exits with 0.
        assert "error" not in output.lower(), output
        return output

    def node(code):
        project.write(
            "run.mjs",
            f"""
            import {{ drizzle }} from "drizzle-orm/node-postgres";
            import {{ events, links }} from "./schema.mjs";
            const db = drizzle({{ connection: {{}} }});
            for (const table of [events, links]) {code};
            await db.$client.end();""",
        )
        return project.run("node", "run.mjs")

    schema, tables_filter = recipe("Drizzle")
    project.write("schema.ts", schema)
    project.write("schema.mjs", schema)
    project.write(
        "drizzle.config.ts",
        f"""export default {{ dialect: "postgresql", schema: "schema.ts", {tables_filter}
                dbCredentials: {{ host: process.env.PGHOST, database: process.env.PGDATABASE,
                                  user: "app", ssl: false }} }};""",
    )
    for database in ("first", "second"):
        project.create_extension(database)
    assert "Changes applied" in kit("push")
    assert "No changes detected" in kit("push")
    kit("generate")
    kit("migrate", database="second")
    project.assert_same_schema()
    kit("pull")
    pulled = (project.folder / "drizzle/schema.ts").read_text()
    assert re.findall(r"export const (\w+)", pulled) == ["events", "links"]
    assert 'mode: "number"' in pulled

    insert = "console.log(`${(await db.insert(table).values({}).returning())[0].id}`)"
    assert node(insert).split() == project.keys()
    node("await db.delete(table)")
    assert project.keys() == []
