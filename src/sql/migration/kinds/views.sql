-- Views are replayed. A materialized one comes back empty, and is refreshed after the swap.

CREATE FUNCTION _timeid.view_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH views AS MATERIALIZED (
        SELECT d, d.oid::regclass AS view, relkind = 'm' AS is_materialized, relispopulated, relowner, relacl,
               CASE relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END AS kind,
               (SELECT format(' USING %I', amname) FROM pg_am WHERE oid = relam) AS method
        FROM _timeid.dependents_in(m, 'pg_class') d JOIN pg_class USING (oid)
        WHERE relkind IN ('v', 'm') AND relpersistence <> 't'
    )
    SELECT replay.* FROM views, _timeid.replayed(
        m, d, view, format('DROP %s %s', kind, view),
        format(E'CREATE %s %s%s%s AS\n%s%s', kind, view, method, _timeid.storage_sql(view),
               rtrim(pg_get_viewdef(view), ';'), CASE WHEN is_materialized THEN E'\n  WITH NO DATA' END),
        _timeid.ownership_sql('TABLE', view::text, relowner, relacl) || ARRAY(
            SELECT statement FROM pg_attribute, unnest(_timeid.column_tuning_sql(view, attnum)) statement
            WHERE attrelid = view AND attnum > 0)
    ) replay
    UNION ALL
    SELECT replay.*
    FROM _timeid.dependents_in(m, 'pg_class') d JOIN pg_index i ON indexrelid = d.oid,
         _timeid.replayed(
             m, d, indrelid, NULL, _timeid.in_default_path(indrelid, pg_get_indexdef(d.oid)),
             _timeid.index_tuning_sql(i) || (
             SELECT format('ALTER INDEX %s SET TABLESPACE %I', d.oid::regclass, spcname)
             FROM pg_class JOIN pg_tablespace ON pg_tablespace.oid = reltablespace
             WHERE pg_class.oid = d.oid)) replay
    WHERE indrelid IN (SELECT view FROM views)
    UNION ALL
    SELECT 'finish', -1, (d).description, NULL, NULL,
           ARRAY[_timeid.record_sql(m, 'refresh', view, view::text, (d).depth::text)]
    FROM views WHERE is_materialized AND relispopulated
    UNION ALL
    SELECT refresh.* FROM views, _timeid.refresh_action(m.tbl, view::text, (d).depth) refresh
    WHERE is_materialized AND relispopulated
$$;
COMMENT ON FUNCTION _timeid.view_actions IS 'Internal: a kind';

CREATE FUNCTION _timeid.refresh_action(tbl regclass, view text, turn integer) RETURNS _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'refresh'::_timeid.stage, turn, view, NULL::regclass,
           format('refresh materialized view %s; from the swap until then, reading it fails with '
                  '"has not been populated" (55000)', view),
           ARRAY[format('CALL _timeid.refresh(%L, %L)', tbl, view)]
$$;
COMMENT ON FUNCTION _timeid.refresh_action IS 'Internal: a step after the swap';

CREATE FUNCTION _timeid.refresh_sql(tbl regclass, view text) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT coalesce((
        SELECT concat((SELECT format('REFRESH MATERIALIZED VIEW %s; ANALYZE %1$s; ', rel)
                       FROM pg_class WHERE oid = rel AND relkind = 'm'),
                      format('CALL _timeid.close_manifest(%L, %L)', m.manifest, view))
        FROM _timeid.read_manifest(tbl) m, _timeid.records(m, 'refresh') WHERE name = view), '')
$$;
COMMENT ON FUNCTION _timeid.refresh_sql IS 'Internal: empty unless the swap has left that view to refresh';

-- With the caller's search_path, which the view's own functions may count on.
CREATE PROCEDURE _timeid.refresh(tbl regclass, view text) LANGUAGE plpgsql
    AS $$ BEGIN EXECUTE _timeid.refresh_sql(tbl, view); END $$;
COMMENT ON PROCEDURE _timeid.refresh IS 'Internal: gives a materialized view its rows back';

