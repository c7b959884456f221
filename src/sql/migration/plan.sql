-- A migration, described as a rewrite.

CREATE FUNCTION _timeid.describe_migration(tbl regclass, request jsonb) RETURNS _timeid.rewrite
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    m constant _timeid.migration := _timeid.find_columns(tbl, request);
    tables constant regclass[] := _timeid.moved_tables(m);
    dependents constant _timeid.dependent[] := ARRAY(
        SELECT d
        FROM (SELECT array_agg(rel::oid), array_agg(attnum)
              FROM _timeid.moved(m)) moved (rels, attnums),
             _timeid.dependents_of(rels, attnums) d
        -- Their own defaults are left to default_actions.
        WHERE NOT EXISTS (
            SELECT FROM pg_attrdef JOIN _timeid.moved(m) ON (adrelid, adnum) = (rel, attnum)
            WHERE (pg_attrdef.tableoid, pg_attrdef.oid) = (d.catalog, d.oid)));
    rewrite _timeid.rewrite;
BEGIN
    rewrite.tbl := tbl;
    rewrite.actions := ARRAY(
        SELECT a FROM _timeid.table_obstacles(tbl, tables) a
        UNION ALL SELECT a FROM _timeid.row_type_obstacles(tables) a
        UNION ALL SELECT a FROM _timeid.column_obstacles(m) a
        UNION ALL SELECT a FROM _timeid.new_value_obstacles(m, dependents) a
            WHERE NOT m.keeps_values
        UNION ALL SELECT a FROM _timeid.late_key_actions(m) a
        UNION ALL SELECT a FROM _timeid.column_actions(m) a
        UNION ALL SELECT a FROM _timeid.old_key_actions(m) a
        UNION ALL SELECT a FROM _timeid.sequence_actions(m) a
        UNION ALL SELECT a FROM _timeid.default_actions(m) a
        UNION ALL SELECT a FROM _timeid.analyze_actions(tables) a
        UNION ALL SELECT _timeid.retyped(m, a) FROM _timeid.replay_actions(dependents, tables) a
        -- Partitioned tables have no rows to copy, but change with their partitions.
        UNION ALL SELECT _timeid.new_action('drop', 'the tables', '{}', tables));
    rewrite.tables := _timeid.copied_tables(m);
    rewrite.summary := concat(
        format('make %I and its links %s', (m.key).name, m.new_type),
        ', and keep the old key as ' || quote_ident(_timeid.old_key_name(m)));
    RETURN rewrite;
END
$$;
COMMENT ON FUNCTION _timeid.describe_migration IS 'Internal: the planner for keys and links';

CREATE FUNCTION _timeid.migration_steps(tbl regclass, scheme text, column_name name, created_at name,
                                        links text[], path name[])
    RETURNS TABLE (purpose text, statement text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    state constant _timeid.rewrite_state := _timeid.read_state(tbl);
    request jsonb;
    m _timeid.migration;
    rewrite _timeid.rewrite;
    warning text;
BEGIN
    IF tbl IS NULL OR state.afterwards IS NOT NULL THEN
        RETURN QUERY SELECT * FROM _timeid.remaining_later_steps(tbl, state.afterwards);
        RETURN;
    END IF;

    PERFORM _timeid.require_own_table(tbl);
    request := _timeid.migration_request(tbl, scheme, column_name, created_at, links, path);
    m := _timeid.find_columns(tbl, request);
    IF _timeid.twin_removal_sql(tbl) IS NOT NULL THEN
        PERFORM _timeid.refuse(tbl, _timeid.obstacle(
            'its migration', 'was begun by timeid 0.2.0',
            'Run timeid_migration_undo_plan() first'));
    -- More links make it start over, but one that is left out would silently stay behind.
    ELSIF state.tbl = tbl
        AND NOT (request @> state.request AND request - 'links' = state.request - 'links') THEN
        PERFORM _timeid.refuse(tbl, _timeid.obstacle(
            'its migration',
            format('began as %s, with another time column, scheme, column or list of links',
                   state.request ->> 'scheme'),
            'Pass the same arguments, or run timeid_migration_undo_plan() first'));
    ELSIF state.view IS NULL AND _timeid.is_migrated(m) THEN
        RAISE NOTICE '%.% has moved already: there is nothing to do', tbl,
            quote_ident((m.key).name);
        RETURN;
    END IF;

    rewrite := _timeid.describe_rewrite(tbl, request);
    IF state.view IS NULL THEN
        PERFORM _timeid.check_rows(m);
        -- Keys and plain indexes suit any of our types, so they are not worth a lock yet.
        IF EXISTS (SELECT FROM unnest(rewrite.actions) WHERE stage = 'create' AND statements[1] !~
                   ' (PRIMARY KEY|UNIQUE|FOREIGN KEY|USING btree) \([^()]*\)( REFERENCES .*)?$| NOT NULL [^ ]*$')
            OR EXISTS (SELECT FROM unnest(rewrite.actions)
                       WHERE statements[1] ~ 'DROP IDENTITY$') THEN
            PERFORM _timeid.rehearse_if_free(rewrite);
        END IF;
    END IF;
    FOR warning IN SELECT * FROM _timeid.warnings(m, rewrite) LOOP
        RAISE WARNING '%', warning;
    END LOOP;
    RETURN QUERY SELECT * FROM _timeid.remaining_steps(tbl, request, rewrite);
END
$$;
COMMENT ON FUNCTION _timeid.migration_steps IS 'Internal: the steps that remain, with any warnings';

