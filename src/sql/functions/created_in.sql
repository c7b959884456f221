-- Time ranges as key ranges.

CREATE FUNCTION _timeid.first_uuid_from(t timestamptz) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_first_uuid_from';
COMMENT ON FUNCTION _timeid.first_uuid_from(timestamptz) IS
    'Internal: the least UUIDv7 that is not before a time; the max UUID if there is none';

CREATE FUNCTION _timeid.first_snowflake_from(t timestamptz) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_first_snowflake_from';
COMMENT ON FUNCTION _timeid.first_snowflake_from(timestamptz) IS
    'Internal: the least Snowflake that is not before a time; NULL if there is none';

CREATE FUNCTION _timeid.last_snowflake_before(t timestamptz) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_last_snowflake_before';
COMMENT ON FUNCTION _timeid.last_snowflake_before(timestamptz) IS
    'Internal: the greatest Snowflake that is before a time; -1 if there is none';

-- The planner sees a key range only if it can inline these two. So they are not STRICT, set no
-- search_path, and use each bound once. IS NOT NULL leaves row estimates alone, where a boolean
-- function would cut them to a third.

CREATE FUNCTION @extschema@.id_created_in(id uuid, since timestamptz, until timestamptz)
    RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT id OPERATOR(pg_catalog.>=) _timeid.first_uuid_from(since)
        AND id OPERATOR(pg_catalog.<) _timeid.first_uuid_from(until)
        AND _timeid.extract_timestamp(id) IS NOT NULL
$$;
COMMENT ON FUNCTION @extschema@.id_created_in(uuid, timestamptz, timestamptz) IS
    'since <= extract_timestamp(id) < until, as a range that an index on id can serve';

CREATE FUNCTION @extschema@.id_created_in(id bigint, since timestamptz, until timestamptz)
    RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT id OPERATOR(pg_catalog.>=) _timeid.first_snowflake_from(since)
        AND id OPERATOR(pg_catalog.<=) _timeid.last_snowflake_before(until)
$$;
COMMENT ON FUNCTION @extschema@.id_created_in(bigint, timestamptz, timestamptz) IS
    'since <= extract_timestamp(id) < until, as a range that an index on id can serve';

