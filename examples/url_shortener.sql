-- A URL shortener: a Snowflake for the key, and a seven-character code for the world.
-- Run it once in each region, on a server that has that region's timeid.region_id.
CREATE EXTENSION IF NOT EXISTS timeid SCHEMA public;
CREATE SCHEMA shortener;

CREATE TABLE shortener.secret AS SELECT decode(random_token(), 'hex') AS key;
CREATE SEQUENCE shortener.counter;

CREATE TABLE shortener.links (
    id bigint PRIMARY KEY,
    -- Stored, so that a link which is replicated from another region resolves without its key.
    code text COLLATE "C" NOT NULL UNIQUE,
    url text NOT NULL
);

-- Seven characters cannot hold a Snowflake. The first is its region, so regions share nothing. The
-- rest hide a count of up to 55 million, and the worker: a promoted standby may repeat a count.
CREATE FUNCTION shortener.shorten(url text) RETURNS text
    LANGUAGE sql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
    INSERT INTO shortener.links (id, code, url)
    SELECT id,
           public.extract_region_id(id) || public.short_code_encode(
               nextval('shortener.counter') * 1024 + public.extract_worker_id(id), key, 6),
           url
    FROM public.snowflake_next() id, shortener.secret
    RETURNING code
$$;

-- NULL for favicon.ico, as for any code that was never given out.
CREATE FUNCTION shortener.resolve(code text) RETURNS text
    LANGUAGE sql STABLE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
    SELECT url FROM shortener.links WHERE links.code = resolve.code
$$;

SELECT shortener.shorten('https://example.com') AS code;
-- Then: SELECT shortener.resolve($1)
