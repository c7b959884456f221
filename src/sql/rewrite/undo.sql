-- Backing out. It goes by names alone, whatever has become of the tables, and never cascades.

CREATE FUNCTION _timeid.added_triggers(prefix text) RETURNS SETOF pg_trigger
    LANGUAGE sql STABLE STRICT ROWS 10 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT pg_trigger.* FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
    WHERE starts_with(tgname, prefix) AND pronamespace = '_timeid'::regnamespace
$$;
COMMENT ON FUNCTION _timeid.added_triggers IS 'Internal: the triggers of a rewrite';

CREATE FUNCTION _timeid.remove_triggers_and_views(prefix text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    EXECUTE concat(
        (SELECT string_agg(format('DROP TRIGGER %I ON %s;', tgname, tgrelid::regclass), '')
         FROM _timeid.added_triggers(prefix)),
        (SELECT 'DROP VIEW ' || string_agg(oid::regclass::text, ', ')
         FROM _timeid.added_relations(prefix) WHERE relkind = 'v'));
END
$$;
COMMENT ON FUNCTION _timeid.remove_triggers_and_views IS
    'Internal: all that depends on the users'' tables';

CREATE FUNCTION _timeid.remove_tables(prefix text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    EXECUTE concat((SELECT 'DROP TABLE ' || string_agg(oid::regclass::text, ', ')
                    FROM _timeid.added_relations(prefix)));
END
$$;
COMMENT ON FUNCTION _timeid.remove_tables IS 'Internal: the rest';

CREATE FUNCTION _timeid.run_undo(tbl regclass) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    prefix constant text := (_timeid.lock_state(tbl)).prefix;
BEGIN
    PERFORM _timeid.take_locks(ARRAY(
        SELECT tgrelid::regclass FROM _timeid.added_triggers(prefix)
        UNION
        SELECT oid FROM _timeid.added_relations(prefix)));
    PERFORM _timeid.remove_triggers_and_views(prefix);
    PERFORM _timeid.remove_tables(prefix);
END
$$;
COMMENT ON FUNCTION _timeid.run_undo IS 'Internal: removes all that a rewrite has added';

CREATE PROCEDURE _timeid.undo(tbl regclass) LANGUAGE plpgsql
    AS $$ BEGIN CALL _timeid.use_read_committed(); PERFORM _timeid.run_undo(tbl); END $$;
COMMENT ON PROCEDURE _timeid.undo IS 'Internal: a step';

