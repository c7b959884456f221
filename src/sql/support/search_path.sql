-- The functions in a table's own indexes and checks may count on the connection's default
-- search_path. These two give it to them, and to nothing of ours.

CREATE FUNCTION _timeid.load_index_expressions(rel regclass) RETURNS boolean
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'timeid_load_index_expressions';
COMMENT ON FUNCTION _timeid.load_index_expressions IS 'Internal: comes before a query on a table';

CREATE PROCEDURE _timeid.run_in_default_path(statement text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM set_config('search_path', concat_ws(', ', 'pg_catalog', nullif(reset_val, ''), 'pg_temp'), true)
    FROM pg_settings WHERE name = 'search_path';
    EXECUTE statement;
END
$$;
COMMENT ON PROCEDURE _timeid.run_in_default_path IS 'Internal: for DDL that inlines such functions';

-- Only a function in SQL is inlined.
CREATE FUNCTION _timeid.has_inlined_function(rel regclass) RETURNS boolean
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM pg_depend own
        JOIN pg_depend calls USING (classid, objid)
        JOIN pg_proc ON (pg_proc.tableoid, pg_proc.oid) = (calls.refclassid, calls.refobjid)
        WHERE (own.refclassid, own.refobjid, own.deptype) = ('pg_class'::regclass, rel, 'a')
            AND prolang = (SELECT oid FROM pg_language WHERE lanname = 'sql'));
END
$$;
COMMENT ON FUNCTION _timeid.has_inlined_function IS 'Internal: whether a table may need these two';

CREATE FUNCTION _timeid.in_default_path(rel regclass, statement text) RETURNS text
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN CASE WHEN EXISTS (SELECT FROM (SELECT rel UNION SELECT relid FROM pg_partition_tree(rel)) tree (member)
                             WHERE _timeid.has_inlined_function(member))
        THEN format('CALL _timeid.run_in_default_path(%s)', _timeid.quote(statement)) ELSE statement END;
END
$$;
COMMENT ON FUNCTION _timeid.in_default_path IS 'Internal: a statement, wrapped if its table needs that';

