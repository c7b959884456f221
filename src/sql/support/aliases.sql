-- Public functions once more, where our own SQL can be sure to find them.

CREATE FUNCTION _timeid.extract_timestamp(id uuid) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_extract_timestamp_uuid';
COMMENT ON FUNCTION _timeid.extract_timestamp(uuid) IS 'Internal: an alias';

CREATE FUNCTION _timeid.extract_timestamp(id bigint) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE
    AS 'MODULE_PATHNAME', 'timeid_extract_timestamp_bigint';
COMMENT ON FUNCTION _timeid.extract_timestamp(bigint) IS 'Internal: an alias';

CREATE FUNCTION _timeid.is_uuidv7(id uuid) RETURNS boolean
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_is_uuidv7';
COMMENT ON FUNCTION _timeid.is_uuidv7(uuid) IS 'Internal: an alias';

CREATE FUNCTION _timeid.uuidv7_derive(t timestamptz, key text) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_uuidv7_derive';
COMMENT ON FUNCTION _timeid.uuidv7_derive(timestamptz, text) IS 'Internal: an alias';

CREATE FUNCTION _timeid.uuidv7_min(t timestamptz) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_uuidv7_min';
COMMENT ON FUNCTION _timeid.uuidv7_min(timestamptz) IS 'Internal: an alias';

CREATE FUNCTION _timeid.uuidv7_max(t timestamptz) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_uuidv7_max';
COMMENT ON FUNCTION _timeid.uuidv7_max(timestamptz) IS 'Internal: an alias';

CREATE FUNCTION _timeid.ulid_decode(code text) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_ulid_decode';
COMMENT ON FUNCTION _timeid.ulid_decode(text) IS 'Internal: an alias';

CREATE FUNCTION _timeid.snowflake_min(t timestamptz) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_snowflake_min';
COMMENT ON FUNCTION _timeid.snowflake_min(timestamptz) IS 'Internal: an alias';

CREATE FUNCTION _timeid.snowflake_max(t timestamptz) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_snowflake_max';
COMMENT ON FUNCTION _timeid.snowflake_max(timestamptz) IS 'Internal: an alias';

CREATE FUNCTION _timeid.snowflake_config(
    OUT region_id integer, OUT worker_id integer, OUT worker_count integer, OUT source text)
    LANGUAGE c STABLE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'timeid_snowflake_config';
COMMENT ON FUNCTION _timeid.snowflake_config() IS 'Internal: an alias';

