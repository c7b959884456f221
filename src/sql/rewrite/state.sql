-- How far a rewrite has come. That is kept in the comment of a view, timeid_rewrite_ID, which
-- names the table and so follows it through renaming and dumps. All else that a rewrite adds has a
-- name that begins with the view's.

CREATE TYPE _timeid.rewrite_state AS (
    tbl oid,
    request jsonb,
    fingerprint text,
    filled jsonb,       -- for each source's OID, the files of its copies
    follows boolean,    -- writers change the copies themselves
    unseen_xid text,    -- changed the copies, and some snapshots may not see it yet
    afterwards jsonb,   -- from the swap on: the steps that remain
    -- Not stored:
    view regclass,
    prefix text
);
COMMENT ON TYPE _timeid.rewrite_state IS 'Internal: how far a rewrite has come';

CREATE FUNCTION _timeid.read_state(tbl regclass) RETURNS _timeid.rewrite_state
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT jsonb_populate_record(NULL::_timeid.rewrite_state,
        coalesce(obj_description(view.oid, 'pg_class')::jsonb, '{}')
        || jsonb_build_object('view', view.oid, 'prefix', view.relname))
    FROM pg_depend
    JOIN pg_rewrite ON (classid, objid) = (pg_rewrite.tableoid, pg_rewrite.oid)
    JOIN pg_class view ON view.oid = ev_class
    WHERE (refclassid, refobjid) = ('pg_class'::regclass, tbl)
        AND view.relname ~ '^timeid_rewrite_[0-9a-f]{8}$'
        -- Not a stranger's, which could say anything.
        AND (pg_get_userbyid(view.relowner) = current_user
             OR pg_has_role(view.relowner,
                            (SELECT relowner FROM pg_class WHERE oid = tbl), 'USAGE'))
    ORDER BY view.oid LIMIT 1
$$;
COMMENT ON FUNCTION _timeid.read_state IS 'Internal: NULL if no rewrite of the table is under way';

CREATE FUNCTION _timeid.write_state(state _timeid.rewrite_state) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    EXECUTE format('COMMENT ON VIEW %s IS %L', state.view, to_jsonb(state) - 'view' - 'prefix');
END
$$;
COMMENT ON FUNCTION _timeid.write_state IS 'Internal: stores it';

CREATE FUNCTION _timeid.new_prefix(tbl regclass) RETURNS text
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
    AS $$ SELECT 'timeid_rewrite_' || left(_timeid.digest(tbl::oid::text), 8) $$;
COMMENT ON FUNCTION _timeid.new_prefix IS 'Internal: the name for the view of a new rewrite';

CREATE FUNCTION _timeid.new_state(tbl regclass, owner regrole) RETURNS _timeid.rewrite_state
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    view constant text := _timeid.name_in_schema_of(tbl, _timeid.new_prefix(tbl));
    state _timeid.rewrite_state;
BEGIN
    EXECUTE format('CREATE VIEW %s AS SELECT %L::regclass AS rewritten_table', view, tbl);
    EXECUTE array_to_string(_timeid.ownership_sql('TABLE', view, owner, NULL), ';');
    state := _timeid.read_state(tbl);
    state.tbl := tbl;
    RETURN state;
END
$$;
COMMENT ON FUNCTION _timeid.new_state IS 'Internal: makes the view';

CREATE FUNCTION _timeid.refuse_step(reason text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = reason, HINT = 'Ask for the plan again, and run that.';
END
$$;
COMMENT ON FUNCTION _timeid.refuse_step IS 'Internal: raises an error for a step out of turn';

CREATE FUNCTION _timeid.lock_state(tbl regclass) RETURNS _timeid.rewrite_state
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM _timeid.lock_relation((_timeid.read_state(tbl)).view, is_exclusive => false);
    RETURN _timeid.read_state(tbl);
END
$$;
COMMENT ON FUNCTION _timeid.lock_state IS 'Internal: reads it once any other step has ended';

CREATE FUNCTION _timeid.added_relations(prefix text) RETURNS SETOF pg_class
    LANGUAGE sql STABLE STRICT ROWS 10 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT * FROM pg_class
    WHERE relname BETWEEN prefix::name AND (prefix || '~')::name AND relkind IN ('r', 'p', 'v')
        AND pg_has_role(relowner, 'USAGE')
$$;
COMMENT ON FUNCTION _timeid.added_relations IS 'Internal: the tables and views of a rewrite';

CREATE FUNCTION _timeid.added_name(prefix text, kind text, source regclass,
                                   number bigint DEFAULT NULL)
    RETURNS text LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
    AS $$ SELECT concat_ws('_', prefix, kind, source::oid, number) $$;
COMMENT ON FUNCTION _timeid.added_name IS 'Internal: the name of a copy, a log or a view';

CREATE FUNCTION _timeid.added_for(prefix text, kind text, source regclass) RETURNS regclass[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT oid::regclass
        FROM _timeid.added_relations(_timeid.added_name(prefix, kind, source) || '_')
        ORDER BY length(relname), relname)
$$;
COMMENT ON FUNCTION _timeid.added_for IS 'Internal: a source''s copies, logs or view, by number';

