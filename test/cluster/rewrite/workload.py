"""A seeded workload: tables are migrated under writers, who make each change in twins as well.

It knows only the public functions. The seed settles what each actor chooses, but not how their
turns interleave, so a failure may take several runs to come back.
"""

import argparse
import itertools
import logging
import os
import random
import re
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path

import psycopg
from psycopg.pq import TransactionStatus

import workload_tables as tables
from server import Server

SETTINGS = {
    "max_prepared_transactions": 20,
    "timeid.worker_id": 1,
    "restart_after_crash": "off",
    # A disabled scan is costed so high that each comparison would be compiled.
    "jit": "off",
}

# What a run can do without, to narrow a failure down, or to see what lies behind it.
OPTIONAL = ["cancels", "early-links", "new-views"]

CANCELED, NO_LOCK, OUTDATED = "57014", "55P03", "55000"
# A prepared statement returns the key, or was given it as another type.
CHANGED_TYPE = {"0A000", "42804"}

# What a plan might leave behind. Partitions, foreign keys and the workload's views come and go.
OBJECTS = """
SELECT 'the schema ' || nspname FROM pg_namespace WHERE nspname !~ '^pg_(toast_)?temp_'
UNION ALL SELECT 'the relation ' || oid::regclass FROM pg_class
WHERE relkind IN ('r', 'p', 'v', 'm', 'c', 'S') AND NOT relispartition AND relname !~ '^tags_'
UNION ALL SELECT 'the transient ' || oid::regclass FROM pg_class WHERE relrewrite <> 0
UNION ALL SELECT 'the function ' || oid::regprocedure FROM pg_proc
UNION ALL SELECT format('the trigger %I on %s', tgname, tgrelid::regclass) FROM pg_trigger
WHERE tgfoid::regproc::text !~ '^"RI_FKey_'
"""
HEAPS = """SELECT unnest(ARRAY[oid, nullif(reltoastrelid, 0)]) FROM pg_class
           WHERE relnamespace = 'live'::regnamespace AND relkind = 'r'"""
CHECK_INDEXES = f"""SELECT bt_index_parent_check(indexrelid, heapallindexed => true)
                    FROM pg_index WHERE indrelid IN ({HEAPS})"""
CHECK_HEAPS = f"""SELECT oid::regclass || ': ' || msg FROM pg_class, verify_heapam(oid, false, true)
                  WHERE oid IN ({HEAPS})"""
IS_WAITING = """SELECT wait_event_type IN ('Timeout', 'Lock', 'Extension')
                FROM pg_stat_activity WHERE pid = %s"""
TROUBLE_IN_LOG = re.compile(
    r"^.*(?:TRAP:|PANIC:|terminated by signal|WARNING: .*(?:leak|not closed|still|state)).*$", re.M
)


class Finding(Exception):
    pass


class Refused(Exception):
    """A change failed in the twin, and so has every right to."""


@contextmanager
def doing(what):
    try:
        yield
    except psycopg.Error as error:
        what = " ".join(what.split())[:300]
        raise Finding(f"{what}: {error.sqlstate or 'no SQLSTATE'}: {error}") from error


@contextmanager
def tolerating(*sqlstates):
    try:
        yield
    except psycopg.Error as error:
        if error.sqlstate not in sqlstates:
            raise


def compare(reader, when):
    """In the reader's open transaction: once by reading the tables, and once their indexes."""
    with doing(f"reading {when}"):
        expected = Counter(reader.rows(tables.CONTENTS.format(s="twin")))
        for disabled in (["indexscan", "bitmapscan"], ["seqscan", "hashjoin"]):
            reader.execute("SAVEPOINT s" + "".join(f"; SET enable_{d} = off" for d in disabled))
            found = Counter(reader.rows(tables.CONTENTS.format(s="live")))
            reader.execute("ROLLBACK TO s")
            if found != expected:
                raise Finding(
                    f"{when}, with no {disabled[0]}, the tables lack {list(expected - found)[:5]}"
                    f" and have {list(found - expected)[:5]}"
                )


class Writer:
    """Changes the twin first. What works there must work in the live table, on as many rows."""

    def __init__(self, workload, number):
        self.workload, self.name = workload, f"writer {number}"
        self.rng = random.Random(f"{workload.seed} {self.name}")
        self.connection = workload.connect(prepare_threshold=0 if number % 2 else None)
        self.canceller = workload.connect()
        self.is_cancelling = False

    def run(self):
        while not self.workload.stopping.is_set():
            self.is_cancelling = False
            try:
                self.transaction()
            except Refused:
                self.roll_back("refused transactions")
            except Finding as finding:
                sqlstate = getattr(finding.__cause__, "sqlstate", None)
                if sqlstate == CANCELED and self.is_cancelling:
                    self.roll_back("cancelled transactions")
                elif sqlstate in CHANGED_TYPE and self.may_have_stale_statements():
                    self.connection.close()
                    self.connection = self.workload.connect()
                    self.workload.count("reconnections")
                else:
                    raise

    def may_have_stale_statements(self):
        return self.workload.swap_has_begun and self.connection.prepare_threshold == 0

    def execute(self, statement):
        with doing(statement):
            self.connection.execute(statement, prepare=False)

    def roll_back(self, outcome):
        if self.connection.info.transaction_status != TransactionStatus.IDLE:
            with doing(f"ROLLBACK of one of the {outcome}"):
                self.connection.execute("ROLLBACK", prepare=False)
        self.workload.count(outcome)

    @contextmanager
    def cancelling(self, chance):
        """The signal is sent before the block ends, so that it hits no later statement."""
        if self.rng.random() >= chance or "cancels" in self.workload.without:
            yield
            return
        self.is_cancelling = True
        cancel = f"SELECT pg_cancel_backend({self.connection.info.backend_pid})"
        timer = threading.Timer(self.rng.uniform(0, 0.03) ** 2, self.send_cancel, [cancel])
        timer.start()
        try:
            yield
        finally:
            timer.join()

    def send_cancel(self, cancel):
        # If the server has crashed, the writer says so.
        with tolerating(None, "57P02"):
            self.canceller.execute(cancel)

    def transaction(self):
        rng = self.rng
        level = "REPEATABLE READ" if rng.random() < 0.2 else "READ COMMITTED"
        self.execute(f"BEGIN ISOLATION LEVEL {level}")
        if rng.random() < 0.1:
            self.change_both(tables.CONTENDED_CHANGE, None)
        for _ in range(rng.choice([1, 1, 2, 3, 6])):
            if rng.random() < 0.2:
                self.subtransaction()
            else:
                self.change()

        ending = rng.random()
        if ending < 0.05:
            self.roll_back("transactions rolled back")
        elif ending < 0.15:
            self.prepare()
        else:
            try:
                with self.cancelling(0.25):
                    self.execute("COMMIT")
            except Finding:
                self.workload.count("cancels during COMMIT")
                raise
            self.workload.count("commits")

    def subtransaction(self):
        self.execute("SAVEPOINT s")
        try:
            self.change()
            if self.rng.random() < 0.3:
                self.subtransaction()
            keeps = self.rng.random() < 0.5
        except Refused:
            keeps = False
        self.execute("RELEASE s" if keeps else "ROLLBACK TO s; RELEASE s")
        self.workload.count("savepoints")

    def prepare(self):
        with self.cancelling(0.1):
            self.execute(f"PREPARE TRANSACTION '{self.name}'")
        time.sleep(self.rng.uniform(0, 0.02))
        self.execute(f"{self.rng.choice(['COMMIT'] * 3 + ['ROLLBACK'])} PREPARED '{self.name}'")
        self.workload.count("prepared transactions")

    def change(self):
        rng = self.rng
        changes = tables.CHANGES + tables.EARLY_LINKS * self.workload.has_early_links
        statement, a = rng.choice(changes), rng.randint(1, tables.LAST_TAG)
        values = {
            "a": a,
            "z": min(a + rng.choice([0, 3, 15]), tables.LAST_TAG),
            "b": rng.randint(1, tables.LAST_TAG),
            "n": rng.randrange(300),
            "size": rng.choice([1, 1, 1, 200]),
            "new": next(self.workload.new_tags),
        }
        # Another's commit between the twin's statement and the live one would tell them apart.
        claim = """SELECT bool_and(pg_try_advisory_xact_lock(t))
                       AND pg_try_advisory_xact_lock(%(b)s)
                   FROM generate_series(%(a)s::integer, %(z)s) t"""
        with doing("claiming rows"):
            (is_mine,) = self.connection.execute(claim, values).fetchone()
        if is_mine:
            self.change_both(statement, values)

    def change_both(self, statement, values):
        twin = statement.format(s="twin", key=self.rng.randrange(1, 2**62))
        live = statement.format(s="live", key=self.workload.kind.unused_key(self.rng))
        with doing(twin):
            try:
                expected = self.connection.execute(twin, values).rowcount
            except (psycopg.IntegrityError, psycopg.errors.SerializationFailure) as error:
                raise Refused from error
        with self.cancelling(0.02), doing(live):
            found = self.connection.execute(live, values).rowcount
        if found != expected:
            raise Finding(f"{found} rows, but {expected} in the twin: {live} with {values}")
        self.workload.count("changed rows", found)


class Workload:
    """One migration, in a database of its own. `pace` is the commits between two steps."""

    WRITERS = 4
    SECONDS = 240

    def __init__(self, server, kind, seed, pace, setbacks, without=()):
        self.server, self.kind, self.seed = server, tables.KINDS[kind], f"{kind} {seed}"
        self.pace, self.setbacks, self.without = pace, setbacks, without
        self.has_early_links = self.kind.has_links and "early-links" not in without
        self.new_views = [] if "new-views" in without else tables.NEW_VIEWS
        self.rng, self.new_tags = random.Random(self.seed), itertools.count(1)
        self.stopping, self.counting = threading.Event(), threading.Lock()
        self.counts, self.findings, self.history = Counter(), [], []
        self.connections, self.snapshots = [], []
        self.swap_has_begun = False

    def count(self, what, number=1):
        with self.counting:
            self.counts[what] += number

    def connect(self, user="app", prepare_threshold=None):
        connection = self.server.connect("workload", user, prepare_threshold=prepare_threshold)
        self.connections.append(connection)
        return connection

    def run(self):
        """Returns what went wrong. After a failure, the database stays as it is."""
        self.server.execute("CREATE DATABASE workload OWNER app TEMPLATE template0")
        log_start = self.server.log.stat().st_size
        self.admin = self.connect("postgres")
        self.owner, self.reader, self.meddler = self.connect(), self.connect(), self.connect()
        self.admin.execute("ALTER SCHEMA public OWNER TO app")
        self.owner.execute("CREATE EXTENSION timeid")
        tables.create_tables(self.owner, self.kind)
        self.first_objects = set(self.admin.column(OBJECTS))

        self.deadline = time.monotonic() + self.SECONDS
        actors = [Writer(self, number).run for number in range(self.WRITERS)] + [self.keep_house]
        with ThreadPoolExecutor(len(actors) + 1) as self.pool:
            running = [self.pool.submit(self.act, actor) for actor in actors]
            self.act(self.migrate)
            self.stopping.set()
            if wait(running, 10).not_done or self.findings:
                self.end_sessions()
        if not self.findings:
            self.act(self.inspect)
        for connection in self.connections:
            connection.close()

        with open(self.server.log, errors="replace") as log:
            log.seek(log_start)
            self.findings[:0] = TROUBLE_IN_LOG.findall(log.read())[:5]
        if not self.findings:
            self.server.execute("DROP DATABASE workload WITH (FORCE)")
        return self.findings

    def report(self):
        return "\n".join([f"{self.seed}:", *self.findings, "It came after:", *self.history[-20:]])

    def act(self, actor):
        try:
            actor()
        except Exception as error:
            self.findings.append(str(error) if isinstance(error, Finding) else repr(error))
            self.stopping.set()

    def end_sessions(self):
        """Frees whoever waits for an actor that has failed."""
        self.findings = self.findings or ["a writer is stuck"]
        findings = len(self.findings)
        try:
            self.server.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'app'"
            )
        except psycopg.OperationalError:
            pass
        self.pool.shutdown()
        del self.findings[findings:]

    def go_on(self):
        if time.monotonic() > self.deadline:
            raise Finding(f"not done after {self.SECONDS} s")
        return not self.stopping.is_set()

    def keep_house(self):
        rng, connection = random.Random(f"{self.seed} upkeep"), self.connect()
        while not self.stopping.wait(rng.uniform(0, 0.02)):
            choices = tables.HARMLESS_DDL + self.new_views if rng.random() < 0.1 else tables.UPKEEP
            self.alter(connection, rng, choices)

    def alter(self, connection, rng, choices):
        statement = rng.choice(choices).format(table=rng.choice(tables.TABLES), n=rng.randint(1, 3))
        # Far below deadlock_timeout, so that it is never a writer who gives way.
        with doing(statement), tolerating(NO_LOCK):
            connection.execute("SET lock_timeout = '100ms'")
            connection.execute(statement)
            self.count(statement.split()[0] if choices is tables.UPKEEP else "DDL statements")
        return statement

    def let_writers_work(self):
        enough = self.counts["commits"] + self.rng.randint(self.pace // 2, self.pace)
        while self.counts["commits"] < enough and self.go_on():
            time.sleep(0.005)

    def take_snapshot(self, when):
        """It reads no table yet, and so holds no lock that would keep the swap away."""
        reader = self.connect()
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        self.snapshots.append((reader, f"under a snapshot from {when}"))

    def end_oldest_snapshot(self, when):
        reader, taken = self.snapshots.pop(0)
        compare(reader, f"{when}, {taken}")
        reader.close()
        self.count(f"old snapshots read {when}")

    def compare_now(self, when):
        self.reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        compare(self.reader, when)
        self.reader.execute("COMMIT")

    def migrate(self):
        self.let_writers_work()
        while self.go_on() and (steps := self.ask(self.kind.plan)):
            # Each setback comes before one of the steps up to the swap, or during it.
            swap = max([n for n, step in enumerate(steps) if step[0].startswith("swap")], default=0)
            unlucky = self.rng.randint(0, swap) if self.setbacks else None
            for number, (purpose, statement) in enumerate(steps):
                setback = self.set_back(swap > 0) if number == unlucky else None
                if setback == "undo" or not self.run_step(purpose, statement, setback):
                    break
                self.let_writers_work()
        self.let_writers_work()
        while self.snapshots and self.go_on():
            self.end_oldest_snapshot("after the swap")

    def ask(self, plan):
        while self.go_on():
            with doing(plan), tolerating(NO_LOCK):
                return self.owner.rows(f"SELECT purpose, statement FROM {plan} ORDER BY step")
        return []

    def set_back(self, can_undo):
        self.setbacks -= 1
        setback = self.rng.choice(["DDL", "DDL during", "cancel"] + ["undo"] * can_undo)
        if setback == "DDL":
            self.outdate()
        elif setback == "undo":
            while steps := self.ask("timeid_migration_undo_plan('live.parents')"):
                all(self.run_step(*step) for step in steps)
            if self.go_on():
                self.find_leftovers("the undo")
                self.compare_now("after the undo")
                self.count("plans undone")
        return setback

    def outdate(self):
        self.history.append(self.alter(self.meddler, self.rng, tables.OUTDATING_DDL))

    def run_step(self, purpose, statement, setback=None):
        """False if the plan must be asked for again."""
        if not self.go_on():
            return False
        self.history.append(purpose)
        is_swap, pid = purpose.startswith("swap"), self.owner.info.backend_pid
        self.swap_has_begun |= is_swap
        self.take_snapshot(f'before "{purpose}"')
        step = self.pool.submit(self.owner.execute, statement)

        wait([step], self.rng.uniform(0, 0.3) ** 2)
        if setback == "cancel":
            self.admin.execute(f"SELECT pg_cancel_backend({pid})")
        elif setback == "DDL during":
            self.outdate()
        self.take_snapshot(f'"{purpose}"')

        if not self.see_through(step, pid, purpose):
            return False

        with doing(f'the step "{purpose}"'):
            with tolerating(OUTDATED, NO_LOCK, *[CANCELED] * (setback == "cancel")):
                step.result()
                self.count("steps")
                return True
        # The comparison is a last defence, and nothing here should get as far as that.
        if "differs from its copy" in str(step.exception()):
            raise Finding(f'the step "{purpose}": {step.exception()}')
        self.history.append(f"  failed with {step.exception().sqlstate}")
        self.count(f"steps that failed with {step.exception().sqlstate}")
        while len(self.snapshots) > 30:
            self.end_oldest_snapshot("after a step failed")
        return False

    def see_through(self, step, pid, purpose):
        """A step may wait for snapshots, and does not say which. They go one by one, oldest first,
        and only while it sleeps, so that those that it does not wait for outlive the swap."""
        # A swap that sleeps is most likely waiting for its locks.
        naps, patience = 0, 50 if purpose.startswith("swap") else 3
        while not wait([step], 0.02).done:
            if not self.go_on():
                return False
            naps = naps + 1 if self.admin.value(IS_WAITING, pid) else 0
            if naps >= patience:
                self.end_oldest_snapshot("while a step waits")
                naps, patience = 0, 3
            if not self.snapshots:
                self.take_snapshot(f'late in "{purpose}"')
        return True

    def find_leftovers(self, after):
        if leftovers := set(self.admin.column(OBJECTS)) - self.first_objects:
            raise Finding(f"{after} left {', '.join(sorted(leftovers))}")

    def inspect(self):
        self.compare_now("at the end")
        self.find_leftovers("the plan")
        if not self.owner.value(self.kind.outcome):
            raise Finding(f"the plan is empty, but this is false: {self.kind.outcome}")
        if self.admin.rows("SELECT FROM pg_available_extensions WHERE name = 'amcheck'"):
            self.run_amcheck()

    def run_amcheck(self):
        with doing("amcheck"):
            self.admin.execute("CREATE EXTENSION amcheck")
            self.admin.execute(CHECK_INDEXES)
            if self.admin.info.server_version >= 140000:
                self.findings += self.admin.column(CHECK_HEAPS)
        self.count("runs of amcheck")


def main():
    parser = argparse.ArgumentParser("scripts/campaign rewrite", description=__doc__)
    parser.add_argument("--rounds", type=int, default=20, help="migrations of each kind")
    parser.add_argument("--seed", type=int, default=1, help="of the first round")
    parser.add_argument("--kind", action="append", choices=tables.KINDS, help="all, if none")
    parser.add_argument("--pace", type=int, default=200, help="commits between two steps, at most")
    parser.add_argument("--without", action="append", choices=OPTIONAL, default=[])
    arguments = parser.parse_args()
    logging.getLogger("psycopg").setLevel(logging.ERROR)

    counts, failures = Counter(), 0
    seeds = range(arguments.seed, arguments.seed + arguments.rounds)
    settings = {**SETTINGS, "fsync": "off", "autovacuum_naptime": "1s"}
    server = None
    try:
        for seed, kind in itertools.product(seeds, arguments.kind or tables.KINDS):
            if not server:
                server = Server(Path(os.environ["TIMEID_BINDIR"]))
                server.initdb().configure(settings).start().execute("CREATE ROLE app LOGIN")
            workload = Workload(server, kind, seed, arguments.pace, seed % 4, arguments.without)
            start = time.monotonic()
            if workload.run():
                print(f"FAILED {workload.report()}\n", flush=True)
                failures += 1
                server.remove()
                server = None
            else:
                commits, seconds = workload.counts["commits"], time.monotonic() - start
                print(f"{workload.seed}: {commits:,} commits in {seconds:.0f} s", flush=True)
            counts += workload.counts + Counter(migrations=1)
    finally:
        if server:
            server.remove()

    print("", *(f"{count:>12,}  {what}" for what, count in sorted(counts.items())), sep="\n")
    print(f"{failures:>12,}  failed migrations")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
