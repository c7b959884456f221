-- What the migration, the partition functions and the advisor all need of the catalogs and of DDL.

CREATE FUNCTION _timeid.options_sql(rel regclass) RETURNS text
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN ' WITH (' || (
        SELECT string_agg(format('%s%I = %L', prefix, option_name, option_value), ', ')
        FROM pg_class own, LATERAL (VALUES ('', own.oid),
                                    ('toast.', own.reltoastrelid)) parts (prefix, oid)
        JOIN pg_class part USING (oid), pg_options_to_table(part.reloptions)
        WHERE own.oid = rel) || ')';
END
$$;
COMMENT ON FUNCTION _timeid.options_sql IS 'Internal: the WITH clause of a relation, if it has one';

CREATE FUNCTION _timeid.storage_sql(rel regclass) RETURNS text
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN concat(_timeid.options_sql(rel), (
        SELECT format(' TABLESPACE %I', spcname)
        FROM pg_class JOIN pg_tablespace ON pg_tablespace.oid = reltablespace
        WHERE pg_class.oid = rel));
END
$$;
COMMENT ON FUNCTION _timeid.storage_sql IS
    'Internal: the WITH and TABLESPACE clauses of a relation';

CREATE FUNCTION _timeid.firing_sql(rel regclass, kind text, name name, state "char") RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('ALTER TABLE %s %s %s %I', rel,
                  CASE state WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA'
                             WHEN 'A' THEN 'ENABLE ALWAYS' ELSE 'ENABLE' END, kind, name)
$$;
COMMENT ON FUNCTION _timeid.firing_sql IS
    'Internal: a statement that sets when a trigger or rule fires';

CREATE FUNCTION _timeid.annotations_sql(catalog regclass, object oid, part integer) RETURNS text[]
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN ARRAY(
        SELECT format('%s ON %s %s IS %L', command,
                      CASE WHEN type LIKE '% column' THEN 'COLUMN'
                           WHEN type LIKE '% constraint' THEN 'CONSTRAINT'
                           WHEN type = 'statistics object' THEN 'STATISTICS'
                           ELSE upper(type) END,
                      identity, value)
        FROM (SELECT 'COMMENT', description FROM pg_description
              WHERE (classoid, objoid, objsubid) = (catalog, object, part)
              UNION ALL
              SELECT format('SECURITY LABEL FOR %I', provider), label FROM pg_seclabel
              WHERE (classoid, objoid, objsubid) = (catalog, object, part)) notes (command, value),
             pg_identify_object(catalog, object, part)
        ORDER BY 1);
END
$$;
COMMENT ON FUNCTION _timeid.annotations_sql IS
    'Internal: statements for the comment and the labels';

CREATE FUNCTION _timeid.is_read_committed() RETURNS boolean
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT current_setting('transaction_isolation') IN ('read committed', 'read uncommitted')
$$;
COMMENT ON FUNCTION _timeid.is_read_committed IS
    'Internal: whether each statement sees the present';

CREATE FUNCTION _timeid.base_type(type oid) RETURNS regtype
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN coalesce(_timeid.base_type((SELECT nullif(typbasetype, 0) FROM pg_type WHERE oid = type)),
                    type::regtype);
END
$$;
COMMENT ON FUNCTION _timeid.base_type IS 'Internal: the type under any domains';

