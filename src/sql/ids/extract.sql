-- Reading ids.

CREATE FUNCTION @extschema@.extract_timestamp(id uuid) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    AS 'MODULE_PATHNAME', 'timeid_extract_timestamp_uuid';
COMMENT ON FUNCTION @extschema@.extract_timestamp(uuid) IS
    'The time of a UUIDv7; NULL for any other UUID';

CREATE FUNCTION @extschema@.extract_timestamp(id bigint) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE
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

-- Not STRICT, like the key range that the planner makes of them.

CREATE FUNCTION @extschema@.id_created_in(id uuid, since timestamptz, until timestamptz)
    RETURNS boolean
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_uuid_created_in';
COMMENT ON FUNCTION @extschema@.id_created_in(uuid, timestamptz, timestamptz) IS
    'since <= extract_timestamp(id) < until, as a range that an index on id can serve';

CREATE FUNCTION @extschema@.id_created_in(id bigint, since timestamptz, until timestamptz)
    RETURNS boolean
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_snowflake_created_in';
COMMENT ON FUNCTION @extschema@.id_created_in(bigint, timestamptz, timestamptz) IS
    'since <= extract_timestamp(id) < until, as a range that an index on id can serve';

