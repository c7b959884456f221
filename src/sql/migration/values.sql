-- What becomes of the rows. src/pg/migration/key_times.h says why every link is right.

CREATE FUNCTION _timeid.must_find_row(m _timeid.migration, c _timeid.linked_column) RETURNS boolean
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT EXISTS (SELECT FROM pg_constraint WHERE convalidated
        AND (conrelid, confrelid, conkey, confkey)
            = (c.rel, m.tbl, ARRAY[c.attnum], ARRAY[(m.key).attnum]))
$$;
COMMENT ON FUNCTION _timeid.must_find_row IS
    'Internal: whether a validated foreign key ties a link to the key';

CREATE FUNCTION _timeid.conversions(m _timeid.migration, source regclass) RETURNS text
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (
        SELECT string_agg(CASE
            WHEN attisdropped THEN '-'
            WHEN c.rel IS NULL THEN '='
            WHEN m.keeps_values THEN 'w'
            WHEN NOT m.derives_keys THEN 'p'
            WHEN c.is_key THEN 'k'
            WHEN c.stays_text THEN 't'
            WHEN _timeid.must_find_row(m, c) THEN 'r'
            ELSE 'l' END, '' ORDER BY a.attnum)
        FROM pg_attribute a LEFT JOIN _timeid.moved(m) c ON (c.rel, c.attnum) = (source, a.attnum)
        WHERE attrelid = source AND a.attnum > 0);
END
$$;
COMMENT ON FUNCTION _timeid.conversions IS 'Internal: a letter for each column of a table';

CREATE FUNCTION _timeid.copied_tables(m _timeid.migration) RETURNS _timeid.copied_table[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT (rel, _timeid.conversions(m, rel), '', ARRAY[rel::text])::_timeid.copied_table
        FROM unnest(_timeid.moved_tables(m)) tables (rel)
        WHERE (SELECT relkind FROM pg_class WHERE oid = rel) = 'r')
$$;
COMMENT ON FUNCTION _timeid.copied_tables IS 'Internal: what becomes of the rows of each table';

CREATE FUNCTION _timeid.dangling_link(old_key "any") RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT AS 'MODULE_PATHNAME', 'timeid_dangling_link';
COMMENT ON FUNCTION _timeid.dangling_link IS 'Internal: what becomes of a link that leads to no row';

CREATE FUNCTION _timeid.stays_sql(m _timeid.migration, old text) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format(CASE
        WHEN m.lookup_type = 'uuid'::regtype THEN '_timeid.is_uuidv7(%s)'
        WHEN _timeid.is_text(m.lookup_type)
            THEN $sql$%s::text ~* '^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$'$sql$
        END, old)
$$;
COMMENT ON FUNCTION _timeid.stays_sql IS
    'Internal: whether an old key is a UUIDv7; NULL if it cannot be';
