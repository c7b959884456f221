-- The steps are in C, and call the functions of this folder for what the catalogs can tell.

CREATE PROCEDURE _timeid.run_step(tbl regclass, step text, argument text DEFAULT '')
    LANGUAGE c AS 'MODULE_PATHNAME', 'timeid_run_step';
COMMENT ON PROCEDURE _timeid.run_step IS 'Internal: a step of a plan';

CREATE FUNCTION _timeid.require_intact_plan(tbl regclass) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    state constant _timeid.plan_state := _timeid.read_state(tbl);
BEGIN
    IF state.tbl IS NULL OR state.phase = 's' THEN
        PERFORM _timeid.refuse_step(format('no migration of %s is under way', tbl));
    ELSIF state.fingerprint <> _timeid.fingerprint(tbl) THEN
        PERFORM _timeid.refuse_step(
            format('%s or what depends on it has changed since it was copied', tbl));
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.require_intact_plan IS 'Internal: or raises an error';

CREATE FUNCTION _timeid.needs_filling(tbl regclass, source regclass) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM _timeid.require_intact_plan(tbl);
    IF source NOT IN (SELECT copied.source FROM _timeid.read_copied_tables(tbl) copied) THEN
        PERFORM _timeid.refuse_step(format('%s has no copy to fill', source));
    END IF;
    RETURN source = ANY (_timeid.unfilled_sources(tbl));
END
$$;
COMMENT ON FUNCTION _timeid.needs_filling IS 'Internal: false if that is done';

CREATE FUNCTION _timeid.require_filled(tbl regclass) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM _timeid.require_intact_plan(tbl);
    PERFORM _timeid.refuse_step(format('the step that copies %s has not run', source))
    FROM unnest(_timeid.unfilled_sources(tbl)) source;
END
$$;
COMMENT ON FUNCTION _timeid.require_filled IS 'Internal: or raises an error';

CREATE FUNCTION _timeid.lock_for_undo(plan_schema regnamespace) RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.take_locks(ARRAY(
        SELECT source FROM _timeid.captured_tables() t WHERE t.plan_schema = $1
        UNION ALL
        SELECT oid FROM pg_class WHERE (relnamespace, relkind) = ($1, 'r')))
$$;
COMMENT ON FUNCTION _timeid.lock_for_undo IS 'Internal: whatever has become of the tables';
