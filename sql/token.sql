\pset format unaligned
\pset tuples_only on

SELECT random_token() ~ '^[0-9a-f]{64}$', random_token() <> random_token();
SELECT bytes, length(random_token(bytes)), length(random_token(bytes, 'base64url')),
       length(random_token(bytes, encoding => 'Base62'))
FROM unnest('{1, 16, 32, 1024}'::integer[]) bytes;

SELECT failures('random_token(0)', 'random_token(1025)', $$random_token(32, 'base64')$$);
