"""For the fault campaign: writers whose transactions overlap, and a reader at the horizon."""

import random
import threading
import time
from uuid import UUID

import psycopg

from server import wait_until

TABLE = """CREATE TABLE events (id bigint DEFAULT snowflake_next(), key uuid DEFAULT uuidv7_next());
           CREATE INDEX ON events (id); CREATE INDEX ON events (key)"""
INSERT = "INSERT INTO events DEFAULT VALUES"
POLL = "SELECT {0} FROM events WHERE {0} > %s AND {0} < {1}() ORDER BY {0} LIMIT 500"
# For each column, its horizon and a value to start from.
COLUMNS = {"id": ("snowflake_horizon", -1), "key": ("uuidv7_horizon", UUID(int=0))}


class Reconnecting(threading.Thread):
    """The campaign's own clients check the errors."""

    def __init__(self, server, database, seed):
        super().__init__(daemon=True)
        self.server, self.database, self.random = server, database, random.Random(seed)
        self.stopping = False

    def run(self):
        while not self.stopping:
            try:
                with self.server.connect(self.database) as connection:
                    self.begin(connection)
                    while not self.stopping:
                        self.work(connection)
            except psycopg.Error:
                time.sleep(0.02)

    def begin(self, connection):
        pass

    def dawdle(self):
        time.sleep(self.random.choice([0, 0.002, 0.01]))


class Producer(Reconnecting):
    def begin(self, connection):
        if connection.rows("SELECT FROM pg_prepared_xacts WHERE gid = %s", self.name):
            connection.execute(f"COMMIT PREPARED '{self.name}'")

    def work(self, connection):
        connection.execute("BEGIN; SAVEPOINT s")
        id = connection.value("SELECT snowflake_next()")
        self.dawdle()
        connection.execute(f"ROLLBACK TO s; INSERT INTO events VALUES ({id}); {INSERT}")
        if self.random.random() < 0.2:
            connection.execute(f"PREPARE TRANSACTION '{self.name}'")
            self.dawdle()
            connection.execute(f"COMMIT PREPARED '{self.name}'")
        else:
            connection.execute(self.random.choice(["COMMIT"] * 4 + ["ROLLBACK"]))


class Follower(Reconnecting):
    def __init__(self, column, *arguments):
        super().__init__(*arguments)
        horizon, start = COLUMNS[column]
        self.column, self.poll, self.seen = column, POLL.format(column, horizon), [start]

    def work(self, connection):
        level = self.random.choice(["READ COMMITTED", "REPEATABLE READ"])
        connection.execute(f"BEGIN READ ONLY ISOLATION LEVEL {level}; SELECT 1")
        self.dawdle()
        self.seen += connection.column(self.poll, self.seen[-1])
        connection.execute("COMMIT")

    def catch_up(self):
        last = f"SELECT {self.column} FROM events ORDER BY 1 DESC LIMIT 1"
        goal = self.server.value(last, dbname=self.database)
        wait_until(lambda: self.seen[-1] >= goal, "the follower has caught up")

    def missed(self):
        """Rows that it has gone past."""
        with self.server.connect(self.database) as connection:
            query = f"SELECT {self.column} FROM events WHERE {self.column} <= %s"
            passed = connection.column(query, self.seen[-1])
        return len(set(passed) - set(self.seen))
