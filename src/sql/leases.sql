-- Leases on worker ids, for applications that generate Snowflakes themselves.

-- A row appears when its id is first leased: rows made in advance would collide with the
-- publisher's when a subscription copies all tables.
CREATE TABLE @extschema@.snowflake_worker_leases (
    worker_id integer PRIMARY KEY,
    holder text NOT NULL,
    expires_at timestamptz NOT NULL
);
COMMENT ON TABLE @extschema@.snowflake_worker_leases IS 'The latest lease on each worker id';
GRANT SELECT ON @extschema@.snowflake_worker_leases TO PUBLIC;

-- It runs as a superuser, so it must name nothing outside pg_catalog.
CREATE FUNCTION @extschema@._timeid_stored_workers() RETURNS integer[]
    LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
    WITH stored (database, role, name, value) AS (
        SELECT setdatabase, setrole, split_part(item, '=', 1), split_part(item, '=', 2)
        FROM pg_db_role_setting, unnest(setconfig) item
        UNION ALL
        SELECT 0::oid, 0::oid, name, setting FROM pg_file_settings
    ), numbers AS (
        SELECT database, role, lower(name) AS name,
               substring(value FROM '^\s*0*([0-9]{1,4})\s*$')::integer AS value
        FROM stored
    )
    SELECT ARRAY(
        -- Each first id, with every count that some connection could have beside it.
        SELECT generate_series(first.value, first.value + coalesce(count.value, 1) - 1)
        FROM numbers first
        LEFT JOIN numbers count ON count.name = 'timeid.worker_count'
            AND (count.database IN (0, first.database) OR first.database = 0)
            AND (count.role IN (0, first.role) OR first.role = 0)
        WHERE first.name = 'timeid.worker_id')
$$;
COMMENT ON FUNCTION @extschema@._timeid_stored_workers() IS
    'Internal: the worker ids set in the configuration files, or for any database or role';
REVOKE ALL ON FUNCTION @extschema@._timeid_stored_workers() FROM PUBLIC;

CREATE FUNCTION @extschema@.snowflake_worker_acquire(holder text, ttl interval) RETURNS integer
    LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_snowflake_worker_acquire';
COMMENT ON FUNCTION @extschema@.snowflake_worker_acquire(text, interval) IS
    'Leases a worker id that neither the server nor another holder has';
REVOKE ALL ON FUNCTION @extschema@.snowflake_worker_acquire(text, interval) FROM PUBLIC;

CREATE FUNCTION @extschema@.snowflake_worker_renew(worker_id integer, holder text, ttl interval)
    RETURNS timestamptz
    LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_snowflake_worker_renew';
COMMENT ON FUNCTION @extschema@.snowflake_worker_renew(integer, text, interval) IS
    'Extends a lease that is still held, and returns its expiry';
REVOKE ALL ON FUNCTION @extschema@.snowflake_worker_renew(integer, text, interval) FROM PUBLIC;

CREATE FUNCTION @extschema@.snowflake_worker_release(worker_id integer, holder text) RETURNS boolean
    LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_snowflake_worker_release';
COMMENT ON FUNCTION @extschema@.snowflake_worker_release(integer, text) IS
    'Ends a lease now; false if it was not held';
REVOKE ALL ON FUNCTION @extschema@.snowflake_worker_release(integer, text) FROM PUBLIC;

