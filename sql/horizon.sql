\pset format unaligned
\pset tuples_only on
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
SET timeid.worker_id = 1;

CREATE TABLE outbox (id bigint PRIMARY KEY DEFAULT snowflake_next(), n integer);
INSERT INTO outbox (n) VALUES (1), (2);

-- It passes committed rows, and no later id is below it.
SELECT array_agg(n ORDER BY id) FROM outbox WHERE id < snowflake_horizon();
SELECT snowflake_horizon() AS horizon \gset
SELECT snowflake_next() >= :horizon;
SELECT count(*) FROM snowflake_horizon_holders();

-- An open transaction holds it at its first id, even one of a savepoint that was rolled back.
BEGIN;
SAVEPOINT s;
SELECT snowflake_next() AS first \gset
ROLLBACK TO s;
INSERT INTO outbox (n) VALUES (3);
SELECT array_agg(n ORDER BY id) FROM outbox WHERE id < snowflake_horizon();
SELECT pid = pg_backend_pid(), prepared IS NULL, since = extract_timestamp(:first)
FROM snowflake_horizon_holders();
COMMIT;

BEGIN READ ONLY;
SELECT array_agg(n ORDER BY id) FROM outbox WHERE id < snowflake_horizon();
COMMIT;

DROP TABLE outbox;
