-- A Snowflake default on a column that holds ids of another layout, which ours will run into.

CREATE FUNCTION _timeid.advise_on_future_ids(columns _timeid.table_column[])
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT DISTINCT coalesce(pg_partition_root(rel), rel), name, 'ids far in the future', format(
        'New ids sort before them, and may one day collide with them. If they have another layout, '
        'carry on in it: DEFAULT %1$s.snowflake_convert(%1$s.snowflake_next(), ''layout@epoch'').',
        _timeid.home())
    FROM unnest(columns)
    WHERE CASE WHEN type = 'bigint'::regtype AND calls = '{snowflake}' THEN _timeid.has_key_between(
        rel, attnum, _timeid.first_snowflake_from(now() + interval '1 day'), 9223372036854775807) END
$$;
COMMENT ON FUNCTION _timeid.advise_on_future_ids IS 'Internal: a finding';

