-- An API's accounts: a UUIDv7 inside, and outside a mask that does not show when it was made.
CREATE EXTENSION IF NOT EXISTS timeid SCHEMA public;

-- Only the role that runs this file can read the key.
CREATE SCHEMA api_private;
CREATE TABLE api_private.secret AS SELECT decode(random_token(), 'hex') AS key;

CREATE SCHEMA api;

-- STABLE lets the planner use these in an index condition.
CREATE FUNCTION api.mask(id uuid) RETURNS uuid
    LANGUAGE sql STABLE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    AS 'SELECT public.uuidv7_mask(id, key) FROM api_private.secret';
CREATE FUNCTION api.unmask(public_id uuid) RETURNS uuid
    LANGUAGE sql STABLE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    AS 'SELECT public.uuidv7_unmask(public_id, key) FROM api_private.secret';

CREATE TABLE api.accounts (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid_v7(),
    name text NOT NULL,
    -- A mask names an account. This is what proves the right to it.
    token text NOT NULL UNIQUE DEFAULT random_token(32, 'base64url')
);

-- Put your application's role in place of PUBLIC.
GRANT USAGE ON SCHEMA api TO PUBLIC;
GRANT SELECT, INSERT ON api.accounts TO PUBLIC;

INSERT INTO api.accounts (name) VALUES ('first') RETURNING api.mask(id) AS public_id, token;
-- Then: SELECT name FROM api.accounts WHERE id = api.unmask($1) AND token = $2
