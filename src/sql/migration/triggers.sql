-- Online migration: the new columns, and the triggers that keep them filled.
--
-- A row's new key is derived from its time and old key once, and stays while the old key does. A
-- link's new column is its parent's new key. A parent may not be there yet: later in the statement,
-- or in the transaction if the foreign key is deferred. The link then gets a placeholder, which is
-- no UUIDv7, and is repaired at commit.

CREATE FUNCTION _timeid.field(alias text, column_name name) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
    AS $$ SELECT format('%s."%s"', alias, replace(column_name, '"', '""')) $$;
COMMENT ON FUNCTION _timeid.field(text, name) IS
    'Internal: a column reference, always quoted, as PL/pgSQL reserves words that SQL does not';

CREATE FUNCTION _timeid.quote(body text) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT tag || body || tag
    FROM generate_series(1, length(body) + 1) n, format('$q%s$', n) tag
    WHERE strpos(body || '$', tag) = 0 LIMIT 1
$$;
COMMENT ON FUNCTION _timeid.quote(text) IS
    'Internal: a readable string literal, in dollar quotes that the text cannot end';

CREATE FUNCTION _timeid.function_name(tbl regclass, created_at name, rel regclass,
                                                  job text) RETURNS name
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.work_name(job || '_' || relname, format('%s %I', tbl, created_at))
    FROM pg_class WHERE oid = rel
$$;
COMMENT ON FUNCTION _timeid.function_name(regclass, name, regclass, text) IS
    'Internal: the name of a trigger function, which differs between migrations';

CREATE FUNCTION _timeid.time_sql(tbl regclass, created_at name, alias text,
                                             fallback text) RETURNS text
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    time_sql text := _timeid.field(alias, created_at);
    time_type constant regtype := (
        SELECT coalesce(nullif(typbasetype, 0), atttypid)
        FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
        WHERE attrelid = tbl AND attname = created_at AND attgenerated = '');
BEGIN
    IF NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = tbl AND attname = created_at) THEN
        RAISE undefined_column USING MESSAGE = format('%s has no column "%s"', tbl, created_at);
    ELSIF time_type IN ('timestamp'::regtype, 'date'::regtype) THEN
        -- Not the session's zone: every writer must derive the same key.
        time_sql := format('(%s::timestamp AT TIME ZONE ''UTC'')', time_sql);
    ELSIF time_type IS DISTINCT FROM 'timestamptz'::regtype THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'column %I of %s must be a timestamptz, timestamp or date, and not generated',
            created_at, tbl);
    END IF;
    RETURN format('CASE WHEN %1$s >= ''1970-01-01Z'' AND %1$s < ''9999-12-31 24:00Z'' '
                  'THEN %1$s ELSE %2$s END', time_sql, fallback);
END
$$;
COMMENT ON FUNCTION _timeid.time_sql(regclass, name, text, text) IS
    'Internal: SQL for the time of a row, or the fallback if it has no usable one';

CREATE FUNCTION _timeid.derive_sql(tbl regclass, created_at name, alias text,
                                               fallback text DEFAULT 'clock_timestamp()')
    RETURNS text LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('%s(%s, %s::text)', '_timeid.uuidv7_derive',
                  _timeid.time_sql(tbl, created_at, alias, fallback),
                  _timeid.field(alias, old))
    FROM _timeid.moved_columns(tbl) WHERE is_key
$$;
COMMENT ON FUNCTION _timeid.derive_sql(regclass, name, text, text) IS
    'Internal: SQL for the new key of a row';

CREATE FUNCTION _timeid.lookup_sql(tbl regclass, created_at name, link_sql text)
    RETURNS text LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    -- With no lock, which could deadlock the application. If the parent is replaced meanwhile, the
    -- result is nobody's key, and so the new foreign key catches it.
    SELECT format('(SELECT coalesce(%s, %s) FROM ONLY %s parent WHERE %s = %s)',
                  _timeid.field('parent', new),
                  _timeid.derive_sql(tbl, created_at, 'parent', 'NULL'), tbl,
                  _timeid.field('parent', old), link_sql)
    FROM _timeid.moved_columns(tbl) WHERE is_key
$$;
COMMENT ON FUNCTION _timeid.lookup_sql(regclass, name, text) IS
    'Internal: SQL for the new key of the row that a link points at, backfilled yet or not';

CREATE FUNCTION _timeid.unfilled_sql(alias text, old name, new name) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('(%s IS NOT NULL AND %s(%s) IS NOT TRUE)', _timeid.field(alias, old),
                  '_timeid.is_uuidv7', _timeid.field(alias, new))
$$;
COMMENT ON FUNCTION _timeid.unfilled_sql(text, name, name) IS
    'Internal: SQL for whether a new column still lacks its value';

CREATE FUNCTION _timeid.trigger_function(function_name text, rel regclass, body text)
    RETURNS text LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    -- As the tables' owner, like a foreign key: a writer may have no right to the other table.
    SELECT format(E'CREATE OR REPLACE FUNCTION %1$s() RETURNS trigger LANGUAGE plpgsql\n'
                  'SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS %2$s;\n'
                  'ALTER FUNCTION %1$s() OWNER TO %3$s;\n'
                  'REVOKE ALL ON FUNCTION %1$s() FROM PUBLIC;\n',
                  function_name, _timeid.quote(E'\nBEGIN\n' || body || E'END\n'),
                  relowner::regrole)
    FROM pg_class WHERE oid = rel
$$;
COMMENT ON FUNCTION _timeid.trigger_function(text, regclass, text) IS
    'Internal: statements that create a trigger function';

CREATE FUNCTION _timeid.fill_script(tbl regclass, created_at name, rel regclass)
    RETURNS text LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    fill constant text := _timeid.beside(
        rel, _timeid.function_name(tbl, created_at, rel, 'fill'));
    moved record;
    is_stale text;
    conditions text[];
    body text;
BEGIN
    FOR moved IN
        SELECT *, _timeid.field('NEW', m.old) AS old_now,
               _timeid.field('OLD', m.old) AS old_before,
               _timeid.field('NEW', m.new) AS new_now,
               _timeid.field('OLD', m.new) AS new_before
        FROM _timeid.moved_columns(tbl) m WHERE m.rel = fill_script.rel
    LOOP
        -- False for the backfill's own updates, which then cost no call.
        is_stale := format('%s IS DISTINCT FROM %s OR %s OR (%s IS NOT NULL AND %s <> %s)',
                           moved.old_now, moved.old_before,
                           _timeid.unfilled_sql('NEW', moved.old, moved.new),
                           moved.new_before, moved.new_now, moved.new_before);
        conditions := conditions || is_stale;
        IF moved.is_key THEN
            -- From OLD, as links to a row that is not filled yet have used its old time.
            body := format(E'    IF %1$s IS DISTINCT FROM %2$s THEN\n        %3$s := %5$s;\n'
                           '    ELSE\n        %3$s := coalesce(%4$s, %6$s);\n    END IF;\n',
                           moved.old_now, moved.old_before, moved.new_now, moved.new_before,
                           _timeid.derive_sql(tbl, created_at, 'NEW'),
                           _timeid.derive_sql(tbl, created_at, 'OLD'));
        ELSE
            body := concat(body, format(
                E'    IF TG_OP = ''INSERT'' OR %s THEN\n        %s := coalesce(%s,\n'
                '            overlay(substr(sha256(textsend(%s::text))::text, 3, 32)'
                ' PLACING ''0'' FROM 13)::uuid);\n    END IF;\n',
                is_stale, moved.new_now,
                _timeid.lookup_sql(tbl, created_at, moved.old_now),
                moved.old_now));
        END IF;
    END LOOP;

    -- Triggers fire in name order, and these must see what the table's own have changed.
    RETURN _timeid.trigger_function(fill, rel, body || E'    RETURN NEW;\n') || format(
        E'CREATE TRIGGER "~timeid_fill_insert" BEFORE INSERT ON %1$s\n'
        '    FOR EACH ROW EXECUTE FUNCTION %2$s();\n'
        'CREATE TRIGGER "~timeid_fill_update" BEFORE UPDATE ON %1$s\n'
        '    FOR EACH ROW WHEN (%3$s) EXECUTE FUNCTION %2$s();\n'
        'ALTER TABLE %1$s ENABLE ALWAYS TRIGGER "~timeid_fill_insert",\n'
        '    ENABLE ALWAYS TRIGGER "~timeid_fill_update";\n',
        rel, fill, array_to_string(conditions, ' OR '));
END
$$;
COMMENT ON FUNCTION _timeid.fill_script(regclass, name, regclass) IS
    'Internal: statements for the triggers that fill the new columns of one table';

CREATE FUNCTION _timeid.repair_script(tbl regclass, created_at name) RETURNS text
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    -- A repair empties the new column, and so has the fill trigger look it up again.
    WITH key AS (
        SELECT _timeid.field('OLD', old) AS before,
               _timeid.field('NEW', old) AS now,
               _timeid.field('parent', old) AS parents
        FROM _timeid.moved_columns(tbl) WHERE is_key
    ), links AS (
        SELECT *, _timeid.field('child', old) AS childs,
               format('UPDATE ONLY %s child SET %I = NULL', rel, new) AS refill
        FROM _timeid.moved_columns(tbl) WHERE NOT is_key
    ), repairs (rel, job, event, condition, body) AS (
        -- A link that was written before its parent.
        SELECT rel, 'repair', 'INSERT OR UPDATE',
               string_agg(_timeid.unfilled_sql('NEW', old, new), ' OR '),
               string_agg(format(E'    %s\n    WHERE child.ctid = NEW.ctid AND %s '
                                 'AND %s IS NOT NULL;\n',
                                 refill, _timeid.unfilled_sql('child', old, new),
                                 _timeid.lookup_sql(tbl, created_at, childs)), '')
        FROM links GROUP BY rel
        UNION ALL
        -- A parent whose old key has gone to another row, which takes over its links.
        SELECT tbl, 'relink_' || lower(event), event,
               CASE event WHEN 'UPDATE' THEN format('%s <> %s', now, before) ELSE 'true' END,
               format(E'    IF EXISTS (SELECT FROM ONLY %s parent WHERE %s = %s) THEN\n'
                      '%s    END IF;\n', tbl, parents, before,
                      string_agg(format(E'        %s WHERE %s = %s;\n',
                                        refill, childs, before), ''))
        FROM key, links, unnest('{UPDATE, DELETE}'::text[]) event
        GROUP BY event, now, before, parents
    )
    SELECT string_agg(
        -- The table's own triggers will fire, and may count on the usual search_path.
        _timeid.trigger_function(function_name, rel, format(
            E'    PERFORM set_config(''search_path'', %L, true);\n%s    RETURN NULL;\n',
            (SELECT concat_ws(', ', 'pg_catalog', nullif(reset_val, ''), 'pg_temp')
             FROM pg_settings WHERE name = 'search_path'), body)) ||
        -- Named to fire before the foreign keys' own triggers.
        format(E'CREATE CONSTRAINT TRIGGER %1$I AFTER %2$s ON %3$s DEFERRABLE INITIALLY DEFERRED\n'
               '    FOR EACH ROW WHEN (%4$s) EXECUTE FUNCTION %5$s();\n'
               'ALTER TABLE %3$s ENABLE ALWAYS TRIGGER %1$I;\n',
               '!timeid_' || job, event, rel, condition, function_name), '' ORDER BY rel, job)
    FROM repairs, _timeid.beside(
        rel, _timeid.function_name(tbl, created_at, rel, job)) function_name
$$;
COMMENT ON FUNCTION _timeid.repair_script(regclass, name) IS
    'Internal: statements for the triggers that put links right at commit';

CREATE FUNCTION _timeid.drop_triggers_script(tables regclass[]) RETURNS text
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT string_agg(DISTINCT format(E'DROP FUNCTION %s CASCADE;\n', tgfoid::regprocedure), '')
    FROM pg_trigger WHERE tgrelid = ANY (tables::oid[]) AND tgname ~ '^[!~]timeid_'
$$;
COMMENT ON FUNCTION _timeid.drop_triggers_script(regclass[]) IS
    'Internal: statements that drop the triggers that a migration has now';

CREATE FUNCTION _timeid.is_prepared(tbl regclass) RETURNS boolean
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    -- A trigger that was switched off and on again is no longer ALWAYS, and may have missed writes.
    SELECT bool_and(is_added AND (
        SELECT count(*) FILTER (WHERE tgname ~ '^~timeid_') = 2 AND bool_and(tgenabled = 'A')
        FROM pg_trigger WHERE tgrelid = rel AND tgname ~ '^[!~]timeid_'))
    FROM _timeid.moved_columns(tbl)
$$;
COMMENT ON FUNCTION _timeid.is_prepared(regclass) IS
    'Internal: whether every new column exists, and has been under its triggers all along';

CREATE FUNCTION _timeid.prepare_script(tbl regclass, created_at name) RETURNS text
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT concat(
        -- A migration that has to start over keeps its columns, but trusts nothing in them.
        _timeid.drop_triggers_script(_timeid.moved_tables(tbl)),
        (SELECT string_agg(format(E'ALTER TABLE %s DROP CONSTRAINT %I;\n', rel, new), '')
         FROM _timeid.links(tbl) WHERE is_added),
        -- Once valid, the CHECK shows that the backfill is done, and spares SET NOT NULL a scan.
        (SELECT string_agg(format(
            E'ALTER TABLE %s %s, ADD CONSTRAINT %I CHECK (%s) NOT VALID;\n', rel,
            format(CASE WHEN is_added THEN 'DROP CONSTRAINT %I' ELSE 'ADD COLUMN %I uuid' END, new),
            new, CASE WHEN is_not_null THEN format('%I IS NOT NULL', new)
                      ELSE format('(%I IS NULL) = (%I IS NULL)', old, new) END), '')
         FROM _timeid.moved_columns(tbl)),
        (SELECT string_agg(_timeid.fill_script(tbl, created_at, rel), '')
         FROM unnest(_timeid.moved_tables(tbl)) rel),
        _timeid.repair_script(tbl, created_at))
$$;
COMMENT ON FUNCTION _timeid.prepare_script(regclass, name) IS
    'Internal: statements that add the new columns and their triggers';

