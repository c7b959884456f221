-- The functions for partitions, each of which works in its caller's transaction; and the daily call.

CREATE FUNCTION @extschema@.timeid_create_partitions(
    parent regclass, step interval, since timestamptz, until timestamptz) RETURNS SETOF text
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    key_type constant regtype := _timeid.partition_key_type(parent);
BEGIN
    PERFORM _timeid.check_step(step);
    -- These refuse a time that the key cannot hold.
    PERFORM _timeid.bound_at(key_type, since), _timeid.bound_at(key_type, until);
    IF until < since THEN
        RAISE invalid_parameter_value USING MESSAGE = 'until must not be earlier than since';
    ELSIF until = since THEN
        RETURN;
    END IF;

    PERFORM _timeid.lock_partitions(parent);
    RETURN QUERY SELECT _timeid.create_partitions(
        parent, _timeid.partition_origin(parent, key_type, step, since, until), step, since, until,
        _timeid.callers_patience());
END
$$;
COMMENT ON FUNCTION
    @extschema@.timeid_create_partitions(regclass, interval, timestamptz, timestamptz) IS
    'Creates the missing range partitions on a UUIDv7 or Snowflake key, and returns their names';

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


CREATE FUNCTION @extschema@.timeid_drop_partitions(
    parent regclass, before timestamptz, keep_tables boolean DEFAULT false) RETURNS SETOF text
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    surely_before timestamptz;
    expired regclass[];
BEGIN
    PERFORM _timeid.partition_key_type(parent), _timeid.lock_partitions(parent);
    surely_before := _timeid.surely_before(parent, before);
    expired := ARRAY(
        SELECT partition FROM _timeid.expired_partitions(parent, '-infinity', before)
        WHERE NOT _timeid.is_spared(parent, partition, starts, ends, surely_before, false)
        ORDER BY starts);
    -- With nothing to drop, a daily job holds up no reader or writer.
    IF expired = '{}' THEN
        RETURN;
    END IF;
    PERFORM _timeid.check_lock_count(_timeid.locks_to_remove(expired, keep_tables),
                                     'Call timeid_maintain_partitions(), give an earlier time first');
    PERFORM _timeid.lock_out_clients(parent, expired, _timeid.callers_patience());

    -- Again, since only these locks keep out a new row.
    RETURN QUERY SELECT _timeid.remove_partition(parent, partition, keep_tables)
    FROM (SELECT partition FROM _timeid.expired_partitions(parent, '-infinity', before)
          WHERE CASE WHEN partition = ANY (expired)
              THEN NOT _timeid.is_spared(parent, partition, starts, ends, surely_before, true) END
          ORDER BY starts) removable;
END
$$;
COMMENT ON FUNCTION @extschema@.timeid_drop_partitions(regclass, timestamptz, boolean) IS
    'Drops or detaches the partitions that lie wholly before a time, and returns their names';

CREATE FUNCTION @extschema@.timeid_drain_default_partition(parent regclass, step interval)
    RETURNS SETOF text
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    batch regclass[];
BEGIN
    PERFORM _timeid.partition_key_type(parent);
    LOOP
        batch := _timeid.drain(parent, step, NULL, _timeid.callers_patience());
        EXIT WHEN batch IS NULL;
        RETURN QUERY SELECT unnest(batch)::text;
    END LOOP;
END
$$;
COMMENT ON FUNCTION @extschema@.timeid_drain_default_partition(regclass, interval) IS
    'Moves the time-ordered rows of the default partition into new partitions, and returns their names';

CREATE PROCEDURE @extschema@.timeid_maintain_partitions(
    parent regclass, step interval, ahead interval, retain interval DEFAULT NULL)
    LANGUAGE c AS 'MODULE_PATHNAME', 'timeid_maintain_partitions';
COMMENT ON PROCEDURE @extschema@.timeid_maintain_partitions(
    regclass, interval, interval, interval) IS
    'The daily job: drains the default partition, creates partitions ahead, and drops expired ones';

CREATE PROCEDURE @extschema@.timeid_partition_table(
    tbl regclass, step interval, swap boolean DEFAULT true)
    LANGUAGE c AS 'MODULE_PATHNAME', 'timeid_partition_table';
COMMENT ON PROCEDURE @extschema@.timeid_partition_table(regclass, interval, boolean) IS
    'Partitions a table by the time in its key, online';

CREATE FUNCTION @extschema@.timeid_partition_plan(
    tbl regclass, step interval, swap boolean DEFAULT true)
    RETURNS TABLE (step integer, purpose text, statement text)
    LANGUAGE sql STRICT SET search_path = pg_catalog, pg_temp
    AS $$ SELECT * FROM _timeid.listed($1, _timeid.steps_to_partition($1, $2, $3)) $$;
COMMENT ON FUNCTION @extschema@.timeid_partition_plan(regclass, interval, boolean) IS
    'The steps that remain of timeid_partition_table()';

