"""Seeded migrations of made-up schemas. TIMEID_TRIALS asks for more of them."""

import os

import pytest

from migration_trial import Trial
from support import MAJOR

TRIALS = int(os.environ.get("TIMEID_TRIALS", 4))


@pytest.mark.parametrize("seed", range(MAJOR * 1000, MAJOR * 1000 + TRIALS))
def test_result_equals_an_offline_conversion(shared_server, db, seed):
    trial = Trial(shared_server, db.info.dbname, seed)
    assert trial.run() == []
    assert trial.commits > 20
