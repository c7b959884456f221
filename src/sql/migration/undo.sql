-- Backing out before the swap. It goes by the manifest alone, whatever has become of the schema.

CREATE FUNCTION _timeid.undo_actions(m _timeid.migration) RETURNS _timeid.action[]
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF m.recorded IS NULL OR EXISTS (SELECT FROM _timeid.records(m, 'refresh')) THEN
        RETURN '{}';
    END IF;
    -- This model has nothing to move, so each kind lists only what it has added.
    RETURN ARRAY(SELECT a FROM unnest(_timeid.actions(m)) a WHERE stage IN ('unsync', 'undo'));
END
$$;
COMMENT ON FUNCTION _timeid.undo_actions IS 'Internal: removes all that is in the manifest';

CREATE FUNCTION _timeid.refuse_to_cascade(m _timeid.migration) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    users constant text := _timeid.users_of_twins(m);
BEGIN
    IF users IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('cannot undo the migration of %s: a column that it added is used by %s', m.tbl, users),
            HINT = 'Drop or change what is named first.';
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.refuse_to_cascade IS 'Internal: raises an error if undoing would drop more';

CREATE FUNCTION @extschema@.timeid_migration_undo_plan(tbl regclass)
    RETURNS TABLE (step integer, purpose text, statement text)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 1, 'remove all that the migration has added',
           format('CALL _timeid.undo(%L, %s)', tbl, _timeid.quote(script))
    FROM _timeid.script(_timeid.undo_actions(_timeid.read_manifest(tbl)), 'unsync', 'undo') script
    WHERE script IS NOT NULL
$$;
COMMENT ON FUNCTION @extschema@.timeid_migration_undo_plan(regclass) IS
    'The statement that backs out of a migration before its swap';

