-- Partitioning a table, described as a rewrite. The bounds are fixed when it begins, and are in its
-- request. A default partition takes every other key, so that no write meets a new error.

CREATE FUNCTION _timeid.planned_partitions(tbl regclass, request jsonb)
    RETURNS TABLE (place bigint, name text, low text, high text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT place, _timeid.partition_name(pg_class, _timeid.bound_time(type, bounds ->> 0)),
           bounds ->> 0, bounds ->> 1
    FROM pg_class, _timeid.time_key(tbl),
         jsonb_array_elements(request -> 'bounds' || '[[]]') WITH ORDINALITY partitions (bounds, place)
    WHERE oid = tbl ORDER BY place
$$;
COMMENT ON FUNCTION _timeid.planned_partitions IS
    'Internal: the last is the default one, without bounds';

CREATE FUNCTION _timeid.routed_table(tbl regclass, request jsonb) RETURNS _timeid.copied_table
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH partitions AS MATERIALIZED (SELECT * FROM _timeid.planned_partitions(tbl, request))
    SELECT tbl,
           (SELECT string_agg(CASE WHEN attisdropped THEN '-' WHEN attnum = key.attnum THEN 'b'
                                   ELSE '=' END, '' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = tbl AND attnum > 0),
           _timeid.packed_bounds(key.type, ARRAY(
               SELECT (low, high, NULL)::_timeid.key_range FROM partitions ORDER BY place)),
           ARRAY(SELECT name FROM partitions ORDER BY place)
    FROM _timeid.time_key(tbl) key
$$;
COMMENT ON FUNCTION _timeid.routed_table IS
    'Internal: the rows stay as they are, and go to their partitions';

CREATE FUNCTION _timeid.describe_partitioning(tbl regclass, request jsonb) RETURNS _timeid.rewrite
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    key record;
    replayed constant _timeid.action[] := ARRAY(
        SELECT _timeid.replay_actions(array_agg(d), ARRAY[tbl])
        FROM _timeid.dependents_of(ARRAY[tbl::oid], '{0}') d
        -- What LIKE copies with the columns.
        WHERE (d.catalog, d.oid) <> ('pg_class'::regclass, tbl)
            AND NOT EXISTS (SELECT FROM pg_attrdef
                            WHERE (tableoid, oid, adrelid) = (d.catalog, d.oid, tbl))
            AND NOT EXISTS (SELECT FROM pg_constraint
                            WHERE (tableoid, oid, conrelid, contype)
                                = (d.catalog, d.oid, tbl, 'n')));
    rewrite _timeid.rewrite;
BEGIN
    SELECT * INTO key FROM _timeid.time_key(tbl);
    rewrite.tables := ARRAY[_timeid.routed_table(tbl, request)];
    rewrite.summary := format('put a table that is partitioned by %I in its place', key.name);
    rewrite.actions := ARRAY(
        SELECT a FROM _timeid.table_obstacles(tbl, ARRAY[tbl]) a
        UNION ALL SELECT a FROM _timeid.row_type_obstacles(ARRAY[tbl]) a
        UNION ALL SELECT a FROM _timeid.partitioning_obstacles(tbl, key.attnum, replayed) a
        UNION ALL
        SELECT _timeid.new_action('alter', 'table ' || tbl, _timeid.replacement_sql(tbl, key.name), ARRAY(
            SELECT sequence FROM pg_attribute, _timeid.sequences_of(tbl, attnum)
            WHERE attrelid = tbl AND attnum > 0 AND tie <> 'default'))
        UNION ALL
        -- A partitioned table cannot remember an index to cluster on.
        SELECT (stage, rank, object, locks, ARRAY(
            SELECT s FROM unnest(statements) s
            WHERE NOT starts_with(s, format('ALTER TABLE ONLY %s CLUSTER ON ', tbl))
        ), schemas)::_timeid.action FROM unnest(replayed)
        UNION ALL SELECT a FROM _timeid.verification('pg_class', tbl) a
        UNION ALL
        -- After the indexes, checks and triggers, which they take over; before the foreign keys.
        SELECT _timeid.new_action('create', 'partition ' || name, ARRAY[format(
            'CALL _timeid.attach_new(%L, %L, %L, %L, %L)', tbl, _timeid.storage_sql(tbl), name, low,
            high)], rank => 1500)
        FROM _timeid.planned_partitions(tbl, request)
        UNION ALL
        SELECT _timeid.new_action('afterwards', format('analyze %s', tbl),
                                  ARRAY[tbl::text, 'ANALYZE']));
    RETURN rewrite;
END
$$;
COMMENT ON FUNCTION _timeid.describe_partitioning IS 'Internal: the planner for partitions';

CREATE FUNCTION _timeid.partitioning_request(tbl regclass, step interval) RETURNS jsonb
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET IntervalStyle = 'postgres'
    SET TimeZone = 'UTC'
AS $$
DECLARE
    -- A week, but at least two partitions and at most a few dozen.
    until constant timestamptz := greatest(now() + 2 * step,
                                           least(now() + interval '7 days', now() + 48 * step));
    bounds jsonb;
BEGIN
    SELECT jsonb_agg(jsonb_build_array(low, high) ORDER BY starts) INTO bounds
    FROM _timeid.time_key(tbl), LATERAL (
        SELECT * FROM _timeid.partitions_for_rows(tbl, tbl, name, type, step, NULL, now(), NULL)
        UNION
        SELECT low, high, starts FROM _timeid.missing_partitions(
            tbl, type, _timeid.present_origin(tbl, type, step), step, now(), until)) partitions;
    -- The swap locks each partition and its copy, with their indexes, TOAST tables and types.
    PERFORM _timeid.check_lock_count(
        jsonb_array_length(bounds) * (10 + 3 * (SELECT count(*) FROM pg_index
                                                WHERE indrelid = tbl)),
        'Use a longer step');
    RETURN jsonb_build_object('planner', 'partitioning', 'step', step, 'bounds', bounds);
END
$$;
COMMENT ON FUNCTION _timeid.partitioning_request IS
    'Internal: for the steps that have rows, and some to come';

CREATE FUNCTION _timeid.steps_to_partition(tbl regclass, step interval, swap boolean)
    RETURNS _timeid.plan_step[]
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
    SET IntervalStyle = 'postgres' SET standard_conforming_strings = on
AS $$
DECLARE
    state constant _timeid.plan_state := _timeid.read_state(tbl);
    request jsonb := state.request;
    rewrite _timeid.rewrite;
    warning text;
BEGIN
    IF step IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'step cannot be NULL';
    END IF;
    PERFORM _timeid.check_step(step), _timeid.require_own_table(tbl);
    IF state.phase = 's' THEN
        RETURN _timeid.steps_after_swap(state);
    ELSIF EXISTS (SELECT FROM pg_partitioned_table WHERE partrelid = tbl) THEN
        PERFORM _timeid.partition_key_type(tbl);
        RAISE NOTICE '% is partitioned already: there is nothing to do', tbl;
        RETURN '{}';
    ELSIF state.tbl IS NULL THEN
        PERFORM _timeid.check_keys_tell_time(tbl, name, type) FROM _timeid.time_key(tbl);
        request := _timeid.partitioning_request(tbl, step);
    ELSIF request ->> 'step' IS DISTINCT FROM step::text THEN
        PERFORM _timeid.refuse('partitioning', tbl, _timeid.obstacle(
            'another plan', 'is under way, or one with another step',
            'Finish it, or run timeid_migration_undo_plan() first'));
    END IF;

    rewrite := _timeid.describe_rewrite(tbl, request);
    FOR warning IN SELECT _timeid.partitioning_warnings(tbl) ORDER BY 1 LOOP
        RAISE WARNING '%', warning;
    END LOOP;
    RETURN _timeid.remaining_steps(rewrite, swap);
END
$$;
COMMENT ON FUNCTION _timeid.steps_to_partition IS
    'Internal: the steps that remain, with any warnings';
