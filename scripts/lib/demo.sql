\set rows 1000000

\echo
\set ECHO queries
CREATE EXTENSION timeid;
CREATE TABLE events (id uuid PRIMARY KEY DEFAULT uuidv7(), payload jsonb);
CREATE TABLE links (id bigint PRIMARY KEY DEFAULT snowflake_next(), url text);
INSERT INTO links (url) VALUES ('https://example.com')
  RETURNING id, base62_encode(id, 11) AS code, extract_timestamp(id), extract_region_id(id),
            extract_worker_id(id), extract_sequence(id);
\set ECHO none

SELECT :SERVER_VERSION_NUM >= 180000 AS has_built_in \gset
\if :has_built_in
\echo On this version a bare uuidv7() is the built-in function, so events switches to ours:
\set ECHO queries
ALTER TABLE events ALTER id SET DEFAULT gen_random_uuid_v7();
\set ECHO none
\echo
\endif

CREATE FUNCTION pg_temp.per_second(count integer, statement text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    started constant timestamptz := clock_timestamp();
BEGIN
    EXECUTE format('%s FROM (SELECT generate_series(1, %s)) g (n)', statement, count);
    RETURN to_char(count / extract(epoch FROM clock_timestamp() - started), '999,999,999');
END
$$;

\echo Making :rows ids of each kind, then inserting :rows rows into each table
SELECT what, pg_temp.per_second(:rows, statement) AS "per second"
FROM (VALUES
    ('gen_random_uuid_v7()', 'SELECT count(gen_random_uuid_v7())'),
    ('snowflake_next()', 'SELECT count(snowflake_next())'),
    ('rows into events', 'INSERT INTO events (payload) SELECT to_jsonb(n)'),
    ('rows into links', $$INSERT INTO links (url) SELECT 'https://example.com/' || n$$)
) steps (what, statement);

\set ECHO queries
SELECT id, base62_encode_uuid(id) AS code, extract_timestamp(id) FROM events
  ORDER BY id DESC LIMIT 3;
SELECT id, base62_encode(id, 11) AS code, extract_timestamp(id), extract_worker_id(id),
       extract_sequence(id) FROM links
  ORDER BY id DESC LIMIT 3;
