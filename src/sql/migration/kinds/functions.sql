-- A function is replayed if PostgreSQL tracks it: it has a BEGIN ATOMIC body, or takes or returns
-- the rows of a replayed view. For the others there is only a warning.

CREATE FUNCTION _timeid.function_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT replay.*
    FROM _timeid.dependents_in(m, 'pg_proc') d JOIN pg_proc USING (oid), _timeid.replayed(
        m, d, NULL, format('DROP ROUTINE %s', oid::regprocedure), pg_get_functiondef(oid),
        _timeid.ownership_sql('ROUTINE', oid::regprocedure::text, proowner,
                              coalesce(proacl, acldefault('f', proowner)))) replay
    WHERE prokind <> 'a'
$$;
COMMENT ON FUNCTION _timeid.function_actions IS 'Internal: a kind';

