-- Retention.

CREATE FUNCTION @extschema@.timeid_drop_partitions(
    parent regclass, before timestamptz, keep_tables boolean DEFAULT false) RETURNS SETOF text
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    key_type CONSTANT regtype := _timeid.partition_key_type(parent);
    expired record;
BEGIN
    -- With nothing to drop, a daily job holds up no reader or writer.
    PERFORM _timeid.lock_partitions(parent, 'SHARE UPDATE EXCLUSIVE');
    FOR expired IN
        SELECT partition::text AS name, relkind
        FROM _timeid.partition_ranges(parent, key_type) JOIN pg_class ON oid = partition
        -- A negative bigint has no time, and a partition without an end is still being filled.
        WHERE ends <= before AND isfinite(ends) ORDER BY starts
    LOOP
        -- Unlike DROP, this checks that no foreign key leads to its rows.
        EXECUTE format('ALTER TABLE %s DETACH PARTITION %s', parent, expired.name);
        IF NOT keep_tables THEN
            EXECUTE format('DROP %sTABLE %s', CASE expired.relkind WHEN 'f' THEN 'FOREIGN ' END,
                           expired.name);
        END IF;
        RETURN NEXT expired.name;
    END LOOP;
END
$$;
COMMENT ON FUNCTION @extschema@.timeid_drop_partitions(regclass, timestamptz, boolean) IS
    'Drops or detaches the partitions that lie wholly before a time, and returns their names';

