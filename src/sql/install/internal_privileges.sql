-- Internal routines run with their caller's rights, so everyone may call them.

DO $$
DECLARE
    routine pg_proc;
BEGIN
    FOR routine IN
        SELECT pg_proc.* FROM pg_proc
        JOIN pg_depend ON (classid, objid, deptype) = (pg_proc.tableoid, pg_proc.oid, 'e')
        WHERE pronamespace = '_timeid'::regnamespace
    LOOP
        CALL _timeid.grant_to_public_alone(
            'EXECUTE', 'ROUTINE ' || routine.oid::regprocedure, routine.proacl, routine.proowner);
    END LOOP;
END
$$;

