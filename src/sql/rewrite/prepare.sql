-- The first step: empty copies, and triggers that log every change from now on.

CREATE FUNCTION _timeid.rewrite_owner(rewrite _timeid.rewrite) RETURNS regrole
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE WHEN EXISTS (
        SELECT FROM pg_class WHERE oid = ANY (_timeid.sources(rewrite))
            AND NOT pg_has_role(main.relowner, relowner, 'USAGE'))
    THEN quote_ident(current_user)::regrole ELSE relowner::regrole END
    FROM pg_class main WHERE oid = rewrite.tbl
$$;
COMMENT ON FUNCTION _timeid.rewrite_owner IS
    'Internal: the least role that may alter all its tables';

CREATE FUNCTION _timeid.run_prepare(tbl regclass, request jsonb) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    state _timeid.rewrite_state := _timeid.lock_state(tbl);
    rewrite constant _timeid.rewrite := _timeid.describe_rewrite(tbl, request);
    form constant text := _timeid.form_fingerprint(rewrite);
    owner constant regrole := _timeid.rewrite_owner(rewrite);
    copies_sql text;
    copied _timeid.copied_table;
BEGIN
    IF state.afterwards IS NOT NULL THEN
        PERFORM _timeid.refuse_step(format('the last migration of %s has steps left', tbl));
    -- Done already, by a run whose answer got lost.
    ELSIF state.request = request AND _timeid.is_current(state, rewrite) THEN
        RETURN;
    ELSIF state.view IS NOT NULL THEN
        PERFORM _timeid.refuse_step(format('the copies of %s are out of date', tbl));
    END IF;

    state := _timeid.new_state(tbl, owner);
    copies_sql := _timeid.rehearse(rewrite, state.prefix, waits => true);
    CALL _timeid.run_ddl(format('CALL _timeid.run_in_path(%L, %L)', copies_sql,
                                _timeid.search_path_for(_timeid.sources(rewrite))));
    FOREACH copied IN ARRAY rewrite.tables LOOP
        FOR number IN 1 .. 2 LOOP
            CALL _timeid.run_ddl(VARIADIC _timeid.log_sql(copied.source, _timeid.name_in_schema_of(
                copied.source, _timeid.added_name(state.prefix, 'log', copied.source, number))));
        END LOOP;
        CALL _timeid.run_ddl(VARIADIC _timeid.mapping_sql(state.prefix, copied, owner));
    END LOOP;

    PERFORM _timeid.take_locks(_timeid.sources(rewrite));
    IF _timeid.form_fingerprint(rewrite) <> form THEN
        PERFORM _timeid.refuse_step(format('%s has changed during this step', tbl));
    END IF;
    FOREACH copied IN ARRAY rewrite.tables LOOP
        CALL _timeid.run_ddl(VARIADIC _timeid.capture_sql(state.prefix, copied.source, 'log'));
    END LOOP;
    PERFORM _timeid.run_stages(rewrite, 'capture', 'capture');

    state.request := request;
    state.fingerprint := _timeid.fingerprint(rewrite, state.prefix);
    state.filled := '{}';
    state.follows := rewrite.tables = '{}';
    PERFORM _timeid.write_state(state);
END
$$;
COMMENT ON FUNCTION _timeid.run_prepare IS 'Internal: starts a rewrite';

CREATE PROCEDURE _timeid.prepare(tbl regclass, request jsonb) LANGUAGE plpgsql
AS $$
BEGIN
    CALL _timeid.use_read_committed();
    PERFORM _timeid.run_prepare(tbl, request);
END
$$;
COMMENT ON PROCEDURE _timeid.prepare IS 'Internal: a step';

