-- Listing partitions.

CREATE FUNCTION @extschema@.timeid_partitions(parent regclass)
    RETURNS TABLE (partition regclass, since timestamptz, until timestamptz)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT partition, starts, ends
    FROM _timeid.partition_ranges(parent, _timeid.partition_key_type(parent))
    UNION ALL
    SELECT partition, NULL, NULL FROM _timeid.default_partition(parent) partition
    WHERE partition IS NOT NULL
    ORDER BY 2, 3, 1
$$;
COMMENT ON FUNCTION @extschema@.timeid_partitions(regclass) IS
    'The partitions of a table on a UUIDv7 or Snowflake key, and the times that each holds';

