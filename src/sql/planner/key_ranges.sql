-- Time ranges as key ranges. The planner puts these functions into users' queries, so an update
-- replaces them in place: see update/drop_internals.sql.

CREATE FUNCTION _timeid.first_uuid_from(t timestamptz) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    AS 'MODULE_PATHNAME', 'timeid_first_uuid_from';
COMMENT ON FUNCTION _timeid.first_uuid_from(timestamptz) IS
    'Internal: the least UUIDv7 that is not before a time; the max UUID if there is none';

CREATE FUNCTION _timeid.first_snowflake_from(t timestamptz) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    AS 'MODULE_PATHNAME', 'timeid_first_snowflake_from';
COMMENT ON FUNCTION _timeid.first_snowflake_from(timestamptz) IS
    'Internal: the least Snowflake that is not before a time; NULL if there is none';

CREATE FUNCTION _timeid.last_snowflake_before(t timestamptz) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE
    AS 'MODULE_PATHNAME', 'timeid_last_snowflake_before';
COMMENT ON FUNCTION _timeid.last_snowflake_before(timestamptz) IS
    'Internal: the greatest Snowflake that is before a time; -1 if there is none';

CREATE FUNCTION _timeid.just_after(t timestamptz) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_just_after';
COMMENT ON FUNCTION _timeid.just_after IS 'Internal: the next microsecond, if there is one';

CREATE FUNCTION _timeid.key_at_cursor(t timestamptz, id uuid) RETURNS uuid
    LANGUAGE c IMMUTABLE LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_uuid_at_cursor';
COMMENT ON FUNCTION _timeid.key_at_cursor(timestamptz, uuid) IS
    'Internal: the key that divides the rows as (t, id) does';

CREATE FUNCTION _timeid.key_at_cursor(t timestamptz, id bigint) RETURNS bigint
    LANGUAGE c IMMUTABLE LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_snowflake_at_cursor';
COMMENT ON FUNCTION _timeid.key_at_cursor(timestamptz, bigint) IS
    'Internal: the key that divides the rows as (t, id) does';

CREATE FUNCTION _timeid.as_timestamptz(t timestamp) RETURNS timestamptz
    LANGUAGE c STABLE STRICT LEAKPROOF PARALLEL SAFE
    AS 'MODULE_PATHNAME', 'timeid_timestamp_as_timestamptz';
COMMENT ON FUNCTION _timeid.as_timestamptz(timestamp) IS 'Internal: a cast that never fails';

CREATE FUNCTION _timeid.as_timestamptz(t date) RETURNS timestamptz
    LANGUAGE c STABLE STRICT LEAKPROOF PARALLEL SAFE
    AS 'MODULE_PATHNAME', 'timeid_date_as_timestamptz';
COMMENT ON FUNCTION _timeid.as_timestamptz(date) IS 'Internal: a cast that never fails';

CREATE FUNCTION _timeid.range_bound(r tstzrange, is_upper boolean) RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_range_bound';
COMMENT ON FUNCTION _timeid.range_bound IS
    'Internal: the first time in a range, or the first after it; NULL if it is empty';

CREATE FUNCTION _timeid.midnight(day date, days_later integer, is_latest boolean)
    RETURNS timestamptz
    LANGUAGE c STABLE STRICT LEAKPROOF PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_midnight';
COMMENT ON FUNCTION _timeid.midnight(date, integer, boolean) IS
    'Internal: the earliest or latest time at which a day may begin';

CREATE FUNCTION _timeid.midnight(day date, days_later integer, is_latest boolean, zone text)
    RETURNS timestamptz
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_midnight';
COMMENT ON FUNCTION _timeid.midnight(date, integer, boolean, text) IS
    'Internal: the earliest or latest time at which a day may begin in a time zone';

CREATE FUNCTION _timeid.time_support(internal) RETURNS internal
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_time_support';
COMMENT ON FUNCTION _timeid.time_support IS 'Internal: marks extract_timestamp for the planner';

CREATE FUNCTION _timeid.created_in_support(internal) RETURNS internal
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_created_in_support';
COMMENT ON FUNCTION _timeid.created_in_support IS 'Internal: marks id_created_in for the planner';

ALTER FUNCTION @extschema@.extract_timestamp(uuid) SUPPORT _timeid.time_support;
ALTER FUNCTION @extschema@.extract_timestamp(bigint) SUPPORT _timeid.time_support;
ALTER FUNCTION @extschema@.id_created_in(uuid, timestamptz, timestamptz)
    SUPPORT _timeid.created_in_support;
ALTER FUNCTION @extschema@.id_created_in(bigint, timestamptz, timestamptz)
    SUPPORT _timeid.created_in_support;

