"""Short codes and masks against another FF1, and tokens against other decoders."""

import base64
import random
import string
import subprocess
import uuid
from pathlib import Path

import pytest

from support import require, require_program

BASE62 = string.digits + string.ascii_uppercase + string.ascii_lowercase
BOUNCY_CASTLE = Path("/usr/share/java/bcprov.jar")


def to_digits(number, radix, length):
    return bytes(number // radix**place % radix for place in reversed(range(length)))


def from_digits(digits, radix):
    return sum(digit * radix**place for place, digit in enumerate(reversed(digits)))


def uuid_of(version, payload):
    bits = f"{payload:0122b}"
    return uuid.UUID(int=int(f"{bits[:48]}{version:04b}{bits[48:60]}10{bits[60:]}", 2))


@pytest.fixture
def bouncy_castle():
    """Encrypts cases of (radix, length, key, tweak, number) into digits."""
    command = [
        require_program("java"),
        "-cp",
        BOUNCY_CASTLE,
        Path(__file__).parent / "Ff1Oracle.java",
    ]
    require(BOUNCY_CASTLE.exists(), "libbcprov-java")

    def encrypt(cases):
        lines = "".join(
            f"{radix},{key.hex()},{tweak.encode().hex()},{to_digits(number, radix, length).hex()}\n"
            for radix, length, key, tweak, number in cases
        )
        output = subprocess.check_output(command, input=lines, text=True).split()
        assert len(output) == len(cases)
        return map(bytes.fromhex, output)

    return encrypt


def test_codes_and_masks_agree_with_bouncy_castle(db, bouncy_castle):
    rng = random.Random(1)

    def case(radix, length, tweak=""):
        number = rng.choice([0, radix**length - 1, *[rng.randrange(radix**length)] * 4])
        return radix, length, rng.randbytes(rng.choice([16, 24, 32])), tweak, number

    # Every tweak length across three blocks, so that each way of padding Q comes up.
    tweaks = ["".join(rng.choices(BASE62, k=size)) for size in range(50)] + ["ü€𝄞", "x" * 8192]
    cases = [case(62, length, tweak) for length in range(4, 11) for tweak in tweaks]
    cases += [case(2, length) for length in (63, 122) for _ in range(100)]

    for (radix, length, key, tweak, number), digits in zip(cases, bouncy_castle(cases)):
        if radix == 62:
            code = "".join(BASE62[digit] for digit in digits)
            assert db.rows(
                "SELECT short_code_encode(%s, %s, %s, %s), short_code_decode(%s, %s, %s)",
                *(number, key, length, tweak, code, key, tweak),
            ) == [(code, number)]
            continue
        kind, plain, masked = "snowflake", number, from_digits(digits, 2)
        if length == 122:
            kind, plain, masked = "uuidv7", uuid_of(7, plain), uuid_of(4, masked)
        assert db.rows(
            f"SELECT {kind}_mask(%s, %s), {kind}_unmask(%s, %s)", plain, key, masked, key
        ) == [(masked, plain)]


def test_tweak_is_utf8_in_any_database(shared_server, make_database, db):
    query = "SELECT short_code_encode(1, 'sixteen byte key', 7, 'Grüße')"
    latin1 = make_database("ENCODING 'LATIN1'")
    shared_server.execute("CREATE EXTENSION timeid", dbname=latin1)
    assert shared_server.value(query, dbname=latin1) == db.value(query)


@pytest.mark.parametrize("size", [1, 2, 3, 32, 1024])
def test_tokens_are_uniform_bytes_at_a_fixed_width(db, size):
    decoders = {
        "hex": bytes.fromhex,
        "base64url": lambda token: base64.urlsafe_b64decode(token + "=="),
        "base62": lambda token: from_digits([*map(BASE62.index, token)], 62).to_bytes(size, "big"),
    }
    for encoding, decode in decoders.items():
        count = 20_000 // size if size < 1024 else 8
        tokens = db.column(
            "SELECT random_token(%s, %s) FROM generate_series(1, %s)", size, encoding, count
        )
        assert len({len(token) for token in tokens}) == 1
        assert set("".join(tokens)) <= set(BASE62 + "-_")
        decoded = b"".join(map(decode, tokens))
        # With 8,000 bytes or more, a value is missed by chance once in 10^11 runs.
        assert len(decoded) == count * size and len(set(decoded)) == 256
