-- A table whose bigint keys may not be Snowflakes, and whose greatest is not of the present.

CREATE FUNCTION _timeid.advise_on_retention_held_back()
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH parents AS MATERIALIZED (
        SELECT partrelid::regclass AS parent, _timeid.partition_key(partrelid) AS key
        FROM pg_partitioned_table JOIN pg_opclass ON oid = partclass[0]
        WHERE (partstrat, partnatts, opcintype) = ('r', 1, 'bigint'::regtype) AND opcdefault
            AND partattrs[0] <> 0 AND NOT _timeid.has_own_snowflakes(partrelid)
    ), leaves AS MATERIALIZED (
        SELECT parent, key, attrelid, attnum, starts, ends
        FROM parents, LATERAL (
            SELECT partition, starts, ends FROM _timeid.partition_ranges(parent, 'bigint')
            UNION ALL
            SELECT _timeid.default_partition(parent), NULL, NULL) partitions
        JOIN pg_attribute ON attrelid = partition WHERE attname = key
    ), recent (since, future) AS (
        SELECT now() - interval '2 days', _timeid.snowflake_max(now() + interval '1 day')
    )
    SELECT parent, key, 'retention held back', format(
        'Its default is not %1$s.snowflake_next(), so retention counts from its greatest key. As a '
        'Snowflake that is over two days old, or from the future. If these are Snowflakes, make '
        'that the default. If not, drop its partitions yourself.', _timeid.extension_schema())
    FROM parents, recent
    WHERE EXISTS (
        SELECT FROM leaves WHERE leaves.parent = parents.parent AND CASE
            -- Only our own bounds are whole seconds.
            WHEN ends = date_trunc('second', ends) AND ends < since THEN _timeid.has_key_between(
                attrelid, attnum, _timeid.snowflake_min(_timeid.end_of_counters()),
                _timeid.snowflake_min(since)) END)
    AND (NOT EXISTS (
        SELECT FROM leaves WHERE leaves.parent = parents.parent AND CASE
            WHEN (ends < since) IS NOT TRUE THEN _timeid.has_key_between(
                attrelid, attnum, _timeid.snowflake_min(since), future) IS NOT FALSE END)
    OR EXISTS (
        SELECT FROM leaves WHERE leaves.parent = parents.parent AND CASE
            WHEN (ends < now()) IS NOT TRUE THEN _timeid.has_key_between(
                attrelid, attnum, future, 9223372036854775807) END))
$$;
COMMENT ON FUNCTION _timeid.advise_on_retention_held_back IS 'Internal: a finding';

