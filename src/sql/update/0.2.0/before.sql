-- From 0.2.0, before the functions: its migrations call routines that are about to be dropped.

DO $$
DECLARE
    manifests constant text := (
        SELECT string_agg(oid::regclass::text, ', ') FROM pg_class
        WHERE relname ~ '^timeid_manifest_[0-9a-f]{8}$' AND relkind = 'r');
BEGIN
    IF manifests IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'cannot update timeid during a migration',
            DETAIL = format('The table being migrated is in the row with kind ''key'' of %s.',
                            manifests),
            HINT = 'Run the statement of timeid_migration_undo_plan() for that table first.';
    END IF;
END
$$;

