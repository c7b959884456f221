-- Views. A materialized one comes back empty, and is refreshed after the swap.

CREATE FUNCTION _timeid.column_options_sql(options text[]) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    -- Only these are the user's: the server keeps options of its own beside them.
    SELECT 'SET (' || string_agg(option, ', ') || ')' FROM unnest(options) option
    WHERE option ~ '^n_distinct'
$$;
COMMENT ON FUNCTION _timeid.column_options_sql IS
    'Internal: the clause that sets them, if there are any';

CREATE FUNCTION _timeid.column_tuning_sql(rel regclass) RETURNS text[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT unnest(
            ARRAY[alter_column || 'SET STATISTICS ' || nullif(attstattarget, -1),
                  alter_column || _timeid.column_options_sql(attoptions),
                  (SELECT alter_column || 'SET STORAGE ' || CASE attstorage WHEN 'p' THEN 'PLAIN'
                       WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' ELSE 'EXTENDED' END
                   FROM pg_type WHERE oid = atttypid AND typstorage <> attstorage
                       AND (SELECT relkind FROM pg_class WHERE oid = rel) = 'm'),
                  alter_column || 'SET COMPRESSION ' || CASE to_jsonb(a) ->> 'attcompression'
                      WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END]
            || _timeid.column_grants_sql(rel, attname, attacl)
            || _timeid.annotations_sql('pg_class', rel, attnum))
        FROM pg_attribute a,
             format('ALTER TABLE ONLY %s ALTER COLUMN %I ', rel, attname) alter_column
        WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped ORDER BY attnum)
$$;
COMMENT ON FUNCTION _timeid.column_tuning_sql IS
    'Internal: statements for the settings, grants and comments of all columns';

CREATE FUNCTION _timeid.view_actions(dependents _timeid.dependent[]) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH views AS MATERIALIZED (
        SELECT description, depth, d.oid::regclass AS view, relkind = 'm' AS is_materialized,
               relispopulated, relowner, relacl,
               CASE relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END AS kind,
               (SELECT format(' USING %I', amname) FROM pg_am WHERE oid = relam) AS method
        FROM _timeid.dependents_in(dependents, 'pg_class') d JOIN pg_class USING (oid)
        WHERE relkind IN ('v', 'm') AND relpersistence <> 't'
    )
    SELECT replay FROM views, _timeid.replayed(
        description, depth, view, format('DROP %s %s', kind, view),
        format(E'CREATE %s %s%s%s AS\n%s%s', kind, view, method, _timeid.storage_sql(view),
               rtrim(pg_get_viewdef(view), ';'),
               CASE WHEN is_materialized THEN E'\n  WITH NO DATA' END),
        _timeid.ownership_sql('TABLE', view::text, relowner, relacl)
        || _timeid.column_tuning_sql(view)
    ) replay
    UNION ALL
    SELECT _timeid.new_action(
        'afterwards',
        format('refresh materialized view %s; from the swap until then, reading it fails with '
               '"has not been populated" (55000)', view),
        ARRAY[view::text, 'REFRESH MATERIALIZED VIEW', 'ANALYZE'],
        rank => depth - 1000)
    FROM views WHERE is_materialized AND relispopulated
$$;
COMMENT ON FUNCTION _timeid.view_actions IS 'Internal: replays views';

