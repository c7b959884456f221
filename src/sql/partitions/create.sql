-- Creating partitions.

CREATE FUNCTION @extschema@.timeid_create_partitions(
    parent regclass, step interval, since timestamptz, until timestamptz) RETURNS SETOF text
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    key_type CONSTANT regtype := _timeid.partition_key_type(parent);
    parent_class pg_class;
    storage text;
    missing record;
    child text;
BEGIN
    PERFORM _timeid.check_step(step);
    -- These refuse a time that the key cannot hold.
    PERFORM _timeid.bound_at(key_type, since), _timeid.bound_at(key_type, until);
    IF until < since THEN
        RAISE invalid_parameter_value USING MESSAGE = 'until must not be earlier than since';
    ELSIF until = since THEN
        RETURN;
    END IF;

    -- Other callers wait here; readers and writers do not.
    PERFORM _timeid.lock_partitions(parent, 'SHARE UPDATE EXCLUSIVE');
    SELECT * INTO STRICT parent_class FROM pg_class WHERE oid = parent;
    storage := _timeid.partition_storage_sql(parent);

    FOR missing IN
        SELECT * FROM _timeid.missing_partitions(
            parent, key_type, _timeid.partition_origin(parent, key_type, step, since, until), step,
            since, until)
    LOOP
        child := _timeid.partition_name(parent_class, missing.starts);
        -- Each subtransaction makes all later ones slower, so only where there can be a need.
        IF _timeid.default_partition(parent) IS NULL THEN
            PERFORM _timeid.add_partition(parent_class, storage, child, missing.low, missing.high);
            RETURN NEXT child;
            CONTINUE;
        END IF;
        BEGIN
            PERFORM _timeid.add_partition(parent_class, storage, child, missing.low, missing.high);
            RETURN NEXT child;
        EXCEPTION WHEN check_violation THEN
            -- An error would stop a daily job for good, and moving the rows locks everyone out.
            RAISE WARNING check_violation USING
                MESSAGE = format('skipping partition %s', child),
                DETAIL = format('The default partition of %s has rows with keys from %s to %s.',
                                parent, missing.low, missing.high),
                HINT = 'timeid_drain_default_partition() moves them.';
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION
    @extschema@.timeid_create_partitions(regclass, interval, timestamptz, timestamptz) IS
    'Creates the missing range partitions on a UUIDv7 or Snowflake key, and returns their names';

