-- The steps that lock tables. Each is given the script that the plan showed, and runs it only if
-- that is still exactly what is called for.

CREATE FUNCTION _timeid.require_same(tbl regclass, planned text, needed text) RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.refuse_step(format('%s or what depends on it has changed since this plan', tbl))
    WHERE planned IS DISTINCT FROM needed
$$;
COMMENT ON FUNCTION _timeid.require_same IS 'Internal: raises an error for a stale step';

CREATE FUNCTION _timeid.checked_actions(m _timeid.migration) RETURNS _timeid.action[]
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    actions constant _timeid.action[] := _timeid.actions(_timeid.with_dependents(m));
BEGIN
    PERFORM _timeid.refuse_obstacles(m, actions);
    RETURN actions;
END
$$;
COMMENT ON FUNCTION _timeid.checked_actions IS 'Internal: what remains, or an error if it cannot be done';

CREATE FUNCTION _timeid.run_script(script text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '400ms'
    SET client_min_messages = warning SET check_function_bodies = off SET standard_conforming_strings = on
    SET default_tablespace = '' SET default_table_access_method = heap
    AS $$ BEGIN EXECUTE coalesce(script, ''); END $$;
COMMENT ON FUNCTION _timeid.run_script IS 'Internal: runs statements whatever the session''s settings';

CREATE FUNCTION _timeid.run_prepare(tbl regclass, created_at name, scheme text, script text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    m _timeid.migration;
    actions _timeid.action[];
BEGIN
    PERFORM _timeid.check_request(tbl, created_at, scheme);
    m := _timeid.discover(tbl, created_at, scheme);
    actions := _timeid.checked_actions(m);
    -- Done already, by a run whose answer got lost.
    IF _timeid.script(actions, 'prepare', 'prepare') IS NULL THEN
        RETURN;
    END IF;
    PERFORM _timeid.require_same(tbl, script, _timeid.script(actions, 'prepare', 'prepare'));
    PERFORM _timeid.rehearse(m, actions, true);
    PERFORM _timeid.take_locks(_timeid.locks(actions, 'prepare', 'prepare'));
    PERFORM _timeid.run_script(script);
    -- An event trigger could have hidden the manifest.
    PERFORM _timeid.resume(tbl);
END
$$;
COMMENT ON FUNCTION _timeid.run_prepare IS 'Internal: the first step';

CREATE PROCEDURE _timeid.constrain(tbl regclass, script text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    actions constant _timeid.action[] := _timeid.checked_actions(_timeid.resume(tbl));
    needed constant text := _timeid.script(actions, 'constrain', 'constrain');
BEGIN
    IF needed IS NOT NULL THEN
        PERFORM _timeid.require_same(tbl, script, needed);
        PERFORM _timeid.take_locks(_timeid.locks(actions, 'constrain', 'constrain'));
        PERFORM _timeid.run_script(script);
    END IF;
END
$$;
COMMENT ON PROCEDURE _timeid.constrain IS 'Internal: adds the twins of checks';

CREATE FUNCTION _timeid.actions_for_swap(m _timeid.migration, script text) RETURNS _timeid.action[]
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    actions constant _timeid.action[] := _timeid.checked_actions(m);
BEGIN
    PERFORM _timeid.require_same(m.tbl, script, _timeid.script(actions, 'drop', 'finish'));
    IF _timeid.script(actions, 'prepare', 'validate') IS NOT NULL THEN
        PERFORM _timeid.refuse_step(format('the migration of %s is not ready for the swap', m.tbl));
    END IF;
    RETURN actions;
END
$$;
COMMENT ON FUNCTION _timeid.actions_for_swap IS 'Internal: what remains, or an error if that is not the swap';

CREATE FUNCTION _timeid.run_swap(tbl regclass, script text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    m _timeid.migration := _timeid.resume(tbl);
    actions _timeid.action[] := _timeid.actions_for_swap(m, script);
BEGIN
    PERFORM _timeid.take_locks(_timeid.locks(actions, 'drop', 'unsync'));
    -- Again, since only these locks keep out a new view or a write with the triggers off.
    m := _timeid.resume(tbl);
    actions := _timeid.actions_for_swap(m, script);
    IF NOT m.keeps_values THEN
        PERFORM _timeid.require_right_links(m);
    END IF;
    BEGIN
        PERFORM _timeid.run_script(concat(_timeid.script(actions, 'unsync', 'unsync'), script));
    EXCEPTION WHEN syntax_error_or_access_rule_violation OR dependent_objects_still_exist THEN
        PERFORM _timeid.refuse(tbl, format('What was made meanwhile cannot be carried over: %s.', SQLERRM));
    END;
END
$$;
COMMENT ON FUNCTION _timeid.run_swap IS 'Internal: the swap';

CREATE FUNCTION _timeid.run_undo(tbl regclass, script text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    m _timeid.migration := _timeid.read_manifest(tbl);
BEGIN
    PERFORM _timeid.take_locks(_timeid.locks(_timeid.undo_actions(m), 'unsync', 'undo'));
    m := _timeid.read_manifest(tbl);
    PERFORM _timeid.require_same(tbl, script, _timeid.script(_timeid.undo_actions(m), 'unsync', 'undo'));
    PERFORM _timeid.refuse_to_cascade(m);
    PERFORM _timeid.run_script(script);
END
$$;
COMMENT ON FUNCTION _timeid.run_undo IS 'Internal: backs out';

-- A procedure that commits cannot fix its search_path. So these qualify every name, and use no
-- operator.

CREATE PROCEDURE _timeid.leave_snapshot() LANGUAGE plpgsql
AS $$
BEGIN
    IF NOT _timeid.is_read_committed() THEN
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    END IF;
END
$$;
COMMENT ON PROCEDURE _timeid.leave_snapshot IS 'Internal: for a step that must see what its locks waited for';

CREATE PROCEDURE _timeid.prepare(tbl regclass, created_at name, scheme text, script text) LANGUAGE plpgsql
AS $$
BEGIN
    CALL _timeid.leave_snapshot();
    PERFORM _timeid.run_prepare(tbl, created_at, scheme, script);
END
$$;
COMMENT ON PROCEDURE _timeid.prepare IS 'Internal: a step';

CREATE PROCEDURE _timeid.swap(tbl regclass, script text) LANGUAGE plpgsql
    AS $$ BEGIN CALL _timeid.leave_snapshot(); PERFORM _timeid.run_swap(tbl, script); END $$;
COMMENT ON PROCEDURE _timeid.swap IS 'Internal: a step';

CREATE PROCEDURE _timeid.undo(tbl regclass, script text) LANGUAGE plpgsql
    AS $$ BEGIN CALL _timeid.leave_snapshot(); PERFORM _timeid.run_undo(tbl, script); END $$;
COMMENT ON PROCEDURE _timeid.undo IS 'Internal: a step';

