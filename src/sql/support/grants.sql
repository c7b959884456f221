-- Owners and privileges for what we create.

CREATE PROCEDURE _timeid.revoke_defaults(kind text, object text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    acl aclitem[];
    owner regrole;
BEGIN
    IF kind = 'TABLE' THEN
        SELECT relacl, relowner INTO acl, owner FROM pg_class WHERE oid = object::regclass;
    ELSE
        SELECT coalesce(proacl, acldefault('f', proowner)), proowner INTO acl, owner
        FROM pg_proc WHERE oid = object::regprocedure;
    END IF;
    IF acl IS NOT NULL THEN
        EXECUTE format('REVOKE ALL ON %1$s %2$s FROM %3$s; GRANT ALL ON %1$s %2$s TO %4$s',
            kind, object,
            (SELECT coalesce(string_agg(DISTINCT _timeid.role_name(grantee), ', '), 'PUBLIC')
             FROM aclexplode(acl)), owner);
    END IF;
END
$$;
COMMENT ON PROCEDURE _timeid.revoke_defaults IS
    'Internal: leaves a new object to its owner alone, whatever default privileges gave';

CREATE FUNCTION _timeid.grants_sql(target text, acl aclitem[], column_name name DEFAULT NULL)
    RETURNS text[] LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN ARRAY(
        SELECT format('GRANT %s ON %s TO %s%s',
                      string_agg(concat(privilege_type,
                                        ' (' || quote_ident(column_name) || ')'), ', '),
                      target, _timeid.role_name(grantee),
                      CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
        FROM aclexplode(acl) WITH ORDINALITY GROUP BY grantee, is_grantable
        ORDER BY min(ordinality));
END
$$;
COMMENT ON FUNCTION _timeid.grants_sql IS 'Internal: statements that give these privileges';

CREATE FUNCTION _timeid.ownership_sql(kind text, object text, owner regrole, acl aclitem[])
    RETURNS text[] LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN ARRAY[
        format('ALTER %s %s OWNER TO %s', kind, object, owner),
        format('CALL _timeid.revoke_defaults(%L, %L)', kind, object),
        CASE WHEN acl IS NOT NULL
            THEN format('REVOKE ALL ON %s %s FROM %s', kind, object, owner) END
    ] || _timeid.grants_sql(kind || ' ' || object, acl);
END
$$;
COMMENT ON FUNCTION _timeid.ownership_sql IS
    'Internal: statements that give a new TABLE or ROUTINE its owner, and just these privileges';

