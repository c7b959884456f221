\pset format unaligned
\pset tuples_only on
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';

-- Random bits are not read as time, and milliseconds are not dropped.
SELECT extract_timestamp('017f22e2-79b0-7cc3-98c4-dc0c0c07398f'::uuid);
SELECT extract_timestamp('01952fa3-3f1e-7abc-b12e-1234567890ab');
SELECT extract_timestamp(gen_random_uuid()) IS NULL,
       extract_timestamp('00000000-0000-0000-0000-000000000000') IS NULL,
       extract_timestamp('017f22e2-79b0-7cc3-08c4-dc0c0c07398f') IS NULL;

SELECT extract_timestamp(id), extract_region_id(id), extract_worker_id(id), extract_sequence(id)
FROM unnest('{7234567890123456789, 0, 9223372036854775807}'::bigint[]) id;

-- As people paste them.
SELECT DISTINCT extract_timestamp(id) FROM unnest(ARRAY[
    '01952FA3-3F1E-7ABC-B12E-1234567890AB', '01952fa33f1e7abcb12e1234567890ab',
    '{01952fa3-3f1e-7abc-b12e-1234567890ab}', 'urn:uuid:01952fa3-3f1e-7abc-b12e-1234567890ab',
    'URN:UUID:01952FA3-3F1E-7ABC-B12E-1234567890AB', '  01952fa3-3f1e-7abc-b12e-1234567890ab ',
    E'\t0195-2fa3-3f1e-7abc-b12e-1234-5678-90ab\r\n']) id;
SELECT DISTINCT extract_timestamp(id) FROM unnest(ARRAY[
    '275731867238443131', ' 275731867238443131 ', '+275731867238443131',
    '00275731867238443131']) id;
-- 32 digits are a UUID that happens to have no letter.
SELECT extract_timestamp('01952133311171238121123456789012') =
       extract_timestamp('01952133-3111-7123-8121-123456789012'::uuid);

SELECT failures(
    $$extract_timestamp(-1)$$,
    $$extract_worker_id(-1)$$,
    $$extract_timestamp('-1')$$,
    $$extract_timestamp('9223372036854775808')$$,
    $$extract_timestamp(' ')$$,
    $$extract_timestamp('KMr09BZPfn')$$,
    $$extract_timestamp('2.7573E+17')$$,
    $$extract_timestamp('01952fa3-3f1e-7abc-b12e-1234567890a')$$,
    $$extract_timestamp(' {01952fa3-3f1e-7abc-b12e-1234567890ag}')$$,
    $$extract_timestamp(U&'01952fa3\20133f1e-7abc-b12e-1234567890ab')$$);

-- They work in generated columns and indexes, whatever the time zone.
CREATE TABLE read_back (
    v7 uuid, flake bigint,
    v7_time timestamptz GENERATED ALWAYS AS (extract_timestamp(v7)) STORED,
    worker integer GENERATED ALWAYS AS (extract_worker_id(flake)) STORED);
CREATE INDEX ON read_back (extract_timestamp(flake));
SET TimeZone = 'Asia/Kathmandu';
INSERT INTO read_back VALUES ('017f22e2-79b0-7cc3-98c4-dc0c0c07398f', 275731867238443131);
SET TimeZone = 'UTC';
SET enable_seqscan = off;
SELECT v7_time, worker FROM read_back WHERE extract_timestamp(flake) = '2025-01-15 10:30Z';

-- Ids at both edges of a millisecond land in the right partition.
CREATE TABLE edges (id uuid) PARTITION BY RANGE (id);
CREATE TABLE edges_before PARTITION OF edges FOR VALUES FROM (MINVALUE) TO (uuidv7_min('2025-01-01'));
CREATE TABLE edges_after PARTITION OF edges FOR VALUES FROM (uuidv7_min('2025-01-01')) TO (MAXVALUE);
INSERT INTO edges VALUES (uuidv7_max('2024-12-31 23:59:59.999999')), (uuidv7_min('2025-01-01'))
RETURNING tableoid::regclass;
