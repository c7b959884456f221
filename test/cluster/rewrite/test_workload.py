"""A short run of the workload. `scripts/campaign rewrite` runs the long one."""

import pytest

from support import MAJOR
from workload import SETTINGS, Workload

KINDS = ["widen", "uuidv7", "uuidv7_ordered", "uuid", "snowflake", "partition"]


@pytest.mark.parametrize("kind", KINDS)
def test_tables_stay_like_their_twins_under_every_snapshot(make_server, kind):
    workload = Workload(make_server(SETTINGS), kind, seed=MAJOR, pace=30, setbacks=1)
    if workload.run():
        pytest.fail(workload.report(), pytrace=False)
    assert workload.counts["old snapshots read after the swap"] > 0
