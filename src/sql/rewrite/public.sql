-- For a plan of any kind.

CREATE FUNCTION @extschema@.timeid_progress()
    RETURNS TABLE (relation regclass, step text, is_running boolean, started timestamptz,
                   copy_bytes bigint, log_bytes bigint)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
    AS $$ SELECT * FROM _timeid.unfinished_plans() $$;
COMMENT ON FUNCTION @extschema@.timeid_progress() IS
    'The plans that are under way in this database, and the disk that they take';

CREATE FUNCTION @extschema@.timeid_migration_undo_plan(tbl regclass)
    RETURNS TABLE (step integer, purpose text, statement text)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 1, CASE phase WHEN 's' THEN 'forget the steps that remain after the swap'
                   ELSE 'remove all that the migration has added' END,
           _timeid.step_sql($1, 'undo', '')
    FROM _timeid.read_state($1) WHERE _timeid.plan_schema($1) IS NOT NULL
$$;
COMMENT ON FUNCTION @extschema@.timeid_migration_undo_plan(regclass) IS
    'The statement that backs out of a plan before its swap';
