-- A plan that nobody is running.

CREATE FUNCTION _timeid.advise_on_unfinished_plan()
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT relation, NULL::name, 'unfinished plan', format(
        'It began on %s, takes %s, and %s. Repeat its call to finish it, or run the statement of '
        '%s.timeid_migration_undo_plan(%L).',
        started::date, pg_size_pretty(copy_bytes + log_bytes),
        CASE step WHEN 'finish' THEN 'has steps left after its swap'
                  WHEN 'swap' THEN 'has each write made twice'
                  ELSE 'logs each write' END,
        _timeid.extension_schema(), relation)
    FROM _timeid.unfinished_plans() WHERE NOT is_running
$$;
COMMENT ON FUNCTION _timeid.advise_on_unfinished_plan IS 'Internal: a finding';

