"""A migration under concurrent writes, killed in every step.

Each writer's transaction makes the same change in a second schema that is never migrated, so at the
end the two must hold the same rows and links.
"""

import itertools
import random
import threading
import time

import psycopg
import pytest

from migration_support import CONTENTS, create_schema, plan
from server import wait_until

ROWS, WRITERS = 3000, 3

# By tag, so that they work on both sides of the swap.
WRITES = [
    """INSERT INTO users (tag, boss, created_at)
       VALUES ({new}, (SELECT id FROM users WHERE tag = {a}), '2024-01-01');
       INSERT INTO orders (tag, buyer) SELECT {new}, id FROM users WHERE tag = {new}""",
    """INSERT INTO orders (tag, buyer, seller)
       SELECT {new}, a.id, b.id FROM users a, users b WHERE a.tag = {a} AND b.tag = {b}""",
    "UPDATE users SET created_at = created_at + interval '1 day' WHERE tag = {a}",
    "UPDATE users SET boss = (SELECT id FROM users WHERE tag = {b}) WHERE tag = {a}",
    "UPDATE orders SET buyer = users.id FROM users WHERE orders.tag = {a} AND users.tag = {b}",
    "DELETE FROM orders WHERE tag = {a}",
    """UPDATE orders SET seller = NULL WHERE seller = (SELECT id FROM users WHERE tag = {a});
       DELETE FROM users WHERE tag = {a}""",
]


class Writer(threading.Thread):
    def __init__(self, connection, number):
        super().__init__(daemon=True)
        self.connection, self.random = connection, random.Random(number)
        self.tags = itertools.count(ROWS + 1 + number, WRITERS)
        self.commits, self.errors, self.stopping = 0, [], False

    def run(self):
        while not self.stopping:
            a, b = self.random.sample(range(1, ROWS), 2)
            write = self.random.choice(WRITES).format(new=next(self.tags), a=a, b=b)
            try:
                # One writer at a time, or the two could see two writes in different orders.
                self.connection.execute(
                    f"""SELECT pg_advisory_xact_lock(1);
                        SET LOCAL search_path = public; {write};
                        SET LOCAL search_path = twin; {write}"""
                )
                self.commits += 1
            except psycopg.Error as error:
                self.errors.append(error)
            time.sleep(0.003)


def run_and_kill(connect, admin, statement, delay):
    with connect() as victim:
        pid = victim.info.backend_pid
        killer = threading.Timer(delay, admin.execute, [f"SELECT pg_terminate_backend({pid})"])
        killer.start()
        try:
            victim.execute(statement)
            was_killed = False
        except psycopg.OperationalError:
            was_killed = True
        except psycopg.errors.ObjectNotInPrerequisiteState:
            # The run before it was not killed in time.
            was_killed = False
        killer.join()
    gone = "SELECT NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = %s)"
    wait_until(lambda: admin.value(gone, pid), "the backend has gone")
    return was_killed


@pytest.mark.parametrize("key", ["identity", "uuid"])
def test_nothing_is_lost_under_writes_and_a_kill_in_every_step(db, connect_again, key):
    db.execute("CREATE SCHEMA twin; SET search_path = twin")
    create_schema(db, key, ROWS)
    db.execute("RESET search_path")
    create_schema(db, key, ROWS)
    writers = [Writer(connect_again(), number) for number in range(WRITERS)]
    for writer in writers:
        writer.start()

    def wait_for_writes():
        goal = sum(writer.commits for writer in writers) + 10
        wait_until(lambda: sum(writer.commits for writer in writers) >= goal, "writes go on")

    try:
        whole, rng, kills = plan(db), random.Random(key), 0
        for statement in whole:
            # At random moments, early and late.
            kills += run_and_kill(connect_again, db, statement, rng.uniform(0, 0.003))
            kills += run_and_kill(connect_again, db, statement, rng.uniform(0, 0.03))

            # The new plan must finish this step, whatever the kills have left of it.
            later = whole[whole.index(statement) + 1 :]
            for remaining in itertools.takewhile(lambda step: step not in later, plan(db)):
                db.execute(remaining, prepare=False)
            wait_for_writes()
        assert plan(db) == [] and kills > 0
    finally:
        for writer in writers:
            writer.stopping = True
            writer.join()

    assert [error for writer in writers for error in writer.errors] == []
    assert db.value("SELECT bool_and(is_uuidv7(id)) FROM users")
    migrated = db.rows(CONTENTS)
    db.execute("SET search_path = twin")
    assert migrated == db.rows(CONTENTS)
