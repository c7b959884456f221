-- The functions in a table's own indexes and checks may count on the connection's default
-- search_path. They get it, and nothing of ours does.

CREATE FUNCTION _timeid.query(template text, VARIADIC "any") RETURNS text
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'timeid_query';
COMMENT ON FUNCTION _timeid.query IS 'Internal: format(), which readies the tables that it names';

CREATE FUNCTION _timeid.default_search_path() RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT concat_ws(', ', 'pg_catalog', nullif(reset_val, ''), 'pg_temp')
    FROM pg_settings WHERE name = 'search_path'
$$;
COMMENT ON FUNCTION _timeid.default_search_path IS
    'Internal: the path that the connection began with';

CREATE FUNCTION _timeid.search_path_for(rels regclass[]) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE WHEN EXISTS (
        SELECT FROM pg_depend own
        JOIN pg_depend calls USING (classid, objid)
        JOIN pg_proc ON (pg_proc.tableoid, pg_proc.oid) = (calls.refclassid, calls.refobjid)
        WHERE own.refclassid = 'pg_class'::regclass AND own.refobjid = ANY (rels)
            AND own.classid IN ('pg_class'::regclass, 'pg_constraint'::regclass) AND probin IS NULL)
    THEN _timeid.default_search_path() ELSE 'pg_catalog, pg_temp' END
$$;
COMMENT ON FUNCTION _timeid.search_path_for IS
    'Internal: the default path, only if tables may need it';

CREATE PROCEDURE _timeid.run_in_path(statement text, path text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM set_config('search_path', path, true);
    EXECUTE statement;
END
$$;
COMMENT ON PROCEDURE _timeid.run_in_path IS 'Internal: for statements that may run such functions';

