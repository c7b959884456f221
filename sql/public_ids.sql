\pset format unaligned
\pset tuples_only on
\set key '''\\x000102030405060708090a0b0c0d0e0f'''

-- What users have stored depends on these values. They agree with Bouncy Castle's FF1.
SELECT short_code_encode(1, :key), short_code_encode(14776335, :key, 4),
       short_code_encode(1, :key, 10, 'links');
SELECT uuidv7_mask('017f22e2-79b0-7cc3-98c4-dc0c0c07398f', :key);
SELECT snowflake_mask(275731867238443131, :key);

SELECT count(DISTINCT code), bool_and(short_code_decode(code, :key) = n)
FROM generate_series(0, 49999) n, short_code_encode(n, :key, 4) code;
SELECT bool_and(uuidv7_unmask(uuidv7_mask(v7, :key), :key) = v7),
       bool_and(snowflake_unmask(snowflake_mask(n, :key), :key) = n),
       min(snowflake_mask(n, :key)) >= 0
FROM (SELECT gen_random_uuid_v7() AS v7, n FROM generate_series(0, 9999) n) ids;

SELECT code, short_code_try_decode(code, :key)
FROM unnest(ARRAY['favicon.ico', '', 'abc', 'abcdefghijk', 'abcdé']) code;

-- No message holds the key, even when it is passed in the wrong place.
SELECT failures(
    $$short_code_encode(1, 'hunter2')$$,
    $$short_code_try_decode('favicon.ico', 'hunter2')$$,
    $$uuidv7_mask(gen_random_uuid_v7(), '')$$,
    $$snowflake_unmask(1, repeat('k', 64)::bytea)$$,
    $$short_code_decode('sixteenbyteskey1', 'sixteen byte key')$$,
    $$short_code_decode('abc', 'sixteen byte key')$$,
    $$short_code_decode('abcdefg/', 'sixteen byte key')$$,
    $$short_code_encode(1, 'sixteen byte key', 3)$$,
    $$short_code_encode(1, 'sixteen byte key', 11)$$,
    $$short_code_encode(1, 'sixteen byte key', -1)$$,
    $$short_code_encode(-1, 'sixteen byte key')$$,
    $$short_code_encode(14776336, 'sixteen byte key', 4)$$,
    $$short_code_encode(1, 'sixteen byte key', 7, repeat('t', 8193))$$,
    $$uuidv7_mask(gen_random_uuid(), 'sixteen byte key')$$,
    $$uuidv7_unmask(gen_random_uuid_v7(), 'sixteen byte key')$$,
    $$snowflake_mask(-1, 'sixteen byte key')$$);

-- Unmasking a parameter is a primary key lookup.
CREATE TABLE masked (id uuid PRIMARY KEY, filler text);
SET plan_cache_mode = force_generic_plan;
PREPARE lookup AS SELECT * FROM masked WHERE id = uuidv7_unmask($1, $2);
EXPLAIN (COSTS OFF) EXECUTE lookup(gen_random_uuid(), :key);

-- Only text that is a mask is unmasked, and a bad key is an error whatever the text.
SELECT uuidv7_try_unmask(typed, key)
FROM (VALUES ('017f22e2-79b0-7cc3-98c4-dc0c0c07398f'::uuid, '0123456789abcdef'::bytea)) given (id, key),
    unnest(ARRAY[upper(uuidv7_mask(id, key)::text), id::text, '42', 'favicon.ico', '']) typed;
SELECT failures($$uuidv7_try_unmask('favicon.ico', 'short')$$);
