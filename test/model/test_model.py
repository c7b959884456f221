"""Checks fence.pml and horizon.pml with Spin. Needs no server: python3 -m pytest test/model"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

# With no skew allowed, the slightest false reading is an error.
SOUND_CLOCK = "SOUND_CLOCK MAX_SKEW=0"

OVERWRITTEN = "OVERWRITES=1 WORKERS=1 SEQUENCES=2 LAST_MS=1 LEAD=1 MAX_SKEW=0"


@pytest.fixture
def search(tmp_path):
    """Searches the model with these macros defined, and returns the verifier's report."""
    # As support.require(), whose module cannot be imported without a server.
    if not shutil.which("spin"):
        (pytest.fail if os.environ.get("TIMEID_REQUIRE_TOOLS") else pytest.skip)("needs spin")

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def search(macros, optimize="-O1", model="fence.pml"):
        shutil.copy(Path(__file__).with_name(model), tmp_path)
        run("spin", *(f"-D{macro}" for macro in macros.split()), "-a", model)
        run("cc", optimize, "-w", "-DSAFETY", "-DMEMLIM=2048", "-o", "pan", "pan.c")
        # -b makes the depth limit an error, where it would cut the search short.
        report = run("./pan", "-b", "-m100000", "-w24")
        print(report)
        return report

    return search


def assert_exhaustive_and_clean(report):
    assert "Full statespace search" in report and "errors: 0" in report
    assert not re.search("not completed|too small|out of memory|MEMLIM", report)
    assert int(re.search(r"(\d+) states, stored", report)[1]) > 100_000


def test_ids_are_unique_and_in_order_through_bad_clocks_crashes_and_overwrites(search):
    unreached = []
    for macros in ("", OVERWRITTEN):
        report = search(macros)
        assert_exhaustive_and_clean(report)
        unreached.append(set(re.findall(r'pml:(\d+), state \d+, "(.*)"', report)))
    # A branch that is never taken would prove nothing. The processes loop, so they have no end.
    assert {statement for _, statement in set.intersection(*unreached)} == {"-end-"}


@pytest.mark.parametrize(
    "macros",
    ["WORKERS=1 SEQUENCES=2", "BACKENDS=3 WORKERS=1 LAST_MS=1 LEAD=1 MAX_SKEW=0"],
    ids=["two-ids-a-millisecond", "three-backends"],
)
def test_ids_are_unique_and_in_order_at_other_sizes(search, macros):
    assert_exhaustive_and_clean(search(macros))


def test_sound_clock_never_gives_a_skew_error(search):
    assert_exhaustive_and_clean(search(SOUND_CLOCK))


# Order breaks on the way to most duplicates, so it is ignored where a duplicate is to be shown.
@pytest.mark.parametrize(
    "bug, macros, promise",
    [
        ("NO_FENCE", "IGNORE_ORDER", "is_unique"),
        ("NO_FLUSH", "IGNORE_ORDER", "is_unique"),
        ("PUBLISHES_UNFLUSHED", "IGNORE_ORDER", "is_unique"),
        ("RELIES_ON_RENEWAL", "IGNORE_ORDER", "is_unique"),
        ("FLOOR_AFTER_UNLOCK", "IGNORE_ORDER", "is_unique"),
        ("STORE_WITHOUT_COMPARE", "IGNORE_ORDER", "is_unique"),
        ("TRUSTS_PUBLISHED", f"CRASHES=false {OVERWRITTEN}", "makes_progress"),
        ("IGNORES_PAGE", f"IGNORE_ORDER {OVERWRITTEN}", "is_unique"),
        ("STAYS_PUBLISHED", f"IGNORE_ORDER {OVERWRITTEN}", "is_unique"),
        ("REMEMBERED_WORKER", SOUND_CLOCK, "is_in_order"),
        ("CLOCK_BEFORE_WORD", SOUND_CLOCK, "skew_error_is_true"),
        ("NO_WAIT", SOUND_CLOCK, "skew_error_is_true"),
    ],
)
def test_broken_protocol_is_caught(search, bug, macros, promise):
    report = search(f"BUG_{bug} {macros}", optimize="-O0")
    assert f"assertion violated {promise} " in report


def test_horizon_passes_no_row_that_its_snapshot_misses(search):
    assert_exhaustive_and_clean(search("", model="horizon.pml"))


@pytest.mark.parametrize(
    "bug",
    """NO_SLOT NO_SECOND_LOOK NO_HISTORY SLOT_CLEARED_FIRST NO_FLOOR PAST_THE_FENCE NO_FORGOTTEN
       NO_RECOVERY NO_UNKNOWN_COMMIT""".split(),
)
def test_horizon_without_one_of_its_parts_is_caught(search, bug):
    assert "assertion violated misses_no_row " in search(f"BUG_{bug}", "-O0", "horizon.pml")
