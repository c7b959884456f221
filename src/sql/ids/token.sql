-- Random tokens.

CREATE FUNCTION @extschema@.random_token(bytes integer DEFAULT 32, encoding text DEFAULT 'hex')
    RETURNS text
    LANGUAGE c VOLATILE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_random_token';
COMMENT ON FUNCTION @extschema@.random_token(integer, text) IS
    'Fresh random bytes as hex, base64url or base62';

