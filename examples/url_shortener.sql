-- A URL shortener: a Snowflake for the key, and a seven-character code for the world.
CREATE EXTENSION IF NOT EXISTS timeid SCHEMA public;
CREATE SCHEMA shortener;

-- Every region needs the same key.
CREATE TABLE shortener.secret AS SELECT decode(random_token(), 'hex') AS key;

CREATE TABLE shortener.links (
    id bigint PRIMARY KEY DEFAULT snowflake_next(),
    -- Seven characters cannot hold a Snowflake. They hold its region and worker, which keep servers
    -- apart, and a count of up to 429 million for each server.
    count bigint GENERATED ALWAYS AS IDENTITY,
    counter bigint UNIQUE GENERATED ALWAYS AS (
        count * 8192 + extract_region_id(id) * 1024 + extract_worker_id(id)) STORED,
    url text NOT NULL
);

CREATE FUNCTION shortener.shorten(url text) RETURNS text
    LANGUAGE sql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
    INSERT INTO shortener.links (url) VALUES (url)
    RETURNING public.short_code_encode(counter, (SELECT key FROM shortener.secret))
$$;

-- NULL for favicon.ico, as for any code that was never given out.
CREATE FUNCTION shortener.resolve(code text) RETURNS text
    LANGUAGE sql STABLE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
    SELECT url FROM shortener.links
    -- Each length is a permutation of its own, so a shorter code would be a second name.
    WHERE length(code) = 7
        AND counter = (SELECT public.short_code_try_decode(code, key) FROM shortener.secret)
$$;

SELECT shortener.shorten('https://example.com') AS code;
-- Then: SELECT shortener.resolve($1)
