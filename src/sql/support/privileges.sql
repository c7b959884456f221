-- The privileges that our scripts set.

CREATE PROCEDURE _timeid.grant_to_public_alone(
    privilege text, object text, acl aclitem[], owner oid)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', object, concat_ws(', ', 'PUBLIC', (
        SELECT string_agg(DISTINCT grantee::regrole::text, ', ')
        FROM aclexplode(acl) WHERE grantee NOT IN (0, owner))));
    EXECUTE format('GRANT %s ON %s TO PUBLIC', privilege, object);
END
$$;
COMMENT ON PROCEDURE _timeid.grant_to_public_alone IS
    'Internal: undoes what default privileges have added to an object, or withheld';

