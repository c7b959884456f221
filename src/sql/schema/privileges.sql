-- Sets exactly who may use whatever could do harm, undoing what default privileges have added or
-- withheld. On the other public functions those apply as they do to the user's own.

DO $$
DECLARE
    object record;
BEGIN
    FOR object IN
        WITH objects (kind, name, acl, owner, privilege) AS (
            SELECT 'SCHEMA', nspname::text, nspacl, nspowner, 'USAGE'
            FROM pg_namespace WHERE nspname = '_timeid'
            UNION ALL
            SELECT 'TABLE', oid::regclass::text,
                   relacl || (SELECT array_agg(item) FROM pg_attribute, unnest(attacl) item
                              WHERE attrelid = oid),
                   relowner, 'SELECT'
            FROM pg_class WHERE oid IN (SELECT _timeid.relations())
            UNION ALL
            -- Were a guarded function withheld from PUBLIC, an owner's GRANT ON ALL FUNCTIONS
            -- would fail on it.
            SELECT 'ROUTINE', oid::regprocedure::text, proacl, proowner, 'EXECUTE'
            FROM pg_proc
            WHERE pronamespace = '_timeid'::regnamespace
                OR oid IN (SELECT _timeid.guarded_functions())
        )
        SELECT kind, name, privilege, concat_ws(', ', 'PUBLIC', (
            SELECT string_agg(DISTINCT grantee::regrole::text, ', ')
            FROM aclexplode(acl) WHERE grantee NOT IN (0, owner))) AS holders
        FROM objects
    LOOP
        EXECUTE format('REVOKE ALL ON %s %s FROM %s CASCADE', object.kind, object.name, object.holders);
        EXECUTE format('GRANT %s ON %s %s TO PUBLIC', object.privilege, object.kind, object.name);
    END LOOP;
END
$$;

