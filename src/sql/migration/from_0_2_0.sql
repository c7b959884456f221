-- A dump that was taken during a migration of 0.2.0 brings back what that had added: a twin of
-- each column, triggers that fill the twins, and a manifest that lists them. It can only be undone.

CREATE FUNCTION _timeid.twin_removal_sql(tbl regclass) RETURNS text
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    manifest record;
    found record;
BEGIN
    FOR manifest IN
        SELECT oid::regclass AS name, relnamespace::regnamespace AS schema, right(relname, 8) AS id
        FROM pg_class
        WHERE relname ~ '^timeid_manifest_[0-9a-f]{8}$' AND relkind = 'r'
            AND has_table_privilege(oid, 'SELECT')
            -- Not a stranger's, which could list anything.
            AND pg_has_role(relowner, (SELECT relowner FROM pg_class WHERE oid = tbl), 'USAGE')
    LOOP
        EXECUTE format($query$
            SELECT bool_or(kind = 'key' AND rel = $1) AS is_ours, array_agg(DISTINCT rel) AS locks,
                   string_agg(CASE kind
                       WHEN 'sync' THEN format('DROP FUNCTION IF EXISTS %%s.%%I() CASCADE;', $2, name)
                       WHEN 'index' THEN format('DROP INDEX IF EXISTS %%s;',
                                                _timeid.name_in_schema_of(rel, name))
                       WHEN 'column' THEN (
                           SELECT format('ALTER TABLE %%s DROP COLUMN %%I;', rel, name)
                           FROM pg_attribute
                           WHERE (attrelid, attname, attinhcount) = (rel, name, 0)) END,
                       E'\n' ORDER BY kind = 'index', kind DESC) AS script
            FROM ONLY %s WHERE rel IN (SELECT oid FROM pg_class)$query$, manifest.name)
        INTO found USING tbl, manifest.schema;
        CONTINUE WHEN found.is_ours IS NOT TRUE;

        RETURN format('CALL _timeid.run_locked(%L, %s)', found.locks, _timeid.quote(format(
            E'\nDROP VIEW IF EXISTS %1$s.timeid_keys_%2$s;\n%3$s\n'
            'DROP TABLE IF EXISTS %1$s.timeid_doubts_%2$s, %4$s', manifest.schema, manifest.id,
            found.script, manifest.name)));
    END LOOP;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION _timeid.twin_removal_sql IS
    'Internal: the statement that undoes it, if there is one';

CREATE PROCEDURE _timeid.run_locked(rels regclass[], script text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning
    AS $$ BEGIN PERFORM _timeid.take_locks(rels); EXECUTE script; END $$;
COMMENT ON PROCEDURE _timeid.run_locked IS 'Internal: runs DDL, and holds up nobody for long';

-- In a restored database its triggers call these two for every write, which must go through.

CREATE FUNCTION _timeid.note_doubts(oid, name, oid, name, text, text[], boolean, regclass)
    RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS '';
COMMENT ON FUNCTION _timeid.note_doubts IS 'Internal: nothing needs noting any more';

CREATE FUNCTION _timeid.stand_in(new anyelement, rel oid, twin name, new_type regtype) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE new_type WHEN 'uuid'::regtype THEN _timeid.uuidv7_derive('epoch', old)::text
                ELSE old END
    FROM pg_constraint JOIN pg_attribute ON (attrelid, attnum) = (conrelid, conkey[1]),
         jsonb_object_field_text(to_jsonb(new), attname) old
    WHERE (conrelid, conname) = (rel, twin)
$$;
COMMENT ON FUNCTION _timeid.stand_in IS 'Internal: a value that the twin''s constraints accept';

