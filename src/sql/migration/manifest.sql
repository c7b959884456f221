-- The manifest is a table beside the migrated one, with a row for everything that was added. Only
-- what it lists is ever removed. A dump carries it along with those things.
--
--   kind      rel          name        detail
--   key       the table    scheme
--   column    a table      a twin      (also the name of the CHECK that pairs it)
--   index     a table      a twin
--   check     a table      a twin
--   sync      a host       function    a hash of its script
--   filled    a table                  a hash of all that must stay as it was; see backfill.sql
--   settled   the table
--   refresh   a view       its name    its turn; after the swap only these are left, and the key
--
-- The model holds it as {"kind oid name": detail, "kind name": true}.

CREATE FUNCTION _timeid.read_manifest(tbl regclass) RETURNS _timeid.migration
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    m _timeid.migration;
    schema regnamespace := (SELECT relnamespace FROM pg_class WHERE oid = tbl);
    candidate record;
BEGIN
    m.tbl := tbl;
    m.id := left(_timeid.digest(tbl::oid::text), 8);
    FOR candidate IN
        SELECT oid::regclass AS manifest, relnamespace, right(relname, 8) AS id FROM pg_class
        WHERE relname ~ '^timeid_manifest_[0-9a-f]{8}$' AND relkind = 'r' AND NOT relhassubclass
            AND NOT row_security_active(oid) AND has_table_privilege(oid, 'SELECT')
            AND has_schema_privilege(relnamespace, 'USAGE')
            -- Not a stranger's, which could list anything.
            AND (pg_has_role(relowner, (SELECT relowner FROM pg_class WHERE oid = tbl), 'USAGE')
                 OR EXISTS (SELECT FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
                            WHERE tgrelid = tbl AND proowner = relowner AND prosecdef))
        ORDER BY oid
    LOOP
        EXECUTE format($query$
            SELECT jsonb_object_agg(concat_ws(' ', kind, rel::oid, name), detail)
                       || jsonb_object_agg(concat_ws(' ', kind, name), true),
                   min(name) FILTER (WHERE kind = 'key')
            FROM %s HAVING bool_or(kind = 'key' AND rel = $1)$query$, candidate.manifest)
            INTO m.recorded, m.scheme USING tbl;
        IF m.recorded IS NOT NULL THEN
            schema := candidate.relnamespace;
            m.id := candidate.id;
            EXIT;
        END IF;
    END LOOP;

    m.manifest := format('%s.timeid_manifest_%s', schema, m.id);
    m.keys := format('%s.timeid_keys_%s', schema, m.id);
    m.doubts := format('%s.timeid_doubts_%s', schema, m.id);
    IF m.recorded IS NOT NULL AND to_regclass(m.doubts) IS NOT NULL THEN
        EXECUTE format('SELECT count(*) FROM %s WHERE old_id IS NULL', m.doubts) INTO m.blind_writes;
    END IF;
    -- Whatever it is called by now.
    m.created_at := (
        SELECT attname FROM pg_rewrite
        JOIN pg_depend ON (classid, objid, refobjid) = (pg_rewrite.tableoid, pg_rewrite.oid, tbl)
        JOIN pg_attribute ON (attrelid, attnum) = (tbl, refobjsubid)
        WHERE ev_class = to_regclass(m.keys) AND m.recorded IS NOT NULL
            AND _timeid.base_type(atttypid) = ANY ('{timestamptz, timestamp, date}'::regtype[]));
    RETURN m;
END
$$;
COMMENT ON FUNCTION _timeid.read_manifest IS 'Internal: as much of the model as the manifest holds';

CREATE FUNCTION _timeid.resume(tbl regclass) RETURNS _timeid.migration
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    m constant _timeid.migration := _timeid.read_manifest(tbl);
BEGIN
    IF m.recorded IS NULL OR EXISTS (SELECT FROM _timeid.records(m, 'refresh')) THEN
        PERFORM _timeid.refuse_step(format('no migration of %s is under way', tbl));
    END IF;
    RETURN _timeid.discover(tbl, m.created_at, m.scheme);
END
$$;
COMMENT ON FUNCTION _timeid.resume IS 'Internal: the model of a migration that has begun';

CREATE FUNCTION _timeid.records(m _timeid.migration, kind text)
    RETURNS TABLE (rel regclass, name text, detail text)
    LANGUAGE sql IMMUTABLE ROWS 10 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT split_part(key, ' ', 2)::oid::regclass, regexp_replace(key, '^\w+ \d+ ?', ''), value #>> '{}'
    FROM jsonb_each(m.recorded) WHERE starts_with(key, kind || ' ') AND value <> 'true'
$$;
COMMENT ON FUNCTION _timeid.records IS 'Internal: the rows of one kind in the manifest';

CREATE FUNCTION _timeid.record_sql(m _timeid.migration, kind text, rel regclass, name text,
                                   detail text DEFAULT NULL) RETURNS text
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN format('INSERT INTO %s VALUES (%L, %L, %L, %L)', m.manifest, kind, rel, name, detail);
END
$$;
COMMENT ON FUNCTION _timeid.record_sql IS 'Internal: a statement that adds to the manifest';

CREATE FUNCTION _timeid.record_twin(m _timeid.migration, kind text, rel regclass, name text)
    RETURNS SETOF _timeid.action LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF (m.recorded ? concat_ws(' ', kind, rel::oid, name)) IS NOT TRUE THEN
        RETURN NEXT ('prepare'::_timeid.stage, 1, name, NULL::regclass, NULL::text,
                     ARRAY[_timeid.record_sql(m, kind, rel, name)]);
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.record_twin IS 'Internal: lists a twin before it is made, unless it is';

CREATE FUNCTION _timeid.manifest_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'prepare'::_timeid.stage, 0, NULL, NULL::regclass, NULL, ARRAY[
        format('CREATE TABLE %s (kind text, rel regclass, name text, detail text, '
               'at timestamptz DEFAULT now())', m.manifest),
        _timeid.record_sql(m, 'key', m.tbl, m.scheme)
    ] || _timeid.ownership_sql('TABLE', m.manifest, m.keeper, NULL)
    WHERE m.recorded IS NULL
    UNION ALL
    SELECT 'finish', 0, NULL, NULL, NULL, ARRAY[format('CALL _timeid.close_manifest(%L)', m.manifest)]
    UNION ALL
    SELECT 'undo', 9, NULL, NULL, NULL, ARRAY[format('DROP TABLE %s', m.manifest)]
    WHERE m.recorded IS NOT NULL
$$;
COMMENT ON FUNCTION _timeid.manifest_actions IS 'Internal: makes and removes the manifest';

CREATE PROCEDURE _timeid.close_manifest(manifest regclass, refreshed text DEFAULT NULL)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    is_needed boolean;
BEGIN
    EXECUTE format('DELETE FROM %s WHERE kind <> ''key'' AND (kind <> ''refresh'' OR name = $1)', manifest)
        USING refreshed;
    EXECUTE format('SELECT bool_or(kind = ''refresh'') FROM %s', manifest) INTO is_needed;
    IF is_needed IS NOT TRUE THEN
        EXECUTE format('DROP TABLE %s', manifest);
    END IF;
END
$$;
COMMENT ON PROCEDURE _timeid.close_manifest IS
    'Internal: drops the manifest, once no materialized view waits for its rows';

