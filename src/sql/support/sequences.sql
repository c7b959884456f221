-- The counters behind a column.

CREATE FUNCTION _timeid.sequences_of(rel regclass, attnum smallint)
    RETURNS TABLE (sequence regclass, tie text)
    LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN QUERY
    SELECT seqrelid::regclass, CASE deptype WHEN 'i' THEN 'identity' ELSE 'owned' END
    FROM pg_depend JOIN pg_sequence ON (classid, objid) = ('pg_class'::regclass, seqrelid)
    WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, rel, attnum)
    UNION ALL
    SELECT seqrelid, 'default'
    FROM pg_attrdef JOIN pg_depend ON (classid, objid) = (pg_attrdef.tableoid, oid)
    JOIN pg_sequence ON (refclassid, refobjid) = ('pg_class'::regclass, seqrelid)
    WHERE (adrelid, adnum) = (rel, attnum);
END
$$;
COMMENT ON FUNCTION _timeid.sequences_of IS
    'Internal: tie is ''identity'', ''owned'' or ''default''';

