-- A counter's ids in a table that is partitioned by the time in its key.

CREATE FUNCTION _timeid.advise_on_counter_in_partition(columns _timeid.table_column[])
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH earliest AS MATERIALIZED (
        SELECT parent, name, partition, attnum
        FROM _timeid.tables_partitioned_by_time(columns), _timeid.partition_ranges(parent, key_type)
        JOIN pg_attribute ON attrelid = partition
        WHERE attname = name AND key_type = 'bigint'::regtype
            AND starts < _timeid.end_of_counters())
    SELECT parent, name, finding, advice
    FROM earliest, _timeid.probed(
        _timeid.has_key_between(
            partition, attnum, 0::bigint, _timeid.snowflake_min(_timeid.end_of_counters()) - 1),
        partition, name, 'counter ids in a time partition', format(
            'The ids in %s tell no time, so retention spares it. Drop it yourself once its rows '
            'have expired, and give new rows the default %s.snowflake_next().',
            partition, _timeid.extension_schema()))
$$;
COMMENT ON FUNCTION _timeid.advise_on_counter_in_partition IS 'Internal: a finding';
