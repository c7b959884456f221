"""What a writer meets while a plan is under way."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from migration_support import run_up_to_the_swap

pytestmark = pytest.mark.by_version


def test_links_are_written_while_their_table_is_analyzed(db, connect_again):
    db.execute(
        """CREATE TABLE parents (id serial PRIMARY KEY, at timestamptz DEFAULT now());
           CREATE TABLE children (parent_id integer REFERENCES parents);
           INSERT INTO parents DEFAULT VALUES"""
    )
    swap = run_up_to_the_swap(db, "parents", "at")
    other = connect_again()

    def disturb():
        for _ in range(500):
            other.execute("INSERT INTO parents DEFAULT VALUES; ANALYZE parents")

    written = 0
    with ThreadPoolExecutor() as pool:
        disturbance = pool.submit(disturb)
        while not disturbance.done():
            written += db.execute("INSERT INTO children VALUES (1)").rowcount
        disturbance.result()
    db.execute(swap)
    assert db.value("SELECT count(*) FROM children JOIN parents ON id = parent_id") == written
