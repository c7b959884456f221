-- Short codes and masks.

CREATE FUNCTION @extschema@.short_code_encode(
    n bigint, key bytea, length integer DEFAULT 7, tweak text DEFAULT '') RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_short_code_encode';
COMMENT ON FUNCTION @extschema@.short_code_encode(bigint, bytea, integer, text) IS
    'A unique, scrambled code for a counter';

CREATE FUNCTION @extschema@.short_code_decode(code text, key bytea, tweak text DEFAULT '')
    RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_short_code_decode';
COMMENT ON FUNCTION @extschema@.short_code_decode(text, bytea, text) IS
    'The counter behind a short code';

CREATE FUNCTION @extschema@.short_code_try_decode(code text, key bytea, tweak text DEFAULT '')
    RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_short_code_try_decode';
COMMENT ON FUNCTION @extschema@.short_code_try_decode(text, bytea, text) IS
    'The counter behind a short code, or NULL if the text is not one';

CREATE FUNCTION @extschema@.uuidv7_mask(id uuid, key bytea) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_uuidv7_mask';
COMMENT ON FUNCTION @extschema@.uuidv7_mask(uuid, bytea) IS
    'A UUIDv7 encrypted into a UUIDv4';

CREATE FUNCTION @extschema@.uuidv7_unmask(id uuid, key bytea) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_uuidv7_unmask';
COMMENT ON FUNCTION @extschema@.uuidv7_unmask(uuid, bytea) IS
    'The UUIDv7 behind a mask';

CREATE FUNCTION @extschema@.snowflake_mask(id bigint, key bytea) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_snowflake_mask';
COMMENT ON FUNCTION @extschema@.snowflake_mask(bigint, bytea) IS
    'A non-negative bigint encrypted into another';

CREATE FUNCTION @extschema@.snowflake_unmask(id bigint, key bytea) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_snowflake_unmask';
COMMENT ON FUNCTION @extschema@.snowflake_unmask(bigint, bytea) IS
    'The bigint behind a mask';

CREATE FUNCTION @extschema@.uuidv7_try_unmask(id text, key bytea) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_uuidv7_try_unmask';
COMMENT ON FUNCTION @extschema@.uuidv7_try_unmask(text, bytea) IS
    'The UUIDv7 behind a mask, or NULL if the text is not one';

