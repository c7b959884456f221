\pset format unaligned
\pset tuples_only on
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';

-- A million from one statement strictly increase, and all are valid.
SELECT count(*), bool_and(id > previous), bool_and(is_uuidv7(id))
FROM (SELECT id, lag(id) OVER () AS previous
      FROM (SELECT gen_random_uuid_v7() AS id FROM generate_series(1, 1000000)) ids) pairs;

-- Both names are one generator, and it follows the clock.
SELECT public.uuidv7() < gen_random_uuid_v7(), gen_random_uuid_v7() < public.uuidv7();
SELECT extract_timestamp(public.uuidv7())
    BETWEEN date_trunc('milliseconds', statement_timestamp()) AND clock_timestamp();

-- A shift is timestamptz + interval, keeps the order, and leaves the generator where it was.
SELECT shift, extract_timestamp(public.uuidv7(shift))
    BETWEEN date_trunc('milliseconds', statement_timestamp()) + shift AND clock_timestamp() + shift
FROM unnest('{1 hour, -1 day, 0, 30 years, -50 years}'::interval[]) shift;
SELECT bool_and(id > previous)
FROM (SELECT id, lag(id) OVER () AS previous
      FROM (SELECT public.uuidv7('-1 year 0.000123 s') AS id
            FROM generate_series(1, 20000)) ids) pairs;
SELECT extract_timestamp(public.uuidv7()) <= clock_timestamp();

-- Times are floored, before 2000 (PostgreSQL's own epoch) as after it.
SELECT extract_timestamp(uuidv7_at(t)), uuidv7_at(t) BETWEEN uuidv7_min(t) AND uuidv7_max(t),
       uuidv7_at(t) <> uuidv7_at(t)
FROM unnest('{1970-01-01, 1999-12-31 23:59:59.9999, 2025-01-15 10:30:00.123999,
              10889-08-02 05:31:50.655999}'::timestamptz[]) t;
SELECT uuidv7_min('2022-02-22 19:22:22Z'), uuidv7_max('2022-02-22 19:22:22Z');
SELECT uuidv7_derive('2025-01-15 10:30Z', '42');
SELECT uuidv7_derive('2025-01-15 10:30Z', '');

-- False rather than NULL, so that a CHECK refuses them.
SELECT id, is_uuidv7(id), is_uuidv7(id, '1 s') FROM unnest('{
    017f22e2-79b0-7cc3-98c4-dc0c0c07398f, 00000000-0000-0000-0000-000000000000,
    ffffffff-ffff-ffff-ffff-ffffffffffff, 017f22e2-79b0-4cc3-98c4-dc0c0c07398f,
    017f22e2-79b0-7cc3-c8c4-dc0c0c07398f, 017f22e2-79b0-7cc3-78c4-dc0c0c07398f}'::uuid[]) id;
SELECT is_uuidv7(public.uuidv7(), '0'), is_uuidv7(public.uuidv7('1 hour'), '5 min'),
       is_uuidv7(public.uuidv7('1 hour'), '2 hours');

SELECT failures(
    $$uuidv7_at('1969-12-31')$$,
    $$uuidv7_at('infinity')$$,
    $$uuidv7_min('1969-12-31 23:59:59.999999')$$,
    $$uuidv7_max('10889-08-02 05:31:50.656')$$,
    $$uuidv7_derive('-infinity', 'key')$$);
SELECT left(failures($$public.uuidv7('-100 years')$$, $$public.uuidv7('9000 years')$$,
                     $$public.uuidv7('1000000 years')$$), 28);
