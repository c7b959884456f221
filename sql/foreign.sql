\pset format unaligned
\pset tuples_only on
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';

-- Versions 1 and 6 count 100 ns from 1582. The first two of each are one tick and one microsecond.
SELECT id, parsed.* FROM unnest('{
    00000001-0000-1000-8000-000000000000, 0000000a-0000-1000-8000-000000000000,
    13814000-1dd2-11b2-8000-000000000000, 00000000-0000-6001-8000-000000000000,
    00000000-0000-600a-8000-000000000000, 1b21dd21-3814-6000-8000-000000000000,
    01952fa3-3f1e-7abc-b12e-1234567890ab, 01952fa3-3f1e-4abc-b12e-1234567890ab,
    01952fa3-3f1e-7abc-c12e-1234567890ab, 00000000-0000-0000-0000-000000000000}'::uuid[]) id,
    uuid_parse(id) parsed;

SELECT * FROM snowflake_parse(7234567890123456789);

-- Tick 1000, node 5 and sequence 7 in each layout.
SELECT layout, parsed.* FROM (VALUES
    ('twitter', 22, 5 << 12 | 7), (' Discord', 22, 5 << 12 | 7), ('instagram', 23, 5 << 10 | 7),
    ('mastodon', 16, 7), ('sonyflake_v1', 24, 7 << 16 | 5), ('sonyflake_v2', 24, 7 << 16 | 5),
    ('pgEdge', 22, 5 << 12 | 7)) layouts (layout, shift, rest),
    snowflake_parse(1000::bigint << shift | rest, layout) parsed;

SELECT failures($$snowflake_parse(1, 'sonyflake')$$, $$snowflake_parse(-1, 'discord')$$);

-- 170,899,200,000 ms after 2020.
SELECT layout, created_at
FROM unnest('{twitter@2020-01-01, twitter@1577836800000, twitter@2020-01-01T02:00+02}'::text[]) layout,
    snowflake_parse(716803198156800000, layout);
SELECT snowflake_convert(snowflake_make('2025-06-01Z', 0, 5, 7), 'twitter@2020-01-01')
    - 716803198156800000 = 5 << 12 | 7;
SELECT node FROM snowflake_parse(snowflake_convert(snowflake_make('2025-06-01Z', 2, 5, 7), 'instagram'));

SELECT failures(
    $$snowflake_parse(1, 'twitter@1577836800')$$,
    $$snowflake_convert(1, 'sonyflake_v1')$$,
    $$snowflake_convert(1, 'mastodon')$$,
    $$snowflake_convert(-1, 'twitter')$$,
    $$snowflake_convert(1 << 20, 'twitter')$$,
    $$snowflake_convert(1, 'twitter@2024-01-01 00:00:00.001')$$,
    $$snowflake_convert(snowflake_min('2047-01-01Z'), 'instagram')$$);
