"""A seeded fault campaign: clients draw Snowflakes while their server and its clock misbehave."""

import argparse
import logging
import os
import random
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import numpy
import psycopg

from followers import COLUMNS, TABLE, Follower, Producer
from server import Server, wait_until

WORKER_OF_DATABASE = {"north": 10, "south": 20}
BATCH = "SELECT string_agg(int8send(snowflake_next()), '') FROM generate_series(1, %s)"
UUID_BATCH = "SELECT string_agg(uuid_send(uuidv7_next()), '') FROM generate_series(1, %s)"
NEXT = "SELECT snowflake_next()"
OVERWRITE = """SELECT setval('_timeid.snowflake_fence', greatest(last_value - {}, 0))
               FROM snowflake_fence"""

DOCUMENTED_ERRORS = {
    ("55000", "clock moved backwards"),
    ("55000", 'invalid value for timeid.worker_count: "many"'),
    ("57014", "canceling statement due to user request"),
}


def snowflakes_in_uuids(words):
    """Each is claimed like any other, so all are checked together."""
    high, low = words[0::2], words[1::2]
    return ((high >> 16) - 1704067200000) << 23 | (high & 0xFFF) << 11 | low >> 51 & 0x7FF


class Client(threading.Thread):
    """Keeps every id that it is handed, committed or not, and every error."""

    def __init__(self, server, database, seed, largest_batch):
        super().__init__(daemon=True)
        self.server, self.database, self.largest_batch = server, database, largest_batch
        self.random = random.Random(seed)
        self.batches, self.count, self.errors = [], 0, Counter()
        self.stopping = False

    def run(self):
        while not self.stopping:
            try:
                with self.server.connect(self.database, "app") as connection:
                    while not self.stopping:
                        self.work(connection)
            except psycopg.Error as error:
                self.note(error)

    def work(self, connection):
        ending = self.random.choice([None, "COMMIT", "ROLLBACK"])
        try:
            if ending:
                connection.execute("BEGIN")
            for _ in range(self.random.randint(1, 3)):
                size = self.random.choice([1, 30, self.largest_batch])
                query = self.random.choice([BATCH, UUID_BATCH])
                (packed,) = connection.execute(query, [size], binary=True, prepare=False).fetchone()
                words = numpy.frombuffer(packed, ">i8").astype("int64")
                self.batches.append(words if query == BATCH else snowflakes_in_uuids(words))
                self.count += size
            if ending:
                connection.execute(ending)
        except psycopg.Error as error:
            if connection.broken:
                raise
            self.note(error)
            connection.execute("ROLLBACK")

    def note(self, error):
        lost = error.sqlstate in (None, "57P01", "57P02", "57P03")
        self.errors[
            "connection lost" if lost else (error.sqlstate, error.diag.message_primary)
        ] += 1
        time.sleep(0.02)


class Campaign:
    def __init__(self, server, seed, largest_batch):
        self.server, self.random = server, random.Random(seed)
        self.clients = [
            Client(server, database, f"{seed} {database} {number}", largest_batch)
            for database in WORKER_OF_DATABASE
            for number in range(2)
        ]
        self.producers = [Producer(server, "north", f"{seed} {number}") for number in range(3)]
        self.followers = [Follower(column, server, "north", seed) for column in COLUMNS]
        # A jump ahead that lasts becomes the right time: undoing one takes a reset.
        self.right_offset = 0.0
        self.faults = Counter()

    def backend(self):
        """The process id of one of the clients' backends."""
        choice, pids = self.random.random(), []

        def found():
            with self.server.connect() as admin:
                pids[:] = admin.column("SELECT pid FROM pg_stat_activity WHERE usename = 'app'")
            return pids

        wait_until(found, "a client is connected")
        return pids[int(choice * len(pids))]

    def terminate_backend(self):
        self.server.value("SELECT pg_terminate_backend(%s)", self.backend())

    def cancel_waits(self):
        self.server.execute(
            "SELECT pg_cancel_backend(pid) FROM pg_stat_activity "
            "WHERE usename = 'app' AND wait_event_type = 'Extension'"
        )
        self.server.value("SELECT pg_cancel_backend(%s)", self.backend())

    def kill_backend(self):
        with self.server.connect("north", "app") as victim:
            self.server.crash_backend(victim.info.backend_pid)

    def restart(self):
        self.server.stop("fast")
        self.server.start()

    def crash(self):
        self.server.stop("immediate")
        self.server.start()

    def crash_and_step_back(self):
        self.server.stop("immediate")
        self.step_back()
        self.server.start()

    def crash_and_replay(self):
        """The worst case: the server comes back in the very millisecond that it was using."""
        self.heal()
        self.freeze()
        self.wait_for_ids()
        self.crash()

    def overwrite_fence(self):
        """As a subscription FOR ALL SEQUENCES does. One id later, a crash must do no harm."""
        self.heal()
        self.freeze()
        self.wait_for_ids()
        try:
            for database in WORKER_OF_DATABASE:
                older = (self.random.choice([3000, 60_000]) << 22) + self.random.choice([0, 1])
                self.server.execute(OVERWRITE.format(older), NEXT, dbname=database)
        except psycopg.errors.ObjectNotInPrerequisiteState:
            # The clients have used up the frozen clock's skew.
            self.heal()
            self.wait_for_ids()
        self.crash()

    def reload_settings(self):
        self.server.configure(
            {
                "timeid.worker_count": self.random.choice([1, 2, 8, "many"]),
                "timeid.max_clock_skew": self.random.choice(["0", "100ms", "1s", "3s"]),
            }
        )

    def step_back(self):
        self.server.shift_clock(self.right_offset - self.random.choice([0.002, 0.3, 0.9, 1.5, 60]))

    def freeze(self):
        # Further ahead than anything reserved, so that ids flow until the skew is used up.
        self.right_offset += 12
        self.server.freeze_clock(time.time() + self.right_offset - 1)

    def jump_ahead(self):
        self.right_offset += self.random.choice([0.5, 10, 3600])
        self.server.shift_clock(self.right_offset)

    def jump_ahead_and_return(self):
        self.server.shift_clock(self.right_offset + 1.5)
        time.sleep(0.02)
        self.server.shift_clock(self.right_offset)

    def slow_flushes(self):
        self.server.slow_disk(self.random.choice([50, 300]))
        time.sleep(0.6)
        self.server.slow_disk(self.random.choice([0, 20]))

    FAULTS = [
        terminate_backend,
        cancel_waits,
        kill_backend,
        restart,
        crash,
        crash_and_step_back,
        crash_and_replay,
        overwrite_fence,
        reload_settings,
        step_back,
        freeze,
        jump_ahead,
        jump_ahead_and_return,
        slow_flushes,
    ]

    def heal(self):
        self.server.slow_disk(0)
        self.server.shift_clock(self.right_offset)
        self.server.configure({"timeid.worker_count": 2, "timeid.max_clock_skew": "1s"})

    def wait_for_ids(self):
        # Two batches, because one may have been under way already.
        goals = [len(client.batches) + 2 for client in self.clients]
        wait_until(
            lambda: all(len(client.batches) >= goal for client, goal in zip(self.clients, goals)),
            "ids flow again",
        )

    def count(self):
        return sum(client.count for client in self.clients)

    def run(self, faults, ids, progress=lambda done: None):
        threads = [*self.clients, *self.producers, *self.followers]
        for thread in threads:
            thread.start()
        try:
            deck = []
            for done in range(1, faults + 1):
                deck = deck or self.random.sample(self.FAULTS, len(self.FAULTS))
                fault = deck.pop()
                fault(self)
                self.faults[fault.__name__] += 1
                time.sleep(self.random.uniform(0, 0.1))
                # Faults pile up for a while before all is put right.
                if self.random.random() < 0.25 or done == faults:
                    self.heal()
                    self.wait_for_ids()
                    wait_until(lambda: self.count() >= ids * done / faults, "enough ids", 600)
                    progress(done)
            for follower in self.followers:
                follower.catch_up()
        finally:
            for thread in threads:
                thread.stopping = True
            for thread in threads:
                thread.join(60)
        return self

    def errors(self):
        return sum((client.errors for client in self.clients), Counter())

    def findings(self):
        """How often each promise was broken."""
        histories = [numpy.concatenate(client.batches) for client in self.clients]
        everything = numpy.concatenate(histories)
        everything.sort()
        offsets = [
            (history >> 10 & 1023) - WORKER_OF_DATABASE[client.database]
            for client, history in zip(self.clients, histories)
        ]
        return {
            "duplicates": int((everything[1:] == everything[:-1]).sum()),
            "out of order": sum(int((ids[1:] <= ids[:-1]).sum()) for ids in histories),
            "of a wrong worker": sum(int(((off < 0) | (off >= 8)).sum()) for off in offsets),
            "missed by the follower": sum(follower.missed() for follower in self.followers),
            "undocumented errors": sum(
                count
                for error, count in self.errors().items()
                if error != "connection lost" and error not in DOCUMENTED_ERRORS
            ),
        }


def create_databases(server):
    server.stop()
    server.allow_slow_disk().configure({"max_prepared_transactions": 3}).start()
    for database, worker_id in WORKER_OF_DATABASE.items():
        server.execute(
            f"CREATE DATABASE {database}",
            f"ALTER DATABASE {database} SET timeid.worker_id = {worker_id}",
        )
        server.execute("CREATE EXTENSION timeid", TABLE, "CHECKPOINT", dbname=database)


def main():
    parser = argparse.ArgumentParser("scripts/campaign", description=__doc__)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--ids", type=int, default=100_000_000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    # It warns of connections that break, which here they are meant to.
    logging.getLogger("psycopg").setLevel(logging.ERROR)

    server = Server(Path(os.environ["TIMEID_BINDIR"]), fake_clock=True)
    try:
        server.initdb().configure({"fsync": "off"}).start().execute("CREATE ROLE app LOGIN")
        create_databases(server)
        campaign = Campaign(server, arguments.seed, largest_batch=10_000)
        campaign.run(
            arguments.faults,
            arguments.ids,
            lambda done: print(f"{done} faults, {campaign.count():,} ids", flush=True),
        )
        findings = campaign.findings()
    finally:
        server.remove()

    for title, counts in [
        ("Faults", campaign.faults),
        ("Errors", campaign.errors()),
        (f"Of {campaign.count():,} ids and {len(campaign.followers[0].seen):,} rows", findings),
    ]:
        print(f"\n{title}", *(f"{count:>12,}  {what}" for what, count in counts.items()), sep="\n")
    sys.exit(any(findings.values()))


if __name__ == "__main__":
    main()
