-- Removes what a dump brings back of a plan of timeid 0.1.0 to 0.3.0 that was under way. The tables
-- keep their rows and their old keys. Run it in the restored database as their owner, before the
-- application starts:
--
--     psql -1 -v ON_ERROR_STOP=1 -f remove_old_plans.sql mydb

SET search_path = pg_catalog, pg_temp;
SET client_min_messages = warning;

-- 0.1.0 added triggers to each table, and columns and indexes with names of one pattern.
DO $$
DECLARE
    added constant text := '^timeid_.*_[0-9a-f]{8}$';
    tables constant oid[] := ARRAY(
        SELECT tgrelid FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid
        WHERE tgname = '~timeid_fill_insert' AND pg_has_role(relowner, 'USAGE'));
BEGIN
    EXECUTE concat(
        (SELECT string_agg(DISTINCT format('DROP FUNCTION %s CASCADE;', tgfoid::regprocedure), '')
         FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
         WHERE tgrelid = ANY (tables) AND tgname ~ '^[!~]timeid_' AND proname ~ added),
        (SELECT string_agg(format('ALTER TABLE %s DROP COLUMN %I CASCADE;',
                                  attrelid::regclass, attname), '')
         FROM pg_attribute WHERE attrelid = ANY (tables) AND attname ~ added),
        (SELECT string_agg(format('DROP INDEX IF EXISTS %s;', oid::regclass), '')
         FROM pg_index JOIN pg_class ON oid = indexrelid
         WHERE indrelid = ANY (tables) AND relname ~ added));
END
$$;

-- 0.2.0 added the same kinds, and listed them in a manifest.
DO $$
DECLARE
    manifest record;
    removal text;
BEGIN
    FOR manifest IN
        SELECT oid::regclass AS name, relnamespace::regnamespace AS schema, relowner AS owner,
               right(relname, 8) AS id
        FROM pg_class
        WHERE relname ~ '^timeid_manifest_[0-9a-f]{8}$' AND relkind = 'r'
            AND pg_has_role(relowner, 'USAGE')
    LOOP
        EXECUTE format($query$
            SELECT string_agg(CASE kind
                WHEN 'sync' THEN format('DROP FUNCTION IF EXISTS %%s.%%I() CASCADE;', $1, name)
                WHEN 'index' THEN
                    format('DROP INDEX IF EXISTS %%s.%%I;', relnamespace::regnamespace, name)
                WHEN 'column' THEN (
                    SELECT format('ALTER TABLE %%s DROP COLUMN %%I;', rel, name) FROM pg_attribute
                    WHERE (attrelid, attname, attinhcount) = (rel, name, 0)) END,
                '' ORDER BY kind = 'index', kind DESC)
            FROM ONLY %s JOIN pg_class ON pg_class.oid = rel
            -- Anyone can make a manifest, so it counts only for its owner's tables.
            WHERE pg_has_role($2, relowner, 'USAGE') AND starts_with(name, 'timeid_')$query$,
            manifest.name)
        INTO removal USING manifest.schema, manifest.owner;
        EXECUTE format('DROP VIEW IF EXISTS %1$s.timeid_keys_%2$s; %3$s '
                       'DROP TABLE IF EXISTS %1$s.timeid_doubts_%2$s, %4$s',
                       manifest.schema, manifest.id, removal, manifest.name);
    END LOOP;
END
$$;

-- 0.3.0 added triggers, views and tables, all with one prefix.
DO $$
DECLARE
    added constant text := '^timeid_rewrite_[0-9a-f]{8}(_|$)';
BEGIN
    EXECUTE concat(
        (SELECT string_agg(format('DROP TRIGGER %I ON %s;', tgname, tgrelid::regclass), '')
         FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid
         WHERE tgname ~ added AND pg_has_role(relowner, 'USAGE')),
        (SELECT 'DROP VIEW ' || string_agg(oid::regclass::text, ', ') || ';' FROM pg_class
         WHERE relname ~ added AND relkind = 'v' AND pg_has_role(relowner, 'USAGE')),
        (SELECT 'DROP TABLE ' || string_agg(oid::regclass::text, ', ') FROM pg_class
         WHERE relname ~ added AND relkind IN ('r', 'p') AND pg_has_role(relowner, 'USAGE')));
END
$$;
