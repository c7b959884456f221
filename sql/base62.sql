\pset format unaligned
\pset tuples_only on
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';

SELECT n, base62_encode(n), base62_encode(n, 0), base62_encode(n, 13),
       base62_decode(base62_encode(n, 13)) = n
FROM unnest('{0, 61, 62, 182350981682, 275731867238443131, 7234567890123456789,
              9223372036854775807}'::bigint[]) n;
SELECT base62_decode('3D2k8Pq'), base62_decode(base62_encode(5, 11007));

-- Snowflakes outgrow seven characters in seven minutes, and ten on 2027-03-04.
SELECT t, length(base62_encode(snowflake_min(t)))
FROM unnest('{2024-01-01 00:06, 2024-01-01 00:07, 2027-03-04, 2027-03-05}'::timestamptz[]) t;

SELECT code, base62_try_decode(code)
FROM unnest(ARRAY['10', '', 'favicon.ico', 'AzL8n0Y58m8', 'é']) code;
SELECT base62_try_decode(repeat('0', 20000)) IS NULL;

SELECT base62_encode_uuid(id), base62_decode_uuid(ltrim(base62_encode_uuid(id), '0')) = id
FROM unnest('{01952fa3-3f1e-7abc-b12e-1234567890ab, 00000000-0000-0000-0000-00000000003e,
              ffffffff-ffff-ffff-ffff-ffffffffffff}'::uuid[]) id;

SELECT base62_encode_numeric(n), base62_decode_numeric(base62_encode_numeric(n))
FROM unnest(ARRAY[0, 62.000, 1e3, 62::numeric ^ 30]) n;
SELECT length(code), base62_decode_numeric(code) = 2::numeric ^ 65536 - 1
FROM base62_encode_numeric(2::numeric ^ 65536 - 1) code;

-- Leading zero bytes survive.
SELECT data, base62_encode_bytea(data), base62_decode_bytea(base62_encode_bytea(data)) = data
FROM unnest(ARRAY['', '\x00', '\x0000', '\x0001', '\x00ff00']::bytea[]) data;
SELECT base62_decode_bytea(base62_encode_bytea(data)) = data
FROM (VALUES ('ff'), ('00')) bytes (byte), decode(repeat(byte, 8192), 'hex') data;

SELECT failures(
    $$base62_decode('')$$,
    $$base62_decode('abc!')$$,
    $$base62_decode('abc ')$$,
    $$base62_decode(E'abc\n')$$,
    $$base62_decode('Straße')$$,
    $$base62_decode('AzL8n0Y58m8')$$,
    $$base62_decode('zzzzzzzzzzzzzzzzzzzz-')$$,
    $$base62_decode_uuid('7n42DGM5Tflk9n8mt7Fhc8')$$,
    $$base62_decode_numeric('')$$,
    $$base62_decode_bytea('a=')$$,
    $$base62_encode(-1)$$,
    $$base62_encode(1, -1)$$,
    $$base62_encode_numeric(-1)$$,
    $$base62_encode_numeric(1.5)$$,
    $$base62_encode_numeric('NaN')$$);

SELECT failure, count(*) FROM failures(
    $$base62_encode(1, 11008)$$,
    $$base62_decode(repeat('0', 11008))$$,
    $$base62_encode_numeric(2::numeric ^ 65536)$$,
    $$base62_encode_numeric(1e100000)$$,
    $$base62_decode_numeric(repeat('z', 11007))$$,
    $$base62_encode_bytea(repeat('x', 8193)::bytea)$$,
    $$base62_decode_bytea(repeat('0', 8193))$$,
    $$base62_decode_bytea(repeat('z', 10000000))$$) failure
GROUP BY failure;
