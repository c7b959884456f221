"""Known answers published by others, when a folder of them lies beside the checkout."""

import csv
import os
from datetime import datetime
from pathlib import Path

import pytest

from support import REPO

VECTORS = Path(os.environ.get("TIMEID_VECTORS", REPO.parent / "shared" / "vectors"))


def vectors(name):
    path = VECTORS / f"{name}.tsv"
    if not path.exists():
        pytest.skip(f"no published vectors in {VECTORS}")
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert rows
    return rows


def moment(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00")) if text else None


def test_base62(db):
    for row in vectors("base62"):
        value, code = row["value"], row["base62"]
        kind = {"int": "numeric", "bytes_hex": "bytea", "uuid": "uuid"}[row["kind"]]
        value = "\\x" + value if kind == "bytea" else value
        assert db.value(f"SELECT base62_decode_{kind}(%s)::text", code) == value
        if row["direction"] == "both":
            assert db.value(f"SELECT base62_encode_{kind}(%s)", value) == code
        if kind == "numeric" and int(value) < 2**63:
            assert db.value("SELECT base62_decode(%s)", code) == int(value)
            assert db.value("SELECT base62_encode(%s, %s)", value, len(code)) == code


def test_rfc9562(db):
    for row in vectors("rfc9562"):
        time = moment(row["timestamp_utc"])
        expected = time if row["version"] == "7" else None
        assert db.value("SELECT extract_timestamp(%s::uuid)", row["uuid"]) == expected
