\pset format unaligned
\pset tuples_only on
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';

CREATE TABLE log (id uuid PRIMARY KEY, n integer) PARTITION BY RANGE (id);
SELECT timeid_create_partitions('log', '1 month', '2025-01-01', '2025-03-01');
SELECT count(*) FROM timeid_create_partitions('log', '1 month', '2025-01-01', '2025-03-01');

-- The last millisecond of January, the first of February, and two rows with no partition.
CREATE TABLE log_default PARTITION OF log DEFAULT;
INSERT INTO log VALUES (uuidv7_max('2025-01-31 23:59:59.999'), 1), (uuidv7_min('2025-02-01'), 2),
    (uuidv7_at('2025-04-15'), 3), ('9b2f6c1e-5d0a-4c8e-b7a3-1f4e8d2c6a90', 4);
SELECT timeid_drain_default_partition('log', '1 month');
SELECT n, tableoid::regclass FROM log ORDER BY n;
SELECT * FROM timeid_partitions('log');

-- Only what lies wholly before the time goes.
SELECT timeid_drop_partitions('log', '2025-02-28');
SELECT array_agg(n ORDER BY n) FROM log;

SELECT failures(
    $$timeid_create_partitions('log', '1 month 1 day', '2025-01-01', '2025-03-01')$$,
    $$timeid_create_partitions('log', '1 s', '2026-01-01', '2026-01-02')$$,
    $$timeid_partitions('log_default')$$);

DROP TABLE log;
