-- From 0.1.0, last of all: set the privileges of a fresh install, and give back the grants that
-- users made.

\i install/privileges.sql

-- A grant in this script is recorded as one of the extension's own, which pg_dump leaves out.
CREATE TABLE _timeid.own_grants AS
SELECT * FROM pg_init_privs
WHERE classoid = 'pg_class'::regclass AND objoid IN (SELECT _timeid.relations())
    OR classoid = 'pg_proc'::regclass AND objoid IN (SELECT _timeid.guarded_functions());

DO $$
DECLARE
    target record;
    kept record;
BEGIN
    FOR target IN
        SELECT tableoid AS catalog, oid, relname AS name, 'TABLE ' || oid::regclass AS clause
        FROM pg_class WHERE oid IN (SELECT _timeid.relations())
        UNION ALL
        SELECT tableoid, oid, proname, 'FUNCTION ' || oid::regprocedure
        FROM pg_proc WHERE oid IN (SELECT _timeid.guarded_functions())
    LOOP
        IF target.catalog = 'pg_class'::regclass THEN
            EXECUTE format('REVOKE ALL ON %s FROM PUBLIC', target.clause);
        END IF;
        FOR kept IN
            SELECT *, _timeid.role_name(grantee) AS role FROM _timeid.old_grants
            WHERE name = target.name
        LOOP
            IF kept.is_by_default THEN
                RAISE WARNING '% loses %, which it had through default privileges',
                    kept.role, target.name
                    USING HINT = format('To keep it: GRANT EXECUTE ON %s TO %s',
                                        target.clause, kept.role);
            ELSIF kept.privilege_type NOT IN ('EXECUTE', 'SELECT') THEN
                CONTINUE;
            ELSE
                IF kept.delegate IS NOT NULL THEN
                    RAISE WARNING '% keeps %, but no longer by the grant of %',
                        kept.role, target.name, kept.delegate::regrole;
                END IF;
                EXECUTE format('GRANT %s %s ON %s TO %s %s', kept.privilege_type,
                               '(' || quote_ident(kept.column_name) || ')', target.clause,
                               kept.role,
                               CASE WHEN kept.is_grantable THEN 'WITH GRANT OPTION' END);
            END IF;
        END LOOP;

        DELETE FROM pg_init_privs WHERE (classoid, objoid) = (target.catalog, target.oid);
        DELETE FROM pg_shdepend USING pg_database
        WHERE (classid, objid, deptype) = (target.catalog, target.oid, 'i')
            AND dbid = pg_database.oid AND datname = current_database()
            AND refobjid NOT IN (SELECT grantee FROM _timeid.own_grants, aclexplode(initprivs)
                                 WHERE (classoid, objoid) = (target.catalog, target.oid));
        INSERT INTO pg_init_privs
        SELECT objoid, classoid, objsubid, privtype, ARRAY(
            SELECT item FROM unnest(initprivs) item
            -- Left out, a user's grant to PUBLIC counts for is_granted.
            WHERE NOT (starts_with(item::text, '=X') AND EXISTS (
                SELECT FROM _timeid.old_grants WHERE name = target.name AND grantee = 0)))
        FROM _timeid.own_grants WHERE (classoid, objoid) = (target.catalog, target.oid);
    END LOOP;

    FOR kept IN
        SELECT DISTINCT name, _timeid.role_name(grantee) AS role FROM _timeid.old_grants
        WHERE privilege_type NOT IN ('EXECUTE', 'SELECT') AND name <> 'snowflake_stats'
    LOOP
        RAISE WARNING '% can no longer write to %, which is now a read-only view', kept.role,
            kept.name;
    END LOOP;
END
$$;

DROP TABLE _timeid.old_grants, _timeid.own_grants;
