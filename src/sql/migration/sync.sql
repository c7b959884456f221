-- The triggers that fill the twins of every row that is written, in any replication role.
--
-- A link's twin is looked up when its row is written. That can only turn out wrong if the lookup
-- found nothing, or if the row that it found gives up its key. Both are noted as a doubt about that
-- old key, in the same transaction, and the swap settles every doubt once writers are locked out.
-- So no trigger ever changes another row, or refuses a write.
--
-- A dormant doubt matters only if a row has that key by then. One without a key says that a trigger
-- no longer fitted the schema and wrote blindly, which makes the backfill start over.

-- The trigger's schema may have been renamed or restored. An old snapshot lacks the trigger.
CREATE FUNCTION _timeid.note_doubts(rel oid, trigger_name name, schema oid, doubts name, type text,
                                    keys text[], is_dormant boolean, only_in regclass) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    schema := coalesce((SELECT pronamespace FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
                        WHERE (tgrelid, tgname) = (rel, trigger_name)), schema);
    EXECUTE format('INSERT INTO %s.%I SELECT unnest($1)::%s, $2, $3', schema::regnamespace, doubts,
                   format_type(type::regtype, -1))
        USING keys, is_dormant, only_in;
END
$$;
COMMENT ON FUNCTION _timeid.note_doubts IS 'Internal: adds to the table of doubts';

CREATE FUNCTION _timeid.stand_in(new anyelement, rel oid, twin name, new_type regtype) RETURNS text
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    old text;
BEGIN
    EXECUTE coalesce((
        SELECT format('SELECT CASE WHEN ($1).%1$I IS NOT NULL THEN concat(($1).%1$I) END', attname)
        FROM pg_constraint JOIN pg_attribute ON (attrelid, attnum) = (conrelid, conkey[1])
        WHERE (conrelid, conname) = (rel, twin)), 'SELECT NULL') INTO old USING new;
    RETURN CASE new_type WHEN 'uuid'::regtype THEN _timeid.orphan_id(old, 'text')::text ELSE old END;
END
$$;
COMMENT ON FUNCTION _timeid.stand_in IS
    'Internal: a value that lets a write through, when a trigger no longer fits the schema';

CREATE FUNCTION _timeid.fill_twin_code(m _timeid.migration, c _timeid.linked_column) RETURNS text
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    old constant text := _timeid.field('NEW', c.name);
    twin constant text := _timeid.field('NEW', c.twin);
    lookup text := _timeid.lookup_sql(m, old);
BEGIN
    IF m.keeps_values THEN
        RETURN format(E'    %s := %s;\n', twin, old);
    ELSIF c.is_key THEN
        -- A row keeps the new key that links have seen, even if its time changes.
        RETURN format($code$    %1$s := CASE WHEN %2$s = %3$s THEN
        CASE WHEN _timeid.is_uuidv7(%4$s) THEN %4$s ELSE %5$s END END;
    IF %1$s IS NULL AND TG_OP <> 'INSERT' THEN
        departed := %3$s;
    END IF;
    %1$s := coalesce(%1$s, %6$s);
$code$, twin, old, _timeid.field('OLD', c.name), _timeid.field('OLD', c.twin), lookup,
            _timeid.derive_sql(m, 'NEW', 'clock_timestamp()'));
    ELSIF c.rel = m.tbl THEN
        lookup := format('CASE WHEN %s = %s THEN %s ELSE %s END', _timeid.comparable_sql(m, old),
                         _timeid.field('NEW', (m.key).name), _timeid.field('NEW', (m.key).twin), lookup);
    END IF;
    RETURN format($code$    %1$s := %3$s;
    IF %1$s IS NULL AND %2$s IS NOT NULL THEN
        %1$s := %4$s;
        missing := missing || %2$s::text;
    END IF;
$code$, twin, old, lookup, _timeid.orphan_sql(m, old));
END
$$;
COMMENT ON FUNCTION _timeid.fill_twin_code IS 'Internal: the PL/pgSQL that fills one twin';

CREATE FUNCTION _timeid.sync_body(m _timeid.migration, host regclass, columns _timeid.linked_column[])
    RETURNS text LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    schema constant regnamespace := quote_ident((parse_ident(m.doubts))[1]);
BEGIN
    -- Another type could bring casts, and another schema views, which would run as the keeper.
    RETURN (
        SELECT format($code$
DECLARE
  missing text[];
  departed text;
BEGIN
  BEGIN
    IF %2$s THEN
        RAISE datatype_mismatch;
    END IF;
%3$s  EXCEPTION WHEN syntax_error_or_access_rule_violation OR invalid_schema_name THEN
%4$s    PERFORM %1$s, '{NULL}', true, NULL);
  END;
  IF missing IS NOT NULL THEN
    PERFORM %1$s, missing, false, TG_RELID);
  END IF;
  IF departed IS NOT NULL THEN
    PERFORM %1$s, ARRAY[departed],
        current_setting('session_replication_role') <> 'replica', NULL);
  END IF;
  RETURN CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END;
END
$code$,
            format('_timeid.note_doubts(TG_RELID, TG_NAME, %s, %L, %L', schema::oid,
                   (parse_ident(m.doubts))[2], m.lookup_type),
            format('to_regnamespace(%L)::oid IS DISTINCT FROM %s OR ', schema, schema::oid) ||
            (SELECT string_agg(format('pg_typeof(%s)::oid <> %s', _timeid.field('NEW', name), type::oid),
                               ' OR ' ORDER BY name)
             FROM (SELECT attname, atttypid FROM pg_attribute
                   WHERE attrelid = sync_body.host AND (attnum IN (SELECT own.attnum FROM unnest(columns) own)
                                              OR (attrelid, attname) = (m.tbl, m.created_at))
                   UNION ALL
                   SELECT twin, m.new_type FROM unnest(columns)) fields (name, type)),
            string_agg(_timeid.fill_twin_code(m, c), ''),
            string_agg(format(E'    IF pg_typeof(%1$s) = %2$L::regtype THEN\n'
                              '        %1$s := _timeid.stand_in(NEW, TG_RELID, %3$L, %2$L);\n    END IF;\n',
                              _timeid.field('NEW', c.twin), m.new_type, c.twin), ''))
        FROM unnest(columns) c);
END
$$;
COMMENT ON FUNCTION _timeid.sync_body IS 'Internal: the body of one table''s trigger function';

CREATE FUNCTION _timeid.sync_function(m _timeid.migration, name text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp
    AS $$ BEGIN RETURN format('%I.%I()', (parse_ident(m.manifest))[1], name); END $$;
COMMENT ON FUNCTION _timeid.sync_function IS 'Internal: the signature of a trigger function';

CREATE FUNCTION _timeid.sync_triggers(m _timeid.migration, rel regclass) RETURNS SETOF pg_trigger
    LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN QUERY
    SELECT pg_trigger.* FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
    WHERE tgrelid = rel AND m.recorded ? ('sync ' || proname);
END
$$;
COMMENT ON FUNCTION _timeid.sync_triggers IS 'Internal: the triggers on a table that are ours';

CREATE FUNCTION _timeid.lookup_script(m _timeid.migration) RETURNS text[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY[
        format('CREATE TABLE IF NOT EXISTS %s (old_id %s%s, is_dormant boolean, only_in regclass)', m.doubts,
               m.lookup_type, m.lookup_collation),
        format('ALTER TABLE %s OWNER TO %s', m.manifest, m.keeper)
    ] || _timeid.ownership_sql('TABLE', m.doubts, m.keeper, NULL) || CASE WHEN NOT m.keeps_values THEN
        -- A snapshot from before the migration may show a time that has changed. It finds nothing.
        format(E'CREATE OR REPLACE VIEW %s (old_id, new_id) AS\n    SELECT %s, %s\n'
               '    FROM ONLY %s t WHERE %s IS NOT NULL', m.keys, _timeid.field('t', (m.key).name),
               _timeid.key_sql(m, 't'), m.tbl, _timeid.start_sql(m))
        || _timeid.ownership_sql('TABLE', m.keys, m.keeper, NULL) END
$$;
COMMENT ON FUNCTION _timeid.lookup_script IS
    'Internal: statements for the table of doubts, and the view of old and new keys';

CREATE FUNCTION _timeid.sync_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH hosts AS (
        SELECT host, array_agg(c) FILTER (WHERE rel = host) AS columns,
               array_agg(DISTINCT rel) AS members,
               _timeid.added_name(m.id, 'sync', host::text) AS function,
               row_number() OVER (ORDER BY host <> m.tbl, host) = 1 AS is_first
        FROM _timeid.moved(m) c GROUP BY host
    ), wanted AS MATERIALIZED (
        SELECT host, members, function, is_first,
               CASE WHEN is_first THEN _timeid.lookup_script(m) END || ARRAY[
            format(E'CREATE FUNCTION %s RETURNS trigger LANGUAGE plpgsql\n'
                   'SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS %s',
                   signature, _timeid.quote(_timeid.sync_body(m, host, columns))),
            format('CREATE TRIGGER %I BEFORE INSERT OR UPDATE%s ON %s FOR EACH ROW%s EXECUTE FUNCTION %s',
                   name, CASE WHEN host = m.tbl AND NOT m.keeps_values THEN ' OR DELETE' END, host,
                   CASE WHEN NOT m.keeps_values AND _timeid.has_inlined_function(m.tbl)
                        THEN format(' WHEN (_timeid.load_index_expressions(%L))', m.tbl) END, signature),
            format('ALTER TABLE %s ENABLE ALWAYS TRIGGER %I', host, name)
        ] || _timeid.ownership_sql('ROUTINE', signature, m.keeper, NULL) AS script
        FROM hosts, _timeid.sync_function(m, function) signature, LATERAL (
            -- Triggers fire in name order, and this one must see what the others have changed.
            SELECT greatest('~timeid_sync', _timeid.clip(max(tgname::text COLLATE "C"), 62) || '~')
            FROM unnest(members) member JOIN pg_trigger ON tgrelid = member
            WHERE oid NOT IN (SELECT oid FROM _timeid.sync_triggers(m, member))) last (name)
    ), stale AS MATERIALIZED (
        SELECT * FROM wanted, _timeid.digest(script::text) digest
        WHERE m.recorded ->> concat_ws(' ', 'sync', host::oid, function) IS DISTINCT FROM digest
            OR EXISTS (SELECT FROM unnest(members) member WHERE NOT EXISTS (
                SELECT FROM _timeid.sync_triggers(m, member) WHERE tgenabled = 'A'))
    ), removals AS (
        SELECT rel, ARRAY(
            SELECT format('DROP TRIGGER %I ON %s', tgname, rel) FROM pg_trigger
            WHERE (tgrelid, tgfoid, tgparentid) = (rel, to_regprocedure(signature), 0)
        ) || format('DROP FUNCTION IF EXISTS %s', signature) AS script, name
        FROM _timeid.records(m, 'sync'), _timeid.sync_function(m, name) signature
    )
    SELECT 'prepare'::_timeid.stage, 3, name, rel, NULL,
           script || format('DELETE FROM %s WHERE kind = ''sync'' AND name = %L', m.manifest, name)
    FROM removals WHERE rel IN (SELECT host FROM stale) OR name IN (SELECT function FROM stale)
    UNION ALL
    SELECT 'prepare', CASE WHEN is_first THEN 4 ELSE 5 END, host::text, host, NULL,
           script || _timeid.record_sql(m, 'sync', host, function, digest)
    FROM stale
    UNION ALL
    SELECT 'unsync', 0, name, rel, NULL, script FROM removals
    UNION ALL
    SELECT 'unsync', 1, NULL, NULL, NULL, ARRAY[format('DROP VIEW IF EXISTS %s', m.keys),
                                                format('DROP TABLE IF EXISTS %s', m.doubts)]
    WHERE m.recorded IS NOT NULL
$$;
COMMENT ON FUNCTION _timeid.sync_actions IS 'Internal: makes, renews and removes the triggers';

