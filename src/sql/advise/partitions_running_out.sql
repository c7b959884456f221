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
                       SELECT rel, attnum FROM unnest(columns) WHERE 'other layout' = ANY (calls)) THEN
        (attrelid, attnum) IN (SELECT rel, attnum FROM unnest(columns) WHERE is_time_ordered)
        -- Where the application makes the keys, only the bounds tell: whole seconds of our time.
        OR EXISTS (SELECT FROM _timeid.partition_ranges(partrelid, opcintype)
                   WHERE ends = date_trunc('second', ends) AND ends BETWEEN '2024-02-01Z' AND now() + '30 years')
    END
$$;
COMMENT ON FUNCTION _timeid.tables_partitioned_by_time IS 'Internal: by range, on a time-ordered key';

CREATE FUNCTION _timeid.advise_on_partitions_running_out(columns _timeid.table_column[])
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT parent, name, 'partitions running out', format(
        '%s. Have a daily job call %s.timeid_maintain_partitions().',
        CASE WHEN last.ends IS NULL THEN 'No partition holds the present'
             ELSE format('They end at %s', last.ends) END, _timeid.extension_schema())
    FROM _timeid.tables_partitioned_by_time(columns)
    LEFT JOIN LATERAL (
        WITH ranges AS (
            SELECT *, lead(starts) OVER (ORDER BY starts, ends) AS next
            FROM _timeid.partition_ranges(parent, key_type) WHERE ends > now())
        SELECT starts, ends FROM ranges
        WHERE next IS DISTINCT FROM ends AND (SELECT min(starts) FROM ranges) <= now()
        ORDER BY ends LIMIT 1
    ) last ON true
    -- Within one step, or three days if that is less.
    WHERE last.ends IS NULL OR CASE WHEN isfinite(last.ends) THEN last.ends - now()
        < least(last.ends - greatest(last.starts, 'epoch'), interval '3 days') END
$$;
COMMENT ON FUNCTION _timeid.advise_on_partitions_running_out IS 'Internal: a finding';

