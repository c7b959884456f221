-- The step that brings the copies up to date. From then on each writer changes them in its own
-- transaction, so every later snapshot sees the same rows in a table and in its copies.

CREATE FUNCTION _timeid.apply_log(source regclass) RETURNS bigint
    LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_apply_log';
COMMENT ON FUNCTION _timeid.apply_log IS
    'Internal: moves changes from the log to the copies, and counts them';

CREATE FUNCTION _timeid.repair_copies(rewrite _timeid.rewrite, is_locked boolean) RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    statement text;
    changed bigint;
    total bigint := 0;
BEGIN
    FOR statement IN SELECT unnest(statements) FROM unnest(rewrite.actions)
        WHERE stage = 'repair' LOOP
        EXECUTE statement INTO changed USING is_locked;
        total := total + changed;
    END LOOP;
    RETURN total;
END
$$;
COMMENT ON FUNCTION _timeid.repair_copies IS
    'Internal: runs the planner''s repairs, and counts the rows';

CREATE FUNCTION _timeid.resume_filled(tbl regclass, state _timeid.rewrite_state)
    RETURNS _timeid.rewrite LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    rewrite constant _timeid.rewrite := _timeid.resume(tbl, state);
BEGIN
    IF NOT state.filled ?& _timeid.sources(rewrite)::oid[]::text[] THEN
        PERFORM _timeid.refuse_step(format('a step that copies %s has not run', tbl));
    END IF;
    RETURN rewrite;
END
$$;
COMMENT ON FUNCTION _timeid.resume_filled IS 'Internal: the rewrite under way, if all is copied';

CREATE FUNCTION _timeid.catch_up(tbl regclass) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off
AS $$
DECLARE
    state _timeid.rewrite_state := _timeid.lock_state(tbl);
    rewrite constant _timeid.rewrite := _timeid.resume_filled(tbl, state);
    changes bigint;
BEGIN
    state.unseen_xid := pg_current_xact_id();
    PERFORM _timeid.write_state(state);
    -- A round can lose a race with a writer that follows, or with one that calls for a repair.
    FOR attempt IN 1 .. 3 LOOP
        BEGIN
            PERFORM _timeid.repair_copies(rewrite, is_locked => false);
            SELECT sum(_timeid.apply_log(source)) INTO changes FROM unnest(rewrite.tables);
            RETURN coalesce(changes, 0) < 5000;
        EXCEPTION WHEN serialization_failure OR unique_violation THEN
            IF attempt = 3 THEN
                RAISE;
            END IF;
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION _timeid.catch_up IS 'Internal: one round; true if the next will be brief';

CREATE FUNCTION _timeid.start_following(tbl regclass) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off
AS $$
DECLARE
    state _timeid.rewrite_state := _timeid.lock_state(tbl);
    rewrite constant _timeid.rewrite := _timeid.resume_filled(tbl, state);
    source regclass;
BEGIN
    PERFORM _timeid.take_locks(_timeid.sources(rewrite));
    -- Again, since the fingerprint is about to be renewed.
    IF NOT _timeid.is_current(state, rewrite) THEN
        PERFORM _timeid.refuse_step(format('%s has changed during this step', tbl));
    END IF;
    PERFORM _timeid.repair_copies(rewrite, is_locked => true);
    FOREACH source IN ARRAY _timeid.sources(rewrite) LOOP
        PERFORM _timeid.apply_log(source);
        CALL _timeid.run_ddl(VARIADIC _timeid.capture_sql(state.prefix, source, 'follow'));
    END LOOP;

    state.fingerprint := _timeid.fingerprint(rewrite, state.prefix);
    state.follows := true;
    state.unseen_xid := pg_current_xact_id();
    PERFORM _timeid.write_state(state);
END
$$;
COMMENT ON FUNCTION _timeid.start_following IS 'Internal: the last round, with writers locked out';

CREATE FUNCTION _timeid.report_falling_behind(tbl regclass) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('the copies of %s cannot catch up with its writers', tbl),
        HINT = 'Run this step again at a quieter time. Pause any job that inserts rows before '
               'those that they point at.';
END
$$;
COMMENT ON FUNCTION _timeid.report_falling_behind IS 'Internal: raises an error';

CREATE PROCEDURE _timeid.follow(tbl regclass) LANGUAGE plpgsql
AS $$
DECLARE
    is_close boolean;
BEGIN
    CALL _timeid.use_read_committed();
    FOR round IN 1 .. 100 LOOP
        is_close := _timeid.catch_up(tbl);
        COMMIT AND CHAIN;
        EXIT WHEN is_close;
    END LOOP;
    IF NOT is_close THEN
        PERFORM _timeid.report_falling_behind(tbl);
    END IF;
    PERFORM _timeid.start_following(tbl);
    COMMIT AND CHAIN;
    CALL _timeid.wait_for_older_snapshots(tbl);
END
$$;
COMMENT ON PROCEDURE _timeid.follow IS 'Internal: a step';

