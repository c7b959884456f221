"""The ways to make a key that the benchmark compares."""

from dataclasses import dataclass
from pathlib import Path

from server import Connection

PORTABLE = Path(__file__).resolve().parents[1] / "portable/timeid.sql"


@dataclass(frozen=True)
class Key:
    name: str
    type: str
    expression: str
    is_ours: bool = False
    worker_count: int = 16

    @property
    def column(self) -> str:
        if self == SEQUENCE:
            return "id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY"
        return f"id {self.type} PRIMARY KEY DEFAULT {self.expression}"


OUR_V7 = Key("timeid UUIDv7", "uuid", "gen_random_uuid_v7()", is_ours=True)
OUR_SNOWFLAKE = Key("timeid Snowflake, 16 workers", "bigint", "snowflake_next()", is_ours=True)
MANY_WORKERS = Key(
    "timeid Snowflake, 64 workers", "bigint", "snowflake_next()", True, worker_count=64
)
ORDERED_V7 = Key("timeid uuidv7_next(), 64 workers", "uuid", "uuidv7_next()", True, worker_count=64)
ONE_WORKER = Key("timeid Snowflake, 1 worker", "bigint", "snowflake_next()", True, worker_count=1)
SEQUENCE = Key("nextval() or identity", "bigint", "nextval('counter')")
CACHED_SEQUENCE = Key("nextval() with CACHE 1000", "bigint", "nextval('cached_counter')")
BUILT_IN_V7 = Key("built-in uuidv7()", "uuid", "pg_catalog.uuidv7()")
BUILT_IN_V4 = Key("built-in UUIDv4", "uuid", "pg_catalog.gen_random_uuid()")
PORTABLE_V7 = Key("portable UUIDv7", "uuid", "portable.gen_random_uuid_v7()")
PORTABLE_SNOWFLAKE = Key("portable Snowflake", "bigint", "portable.snowflake_next()")
# The limit of a Snowflake, which only reads the clock and swaps one word.
LIMIT = Key("*limit of a Snowflake*", "bigint", "bench_snowflake_limit()")
PEERS = {
    "pg_uuidv7": Key("pg_uuidv7", "uuid", "uuid_generate_v7()"),
    "snowflake": Key("pgEdge snowflake", "bigint", "snowflake.nextval('peer_counter')"),
}


def install_extension(connection: Connection, name: str) -> bool:
    if not connection.rows("SELECT 1 FROM pg_available_extensions WHERE name = %s", name):
        return False
    connection.execute(f"CREATE EXTENSION IF NOT EXISTS {name}")
    return True


def install_keys(connection: Connection) -> list[Key]:
    """Returns those that this server has."""
    connection.execute("CREATE SEQUENCE counter; CREATE SEQUENCE peer_counter")
    connection.execute(
        f"CREATE SCHEMA portable; SET LOCAL search_path = portable; {PORTABLE.read_text()}"
    )
    connection.execute("CREATE SEQUENCE cached_counter CACHE 1000")
    connection.execute(
        f"CREATE FUNCTION {LIMIT.expression} RETURNS bigint LANGUAGE c AS 'bench_floor'"
    )
    # Those with the closest race run next to each other.
    keys = [ORDERED_V7, OUR_V7, SEQUENCE, OUR_SNOWFLAKE, MANY_WORKERS, CACHED_SEQUENCE, ONE_WORKER]
    keys.append(BUILT_IN_V4)
    if connection.info.server_version >= 180000:
        keys.append(BUILT_IN_V7)
    keys += [key for name, key in PEERS.items() if install_extension(connection, name)]
    return keys + [PORTABLE_V7, PORTABLE_SNOWFLAKE]
