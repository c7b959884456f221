-- What the extension stores. Neither is marked for dumping: an ordinary owner could not restore it.

CREATE SEQUENCE _timeid.snowflake_fence AS bigint MINVALUE 0 START 0;
-- From here on, a fence without a last value is one that somebody restarted.
SELECT setval('_timeid.snowflake_fence', 0);

-- A row appears when its id is first leased: rows made in advance would collide with the
-- publisher's when a subscription copies all tables.
CREATE TABLE _timeid.snowflake_worker_leases (
    worker_id integer PRIMARY KEY,
    holder text NOT NULL,
    expires_at timestamptz NOT NULL
);

