-- A superuser's GRANT ON ALL FUNCTIONS gives away the one call that can make ids repeat.

CREATE FUNCTION _timeid.advise_on_clock_resetters()
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT NULL::regclass, NULL::name, 'can reset the clock', format(
        '%s can call snowflake_reset_clock(), after which ids can repeat. Unless that is meant, %s',
        roles, coalesce((
            SELECT format('run as a superuser: REVOKE EXECUTE ON FUNCTION %s FROM ',
                          pg_proc.oid::regprocedure)
                   || string_agg(DISTINCT _timeid.role_name(grantee), ', ') || ' CASCADE'
            FROM aclexplode(proacl)
            -- A role that is nobody has only what counts of PUBLIC's.
            WHERE grantee <> proowner AND (grantee <> 0 OR _timeid.is_granted(0, pg_proc.oid))),
            format('end their membership of %s, who owns it.', proowner::regrole)))
    FROM pg_proc, LATERAL (
        SELECT string_agg(quote_ident(rolname), ', ' ORDER BY rolname) FROM pg_roles
        WHERE NOT rolsuper AND rolname !~ '^pg_' AND _timeid.is_granted(pg_roles.oid, pg_proc.oid)
            AND has_function_privilege(pg_roles.oid, pg_proc.oid, 'EXECUTE')) resetters (roles)
    WHERE pg_proc.oid = (SELECT oid FROM pg_proc WHERE proname = 'snowflake_reset_clock'
                             AND oid IN (SELECT _timeid.guarded_functions()))
        AND roles IS NOT NULL
$$;
COMMENT ON FUNCTION _timeid.advise_on_clock_resetters IS 'Internal: a finding';

