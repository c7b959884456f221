-- Owners and privileges for what we create. Each privilege keeps its grantor, and whatever default
-- privileges or an event trigger gave is gone. NULL stands for the built-in ones.

CREATE FUNCTION _timeid.set_table_privileges(rel regclass, acl aclitem[]) RETURNS void
    LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'timeid_set_table_privileges';
COMMENT ON FUNCTION _timeid.set_table_privileges IS 'Internal: of a table, view or sequence';

CREATE FUNCTION _timeid.set_column_privileges(rel regclass, column_name name, acl aclitem[])
    RETURNS void LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'timeid_set_column_privileges';
COMMENT ON FUNCTION _timeid.set_column_privileges IS 'Internal: of a column';

CREATE FUNCTION _timeid.set_routine_privileges(routine regprocedure, acl aclitem[]) RETURNS void
    LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'timeid_set_routine_privileges';
COMMENT ON FUNCTION _timeid.set_routine_privileges IS 'Internal: of a function or procedure';

CREATE FUNCTION _timeid.column_grants_sql(rel regclass, column_name name, acl aclitem[])
    RETURNS text LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('SELECT _timeid.set_column_privileges(%L, %L, %L)', rel, column_name, acl)
$$;
COMMENT ON FUNCTION _timeid.column_grants_sql IS 'Internal: a statement, if there are any';

CREATE FUNCTION _timeid.ownership_sql(kind text, object text, owner regrole, acl aclitem[])
    RETURNS text[] LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY[format('ALTER %s %s OWNER TO %s', kind, object, owner),
                 format('SELECT _timeid.set_%s_privileges(%L, %L)', lower(kind), object, acl)]
$$;
COMMENT ON FUNCTION _timeid.ownership_sql IS
    'Internal: statements that give a new TABLE or ROUTINE its owner, and just these privileges';
