-- The extension's own objects, whatever their schema is called by now.

CREATE FUNCTION _timeid.extension_schema() RETURNS regnamespace
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    AS $$ SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'timeid' $$;
COMMENT ON FUNCTION _timeid.extension_schema IS 'Internal: the schema of the public functions';

CREATE FUNCTION _timeid.relations() RETURNS SETOF oid
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT oid FROM pg_class
    WHERE relnamespace IN ('_timeid'::regnamespace, _timeid.extension_schema())
        AND relname IN ('snowflake_fence', 'snowflake_worker_leases', 'snowflake_stats')
$$;
COMMENT ON FUNCTION _timeid.relations IS 'Internal: the fence, the leases and the public views';

CREATE FUNCTION _timeid.guarded_functions() RETURNS SETOF oid
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT oid FROM pg_proc
    WHERE pronamespace = _timeid.extension_schema() AND probin = 'MODULE_PATHNAME'
        AND proname ~ '^snowflake_(advance|reset_clock|worker_(acquire|renew|release))$'
$$;
COMMENT ON FUNCTION _timeid.guarded_functions IS 'Internal: the functions that ask is_granted';

-- The grant to PUBLIC that our script makes does not count. One made under 0.1.0 does: the update
-- leaves it out of the initial privileges.
CREATE FUNCTION _timeid.is_granted(role oid, routine oid) RETURNS boolean
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT EXISTS (
        SELECT FROM pg_proc, aclexplode(proacl)
        WHERE oid = routine
            AND CASE WHEN grantee <> 0 THEN pg_has_role(role, grantee, 'USAGE') ELSE (
            SELECT bool_and(initial.grantee <> 0) FROM pg_init_privs, aclexplode(initprivs) initial
            WHERE (classoid, objoid) = (pg_proc.tableoid, routine)) END)
$$;
COMMENT ON FUNCTION _timeid.is_granted IS 'Internal: whether a role may run a guarded function';

