-- Retention.

CREATE FUNCTION _timeid.expired_partitions(parent regclass, after timestamptz, before timestamptz)
    RETURNS TABLE (partition regclass, starts timestamptz, ends timestamptz)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT partition, starts, ends
    FROM _timeid.partition_ranges(parent, _timeid.partition_key_type(parent))
    -- A negative bigint has no time, and a partition without an end is still being filled.
    WHERE ends > after AND ends <= before AND isfinite(ends) ORDER BY starts
$$;
COMMENT ON FUNCTION _timeid.expired_partitions IS 'Internal: those that end between two times';

CREATE FUNCTION _timeid.is_spared(parent regclass, partition regclass, starts timestamptz,
                                  ends timestamptz)
    RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    has_counters boolean;
BEGIN
    IF starts >= _timeid.end_of_counters()
        OR _timeid.partition_key_type(parent) <> 'bigint'::regtype THEN
        RETURN false;
    END IF;
    -- One that only a counter could fill may be waiting for its rows.
    has_counters := ends < _timeid.end_of_counters() OR row_security_active(partition);
    IF NOT has_counters THEN
        PERFORM _timeid.load_index_expressions(partition);
        EXECUTE format('SELECT EXISTS (SELECT FROM %s WHERE %I < %s)', partition,
                       _timeid.partition_key(parent),
                       _timeid.snowflake_min(_timeid.end_of_counters()))
            INTO has_counters;
    END IF;
    IF has_counters THEN
        RAISE WARNING USING
            MESSAGE = format('sparing partition %s, whose keys seem to come from a counter', partition),
            DETAIL = 'As Snowflakes they would date from the first day of 2024, so their age is unknown.',
            HINT = 'Drop it yourself once its rows have expired.';
    END IF;
    RETURN has_counters;
END
$$;
COMMENT ON FUNCTION _timeid.is_spared IS 'Internal: warns of a partition whose keys tell no time';

-- Dropping locks each dependent object too, and an array type and a TOAST index that hang on those.
CREATE FUNCTION _timeid.locks_to_remove(partitions regclass[], keep_tables boolean) RETURNS numeric
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT sum(1 + (SELECT count(*) FROM pg_index WHERE indrelid = partition) + CASE WHEN keep_tables THEN 0 ELSE (
        SELECT 2 + count(DISTINCT (classid, objid)) FROM pg_depend
        WHERE (refclassid, refobjid) = ('pg_class'::regclass, partition)) END)
    FROM unnest(partitions) partition
$$;
COMMENT ON FUNCTION _timeid.locks_to_remove IS 'Internal: an estimate';

CREATE FUNCTION _timeid.remove_partition(parent regclass, partition regclass, keep_table boolean)
    RETURNS text LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    name constant text := partition;
BEGIN
    -- Unlike DROP, this checks that no foreign key leads to its rows.
    EXECUTE format('ALTER TABLE %s DETACH PARTITION %s', parent, partition);
    IF keep_table THEN
        -- They would let a cascade empty the archive, or let the archive block a delete.
        EXECUTE concat((
            SELECT string_agg(format('ALTER TABLE %s DROP CONSTRAINT %I;',
                                     conrelid::regclass, conname), '')
            FROM pg_constraint WHERE (contype, conparentid) = ('f', 0) AND conrelid IN (
                SELECT partition UNION SELECT relid FROM pg_partition_tree(partition))));
    ELSE
        EXECUTE format('DROP %sTABLE %s',
                       (SELECT 'FOREIGN ' FROM pg_class WHERE oid = partition AND relkind = 'f'),
                       partition);
    END IF;
    RETURN name;
END
$$;
COMMENT ON FUNCTION _timeid.remove_partition IS
    'Internal: drops or detaches one, and returns its name';
