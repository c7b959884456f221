-- A Snowflake default on a column that holds ids of another layout, which ours will run into.

CREATE FUNCTION _timeid.advise_on_future_ids(columns _timeid.table_column[])
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    -- An attached table has no default of its own. pg_partition_tree would wait for locks.
    WITH RECURSIVE filled (rel, name) AS (
        SELECT rel::oid, name FROM unnest(columns)
        WHERE type = 'bigint'::regtype AND calls = '{snowflake}'
        UNION
        SELECT inhrelid, name FROM filled JOIN pg_inherits ON inhparent = rel
        JOIN pg_class ON oid = inhrelid AND relispartition
    ), leaves AS MATERIALIZED (
        SELECT rel, name, attnum
        FROM filled JOIN pg_attribute ON (attrelid, attname) = (rel, name)
        JOIN pg_class ON oid = rel AND relkind = 'r')
    SELECT coalesce(pg_partition_root(rel), rel), name, finding, advice
    FROM leaves, _timeid.probed(
        _timeid.has_key_between(
            rel, attnum, _timeid.first_snowflake_from(now() + '1 day'), 9223372036854775807),
        rel, name, 'ids far in the future', format(
            'New ids sort before them, and may one day collide with them. If they have another '
            'layout, carry on in it: DEFAULT %1$s.snowflake_convert(%1$s.snowflake_next(), '
            '''layout@epoch'').', _timeid.extension_schema()))
$$;
COMMENT ON FUNCTION _timeid.advise_on_future_ids IS 'Internal: a finding';
