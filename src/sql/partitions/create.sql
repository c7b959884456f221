-- Creating partitions.

CREATE FUNCTION _timeid.create_partitions(parent regclass, origin timestamptz, step interval,
                                          since timestamptz, until timestamptz, patience interval)
    RETURNS SETOF text LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    key_type constant regtype := _timeid.partition_key_type(parent);
    parent_class constant pg_class := (SELECT pg_class FROM pg_class WHERE oid = parent);
    storage constant text := _timeid.partition_storage_sql(parent);
    has_default constant boolean := _timeid.default_partition(parent) IS NOT NULL;
    -- A client that held the parent would wait for the default partition, and we for the parent.
    -- An event trigger must be able to tell a partition from a plain table.
    stops_clients constant boolean :=
        has_default OR EXISTS (SELECT FROM pg_event_trigger WHERE evtenabled <> 'D');
    is_first boolean := true;
    missing record;
    child text;
BEGIN
    FOR missing IN
        SELECT * FROM _timeid.missing_partitions(parent, key_type, origin, step, since, until)
    LOOP
        IF is_first AND stops_clients THEN
            PERFORM _timeid.lock_out_clients(parent, '{}', patience);
        ELSIF is_first THEN
            PERFORM _timeid.take_locks(array_remove(_timeid.tables_to_lock(parent, '{}'), parent),
                                       patience, spares_readers => true);
        END IF;
        is_first := false;
        child := _timeid.partition_name(parent_class, missing.starts);
        -- Each subtransaction makes all later ones slower, so only where there can be a need.
        IF NOT has_default THEN
            PERFORM _timeid.add_partition(
                parent_class, storage, child, missing.low, missing.high, stops_clients);
            RETURN NEXT child;
            CONTINUE;
        END IF;

        BEGIN
            PERFORM _timeid.add_partition(
                parent_class, storage, child, missing.low, missing.high, is_locked => true);
            RETURN NEXT child;
        EXCEPTION WHEN check_violation THEN
            -- An error would stop a daily job for good.
            RAISE WARNING check_violation USING
                MESSAGE = format('skipping partition %s', child),
                DETAIL = format('The default partition of %s has rows with keys from %s to %s.',
                                parent, missing.low, missing.high),
                HINT = 'timeid_drain_default_partition() moves them.';
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION _timeid.create_partitions IS
    'Internal: those that are missing between two times';
