"""A seeded trial: a made-up schema is migrated under writes and interruptions.

Every write also goes to a copy in the schema `offline`. That is converted at the end, with nobody
writing, by copying it into tables made with the new types. The two must then have the same rows,
links and definitions.
"""

import itertools
import random
import re
import threading

import psycopg

from migration_support import dumped_schema, steps
from server import wait_until

ROWS = 400
ACTIONS = ["CASCADE", "SET NULL", "NO ACTION"]


class Schema:
    """A table `p`, and tables whose `link` leads to it, directly or through another."""

    def __init__(self, rng, is_plain):
        self.type = rng.choice(["integer", "bigint"] + ["text"] * (not is_plain))
        self.tables = [
            f"CREATE TABLE p (id {self.type} PRIMARY KEY, tag integer UNIQUE, at timestamptz)"
        ]
        self.dependents, self.children, unique = [], [], []
        for number in range(rng.randint(2, 4)):
            self.add_child(rng, f"c{number}", unique, is_plain)
        if not is_plain:
            self.dependents.append(
                "CREATE VIEW v AS SELECT p.id, p.tag, count(link) FROM p "
                f"LEFT JOIN {rng.choice(self.children)} ON link = p.id GROUP BY p.id"
            )

    def add_child(self, rng, name, unique, is_plain):
        shape = "plain" if is_plain else rng.choice(["plain", "partitioned", "unique", "chained"])
        table = f"CREATE TABLE {name} (tag integer, link {self.type}, edits integer DEFAULT 0)"
        if shape == "partitioned":
            table += " PARTITION BY HASH (tag)" + "".join(
                f"; CREATE TABLE {name}_{n} PARTITION OF {name} FOR VALUES"
                f" WITH (MODULUS 2, REMAINDER {n})"
                for n in range(2)
            )
        self.tables.append(table)
        self.children.append(name)

        target = rng.choice(unique) if shape == "chained" and unique else "p (id)"
        if shape == "unique":
            self.dependents.append(f"ALTER TABLE {name} ADD UNIQUE (link)")
            unique.append(f"{name} (link)")
        self.dependents.append(
            f"ALTER TABLE {name} ADD CONSTRAINT {name}_link FOREIGN KEY (link) REFERENCES {target} "
            f"ON DELETE {rng.choice(ACTIONS)} ON UPDATE {rng.choice(ACTIONS)} DEFERRABLE"
        )
        extras = [f"CREATE INDEX ON {name} (link DESC, tag) WHERE link IS NOT NULL"]
        if not is_plain:
            extras += [
                f"ALTER TABLE {name} ADD CHECK (link IS NOT NULL OR tag <> 0)",
                f"CREATE TRIGGER edit BEFORE UPDATE ON {name} FOR EACH ROW"
                " EXECUTE FUNCTION public.edit()",
                f"CREATE POLICY own ON {name} USING (link IN (SELECT id FROM p))",
            ]
        self.dependents += [extra for extra in extras if rng.random() < 0.6]


class Trial:
    """A plain one has only what 0.1.0 can migrate, and no write out of order until the end."""

    def __init__(self, server, database, seed, is_plain=False):
        self.server, self.database, self.rng = server, database, random.Random(seed)
        self.schema, self.tags = Schema(self.rng, is_plain), itertools.count(ROWS + 1)
        self.owner, self.admin = server.connect(database, "app"), server.connect(database)
        self.stopping, self.commits, self.is_plain = threading.Event(), 0, is_plain
        self.owner.execute(
            """CREATE FUNCTION edit() RETURNS trigger LANGUAGE plpgsql
                   AS 'BEGIN NEW.edits := OLD.edits + 1; RETURN NEW; END'"""
        )
        for name in ("online", "offline"):
            self.owner.execute(f"CREATE SCHEMA {name}; SET search_path = {name}, public")
            self.owner.execute(";".join(self.schema.tables + self.schema.dependents))
            self.owner.execute(
                f"INSERT INTO p SELECT n, n, {self.time('n')} FROM generate_series(1, {ROWS}) n"
            )
            for child in self.schema.children:
                self.owner.execute(f"INSERT INTO {child} SELECT tag, id FROM p WHERE tag % 5 > 0")

    @staticmethod
    def time(number):
        return f"timestamptz '2020-01-01Z' + {number} * interval '1 s'"

    def write(self, connection, statements, role="origin"):
        """The same transaction in both schemas. One that the copy refuses is left out."""
        try:
            with connection.transaction():
                connection.execute(
                    f"""SELECT pg_advisory_xact_lock(1);
                        SET LOCAL session_replication_role = {role};
                        SET LOCAL search_path = offline; SET CONSTRAINTS ALL DEFERRED; {statements};
                        SET CONSTRAINTS ALL IMMEDIATE""",
                    prepare=False,
                )
                try:
                    connection.execute(
                        f"""SET LOCAL search_path = online; SET CONSTRAINTS ALL DEFERRED;
                            {statements};
                            SET CONSTRAINTS ALL IMMEDIATE""",
                        prepare=False,
                    )
                except psycopg.Error as error:
                    raise AssertionError(f"only the migration refused: {statements}") from error
            self.commits += 1
        except psycopg.IntegrityError:
            pass

    def keep_writing(self, rng):
        """By tag, so that it works on both sides of the swap."""
        with self.server.connect(self.database) as connection:
            while not self.stopping.wait(0.002):
                child, a, b = rng.choice(self.schema.children), *rng.sample(range(1, ROWS), 2)
                choices = [
                    f"INSERT INTO {child} (tag, link) SELECT {next(self.tags)}, id FROM p"
                    f" WHERE tag = {a}",
                    f"UPDATE {child} c SET link = id FROM p WHERE (c.tag, p.tag) = ({a}, {b})",
                    f"UPDATE p SET at = at + interval '1 day' WHERE tag = {a}",
                    f"DELETE FROM {child} WHERE tag = {a}",
                    f"DELETE FROM p WHERE tag = {a}",
                ]
                self.write(connection, rng.choice(choices))

    def write_out_of_order(self, way):
        """By old key, so only until the swap."""
        if self.admin.value("SELECT 'id_old' IN (SELECT attname FROM pg_attribute)"):
            return
        new, (a, b) = next(self.tags), self.rng.sample(range(1, ROWS), 2)
        links = ";".join(f"INSERT INTO {c} VALUES ({new}, {new})" for c in self.schema.children)
        row = f"INSERT INTO p VALUES ({new}, {new}, {self.time(new)})"
        replace = f"""WITH gone AS (DELETE FROM p WHERE id = '{a}' RETURNING *)
                      INSERT INTO p SELECT id, {new}, {self.time(new)} FROM gone"""
        trade = f"""UPDATE p SET id = '-1' WHERE id = '{a}';
            UPDATE p SET id = '{a}' WHERE id = '{b}';
                    UPDATE p SET id = '{b}' WHERE id = '-1'"""
        for statements, role in [
            [(links, "replica"), (row, "replica")],
            [(f"{links}; {row}", "origin")],
            [(replace, "replica")],
            [(replace, "origin")],
            [(trade, "origin")],
        ][way]:
            self.write(self.admin, statements, role)

    def interrupt(self, statement):
        with self.server.connect(self.database, "app") as victim:
            pid = victim.info.backend_pid
            kill = f"SELECT pg_terminate_backend({pid})"
            killer = threading.Timer(self.rng.uniform(0, 0.05), self.admin.execute, [kill])
            killer.start()
            try:
                victim.execute(statement)
            except psycopg.OperationalError:
                pass
            killer.join()
        gone = "SELECT NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = %s)"
        wait_until(lambda: self.admin.value(gone, pid), "the backend has gone")

    def migrate(self):
        while remaining := steps(self.owner, "online.p", "at"):
            for purpose, statement in remaining:
                ways = self.rng.sample(range(5), 5)
                for way in ways if purpose.startswith("swap") else ways[: not self.is_plain]:
                    self.write_out_of_order(way)
                if self.rng.random() < 0.15:
                    self.interrupt(statement)
                    break
                self.owner.execute(statement, prepare=False)

    def convert_offline(self):
        self.owner.execute("SET search_path = offline, public")
        self.owner.execute(
            "ALTER SCHEMA offline RENAME TO old; CREATE SCHEMA offline;"
            + ";".join(self.schema.tables)
            .replace(f"id {self.schema.type}", "id uuid")
            .replace(f"link {self.schema.type}", "link uuid")
            + "; ALTER TABLE p ALTER id SET DEFAULT gen_random_uuid_v7()"
            # A row's new key holds its time as of some moment in the migration, so take that.
            + "; INSERT INTO p SELECT new.id, tag, old.at"
            + " FROM old.p old LEFT JOIN online.p new USING (tag)"
        )
        for child in self.schema.children:
            self.owner.execute(
                f"""INSERT INTO {child} SELECT c.tag, new.id, edits FROM old.{child} c
                    LEFT JOIN old.p old ON old.id = link LEFT JOIN p new ON new.tag = old.tag"""
            )
        self.owner.execute(";".join(self.schema.dependents) + "; DROP SCHEMA old CASCADE")

    def run(self):
        """Returns every difference."""
        failures = []

        def writer():
            try:
                self.keep_writing(random.Random(seed))
            except Exception as error:
                failures.append(f"{error!r} from {error.__cause__!r}")

        seed, thread = self.rng.random(), threading.Thread(target=writer)
        thread.start()
        try:
            self.migrate()
        finally:
            self.stopping.set()
            thread.join()

        old_keys = "SELECT tag, id_old FROM online.p EXCEPT SELECT tag, id FROM offline.p"
        failures += [f"old key {row}" for row in self.owner.rows(old_keys)]
        self.owner.execute("ALTER TABLE online.p DROP id_old")
        self.convert_offline()
        for table in ["p", *self.schema.children]:
            online, offline = (
                sorted(self.owner.column(f"SELECT to_jsonb(t)::text FROM {name}.{table} t"))
                for name in ("online", "offline")
            )
            failures += [f"{table} differs at {row}" for row in set(online) ^ set(offline)]
        online, offline = (
            {
                re.sub(r"\bo(n|ff)line\b", "", s)
                for s in dumped_schema(self.server, self.database, name)
            }
            for name in ("online", "offline")
        )
        return failures + [f"definition {statement}" for statement in online ^ offline]
