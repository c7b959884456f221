-- A table that is partitioned by time, and has no partition for the days to come.

CREATE FUNCTION _timeid.tables_partitioned_by_time(columns _timeid.table_column[])
    RETURNS TABLE (parent regclass, name name, key_type regtype)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT partrelid::regclass, attname, opcintype::regtype
    FROM pg_partitioned_table
    JOIN pg_opclass ON pg_opclass.oid = partclass[0]
    JOIN pg_attribute ON (attrelid, attnum) = (partrelid, partattrs[0])
    WHERE CASE WHEN partstrat = 'r' AND partnatts = 1 AND opcdefault
                   AND opcintype IN ('uuid'::regtype, 'bigint'::regtype)
                   AND (attrelid, attnum) NOT IN (
                       SELECT rel, attnum FROM unnest(columns)
                       WHERE 'other layout' = ANY (calls)) THEN
        (attrelid, attnum) IN (SELECT rel, attnum FROM unnest(columns) WHERE is_time_ordered)
        -- Where the application makes the keys, only the bounds tell: whole seconds of our time.
        OR EXISTS (SELECT FROM _timeid.partition_ranges(partrelid, opcintype)
                   WHERE ends = date_trunc('second', ends)
                       AND ends BETWEEN '2024-02-01Z' AND now() + '30 years')
    END
$$;
COMMENT ON FUNCTION _timeid.tables_partitioned_by_time IS
    'Internal: by range, on a time-ordered key';

CREATE FUNCTION _timeid.partitions_left(parent regclass, key_type regtype)
    RETURNS TABLE (ends timestamptz, time_left float8, last_step float8)
    LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp
AS $$
    WITH ranges AS (
        SELECT *, lead(starts) OVER (ORDER BY starts, ends) AS next
        FROM _timeid.partition_ranges(parent, key_type) WHERE ends > now()
    ), last AS (
        SELECT starts, ends FROM ranges
        WHERE next IS DISTINCT FROM ends AND (SELECT min(starts) FROM ranges) <= now()
        ORDER BY ends LIMIT 1)
    SELECT ends, coalesce(date_part('epoch', ends) - date_part('epoch', now()), 0),
           coalesce(date_part('epoch', ends) - date_part('epoch', greatest(starts, 'epoch')), 0)
    FROM (SELECT) always LEFT JOIN last ON true
$$;
COMMENT ON FUNCTION _timeid.partitions_left IS
    'Internal: up to the first gap, in seconds; NULL and zeros if none holds the present';

CREATE FUNCTION _timeid.advise_on_partitions_running_out(columns _timeid.table_column[])
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT parent, name, 'partitions running out', format(
        '%s. Have a daily job call %s.timeid_maintain_partitions().',
        coalesce('They end at ' || ends, 'No partition holds the present'),
        _timeid.extension_schema())
    FROM _timeid.tables_partitioned_by_time(columns), _timeid.partitions_left(parent, key_type)
    WHERE time_left <= least(last_step, date_part('epoch', interval '3 days'))
$$;
COMMENT ON FUNCTION _timeid.advise_on_partitions_running_out IS 'Internal: a finding';

