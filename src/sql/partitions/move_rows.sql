-- Moving rows out of the default partition. They are deleted and inserted, so that logical
-- replication follows, but with everything that would react to that switched off.

CREATE FUNCTION _timeid.check_can_drain(parent regclass, source regclass) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    reason constant text := (
        SELECT 'it is not a plain table' FROM pg_class WHERE oid = source AND relkind <> 'r'
        UNION ALL
        SELECT 'row security hides rows from you'
        WHERE row_security_active(parent) OR row_security_active(source)
        UNION ALL
        SELECT format('%s would take its rows for deleted',
                      pg_describe_object(fk.tableoid, fk.oid, 0))
        FROM pg_constraint fk JOIN pg_class ON pg_class.oid = conrelid
        WHERE contype = 'f' AND conparentid = 0
            AND confrelid IN (SELECT relid FROM pg_partition_ancestors(source))
            AND (confrelid <> parent OR NOT pg_has_role(relowner, 'USAGE'))
        UNION ALL
        SELECT format('publication %I would pass on only half of the move', pubname)
        FROM pg_publication JOIN pg_publication_tables USING (pubname)
        WHERE format('%I.%I', schemaname, tablename) IN (SELECT relid::text
                                                         FROM pg_partition_ancestors(source))
            AND (pubinsert <> pubdelete OR pg_publication.oid IN (
                SELECT prpubid FROM pg_publication_rel WHERE prrelid = source))
        LIMIT 1);
BEGIN
    IF reason IS NOT NULL THEN
        RAISE feature_not_supported USING MESSAGE = format('cannot drain %s: %s', source, reason);
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.check_can_drain IS
    'Internal: raises an error if a move would have side effects';

CREATE FUNCTION _timeid.run_without_triggers(rel regclass, statement text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
    switches record;
BEGIN
    SELECT string_agg(_timeid.firing_sql(rel, kind, name, 'D') || ';', '') AS off,
           string_agg(_timeid.firing_sql(rel, kind, name, state) || ';', '') AS back
    INTO switches
    FROM (SELECT 'TRIGGER', tgname, tgenabled FROM pg_trigger WHERE tgrelid = rel AND tgconstrindid = 0
          UNION ALL
          SELECT 'RULE', rulename, ev_enabled FROM pg_rewrite
          WHERE ev_class = rel) reactions (kind, name, state)
    WHERE state <> 'D';

    EXECUTE coalesce(switches.off, '');
    -- The table's own constraints and generated columns run, and may count on it.
    CALL _timeid.run_in_path(statement, _timeid.default_search_path());
    -- A table with a deferred check pending cannot be altered.
    IF EXISTS (SELECT FROM pg_trigger
               WHERE tgrelid = rel AND tgdeferrable AND tgconstrindid <> 0) THEN
        SET CONSTRAINTS ALL IMMEDIATE;
    END IF;
    EXECUTE coalesce(switches.back, '');
END
$$;
COMMENT ON FUNCTION _timeid.run_without_triggers IS
    'Internal: writes a table without its triggers and rules';
