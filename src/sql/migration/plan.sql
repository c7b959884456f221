-- Online migration: the steps that remain.

CREATE FUNCTION _timeid.locked_call(tables regclass[], script text,
                                                guard text DEFAULT NULL) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('CALL %s(%L, %s%s)', '_timeid.alter', tables,
                  _timeid.quote(E'\n' || script),
                  ', guard => ' || _timeid.quote(guard))
$$;
COMMENT ON FUNCTION _timeid.locked_call(regclass[], text, text) IS
    'Internal: one statement that runs a script under brief locks';

CREATE FUNCTION _timeid.backfill_call(tbl regclass, created_at name, rel regclass)
    RETURNS text LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format(E'CALL %s(%L, %L,\n    %s,\n    %s)', '_timeid.backfill', $3,
        array_agg(new),
        _timeid.quote(string_agg(format('%I = %s', new, wanted), ', ')),
        _timeid.quote(string_agg(
            present || CASE WHEN is_key THEN ' IS NULL' ELSE ' IS DISTINCT FROM ' || wanted END,
            ' OR ')))
    FROM _timeid.moved_columns(tbl) moved,
        _timeid.field('t', new) present,
        LATERAL (SELECT CASE
            WHEN is_key THEN format('coalesce(%s, %s)', present,
                                    _timeid.derive_sql(tbl, created_at, 't'))
            ELSE _timeid.lookup_sql(tbl, created_at,
                                                _timeid.field('t', old))
        END) value (wanted)
    WHERE moved.rel = $3
$$;
COMMENT ON FUNCTION _timeid.backfill_call(regclass, name, regclass) IS
    'Internal: the statement that fills the new columns of one table';

CREATE FUNCTION _timeid.require_full(tbl regclass) RETURNS void
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    -- Else a new foreign key would refuse the application's writes.
    IF NOT (SELECT bool_and(is_full) FROM _timeid.moved_columns(tbl)) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the backfill for %s is not finished', tbl),
            HINT = 'An earlier step failed. Ask for the plan again, and run that.';
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.require_full(regclass) IS
    'Internal: raises an error unless every new column is known to be filled';

CREATE FUNCTION _timeid.steps_before_swap(tbl regclass, created_at name)
    RETURNS TABLE (purpose text, statement text)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    WITH progress AS (
        SELECT _timeid.is_prepared(tbl) AS counts
    ), moved AS (
        SELECT rel, attnum, old, new, is_key, is_full AND counts AS is_full, ordinality
        FROM _timeid.moved_columns(tbl) WITH ORDINALITY, progress
    ), links AS (
        SELECT fk, rel, attnum, old, new, is_added AND counts AS is_added,
               is_valid AND counts AS is_valid, ordinality
        FROM _timeid.links(tbl) WITH ORDINALITY, progress
    ), missing_indexes AS (
        SELECT wanted.*, existing, row_number() OVER () AS ordinality
        FROM (
            SELECT rel, new, index, index::text AS what FROM _timeid.moved_indexes(tbl)
            UNION ALL
            SELECT tbl, work_index_name, NULL, 'the old key' FROM _timeid.old_key(tbl)
        ) wanted, to_regclass(_timeid.beside(rel, new)) existing
        WHERE NOT EXISTS (SELECT FROM pg_index WHERE indexrelid = existing AND indisvalid)
    ), actions (code, action) AS (
        VALUES ('a', 'NO ACTION'), ('r', 'RESTRICT'), ('c', 'CASCADE'), ('n', 'SET NULL'),
               ('d', 'SET DEFAULT')
    ), steps (stage, place, purpose, statement) AS (
        SELECT 1, 0::numeric, 'add the new columns, and triggers that fill them',
               _timeid.locked_call(_timeid.moved_tables(tbl),
                                               _timeid.prepare_script(tbl, created_at))
        FROM progress WHERE NOT counts
        UNION ALL
        -- Until its foreign keys are valid too, since those are what find a link that went wrong.
        SELECT 2, min(ordinality), format('backfill %s', rel),
               _timeid.backfill_call(tbl, created_at, rel)
        FROM moved GROUP BY rel
        HAVING NOT bool_and(is_full) OR rel IN (SELECT rel FROM links WHERE NOT is_valid)
        UNION ALL
        SELECT 3, ordinality - 0.5, format('drop the unfinished index for %s', what),
               format('DROP INDEX CONCURRENTLY IF EXISTS %s', existing)
        FROM missing_indexes WHERE existing IS NOT NULL
        UNION ALL
        SELECT 3, ordinality, format('build the index for %s', what), coalesce(
            _timeid.index_statement(tbl, index, new),
            format('CREATE UNIQUE INDEX CONCURRENTLY %I ON %s (%I)', new, tbl,
                   (SELECT old FROM moved WHERE is_key)))
        FROM missing_indexes
        UNION ALL
        -- Deferred until the swap, so that it is checked after any repair.
        SELECT 4, link.ordinality, format('add the new foreign key %I of %s', link.old, link.rel),
               _timeid.locked_call(ARRAY[link.rel, tbl], format(
                   E'ALTER TABLE %s ADD CONSTRAINT %I FOREIGN KEY (%I) REFERENCES %s (%I)%s\n'
                   '    ON UPDATE %s ON DELETE %s DEFERRABLE INITIALLY DEFERRED NOT VALID;\n',
                   link.rel, link.new, child.new, tbl, key.new,
                   CASE confmatchtype WHEN 'f' THEN ' MATCH FULL' END,
                   (SELECT action FROM actions WHERE code = confupdtype::text),
                   (SELECT action FROM actions WHERE code = confdeltype::text)),
                   format('SELECT %s(%L)', '_timeid.require_full', tbl))
        FROM links link
        JOIN pg_constraint ON pg_constraint.oid = fk
        JOIN moved child ON (child.rel, child.attnum) = (link.rel, link.attnum)
        JOIN moved key ON key.is_key
        WHERE NOT link.is_added
        UNION ALL
        SELECT 5, ordinality, format('validate the new foreign key %I of %s', old, rel),
               format('ALTER TABLE %s VALIDATE CONSTRAINT %I', rel, new)
        FROM links WHERE NOT is_valid
    )
    SELECT purpose, statement FROM steps ORDER BY stage, place
$$;
COMMENT ON FUNCTION _timeid.steps_before_swap(regclass, name) IS
    'Internal: what remains to be done before the swap, in order';

CREATE FUNCTION _timeid.is_migrated(tbl regclass) RETURNS boolean
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    key_name constant name := (
        SELECT attname FROM pg_constraint
        JOIN pg_attribute ON attrelid = tbl AND ARRAY[attnum] = conkey
        JOIN pg_attrdef ON adrelid = tbl AND adnum = attnum
        WHERE conrelid = tbl AND contype = 'p' AND atttypid = 'uuid'::regtype
            AND pg_get_expr(adbin, tbl) ~ '(uuidv7|gen_random_uuid_v7)\(\)$');
    is_migrated boolean := false;
BEGIN
    -- The default alone proves nothing: it may have been changed over older, random keys.
    IF key_name IS NOT NULL THEN
        EXECUTE format('SELECT NOT EXISTS (SELECT FROM %s WHERE NOT %s(%I))',
                       tbl, '_timeid.is_uuidv7', key_name) INTO is_migrated;
    END IF;
    RETURN is_migrated;
END
$$;
COMMENT ON FUNCTION _timeid.is_migrated(regclass) IS
    'Internal: whether the keys of a table, present and to come, are all UUIDv7';

CREATE FUNCTION @extschema@.timeid_migration_plan(tbl regclass, created_at name)
    RETURNS TABLE (step integer, purpose text, statement text)
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    swap text;
BEGIN
    IF _timeid.is_migrated(tbl) THEN
        RAISE NOTICE 'the key of % is UUIDv7: there is nothing to do', tbl;
        RETURN;
    END IF;
    PERFORM _timeid.refuse_obstacles(tbl, created_at);
    PERFORM _timeid.refuse_timeless_rows(tbl, created_at);

    FOR step, purpose, statement IN
        SELECT ordinality, steps.purpose, steps.statement
        FROM _timeid.steps_before_swap(tbl, created_at) WITH ORDINALITY steps
    LOOP
        RETURN NEXT;
    END LOOP;

    swap := _timeid.swap_script(tbl, created_at);
    step := coalesce(step, 0) + 1;
    purpose := format('swap the columns, and keep the old key as %I',
                      (_timeid.old_key(tbl)).column_name);
    statement := _timeid.locked_call(
        _timeid.moved_tables(tbl), swap,
        format('SELECT %s(%L, %L, %L)', '_timeid.check_swap', tbl, created_at,
               _timeid.digest(swap)));
    RETURN NEXT;
END
$$;
COMMENT ON FUNCTION @extschema@.timeid_migration_plan(regclass, name) IS
    'The statements that remain to move a primary key and its foreign keys to UUIDv7 online';

CREATE FUNCTION @extschema@.timeid_migration_undo_plan(tbl regclass)
    RETURNS TABLE (step integer, purpose text, statement text)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 1, 'remove all that the migration has added', _timeid.locked_call(
        array_agg(DISTINCT rel), concat(
            _timeid.drop_triggers_script(array_agg(rel)),
            -- A column takes its indexes and constraints with it.
            string_agg(format(E'ALTER TABLE %s DROP COLUMN %I CASCADE;\n', rel, new), ''),
            format(E'DROP INDEX IF EXISTS %s;\n', _timeid.beside(
                tbl, (_timeid.old_key(tbl)).work_index_name))))
    FROM _timeid.added_columns(tbl)
    HAVING count(*) > 0
$$;
COMMENT ON FUNCTION @extschema@.timeid_migration_undo_plan(regclass) IS
    'The statement that backs out of a migration before its swap';

