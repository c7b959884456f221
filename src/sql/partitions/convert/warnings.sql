-- What will behave differently once a table is partitioned.

CREATE FUNCTION _timeid.partitioning_warnings(tbl regclass) RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('trigger function %s will be told the name of a partition, and not that of %s',
                  tgfoid::regprocedure, tbl)
    FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
    WHERE tgrelid = tbl AND tgtype & 1 = 1 AND prosrc ~* '\mtg_(table_name|relname|relid)\M'
    UNION
    SELECT format('function %s says ONLY %s, which will have no rows; remove that word',
                  pg_proc.oid::regprocedure, tbl)
    FROM pg_class, pg_proc
    WHERE pg_class.oid = tbl
        AND pronamespace NOT IN ('pg_catalog'::regnamespace, '_timeid'::regnamespace)
        AND prosrc ~* format('\monly[\s(]+(\S+\.)?"?(%s)\M', _timeid.any_of(ARRAY[relname]))
    UNION
    SELECT format('foreign key %I keeps a partition from expiring while any row of %s points at '
                  'it, also one of its own', conname, tbl)
    FROM pg_constraint WHERE (conrelid, confrelid) = (tbl, tbl)
$$;
COMMENT ON FUNCTION _timeid.partitioning_warnings IS 'Internal: their texts';
