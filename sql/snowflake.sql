\pset format unaligned
\pset tuples_only on
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';

SELECT failures('snowflake_lastval()');

SET timeid.region_id = 7;
SET timeid.worker_id = 1020;
SET timeid.worker_count = 4;
SELECT * FROM snowflake_config();

-- A million from one statement strictly increase, and stay within this server's workers.
SELECT count(*), bool_and(id > previous), min(extract_region_id(id)),
       min(extract_worker_id(id)), max(id) = snowflake_lastval()
FROM (SELECT id, lag(id) OVER () AS previous
      FROM (SELECT snowflake_next() AS id FROM generate_series(1, 1000000)) ids) pairs;
SELECT extract_timestamp(snowflake_next())
    BETWEEN date_trunc('milliseconds', statement_timestamp()) AND clock_timestamp();

SELECT snowflake_make('2025-01-15 10:30Z', 0, 42, 123);
SELECT snowflake_min('2024-01-01'), snowflake_max('2024-01-01 00:00:00.000999'),
       snowflake_min('2024-01-01 00:00:00.001'), snowflake_max('2058-11-03 19:53:47.775');

-- No field spills into the next.
SELECT extract_timestamp(id), extract_region_id(id), extract_worker_id(id), extract_sequence(id)
FROM snowflake_make('2025-01-15 10:30Z', 7, 1023, 0) id;
SELECT failures(
    $$snowflake_make(now(), 8, 0, 0)$$,
    $$snowflake_make(now(), 0, 1024, 0)$$,
    $$snowflake_make(now(), 0, -1, 0)$$,
    $$snowflake_make(now(), 0, 0, 1024)$$,
    $$snowflake_min('2023-12-31')$$,
    $$snowflake_min('infinity')$$,
    $$snowflake_max('2058-11-03 19:53:47.776')$$);

-- A bad setting is refused where it is set, and a bad combination where it is used.
SELECT failures(
    $$set_config('timeid.region_id', '8', false)$$,
    $$set_config('timeid.worker_id', '1024', false)$$,
    $$set_config('timeid.worker_id', '-1', false)$$,
    $$set_config('timeid.worker_id', '', false)$$,
    $$set_config('timeid.worker_count', '0', false)$$,
    $$set_config('timeid.worker_count', '5', false), snowflake_next()$$);
SELECT * FROM snowflake_config();

BEGIN READ ONLY;
SELECT failures('snowflake_next()', 'snowflake_advance(1)', 'snowflake_reset_clock()');
ROLLBACK;
