-- From 0.1.0, before the functions: move the state, and clear away what was internal.

DO $$
DECLARE
    migrating constant text := (SELECT string_agg(DISTINCT tgrelid::regclass::text, ', ')
                                FROM pg_trigger WHERE tgname = '~timeid_fill_insert');
BEGIN
    IF migrating IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot update timeid during the migration of %s', migrating),
            HINT = 'Run the statement of timeid_migration_undo_plan() for that table first.';
    END IF;
END
$$;

\i install/private_schema.sql

-- They keep their OIDs, and with them the locks that libraries of both releases agree on.
ALTER TABLE @extschema@.snowflake_worker_leases SET SCHEMA _timeid;
ALTER SEQUENCE @extschema@.snowflake_fence SET SCHEMA _timeid;
SELECT setval('_timeid.snowflake_fence', last_value) FROM _timeid.snowflake_fence
WHERE NOT is_called;

-- For after.sql. What default privileges added to a function is among its initial ones.
CREATE TABLE _timeid.old_grants AS
WITH objects (catalog, oid, name, column_name, acl, owner) AS (
    SELECT tableoid, oid, proname, NULL::name, coalesce(proacl, acldefault('f', proowner)), proowner
    FROM pg_proc
    WHERE probin = 'MODULE_PATHNAME'
        AND proname ~ '^snowflake_(advance|reset_clock|worker_(acquire|renew|release))$'
    UNION ALL
    SELECT pg_class.tableoid, pg_class.oid, relname, part.name, part.acl, relowner
    FROM pg_class JOIN pg_extension ON extname = 'timeid', LATERAL (
        SELECT NULL::name, relacl
        UNION ALL
        SELECT attname, attacl FROM pg_attribute WHERE attrelid = pg_class.oid) part (name, acl)
    WHERE relnamespace = '_timeid'::regnamespace
        OR (relnamespace, relname) = (extnamespace, 'snowflake_stats')
)
SELECT DISTINCT name, column_name, privilege_type, grantee, is_grantable,
       nullif(grantor, owner) AS delegate,
       privilege_type = 'EXECUTE' AND EXISTS (
           SELECT FROM pg_init_privs, aclexplode(initprivs) initial
           WHERE (classoid, objoid, initial.grantee) = (catalog, objects.oid, item.grantee)
       ) AS is_by_default
FROM objects, aclexplode(acl) item
WHERE grantee <> owner;

DO $$
BEGIN
    EXECUTE (
        SELECT 'DROP ROUTINE ' || string_agg(pg_proc.oid::regprocedure::text, ', ')
        FROM pg_extension
        JOIN pg_depend
            ON (refclassid, refobjid, deptype) = (pg_extension.tableoid, pg_extension.oid, 'e')
        JOIN pg_proc ON (classid, objid) = (pg_proc.tableoid, pg_proc.oid)
        WHERE extname = 'timeid' AND starts_with(proname, '_timeid_'));
END
$$;

