-- The plans that are under way. Nothing here waits for a step, or for a user's table.

CREATE FUNCTION _timeid.plan_size(plan_schema regnamespace, OUT copies bigint, OUT logs bigint)
    LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_plan_size';
COMMENT ON FUNCTION _timeid.plan_size IS 'Internal: in bytes';

CREATE FUNCTION _timeid.unfinished_plans()
    RETURNS TABLE (relation regclass, step text, is_running boolean, started timestamptz,
                   copy_bytes bigint, log_bytes bigint)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    WITH schemas AS MATERIALIZED (
        SELECT oid, substr(nspname, length('pg_timeid_') + 1)::oid AS table_id
        FROM pg_namespace WHERE nspname ~ '^pg_timeid_[0-9]+$'
    )
    SELECT tbl,
           CASE WHEN phase = 's' THEN 'finish'
                WHEN _timeid.unfilled_sources(tbl) <> '{}' THEN 'copy'
                WHEN phase <> 'r' THEN 'catch up'
                ELSE 'swap' END,
           EXISTS (SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database
                   WHERE (locktype, classid, objid) = ('object', 'pg_class'::regclass, table_id)
                       AND datname = current_database()),
           started, copies, logs
    FROM schemas, _timeid.read_state(table_id), _timeid.plan_size(schemas.oid)
    WHERE tbl IS NOT NULL ORDER BY started
$$;
COMMENT ON FUNCTION _timeid.unfinished_plans IS 'Internal: those of this database';
