-- A default that is bound to PostgreSQL 18's own uuidv7().

CREATE FUNCTION _timeid.advise_on_built_in(columns _timeid.table_column[])
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT rel, name, 'built-in uuidv7()', format(
        'PostgreSQL''s own uuidv7() is slower. Call %s.gen_random_uuid_v7() in the default '
        'instead, or %1$s.uuidv7(shift) for a shifted time. Stored ids stay valid.',
        _timeid.extension_schema())
    FROM unnest(columns) WHERE NOT is_in_partition AND 'built-in uuidv7' = ANY (calls)
$$;
COMMENT ON FUNCTION _timeid.advise_on_built_in IS 'Internal: a finding';

