-- The plan: every kind's actions, sorted into steps. It knows no kind but by this list.

CREATE FUNCTION _timeid.actions(m _timeid.migration) RETURNS _timeid.action[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
    -- Definitions must read the same in every session, and mean the same when they are run.
    SET DateStyle = 'ISO' SET IntervalStyle = 'postgres' SET TimeZone = 'UTC' SET bytea_output = 'hex'
    SET extra_float_digits = 3 SET standard_conforming_strings = on SET quote_all_identifiers = off
    SET jit = off
AS $$
    WITH actions AS MATERIALIZED (
        SELECT * FROM _timeid.table_obstacles(m)
        UNION ALL SELECT * FROM _timeid.column_obstacles(m)
        UNION ALL SELECT * FROM _timeid.comparison_obstacles(m)
        UNION ALL SELECT * FROM _timeid.manifest_actions(m)
        UNION ALL SELECT * FROM _timeid.sync_actions(m)
        UNION ALL SELECT * FROM _timeid.backfill_actions(m)
        UNION ALL SELECT * FROM _timeid.annotation_actions(m)
        UNION ALL SELECT * FROM _timeid.check_actions(m)
        UNION ALL SELECT * FROM _timeid.column_actions(m)
        UNION ALL SELECT * FROM _timeid.default_actions(m)
        UNION ALL SELECT * FROM _timeid.foreign_key_actions(m)
        UNION ALL SELECT * FROM _timeid.function_actions(m)
        UNION ALL SELECT * FROM _timeid.index_actions(m)
        UNION ALL SELECT * FROM _timeid.policy_actions(m)
        UNION ALL SELECT * FROM _timeid.statistics_actions(m)
        UNION ALL SELECT * FROM _timeid.trigger_actions(m)
        UNION ALL SELECT * FROM _timeid.view_actions(m)
    ), unclaimed AS (
        SELECT description FROM unnest(m.dependents) EXCEPT SELECT object FROM actions
    )
    SELECT array_agg(action ORDER BY (action).stage, (action).rank, (action).object COLLATE "C",
                                     (action).statements::text COLLATE "C")
    FROM (SELECT a::_timeid.action FROM actions a
          UNION ALL
          SELECT _timeid.obstacle(description, 'depends on a moved column, and cannot be carried over')
          FROM unclaimed) everything (action)
$$;
COMMENT ON FUNCTION _timeid.actions IS 'Internal: all that remains to be done or said, in order';

CREATE FUNCTION _timeid.refuse_obstacles(m _timeid.migration, actions _timeid.action[]) RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.refuse(m.tbl, string_agg(DISTINCT purpose, E'\n'))
    FROM unnest(actions) WHERE stage = 'obstacle'
$$;
COMMENT ON FUNCTION _timeid.refuse_obstacles IS 'Internal: raises an error that names them all';

CREATE FUNCTION _timeid.script(actions _timeid.action[], first _timeid.stage, last _timeid.stage)
    RETURNS text LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT E'\n' || string_agg(statement || E';\n', '' ORDER BY a.ordinality, place)
    FROM unnest(actions) WITH ORDINALITY a, unnest(statements) WITH ORDINALITY s (statement, place)
    WHERE stage BETWEEN first AND last
$$;
COMMENT ON FUNCTION _timeid.script IS 'Internal: the statements of some stages; NULL if there are none';

CREATE FUNCTION _timeid.locks(actions _timeid.action[], first _timeid.stage, last _timeid.stage)
    RETURNS regclass[] LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(SELECT DISTINCT rel FROM unnest(actions)
                 WHERE stage BETWEEN first AND last AND rel IS NOT NULL ORDER BY rel)
$$;
COMMENT ON FUNCTION _timeid.locks IS 'Internal: the relations that some stages change';

CREATE FUNCTION _timeid.steps(m _timeid.migration, actions _timeid.action[])
    RETURNS TABLE (purpose text, statement text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH listed AS (
        SELECT * FROM unnest(actions) WITH ORDINALITY
    ), steps (stage, place, purpose, statement) AS (
        SELECT 'prepare'::_timeid.stage, 0::bigint, 'add the new columns, and triggers that fill them',
               format('CALL _timeid.prepare(%L, %L, %L, %s)', m.tbl, m.created_at, m.scheme, _timeid.quote(script))
        FROM _timeid.script(actions, 'prepare', 'prepare') script WHERE script IS NOT NULL
        UNION ALL
        SELECT stage, ordinality, purpose, statements[1] FROM listed
        WHERE stage IN ('backfill', 'discard', 'index', 'settle', 'refresh')
        UNION ALL
        SELECT 'constrain', 0, 'add the checks for the new columns',
               format('CALL _timeid.constrain(%L, %s)', m.tbl, _timeid.quote(script))
        FROM _timeid.script(actions, 'constrain', 'constrain') script WHERE script IS NOT NULL
        UNION ALL
        -- In one statement, which reads the table once.
        SELECT stage, min(ordinality), format('validate the checks of %s', rel),
               format('ALTER TABLE %s %s', rel, string_agg(statements[1], ', ' ORDER BY ordinality))
        FROM listed WHERE stage = 'validate' GROUP BY stage, rel
        UNION ALL
        SELECT 'drop', 0,
               concat('swap the columns', ', and keep the old key as ' || quote_ident(_timeid.old_key_name(m))),
               format('CALL _timeid.swap(%L, %s)', m.tbl, _timeid.quote(script))
        FROM _timeid.script(actions, 'drop', 'finish') script WHERE script IS NOT NULL
    )
    SELECT purpose, statement FROM steps ORDER BY stage, place
$$;
COMMENT ON FUNCTION _timeid.steps IS 'Internal: the actions as statements that run on their own';

CREATE FUNCTION _timeid.is_migrated(m _timeid.migration) RETURNS boolean
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    generator constant text :=
        (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE (adrelid, adnum) = (m.tbl, (m.key).attnum));
    is_migrated boolean := false;
BEGIN
    IF m.recorded IS NOT NULL OR (m.key).type <> m.new_type THEN
        RETURN false;
    ELSIF m.keeps_values THEN
        RETURN m.twins = '{}' AND coalesce(generator ~ '\msnowflake_next\(\)$', false);
    -- The default alone proves nothing: it may have been changed over older, random keys.
    ELSIF generator ~ '(uuidv7|gen_random_uuid_v7)\(\)$' AND NOT row_security_active(m.tbl) THEN
        PERFORM _timeid.load_index_expressions(m.tbl);
        EXECUTE format('SELECT NOT EXISTS (SELECT FROM %s WHERE NOT _timeid.is_uuidv7(%I))',
                       m.tbl, (m.key).name) INTO is_migrated;
    END IF;
    RETURN is_migrated;
END
$$;
COMMENT ON FUNCTION _timeid.is_migrated IS 'Internal: whether a table has such keys already';

CREATE FUNCTION _timeid.plan(tbl regclass, created_at name, scheme text)
    RETURNS TABLE (purpose text, statement text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    begun constant _timeid.migration := _timeid.read_manifest(tbl);
    actions _timeid.action[] := ARRAY(
        SELECT _timeid.refresh_action(tbl, name, detail::integer)
        FROM _timeid.records(begun, 'refresh') ORDER BY detail::integer, name COLLATE "C");
    m _timeid.migration;
    warning text;
BEGIN
    IF tbl IS NULL OR actions <> '{}' THEN
        RETURN QUERY SELECT * FROM _timeid.steps(begun, actions);
        RETURN;
    END IF;

    PERFORM _timeid.check_request(tbl, created_at, scheme);
    m := _timeid.discover(tbl, created_at, scheme);
    IF _timeid.is_migrated(m) THEN
        RAISE NOTICE 'the key of % is %: there is nothing to do', tbl,
            CASE WHEN m.keeps_values THEN 'a Snowflake' ELSE 'UUIDv7' END;
        RETURN;
    ELSIF m.recorded IS NOT NULL AND (begun.scheme <> scheme
        OR to_regclass(m.keys) IS NOT NULL AND begun.created_at IS DISTINCT FROM m.created_at) THEN
        PERFORM _timeid.refuse(tbl, format('Its migration began with another time column or scheme: %L, %L.',
                                           begun.created_at, begun.scheme));
    END IF;

    m := _timeid.with_dependents(m);
    actions := _timeid.actions(m);
    PERFORM _timeid.refuse_obstacles(m, actions);
    IF m.recorded IS NULL THEN
        PERFORM _timeid.refuse_unfit_rows(m);
    END IF;
    FOR warning IN SELECT * FROM _timeid.warnings(m, actions) LOOP
        RAISE WARNING '%', warning;
    END LOOP;
    PERFORM _timeid.rehearse_if_free(m, actions);
    RETURN QUERY SELECT * FROM _timeid.steps(m, actions);
END
$$;
COMMENT ON FUNCTION _timeid.plan IS 'Internal: the steps that remain';

CREATE FUNCTION @extschema@.timeid_migration_plan(tbl regclass, created_at name, scheme text)
    RETURNS TABLE (step integer, purpose text, statement text)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ordinality::integer, purpose, statement
    FROM _timeid.plan(tbl, created_at, lower(btrim(scheme))) WITH ORDINALITY
$$;
COMMENT ON FUNCTION @extschema@.timeid_migration_plan(regclass, name, text) IS
    'The statements that remain to move a primary key and its links to another scheme, online';

CREATE FUNCTION @extschema@.timeid_migration_plan(tbl regclass, created_at name)
    RETURNS TABLE (step integer, purpose text, statement text)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ordinality::integer, purpose, statement
    FROM _timeid.plan(tbl, created_at, 'uuidv7') WITH ORDINALITY
$$;
COMMENT ON FUNCTION @extschema@.timeid_migration_plan(regclass, name) IS
    'The statements that remain to move a primary key and its links to UUIDv7, online';

