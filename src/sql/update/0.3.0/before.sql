-- From 0.3.0, before the functions: its plans call routines that are about to be dropped.

DO $$
DECLARE
    views constant text := (
        SELECT string_agg(oid::regclass::text, ', ') FROM pg_class
        WHERE relname ~ '^timeid_rewrite_[0-9a-f]{8}$' AND relkind = 'v');
BEGIN
    IF views IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'cannot update timeid while a plan is under way',
            DETAIL = format('Its table is the one row of the view %s.', views),
            HINT = 'Run the statement of timeid_migration_undo_plan() for that table first.';
    END IF;
END
$$;

-- Of the planner's, which an update otherwise keeps.
DROP FUNCTION IF EXISTS _timeid.is_in_key_range(uuid), _timeid.is_in_key_range(bigint),
    _timeid.key_range_support(internal);

-- These gain arguments.
DROP FUNCTION IF EXISTS
    @extschema@.timeid_migration_plan(regclass, name),
    @extschema@.timeid_migration_plan(regclass, name, text),
    @extschema@.timeid_migration_plan(regclass, name, text, text[]),
    @extschema@.timeid_widen_plan(regclass, name, text[]),
    @extschema@.timeid_partition_plan(regclass, interval);
