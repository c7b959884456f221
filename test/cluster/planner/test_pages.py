"""Pagination and date filters, as applications and their frameworks write them."""

import pytest

from plans import KINDS, create_log, rows_read

pytestmark = pytest.mark.parametrize("partitioned", [False, True], ids=["plain", "partitioned"])

CURSORS = {
    "row": "(created_at, id) {0} ($1, $2)",
    "rails": "(created_at {0} $1 OR created_at = $1 AND id {0} $2)",
    "redundant": "created_at {0}= $1 AND (created_at {0} $1 OR id {0} $2)",
}


@pytest.mark.by_version
@pytest.mark.parametrize("plan", ["custom", "generic"])
def test_page_reads_its_own_rows(db, type, partitioned, plan):
    create_log(db, type, partitioned=partitioned)
    db.execute("CREATE INDEX ON log (tenant, id); ANALYZE log")
    db.execute(f"SET plan_cache_mode = force_{plan}_plan")
    ((time, key),) = db.rows("SELECT created_at::text, id::text FROM v WHERE n = 7003")
    for cursor in CURSORS.values():
        for tenant, step in [("true", 1), ("tenant = 3", 20)]:
            for operator, order, sign in [(">", "", 1), ("<", "DESC", -1)]:
                query = f"""SELECT n FROM v WHERE {tenant} AND {cursor.format(operator)}
                            ORDER BY created_at {order}, id {order} LIMIT 10"""
                db.execute(f"PREPARE page (timestamptz, {type}) AS {query}")
                page = f"EXECUTE page('{time}', '{key}')"
                assert db.column(page) == [7003 + sign * step * i for i in range(1, 11)], query
                assert rows_read(db, page) <= 16, query
                db.execute("DEALLOCATE page")


def test_page_begins_within_a_crowded_millisecond(db, type, partitioned):
    create_log(db, type, partitioned=partitioned)
    first = f"{KINDS[type]}_min('2025-01-03 00:00:01Z')"
    key = {
        "uuid": f"(left({first}::text, 32) || lpad(to_hex(n), 4, '0'))::uuid",
        "bigint": f"{first} + n",
    }[type]
    db.execute(f"INSERT INTO log SELECT {key}, -n FROM generate_series(1, 5000) n; ANALYZE log")
    ((time, key),) = db.rows("SELECT created_at::text, id::text FROM v WHERE n = -2500")
    for cursor in (CURSORS["row"], CURSORS["rails"]):
        for operator, order, following in [(">", "", -2501), ("<", "DESC", -2499)]:
            after = cursor.format(operator).replace("$1", f"'{time}'").replace("$2", f"'{key}'")
            page = f"SELECT n FROM v WHERE {after} ORDER BY created_at {order}, id {order} LIMIT 10"
            assert db.column(page)[0] == following and rows_read(db, page) <= 16, page


FRAMEWORKS = {
    "Django's __date": (
        """("v"."created_at" AT TIME ZONE 'Europe/Paris')::date = '2025-01-05'::date""",
        1440,
    ),
    "Django's __date__range": (
        """("v"."created_at" AT TIME ZONE 'UTC')::date
           BETWEEN '2025-01-05'::date AND '2025-01-06'::date""",
        2880,
    ),
    "Django's __date__gt": (
        """("v"."created_at" AT TIME ZONE 'UTC')::date > '2025-01-09'::date""",
        1440,
    ),
    "Django REST framework's cursor": (
        """"v"."created_at" < '2025-01-05 00:00:00+00:00'::timestamptz
           ORDER BY "v"."created_at" DESC LIMIT 21""",
        21,
    ),
    "Rails' all_day": (
        """"v"."created_at" BETWEEN '2025-01-05 00:00:00' AND '2025-01-05 23:59:59.999999'""",
        1440,
    ),
}


def test_frameworks_filters_read_their_own_rows(db, type, partitioned):
    create_log(db, type, partitioned=partitioned)
    for name, (condition, rows) in FRAMEWORKS.items():
        query = f"SELECT n FROM v WHERE {condition}"
        # Half of a small partition may as well be read whole.
        assert len(db.rows(query)) == rows and rows_read(db, query) <= 2.1 * rows, name
