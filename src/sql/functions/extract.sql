-- Reading ids.

CREATE FUNCTION @extschema@.extract_timestamp(id uuid) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT _timeid.time_support
    AS 'MODULE_PATHNAME', 'timeid_extract_timestamp_uuid';
COMMENT ON FUNCTION @extschema@.extract_timestamp(uuid) IS
    'The time of a UUIDv7; NULL for any other UUID';

CREATE FUNCTION @extschema@.extract_timestamp(id bigint) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE SUPPORT _timeid.time_support
    AS 'MODULE_PATHNAME', 'timeid_extract_timestamp_bigint';
COMMENT ON FUNCTION @extschema@.extract_timestamp(bigint) IS
    'The time of a Snowflake';

CREATE FUNCTION @extschema@.extract_timestamp(id text) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_extract_timestamp_text';
COMMENT ON FUNCTION @extschema@.extract_timestamp(text) IS
    'The time of a UUIDv7 or a decimal Snowflake given as text';

CREATE FUNCTION @extschema@.extract_region_id(id bigint) RETURNS integer
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_extract_region_id';
COMMENT ON FUNCTION @extschema@.extract_region_id(bigint) IS
    'The region of a Snowflake';

CREATE FUNCTION @extschema@.extract_worker_id(id bigint) RETURNS integer
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_extract_worker_id';
COMMENT ON FUNCTION @extschema@.extract_worker_id(bigint) IS
    'The worker of a Snowflake';

CREATE FUNCTION @extschema@.extract_sequence(id bigint) RETURNS integer
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_extract_sequence';
COMMENT ON FUNCTION @extschema@.extract_sequence(bigint) IS
    'The sequence number of a Snowflake';

