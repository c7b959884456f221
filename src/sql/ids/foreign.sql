-- Other systems' ids.

CREATE FUNCTION @extschema@.uuid_parse(id uuid, OUT version integer, OUT created_at timestamptz)
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_uuid_parse';
COMMENT ON FUNCTION @extschema@.uuid_parse(uuid) IS
    'The version of a UUID, and its time if it has one';

CREATE FUNCTION @extschema@.snowflake_parse(
    id bigint, layout text DEFAULT 'timeid',
    OUT created_at timestamptz, OUT node integer, OUT sequence integer)
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_snowflake_parse';
COMMENT ON FUNCTION @extschema@.snowflake_parse(bigint, text) IS
    'The parts of a Snowflake of ours or of another system';

CREATE FUNCTION @extschema@.snowflake_convert(id bigint, layout text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_snowflake_convert';
COMMENT ON FUNCTION @extschema@.snowflake_convert(bigint, text) IS
    'A Snowflake of ours in another system''s layout';

