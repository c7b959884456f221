-- Each call has a plan, which lists the same steps. The plans look for links in the caller's
-- search_path, so they fix none, and qualify every name.

CREATE PROCEDURE @extschema@.timeid_widen(
    tbl regclass, column_name name DEFAULT NULL, links text[] DEFAULT '{}',
    swap boolean DEFAULT true)
    LANGUAGE c AS 'MODULE_PATHNAME', 'timeid_widen';
COMMENT ON PROCEDURE @extschema@.timeid_widen(regclass, name, text[], boolean) IS
    'Makes an integer column and its links bigint, online';

CREATE FUNCTION @extschema@.timeid_widen_plan(
    tbl regclass, column_name name DEFAULT NULL, links text[] DEFAULT '{}',
    swap boolean DEFAULT true)
    RETURNS TABLE (step integer, purpose text, statement text) LANGUAGE sql
AS $$
    SELECT * FROM _timeid.listed(tbl, _timeid.steps_to_widen(tbl, column_name, links, swap))
$$;
COMMENT ON FUNCTION @extschema@.timeid_widen_plan(regclass, name, text[], boolean) IS
    'The steps that remain of timeid_widen()';

CREATE PROCEDURE @extschema@.timeid_migrate(
    tbl regclass, created_at name, scheme text DEFAULT 'uuidv7_mixed', links text[] DEFAULT '{}',
    not_links text[] DEFAULT '{}', salt text DEFAULT NULL, time_zone text DEFAULT NULL,
    swap boolean DEFAULT true)
    LANGUAGE c AS 'MODULE_PATHNAME', 'timeid_migrate';
COMMENT ON PROCEDURE @extschema@.timeid_migrate(
    regclass, name, text, text[], text[], text, text, boolean) IS
    'Moves a primary key and its links to UUIDv7 or another scheme, online';

CREATE FUNCTION @extschema@.timeid_migration_plan(
    tbl regclass, created_at name, scheme text DEFAULT 'uuidv7_mixed', links text[] DEFAULT '{}',
    not_links text[] DEFAULT '{}', salt text DEFAULT NULL, time_zone text DEFAULT NULL,
    swap boolean DEFAULT true)
    RETURNS TABLE (step integer, purpose text, statement text) LANGUAGE sql
AS $$
    SELECT * FROM _timeid.listed(tbl, _timeid.steps_to_migrate(
        tbl, created_at, scheme, links, not_links, salt, time_zone, swap))
$$;
COMMENT ON FUNCTION @extschema@.timeid_migration_plan(
    regclass, name, text, text[], text[], text, text, boolean) IS
    'The steps that remain of timeid_migrate()';

