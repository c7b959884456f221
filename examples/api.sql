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
    -- A mask only names an account. The token proves the right to it, so it is shown just once.
    token_hash bytea NOT NULL
);

CREATE FUNCTION api.sign_up(name text, OUT public_id uuid, OUT token text) LANGUAGE sql AS $$
    WITH made AS (SELECT public.random_token(32, 'base64url') AS token)
    INSERT INTO api.accounts (name, token_hash) SELECT name, sha256(token::bytea) FROM made
    RETURNING api.mask(id), (SELECT token FROM made)
$$;

REVOKE ALL ON ALL FUNCTIONS IN SCHEMA api FROM PUBLIC;

SELECT * FROM api.sign_up('first');

-- For the application's role:
--   GRANT USAGE ON SCHEMA api TO application;
--   GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA api TO application;
--   GRANT SELECT, INSERT ON api.accounts TO application;
-- which can then:
--   SELECT name FROM api.accounts WHERE id = api.unmask($1) AND token_hash = sha256($2)
