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
    rewrite.actions := ARRAY(
        SELECT a FROM _timeid.table_obstacles(tbl, tables) a
        UNION ALL SELECT a FROM _timeid.row_type_obstacles(tables) a
        UNION ALL SELECT a FROM _timeid.column_obstacles(m) a
        UNION ALL SELECT a FROM _timeid.new_value_obstacles(m, dependents) a
            WHERE NOT m.keeps_values
        UNION ALL SELECT a FROM _timeid.column_actions(m) a
        UNION ALL SELECT a FROM _timeid.old_key_actions(m) a
        UNION ALL SELECT a FROM _timeid.sequence_actions(m) a
        UNION ALL SELECT a FROM _timeid.default_actions(m) a
        UNION ALL SELECT a FROM _timeid.analyze_actions(tables) a
        UNION ALL SELECT a FROM _timeid.replay_actions(dependents, tables) a
        -- Nothing else could change a table that is only altered.
        UNION ALL SELECT a FROM unnest(tables) rel, _timeid.verification('pg_class', rel, ARRAY(
            SELECT format('column %I', _timeid.old_key_name(m)) WHERE m.derives_keys AND rel = tbl)) a
            WHERE EXISTS (SELECT FROM pg_event_trigger WHERE evtenabled <> 'D')
        -- Partitioned tables have no rows to copy, but change with their partitions.
        UNION ALL SELECT _timeid.new_action('drop', 'the tables', '{}', tables));
    rewrite.tables := _timeid.copied_tables(m);
    rewrite.replayed := dependents;
    IF m.derives_keys THEN
        rewrite.scheme := m.scheme;
        rewrite.key_column := (m.key).attnum;
        rewrite.time_column := m.time_column;
        -- A uuid is as hard to guess as any secret.
        rewrite.salt := coalesce(request ->> 'salt', CASE (m.key).type WHEN m.new_type THEN '' END);
    END IF;
    rewrite.summary := concat(
        format('make %I and its links %s', (m.key).name, m.new_type),
        ', and keep the old key as ' || quote_ident(_timeid.old_key_name(m)));
    RETURN rewrite;
END
$$;
COMMENT ON FUNCTION _timeid.describe_migration IS 'Internal: the planner for keys and links';

CREATE FUNCTION _timeid.migration_steps(tbl regclass, arguments jsonb, path name[], swap boolean)
    RETURNS _timeid.plan_step[] LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
    SET standard_conforming_strings = on
AS $$
DECLARE
    state constant _timeid.plan_state := _timeid.read_state(tbl);
    request jsonb;
    m _timeid.migration;
    rewrite _timeid.rewrite;
    not_links jsonb;
    warning text;
BEGIN
    IF tbl IS NULL THEN
        RETURN '{}';
    END IF;
    PERFORM _timeid.require_own_table(tbl);
    IF state.phase = 's' THEN
        RETURN _timeid.steps_after_swap(state);
    END IF;

    arguments := jsonb_strip_nulls(arguments);
    request := _timeid.migration_request(tbl, arguments, path);
    m := _timeid.find_columns(tbl, request);
    IF state.tbl IS NULL AND _timeid.is_migrated(m) THEN
        RAISE NOTICE '%.% has moved already: there is nothing to do', tbl,
            quote_ident((m.key).name);
        RETURN '{}';
    END IF;
    m.time_zone := _timeid.zone_of_column(tbl, m.time_column, arguments ->> 'time_zone');
    request := jsonb_strip_nulls(request || jsonb_build_object('time_zone', m.time_zone));

    -- More links make it start over, but one that is left out would silently stay behind.
    IF state.tbl = tbl
        AND NOT (request @> state.request AND request - 'links' = state.request - 'links') THEN
        PERFORM _timeid.refuse('migration', tbl, _timeid.obstacle(
            'another plan', 'is under way, with another time column, scheme, column, salt, time '
                            'zone or list of links',
            'Pass the same arguments, or run timeid_migration_undo_plan() first'));
    END IF;

    not_links := _timeid.find_links(arguments -> 'not_links', path);
    rewrite := _timeid.describe_rewrite(tbl, request);
    PERFORM _timeid.check_links(m, request -> 'links', not_links);
    IF state.tbl IS NULL THEN
        PERFORM _timeid.check_rows(m);
    END IF;
    FOR warning IN SELECT * FROM _timeid.warnings(m, rewrite, not_links) LOOP
        RAISE WARNING '%', warning;
    END LOOP;
    RETURN _timeid.remaining_steps(rewrite, swap);
END
$$;
COMMENT ON FUNCTION _timeid.migration_steps IS 'Internal: the steps that remain, with any warnings';

-- These two look for links in the caller's search_path, so they fix none, and qualify every name.

CREATE FUNCTION _timeid.steps_to_widen(tbl regclass, column_name name, links text[], swap boolean)
    RETURNS _timeid.plan_step[] LANGUAGE sql
AS $$
    SELECT _timeid.migration_steps(tbl, pg_catalog.jsonb_build_object(
        'scheme', 'widen', 'column_name', column_name, 'links', links
    ), pg_catalog.current_schemas(true), swap)
$$;
COMMENT ON FUNCTION _timeid.steps_to_widen IS 'Internal: for the arguments of timeid_widen()';

CREATE FUNCTION _timeid.steps_to_migrate(tbl regclass, created_at name, scheme text, links text[],
                                         not_links text[], salt text, time_zone text, swap boolean)
    RETURNS _timeid.plan_step[] LANGUAGE sql
AS $$
    SELECT _timeid.migration_steps(tbl, pg_catalog.jsonb_build_object(
        'scheme', _timeid.checked_scheme(scheme), 'created_at', created_at, 'links', links,
        'not_links', not_links, 'salt', salt, 'time_zone', time_zone
    ), pg_catalog.current_schemas(true), swap)
$$;
COMMENT ON FUNCTION _timeid.steps_to_migrate IS 'Internal: for the arguments of timeid_migrate()';

