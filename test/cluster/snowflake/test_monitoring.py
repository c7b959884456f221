"""The counters, their Prometheus text, and the alert rules over it."""

import re
import subprocess
import time

import psycopg
import pytest

from support import REPO, fails, in_parallel, next_id, next_ids, require_program

ALERTS = REPO / "monitoring" / "alerts.yml"
COUNTERS = ("ids_generated", "sequence_overflows", "clock_skew_errors")
SINCE = "SELECT since FROM snowflake_stats"


def promtool(*arguments, stdin=""):
    done = subprocess.run(
        [require_program("promtool"), *arguments], input=stdin, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def scrape(connection):
    lines = connection.value("SELECT snowflake_metrics()").splitlines()
    samples = [line.split(" ") for line in lines if not line.startswith("#")]
    assert len(dict(samples)) == len(samples), "a series is repeated"
    return {series: int(value) for series, value in samples}


def counters(connection):
    """The three counters, on which the view and the metrics must agree."""
    (row,) = connection.rows(f"SELECT {', '.join(COUNTERS)} FROM snowflake_stats")
    metrics = scrape(connection)
    assert tuple(metrics[f"snowflake_{name}_total"] for name in COUNTERS) == row
    return row


def worker_series(connection):
    return {name: value for name, value in scrape(connection).items() if "worker_info" in name}


def info_for(region, workers):
    return {f'snowflake_worker_info{{region_id="{region}",worker_id="{n}"}}': 1 for n in workers}


def test_alert_rules_are_valid():
    promtool("check", "rules", "--lint-fatal", ALERTS)


def test_alerts_fire_and_stay_quiet_when_they_should():
    promtool("test", "rules", ALERTS.with_name("alerts_test.yml"))


RUNNING_OUT = r"""
    CREATE TABLE "a""\b
c" (id smallserial); ALTER SEQUENCE "a""\b
c_id_seq" RESTART 24576;
    CREATE TABLE days (id uuid DEFAULT uuidv7_next()) PARTITION BY RANGE (id);
    SELECT timeid_create_partitions('days', '1 day', now(), now() + '5 days');
    CREATE TABLE endless (id bigint DEFAULT snowflake_next()) PARTITION BY RANGE (id);
    CREATE TABLE whole PARTITION OF endless FOR VALUES FROM (MINVALUE) TO (MAXVALUE);
    CREATE TABLE stopped (id uuid DEFAULT uuidv7_next()) PARTITION BY RANGE (id)"""


def test_metrics_pass_promtool_and_have_all_that_the_alerts_use(db, connect_again):
    db.execute(RUNNING_OUT + "; CREATE TABLE planned (id integer PRIMARY KEY)")
    db.execute("CALL timeid_widen('planned', swap => false)")
    admin = connect_again("postgres", options="-c timeid.worker_count=3")
    served = set()
    for role in ("pg_monitor", "app"):
        admin.execute(f"SET ROLE {role}")
        text = admin.value("SELECT snowflake_metrics() || timeid_metrics()")
        promtool("check", "metrics", stdin=text)
        served |= set(re.findall(r"^\w+", text, re.MULTILINE))
    used = set(re.findall(r"\b(?:snowflake|timeid)_\w+\b(?!\()", ALERTS.read_text()))
    assert len(used) == 10 and used <= served


def test_metrics_say_what_is_left_of_counters_and_partitions(db):
    db.execute(RUNNING_OUT)
    samples = re.findall(
        r'^timeid_(\w+){.*relname="(.*)",attname="id"} (.*)',
        db.value("SELECT timeid_metrics()"),
        re.MULTILINE,
    )
    assert {(metric, table): float(value) for metric, table, value in samples} == {
        ("sequence_used_ratio", r"a\"\\b\nc"): pytest.approx(0.75, abs=0.001),
        ("partitions_left_seconds", "days"): pytest.approx(5.5 * 86400, abs=43260),
        ("partitions_step_seconds", "days"): 86400,
        ("partitions_left_seconds", "endless"): float("inf"),
        ("partitions_step_seconds", "endless"): float("inf"),
        ("partitions_left_seconds", "stopped"): 0,
        ("partitions_step_seconds", "stopped"): 0,
    }


def test_counters_are_exact_across_backends_until_a_restart(make_server):
    server = make_server(fake_clock=True)
    # A frozen clock makes the number of overflows certain.
    moment = int(time.time()) + 10
    server.freeze_clock(moment)
    monitor = server.connect(user="app")
    assert counters(monitor) == (0, 0, 0)
    assert monitor.value(SINCE).timestamp() == moment

    clients = [server.connect(user="app") for _ in range(4)]
    in_parallel(lambda client: next_ids(client, 250), clients)
    assert counters(monitor) == (1000, 0, 0)
    with clients[0].transaction(force_rollback=True):
        next_ids(clients[0], 2000)
    assert counters(monitor) == (3000, 2, 0)

    server.freeze_clock(moment - 5)
    for client in clients[:3]:
        with fails("55000", "clock moved backwards"):
            next_id(client)
    assert counters(monitor) == (3000, 2, 3)

    server.value("SELECT pg_terminate_backend(%s)", clients[0].info.backend_pid)
    with pytest.raises(psycopg.OperationalError):
        clients[0].execute("SELECT pg_sleep(60)")
    assert counters(monitor) == (3000, 2, 3)
    assert monitor.value(SINCE).timestamp() == moment

    server.stop()
    server.freeze_clock(moment + 60)
    monitor = server.start().connect(user="app")
    assert counters(monitor) == (0, 0, 0)
    assert monitor.value(SINCE).timestamp() == moment + 60
    next_id(monitor)
    assert counters(monitor) == (1, 0, 0)


def test_ids_are_counted_across_databases_and_worker_ids(make_server):
    server = make_server({"timeid.worker_count": 4})
    server.execute("CREATE DATABASE other", "ALTER DATABASE other SET timeid.worker_id = 9")
    server.execute("CREATE EXTENSION timeid", dbname="other")
    clients = [server.connect(dbname, "app") for dbname in ("postgres", "other") * 2]
    in_parallel(lambda client: next_ids(client, 20_000), clients)
    assert [counters(client)[0] for client in clients] == [80_000] * 4
    assert worker_series(clients[0]) == info_for(0, range(1, 5))
    assert worker_series(clients[1]) == info_for(0, range(9, 13))


def test_only_a_primary_reports_a_series_for_each_worker_it_owns(make_server):
    identity = {"timeid.region_id": 5, "timeid.worker_count": 3}
    primary = make_server(identity, worker_id=1021)
    primary.value("SELECT snowflake_next()")
    assert worker_series(primary.connect(user="app")) == info_for(5, [1021, 1022, 1023])

    standby = make_server(identity, worker_id=1021, standby_of=primary)
    monitor = standby.connect(user="app")
    assert counters(monitor) == (0, 0, 0) and worker_series(monitor) == {}
    assert standby.value("SELECT pg_promote()")
    assert worker_series(monitor) == info_for(5, [1021, 1022, 1023])


def test_counters_are_served_with_a_warning_while_the_identity_is_invalid(make_server):
    server = make_server()
    server.value("SELECT snowflake_next()")
    server.configure({"timeid.worker_id": "seven"})
    monitor, notices = server.connect(user="app"), []
    monitor.add_notice_handler(lambda n: notices.append((n.severity, n.message_primary)))

    assert counters(monitor) == (1, 0, 0)
    assert notices == [("WARNING", 'invalid value for timeid.worker_id: "seven"')]
    assert worker_series(monitor) == {}
