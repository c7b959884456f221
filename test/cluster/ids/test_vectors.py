"""Known answers published by others, when a folder of them lies beside the checkout."""

import csv
import os
from datetime import datetime
from pathlib import Path

import pytest

from support import REPO, fails, require

VECTORS = Path(os.environ.get("TIMEID_VECTORS", REPO.parent / "shared" / "vectors"))


def vectors(name):
    path = VECTORS / f"{name}.tsv"
    if VECTORS.name == "none":
        pytest.skip("TIMEID_VECTORS is none")
    require(path.exists(), f"the published vectors in {path}")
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
        assert db.rows("SELECT * FROM uuid_parse(%s)", row["uuid"]) == [(int(row["version"]), time)]


def test_public_ids(db):
    for row in vectors("public_ids"):
        key, plain, public = bytes.fromhex(row["key_hex"]), row["input"], row["output"]
        if row["function"] == "short_code":
            there = "short_code_encode(%s, %s, %s, %s)", plain, key, row["length"], row["tweak"]
            back = "short_code_decode(%s, %s, %s)", public, key, row["tweak"]
        else:
            there = row["function"] + "(%s, %s)", plain, key
            back = row["function"].replace("mask", "unmask") + "(%s, %s)", public, key
        assert db.value(f"SELECT {there[0]}::text", *there[1:]) == public
        assert db.value(f"SELECT {back[0]}::text", *back[1:]) == plain


def test_ulid(db):
    for row in vectors("ulid"):
        assert db.value("SELECT ulid_encode(%s)", row["uuid"]) == row["ulid"]
        for code in (row["ulid"], row["ulid"].lower()):
            assert db.value("SELECT ulid_decode(%s)::text", code) == row["uuid"]


def test_typeid(db):
    for row in vectors("typeid_valid"):
        assert db.value("SELECT typeid_encode(%s, %s)", row["prefix"], row["uuid"]) == row["typeid"]
        decoded = db.value("SELECT typeid_decode(%s, %s)::text", row["typeid"], row["prefix"])
        assert decoded == row["uuid"]
    for row in vectors("typeid_invalid"):
        with fails("22003" if row["name"] == "suffix-overflow" else "22P02"):
            db.value("SELECT typeid_decode(%s)", bytes.fromhex(row["utf8_hex"]).decode())


def test_layouts(db):
    parse = "SELECT * FROM snowflake_parse(%s, %s)"
    for row in vectors("layouts"):
        layout = row["layout"]
        assert db.rows(parse, 0, layout)[0][0] == moment(row["epoch_utc"])
        assert db.rows(parse, 2**63 - 1, layout)[0][0] == moment(
            row["last_tick_in_signed_bigint"]
        )

        # Fill one field at a time, from the lowest.
        shift, node_bits = 0, 0
        for name, width in (field.split(":") for field in row["fields_msb_first"].split(",")[::-1]):
            if name == "time":
                break
            ones = 2 ** int(width) - 1
            ((time, node, sequence),) = db.rows(parse, ones << shift, layout)
            is_sequence = name in ("sequence", "increment", "count")
            assert time == moment(row["epoch_utc"])
            assert (node or 0, sequence) == ((0, ones) if is_sequence else (ones << node_bits, 0))
            shift += int(width)
            node_bits += 0 if is_sequence else int(width)
        assert (node is None) == (node_bits == 0)

    for row in vectors("snowflake_foreign"):
        ((time, _, sequence),) = db.rows(parse, row["id"], row["layout"])
        assert (time, sequence) == (moment(row["timestamp_utc"]), int(row["fields"].split("=")[-1]))
