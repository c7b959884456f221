-- A column that seems to hold a wide key's ids, has no foreign key, and is too narrow for them.

CREATE FUNCTION _timeid.advise_on_link_running_out()
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH keys AS MATERIALIZED (
        SELECT conrelid::regclass AS tbl, conkey[1] AS key, last_value
        FROM pg_constraint JOIN pg_attribute ON (attrelid, attnum) = (conrelid, conkey[1]),
             _timeid.sequences_of(conrelid, attnum), _timeid.last_value(sequence)
        WHERE contype = 'p' AND cardinality(conkey) = 1 AND attinhcount = 0 AND tie <> 'owned'
            AND _timeid.base_type(atttypid) = 'bigint'::regtype AND last_value > 2 ^ 30
    )
    SELECT DISTINCT rel, name, finding, advice
    FROM keys,
         _timeid.suspected_links(
             _timeid.find_columns(tbl, jsonb_build_object('scheme', 'widen', 'column', key))),
         -- Beside a type, it may hold only other tables' ids.
         _timeid.probed(
             is_named_for_it OR _timeid.has_key_between(rel, attnum, 1 << 30, 2147483647),
             rel, name, 'key running out', format(
                 'It has no foreign key, but seems to hold ids that are past half of its range. '
                 'To make it bigint, online, run: CALL %s.timeid_widen(%L, %L)',
                 _timeid.extension_schema(), rel, name))
    WHERE type = 'integer'::regtype
$$;
COMMENT ON FUNCTION _timeid.advise_on_link_running_out IS 'Internal: a finding';

