-- For the first step: empty copies, and triggers that log every change from now on.

CREATE FUNCTION _timeid.describe_new_plan(tbl regclass, request text) RETURNS _timeid.rewrite
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    rewrite _timeid.rewrite;
BEGIN
    IF (_timeid.read_state(tbl)).phase = 's' THEN
        PERFORM _timeid.refuse_step(format('the last migration of %s has steps left', tbl));
    END IF;
    rewrite := _timeid.describe_rewrite(tbl, request::jsonb);
    IF _timeid.plan_schema(tbl) IS NULL THEN
        RETURN rewrite;
    ELSIF _timeid.is_current(rewrite) IS NOT TRUE THEN
        PERFORM _timeid.refuse_step(format('the copies of %s are out of date', tbl));
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION _timeid.describe_new_plan IS
    'Internal: NULL if it was begun already, by a run whose answer got lost';

CREATE FUNCTION _timeid.lock_for_capture(rewrite _timeid.rewrite, form text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    sources constant regclass[] := _timeid.sources(rewrite);
BEGIN
    PERFORM _timeid.take_locks(sources || rewrite.tbl);
    PERFORM _timeid.refuse(rewrite.request ->> 'planner', rewrite.tbl,
                           VARIADIC ARRAY(SELECT _timeid.table_obstacles(rewrite.tbl, sources)));
    IF _timeid.form_fingerprint(sources) <> form THEN
        PERFORM _timeid.refuse_step(format('%s has changed during this step', rewrite.tbl));
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.lock_for_capture IS
    'Internal: and checks again what may have changed before the locks';

CREATE FUNCTION _timeid.new_copy_state(copied _timeid.copied_table, copies regclass[])
    RETURNS _timeid.copy_state LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT copied.source, copied.conversions, copied.bounds, pg_relation_filenode(copied.source),
           copies, NULL, NULL
$$;
COMMENT ON FUNCTION _timeid.new_copy_state IS 'Internal: before they are filled';

CREATE FUNCTION _timeid.new_state(rewrite _timeid.rewrite) RETURNS _timeid.plan_state
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT rewrite.tbl, rewrite.request, rewrite.scheme, rewrite.key_column, rewrite.time_column,
           rewrite.request ->> 'time_zone',
           coalesce(rewrite.salt, encode(uuid_send(gen_random_uuid()), 'base64')),
           _timeid.search_path_for(_timeid.sources(rewrite)), _timeid.fingerprint(rewrite.tbl),
           date_trunc('milliseconds', now()), 'l'::"char", pg_current_xact_id(), false, NULL::jsonb,
           NULL::regproc
$$;
COMMENT ON FUNCTION _timeid.new_state IS 'Internal: once the triggers are there';
