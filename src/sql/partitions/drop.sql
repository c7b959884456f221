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

CREATE FUNCTION _timeid.stray_key(leaf regclass, key name, greatest_stray bigint, is_recheck boolean)
    RETURNS text LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_stray_key';
COMMENT ON FUNCTION _timeid.stray_key IS 'Internal: a uuid that is no UUIDv7, or so small a bigint';

CREATE FUNCTION _timeid.stray_key_in(parent regclass, partition regclass, greatest_stray bigint,
                                     is_recheck boolean)
    RETURNS text LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '10s'
    SET row_security = off
AS $$
DECLARE
    key constant name := _timeid.partition_key(parent);
    leaf record;
    stray text;
BEGIN
    FOR leaf IN
        SELECT relid, amname = 'heap' AS is_ordinary
        FROM pg_partition_tree(partition) JOIN pg_class ON pg_class.oid = relid
        LEFT JOIN pg_am ON pg_am.oid = relam WHERE isleaf
    LOOP
        IF leaf.is_ordinary THEN
            stray := _timeid.stray_key(leaf.relid, key, greatest_stray, is_recheck);
        ELSIF NOT is_recheck THEN
            EXECUTE _timeid.query(
                'SELECT %I FROM %s WHERE %s LIMIT 1', key, leaf.relid,
                CASE _timeid.partition_key_type(parent)
                    WHEN 'uuid'::regtype THEN format('NOT _timeid.is_uuidv7(%I)', key)
                    ELSE format('%I <= %s', key, greatest_stray) END) INTO stray;
        END IF;
        EXIT WHEN stray IS NOT NULL;
    END LOOP;
    RETURN stray;
END
$$;
COMMENT ON FUNCTION _timeid.stray_key_in IS 'Internal: the same, for a partition of any kind';

CREATE FUNCTION _timeid.has_own_snowflakes(parent regclass) RETURNS boolean
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT EXISTS (
        SELECT FROM pg_partitioned_table
        JOIN pg_attribute ON (attrelid, attnum) = (partrelid, partattrs[0])
        JOIN pg_type ON pg_type.oid = atttypid
        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum),
        coalesce(adbin, typdefaultbin) tree
        WHERE partrelid = parent AND _timeid.kinds_called(tree) = '{snowflake}'
            AND tree::text NOT LIKE '%OPEXPR%')
$$;
COMMENT ON FUNCTION _timeid.has_own_snowflakes IS 'Internal: whether its default is snowflake_next()';

-- A shard's counter starts at or near a round number. About one Snowflake in 700 is as near.
CREATE FUNCTION _timeid.is_near_round_number(key bigint) RETURNS boolean
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT bool_or(key % width < width / 4096)
    FROM unnest(ARRAY[2::numeric ^ 46, 2::numeric ^ 48, 2::numeric ^ 56, 1e14, 1e15, 1e17]) width
$$;
COMMENT ON FUNCTION _timeid.is_near_round_number IS 'Internal: in binary or in decimal';

-- As Snowflakes, the greatest shard's keys date from the present sooner or later. So ask the lowest.
CREATE FUNCTION _timeid.starts_with_shards(parent regclass) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    key constant name := _timeid.partition_key(parent);
    least_from constant text := 'SELECT min(%1$I) FROM %2$s WHERE %1$I >= $1';
    half_narrowest_shard constant bigint := 1::bigint << 45;
    lowest bigint;
    next_lowest bigint;
BEGIN
    EXECUTE _timeid.query(least_from, key, parent)
        INTO lowest USING _timeid.snowflake_min(_timeid.end_of_counters());
    EXECUTE _timeid.query(least_from, key, parent)
        INTO next_lowest USING lowest + half_narrowest_shard;
    RETURN _timeid.is_near_round_number(lowest) AND _timeid.is_near_round_number(next_lowest);
END
$$;
COMMENT ON FUNCTION _timeid.starts_with_shards IS 'Internal: whether two runs of keys start so';

-- Any other bigint may be a counter's, random, or of another layout. Its time is trusted only if
-- the greatest key's is about the present, and even then its age is counted from that key.
CREATE FUNCTION _timeid.surely_before(parent regclass, before timestamptz) RETURNS timestamptz
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    newest bigint;
BEGIN
    IF _timeid.partition_key_type(parent) = 'uuid'::regtype OR _timeid.has_own_snowflakes(parent)
        OR before = 'infinity' THEN
        RETURN before;
    END IF;
    EXECUTE _timeid.query(
        'SELECT max(%I) FROM %s', _timeid.partition_key(parent), parent) INTO newest;
    IF newest IS NULL OR newest < 0 THEN
        RETURN '-infinity';
    ELSIF _timeid.extract_timestamp(newest) NOT BETWEEN before AND now() + interval '1 day' THEN
        RETURN '-infinity';
    ELSIF _timeid.starts_with_shards(parent) THEN
        RETURN '-infinity';
    END IF;
    RETURN before - interval '1 s'
        * greatest(date_part('epoch', now() - _timeid.extract_timestamp(newest)), 0);
END
$$;
COMMENT ON FUNCTION _timeid.surely_before IS 'Internal: keys before this time are before that one';

CREATE FUNCTION _timeid.is_spared(parent regclass, partition regclass, starts timestamptz,
                                  ends timestamptz, surely_before timestamptz, is_recheck boolean)
    RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    counters_end constant timestamptz := _timeid.end_of_counters();
    stray text;
BEGIN
    IF EXISTS (SELECT FROM pg_partition_tree(partition) JOIN pg_class ON oid = relid
               WHERE NOT pg_has_role(relowner, 'USAGE')) THEN
        RAISE WARNING insufficient_privilege USING
            MESSAGE = format('sparing partition %s, which belongs to another role', partition),
            HINT = 'Give it the owner of its parent.';
        RETURN true;
    ELSIF _timeid.partition_key_type(parent) = 'uuid'::regtype THEN
        stray := _timeid.stray_key_in(parent, partition, 0, is_recheck);
        IF stray IS NOT NULL THEN
            RAISE WARNING USING
                MESSAGE = format('sparing partition %s, since its key %s is no UUIDv7',
                                 partition, stray),
                DETAIL = 'The age of that row is unknown.',
                HINT = format('Delete the rows WHERE NOT is_uuidv7(%I), or give them new keys.',
                              _timeid.partition_key(parent));
        END IF;
    -- One that only a counter could fill may be waiting for its rows.
    ELSIF ends < counters_end OR starts < counters_end AND _timeid.stray_key_in(
        parent, partition, _timeid.snowflake_min(counters_end) - 1, is_recheck) IS NOT NULL THEN
        RAISE WARNING USING
            MESSAGE = format('sparing partition %s, whose keys seem to come from a counter', partition),
            DETAIL = 'As Snowflakes they would date from the first day of 2024, so their age is unknown.',
            HINT = 'Drop it yourself once its rows have expired.';
        RETURN true;
    ELSIF ends > surely_before THEN
        stray := _timeid.stray_key_in(parent, partition, 9223372036854775807, is_recheck);
        IF stray IS NOT NULL THEN
            RAISE WARNING USING
                MESSAGE = format('sparing partition %s, whose age is unknown', partition),
                DETAIL = 'The key''s default is not snowflake_next(), and the table''s keys do '
                    'not look like Snowflakes that reach up to the present.',
                HINT = 'If the keys are timeid''s Snowflakes, make snowflake_next() their '
                    'default. Otherwise drop the partition yourself.';
        END IF;
    END IF;
    RETURN stray IS NOT NULL;
END
$$;
COMMENT ON FUNCTION _timeid.is_spared IS 'Internal: warns of a partition that may hold a newer row';

-- Dropping locks each dependent object too, and an array type and a TOAST index that hang on those.
CREATE FUNCTION _timeid.locks_to_remove(partitions regclass[], keep_tables boolean) RETURNS numeric
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT sum(1 + (SELECT count(*) FROM pg_index WHERE indrelid = partition)
        + CASE WHEN keep_tables THEN 0 ELSE (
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
