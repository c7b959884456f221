-- The plans. Those that take links look for them in the caller's search_path, so they fix none, and
-- qualify every name.

CREATE FUNCTION @extschema@.timeid_widen_plan(
    tbl regclass, column_name name DEFAULT NULL, links text[] DEFAULT '{}')
    RETURNS TABLE (step integer, purpose text, statement text) LANGUAGE sql
AS $$
    SELECT ordinality::integer, purpose, statement
    FROM _timeid.migration_steps(tbl, 'widen', column_name, NULL, links,
                                 pg_catalog.current_schemas(true))
        WITH ORDINALITY
$$;
COMMENT ON FUNCTION @extschema@.timeid_widen_plan(regclass, name, text[]) IS
    'The statements that remain to make an integer column and its links bigint, online';

CREATE FUNCTION @extschema@.timeid_migration_plan(tbl regclass, created_at name, scheme text,
                                                  links text[])
    RETURNS TABLE (step integer, purpose text, statement text) LANGUAGE sql
AS $$
    SELECT ordinality::integer, purpose, statement
    FROM _timeid.migration_steps(tbl, _timeid.checked_scheme(scheme), NULL, created_at, links,
                                 pg_catalog.current_schemas(true)) WITH ORDINALITY
$$;
COMMENT ON FUNCTION @extschema@.timeid_migration_plan(regclass, name, text, text[]) IS
    'The statements that remain to move a primary key, its links and some more columns, online';

CREATE FUNCTION @extschema@.timeid_migration_plan(tbl regclass, created_at name, scheme text)
    RETURNS TABLE (step integer, purpose text, statement text)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ordinality::integer, purpose, statement
    FROM _timeid.migration_steps(tbl, _timeid.checked_scheme(scheme), NULL, created_at, '{}', '{}')
        WITH ORDINALITY
$$;
COMMENT ON FUNCTION @extschema@.timeid_migration_plan(regclass, name, text) IS
    'The statements that remain to move a primary key and its links to another scheme, online';

CREATE FUNCTION @extschema@.timeid_migration_plan(tbl regclass, created_at name)
    RETURNS TABLE (step integer, purpose text, statement text)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ordinality::integer, purpose, statement
    FROM _timeid.migration_steps(tbl, 'uuidv7', NULL, created_at, '{}', '{}') WITH ORDINALITY
$$;
COMMENT ON FUNCTION @extschema@.timeid_migration_plan(regclass, name) IS
    'The statements that remain to move a primary key and its links to UUIDv7, online';

CREATE FUNCTION @extschema@.timeid_migration_undo_plan(tbl regclass)
    RETURNS TABLE (step integer, purpose text, statement text)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 1, CASE phase WHEN 's' THEN 'forget the steps that remain after the swap'
                   ELSE 'remove all that the migration has added' END, _timeid.step_sql($1, 'undo')
    FROM _timeid.read_state($1) WHERE _timeid.plan_schema($1) IS NOT NULL
$$;
COMMENT ON FUNCTION @extschema@.timeid_migration_undo_plan(regclass) IS
    'The statement that backs out of a plan before its swap';

