-- The swap, and the steps after it.

CREATE FUNCTION _timeid.resume_for_swap(tbl regclass, state _timeid.rewrite_state, script text)
    RETURNS _timeid.rewrite LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    rewrite constant _timeid.rewrite := _timeid.resume(tbl, state);
BEGIN
    IF script IS DISTINCT FROM _timeid.script(rewrite, 'drop', 'finish') THEN
        PERFORM _timeid.refuse_step(format('%s or what depends on it has changed since this plan', tbl));
    ELSIF NOT state.follows OR state.unseen_xid IS NOT NULL THEN
        PERFORM _timeid.refuse_step(format('a step before the swap of %s has not run', tbl));
    END IF;
    RETURN rewrite;
END
$$;
COMMENT ON FUNCTION _timeid.resume_for_swap IS
    'Internal: refuses unless the plan''s script is still the right one';

CREATE FUNCTION _timeid.later_steps(rewrite _timeid.rewrite) RETURNS jsonb
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT jsonb_agg(jsonb_build_object(
        'purpose', object, 'locks', locks::text[], 'script', array_to_string(statements, '; '))
        ORDER BY ordinality)
    FROM unnest(rewrite.actions) WITH ORDINALITY WHERE stage = 'afterwards'
$$;
COMMENT ON FUNCTION _timeid.later_steps IS
    'Internal: what remains after the swap; NULL if nothing does';

CREATE FUNCTION _timeid.try_swap(tbl regclass, script text) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    name constant text := tbl;
    state _timeid.rewrite_state := _timeid.lock_state(tbl);
    rewrite _timeid.rewrite := _timeid.resume_for_swap(tbl, state, script);
    owner constant regrole := _timeid.rewrite_owner(rewrite);
    afterwards jsonb;
BEGIN
    PERFORM _timeid.take_locks(
        _timeid.swap_locks(rewrite)
            || ARRAY(SELECT oid::regclass FROM _timeid.added_relations(state.prefix)));
    -- Again, since only these locks keep out a new view or a write with the triggers off.
    rewrite := _timeid.resume_for_swap(tbl, state, script);
    IF _timeid.repair_copies(rewrite, is_locked => true) > 0
        OR _timeid.has_logged(state.prefix, rewrite, 'true') THEN
        state.unseen_xid := pg_current_xact_id();
        PERFORM _timeid.write_state(state);
        RETURN false;
    END IF;
    EXECUTE _timeid.script(rewrite, 'check', 'check');

    afterwards := _timeid.later_steps(rewrite);
    PERFORM _timeid.remove_triggers_and_views(state.prefix);
    CALL _timeid.alter_emptied(rewrite, _timeid.all_copies(state.prefix, rewrite), '');
    PERFORM _timeid.run_stages(rewrite, 'finish', 'finish');
    PERFORM _timeid.remove_tables(state.prefix);

    IF afterwards IS NOT NULL THEN
        state := _timeid.new_state(name::regclass, owner);
        state.afterwards := afterwards;
        PERFORM _timeid.write_state(state);
    END IF;
    RETURN true;
END
$$;
COMMENT ON FUNCTION _timeid.try_swap IS 'Internal: false if the copies had fallen behind';

CREATE FUNCTION _timeid.all_copies(prefix text, rewrite _timeid.rewrite) RETURNS text[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT unnest(_timeid.added_for(prefix, 'copy', source))::text FROM unnest(rewrite.tables))
$$;
COMMENT ON FUNCTION _timeid.all_copies IS 'Internal: in the order of the targets';

CREATE PROCEDURE _timeid.swap(tbl regclass, script text) LANGUAGE plpgsql
AS $$
BEGIN
    CALL _timeid.use_read_committed();
    FOR attempt IN 1 .. 5 LOOP
        IF _timeid.try_swap(tbl, script) THEN
            RETURN;
        END IF;
        -- What a writer could not apply, older snapshots would miss. So they are waited for again.
        COMMIT AND CHAIN;
        CALL _timeid.follow(tbl);
    END LOOP;
    PERFORM _timeid.report_falling_behind(tbl);
END
$$;
COMMENT ON PROCEDURE _timeid.swap IS 'Internal: a step';

CREATE FUNCTION _timeid.take_later_step(tbl regclass, purpose text) RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    state _timeid.rewrite_state := _timeid.lock_state(tbl);
    step constant jsonb := (
        SELECT value FROM jsonb_array_elements(state.afterwards)
        WHERE value ->> 'purpose' = purpose);
BEGIN
    IF step IS NULL THEN
        RETURN '';
    END IF;
    state.afterwards := (
        SELECT jsonb_agg(value) FROM jsonb_array_elements(state.afterwards) WHERE value <> step);
    IF state.afterwards IS NULL THEN
        EXECUTE format('DROP VIEW %s', state.view);
    ELSE
        PERFORM _timeid.write_state(state);
    END IF;
    PERFORM _timeid.take_locks(ARRAY(SELECT to_regclass(jsonb_array_elements_text(step -> 'locks'))));
    RETURN step ->> 'script';
END
$$;
COMMENT ON FUNCTION _timeid.take_later_step IS
    'Internal: its script; empty before the swap, or once it is done';

-- With the caller's search_path, which a materialized view's own functions may count on.
CREATE PROCEDURE _timeid.finish(tbl regclass, purpose text) LANGUAGE plpgsql
    AS $$ BEGIN EXECUTE _timeid.take_later_step(tbl, purpose); END $$;
COMMENT ON PROCEDURE _timeid.finish IS 'Internal: a step after the swap';

