-- Internal routines, types and triggers hold no state, so every update drops them and declares
-- them again. Nothing cascades: a user's object that depends on one stops the update.
--
-- Only the planner's functions, which are LEAKPROOF or support others, are replaced in place. Open
-- connections hold their OIDs in plans.

DO $$
DECLARE
    private constant regnamespace := '_timeid';
    command text;
BEGIN
    IF EXISTS (SELECT FROM pg_proc WHERE pronamespace = private
                   AND NOT has_function_privilege('public', oid, 'EXECUTE')) THEN
        RAISE WARNING 'the routines of schema _timeid are made anew, and PUBLIC can call them again'
            USING HINT = 'Repeat your GRANT and REVOKE commands for them.';
    END IF;

    FOR command IN
        WITH members AS (
            SELECT classid, objid FROM pg_depend
            JOIN pg_extension ON (refclassid, refobjid) = (pg_extension.tableoid, pg_extension.oid)
            WHERE extname = 'timeid' AND deptype = 'e'
        ), commands (turn, command) AS (
            SELECT 1, format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass)
            FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
            WHERE pronamespace = private AND ('pg_class'::regclass, tgrelid) IN (TABLE members)
            UNION ALL
            SELECT 2, 'DROP ROUTINE ' || string_agg(oid::regprocedure::text, ', ')
            FROM pg_proc
            WHERE pronamespace = private AND (tableoid, oid) IN (TABLE members)
                AND NOT proleakproof AND prorettype <> 'internal'::regtype
            UNION ALL
            SELECT 3, 'DROP TYPE ' || string_agg(pg_type.oid::regtype::text, ', ')
            FROM pg_type LEFT JOIN pg_class ON pg_class.oid = typrelid
            WHERE typnamespace = private AND (pg_type.tableoid, pg_type.oid) IN (TABLE members)
                AND (relkind = 'c' OR typtype = 'e')
        )
        SELECT commands.command FROM commands WHERE commands.command IS NOT NULL ORDER BY turn
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;

