-- Sets exactly who may use whatever could do harm. On the other public functions, default
-- privileges apply as they do to the user's own. An update leaves all these as they are.

DO $$
DECLARE
    object record;
BEGIN
    FOR object IN
        SELECT 'USAGE' AS privilege, 'SCHEMA _timeid' AS name, nspacl AS acl, nspowner AS owner
        FROM pg_namespace WHERE nspname = '_timeid'
        UNION ALL
        SELECT 'SELECT', 'TABLE ' || oid::regclass,
               relacl || (SELECT array_agg(item) FROM pg_attribute, unnest(attacl) item
                          WHERE attrelid = oid),
               relowner
        FROM pg_class WHERE oid IN (SELECT _timeid.relations())
        UNION ALL
        -- Were a guarded function withheld from PUBLIC, an owner's GRANT ON ALL FUNCTIONS would
        -- fail on it.
        SELECT 'EXECUTE', 'FUNCTION ' || oid::regprocedure, proacl, proowner
        FROM pg_proc WHERE oid IN (SELECT _timeid.guarded_functions())
    LOOP
        CALL _timeid.grant_to_public_alone(object.privilege, object.name, object.acl, object.owner);
    END LOOP;
END
$$;

