-- A fence that a crash could defeat, or that others can move.

CREATE FUNCTION _timeid.advise_on_fence()
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT oid::regclass, NULL::name, 'tampered fence', remedy
    FROM pg_class, LATERAL (
        SELECT 'It is unlogged, so snowflake_next() fails. As a superuser, run: '
               'ALTER SEQUENCE _timeid.snowflake_fence SET LOGGED'
        WHERE relpersistence <> 'p'
        UNION ALL
        SELECT 'It has been restarted, so snowflake_next() fails. Call snowflake_advance() with '
               'the greatest id issued so far.'
        WHERE CASE WHEN relpersistence = 'p' AND has_sequence_privilege(oid, 'SELECT')
                   THEN pg_sequence_last_value(oid) IS NULL END
        UNION ALL
        SELECT format('Whoever can set it can make ids repeat. As a superuser, run: '
                      'REVOKE UPDATE, USAGE ON SEQUENCE _timeid.snowflake_fence FROM %s',
                      string_agg(DISTINCT _timeid.role_name(grantee), ', '))
        FROM aclexplode(relacl) WHERE grantee <> relowner AND privilege_type <> 'SELECT'
        HAVING count(*) > 0
        UNION ALL
        SELECT format('It belongs to %s, who can make ids repeat. Give it, and the schema _timeid, '
                      'back to a superuser.', string_agg(DISTINCT quote_ident(rolname), ' and '))
        FROM pg_roles JOIN pg_namespace ON pg_namespace.oid = relnamespace
        WHERE pg_roles.oid IN (relowner, nspowner) AND NOT rolsuper HAVING count(*) > 0
    ) remedies (remedy)
    WHERE oid = '_timeid.snowflake_fence'::regclass
$$;
COMMENT ON FUNCTION _timeid.advise_on_fence IS 'Internal: a finding';

