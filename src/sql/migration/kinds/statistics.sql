-- Extended statistics are replayed. The next ANALYZE fills them.

CREATE FUNCTION _timeid.statistics_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT replay.*
    FROM _timeid.dependents_in(m, 'pg_statistic_ext') d JOIN pg_statistic_ext USING (oid),
         format('STATISTICS %s.%I', stxnamespace::regnamespace, stxname) object,
         _timeid.replayed(m, d, stxrelid, 'DROP ' || object, pg_get_statisticsobjdef(oid), ARRAY[
             'ALTER ' || object || ' SET STATISTICS ' || nullif(stxstattarget, -1),
             format('ALTER %s OWNER TO %s', object, stxowner::regrole)]) replay
$$;
COMMENT ON FUNCTION _timeid.statistics_actions IS 'Internal: a kind';

