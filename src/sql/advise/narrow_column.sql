-- A Snowflake default on a column that cannot hold one.

CREATE FUNCTION _timeid.advise_on_narrow_column(columns _timeid.table_column[])
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT rel, name, 'Snowflake in a narrow column', format(
        'A Snowflake does not fit in type %s, so every insert that takes the default fails. Make it '
        'a bigint, online, with CALL %s.timeid_widen(%L, %L).',
        declared_type, _timeid.extension_schema(), rel, name)
    FROM unnest(columns)
    WHERE NOT is_in_partition AND type IN ('smallint'::regtype, 'integer'::regtype)
        AND 'snowflake' = ANY (calls) AND calls <@ '{snowflake, cast}'
$$;
COMMENT ON FUNCTION _timeid.advise_on_narrow_column IS 'Internal: a finding';

