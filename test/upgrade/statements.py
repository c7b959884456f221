"""Statements that the tests of several releases run."""

UPDATE = "ALTER EXTENSION timeid UPDATE"
ACQUIRE = "SELECT snowflake_worker_acquire('holder', '1 hour')"
GUARDED = [
    "snowflake_advance(1)",
    "snowflake_reset_clock()",
    "snowflake_worker_acquire('other', '1 s')",
    "snowflake_worker_renew(1023, 'holder', '1 s')",
    "snowflake_worker_release(1023, 'other')",
]
