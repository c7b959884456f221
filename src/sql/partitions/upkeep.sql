-- The daily call, in pieces that each take one short transaction. A piece reads the catalogs afresh
-- under the parent's lock, so a second caller, a cancel or a crash does no harm.

CREATE TYPE _timeid.upkeep AS (
    parent regclass,
    step interval,
    until timestamptz,    -- partitions are made up to here
    before timestamptz,   -- and dropped up to here; NULL keeps them
    surely_before timestamptz,
    task text,            -- 'drain', 'create' or 'drop'; NULL once all is done
    done_until timestamptz
);
COMMENT ON TYPE _timeid.upkeep IS 'Internal: how far the daily call has come';

CREATE FUNCTION _timeid.begin_upkeep(parent regclass, step interval, ahead interval,
                                     retain interval)
    RETURNS _timeid.upkeep
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC'
AS $$
BEGIN
    IF parent IS NULL OR step IS NULL OR (now() + ahead >= now()) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'parent, step and ahead must be given, and ahead must not be negative';
    ELSIF retain <= interval '0' OR now() - retain >= now() THEN
        RAISE invalid_parameter_value USING MESSAGE = format('invalid retain: "%s"', retain),
            HINT = 'Give a positive time, such as ''90 days''; or NULL, to keep everything.';
    END IF;
    PERFORM _timeid.check_step(step),
        _timeid.bound_at(_timeid.partition_key_type(parent), now() + ahead);
    IF retain < interval '1 day' AND retain < step THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('retain is only "%s", which is less than one step', retain),
            HINT = 'A number alone means seconds. Give its unit, as in ''90 days''.';
    END IF;
    PERFORM _timeid.require_own_table(parent);
    PERFORM _timeid.check_partition_count(_timeid.step_number(now(), step, now() + ahead));
    RETURN (parent, step, now() + ahead + interval '1 ms', now() - retain, NULL::timestamptz,
            'drain'::text, now());
END
$$;
COMMENT ON FUNCTION _timeid.begin_upkeep IS 'Internal: or an error for a bad argument';

CREATE FUNCTION _timeid.drain_some(INOUT u _timeid.upkeep)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    partition regclass;
    batch regclass[];
BEGIN
    batch := _timeid.drain(u.parent, u.step, u.until, '15 s');
    FOREACH partition IN ARRAY coalesce(batch, '{}') LOOP
        RAISE NOTICE 'created %, and moved its rows there from the default partition', partition;
    END LOOP;
    u.task := CASE cardinality(batch) WHEN _timeid.drain_batch() THEN 'drain' ELSE 'create' END;
-- The other tasks must still be done.
EXCEPTION WHEN OTHERS THEN
    IF SQLSTATE = '55P03' THEN
        RAISE;
    END IF;
    RAISE WARNING USING MESSAGE = SQLERRM, ERRCODE = SQLSTATE,
        DETAIL = format('The rows stay in the default partition of %s.', u.parent);
    u.task := 'create';
END
$$;
COMMENT ON FUNCTION _timeid.drain_some IS 'Internal: the rows for a batch of partitions';

CREATE FUNCTION _timeid.create_some(INOUT u _timeid.upkeep)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    origin constant timestamptz :=
        _timeid.present_origin(u.parent, _timeid.partition_key_type(u.parent), u.step);
    -- Each one reads the default partition, with clients locked out.
    count constant integer := CASE WHEN _timeid.default_partition(u.parent) IS NULL THEN 10 ELSE 1 END;
    until constant timestamptz := least(u.until,
        _timeid.step_start(origin, u.step,
                           _timeid.step_number(origin, u.step, u.done_until) + count));
    name text;
BEGIN
    FOR name IN SELECT _timeid.create_partitions(
        u.parent, origin, u.step, u.done_until, until, '15 s') LOOP
        RAISE NOTICE 'created %', name;
    END LOOP;
    u.done_until := until;
    IF until = u.until THEN
        u.task := 'drop';
        u.done_until := '-infinity';
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.create_some IS 'Internal: the next few partitions';

CREATE FUNCTION _timeid.drop_unless_kept(parent regclass, partition regclass) RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN _timeid.remove_partition(parent, partition, false);
EXCEPTION
    WHEN lock_not_available THEN
        RAISE;
    -- The last is one that DETACH CONCURRENTLY has left half done.
    WHEN foreign_key_violation OR dependent_objects_still_exist OR insufficient_privilege
        OR object_not_in_prerequisite_state THEN
        RAISE WARNING USING
            MESSAGE = format('keeping %s: %s', partition, SQLERRM), ERRCODE = SQLSTATE;
        RETURN NULL;
END
$$;
COMMENT ON FUNCTION _timeid.drop_unless_kept IS 'Internal: its name; or NULL, with a warning';

CREATE FUNCTION _timeid.drop_some(INOUT u _timeid.upkeep)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    p record;
    is_recheck boolean;
    stop_at timestamptz;
    dropped text[] := '{}';
    name text;
BEGIN
    u.task := NULL;
    FOR p IN SELECT * FROM _timeid.expired_partitions(u.parent, u.done_until, u.before) LIMIT 25 LOOP
        u.task := 'drop';
        u.surely_before := coalesce(u.surely_before, _timeid.surely_before(u.parent, u.before));
        is_recheck := stop_at IS NULL;
        IF is_recheck THEN
            u.done_until := p.ends;
            CONTINUE WHEN
                _timeid.is_spared(u.parent, p.partition, p.starts, p.ends, u.surely_before, false);
            PERFORM _timeid.lock_out_clients(u.parent, ARRAY[p.partition], '15 s');
            stop_at := clock_timestamp() + interval '100 ms';
        ELSE
            -- Clients are waiting now, so a busy or large one is left to the next transaction.
            EXIT WHEN clock_timestamp() > stop_at OR NOT _timeid.try_locks(
                _timeid.tables_to_lock(u.parent, ARRAY[p.partition]), '30 ms');
            EXIT WHEN (SELECT sum(pg_relation_size(relid)) > 2 ^ 22 OR bool_or(relkind = 'f')
                       FROM pg_partition_tree(p.partition) JOIN pg_class ON oid = relid);
            u.done_until := p.ends;
        END IF;
        IF NOT _timeid.is_spared(u.parent, p.partition, p.starts, p.ends, u.surely_before, is_recheck)
        THEN
            dropped := dropped || _timeid.drop_unless_kept(u.parent, p.partition);
        END IF;
    END LOOP;
    FOREACH name IN ARRAY array_remove(dropped, NULL) LOOP
        RAISE NOTICE 'dropped %', name;
    END LOOP;
END
$$;
COMMENT ON FUNCTION _timeid.drop_some IS 'Internal: for about a tenth of a second';

CREATE FUNCTION _timeid.continue_upkeep(u _timeid.upkeep) RETURNS _timeid.upkeep
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off SET lock_timeout = '15s'
AS $$
BEGIN
    PERFORM _timeid.lock_partitions(u.parent);
    -- For any lock that the DDL needs besides those that take_locks() has got.
    PERFORM set_config('lock_timeout', '500ms', true);
    RETURN CASE u.task WHEN 'drain' THEN _timeid.drain_some(u)
                       WHEN 'create' THEN _timeid.create_some(u)
                       ELSE _timeid.drop_some(u) END;
END
$$;
COMMENT ON FUNCTION _timeid.continue_upkeep IS 'Internal: one piece';
