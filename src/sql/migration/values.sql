-- The new value for an old one, as SQL. src/pg/migration/key_times.c says why every link is right.

CREATE FUNCTION _timeid.uuidv7_ordered(t timestamptz, n bigint) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_uuidv7_ordered';
COMMENT ON FUNCTION _timeid.uuidv7_ordered IS
    'Internal: a UUIDv7 that sorts by time, then by number';

CREATE FUNCTION _timeid.key_time(tbl regclass, key "any", own_time "any") RETURNS timestamptz
    LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'timeid_key_time';
COMMENT ON FUNCTION _timeid.key_time IS 'Internal: the time for the new key of a row';

CREATE FUNCTION _timeid.link_time(tbl regclass, link "any", note_if_missing "char")
    RETURNS timestamptz LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_link_time';
COMMENT ON FUNCTION _timeid.link_time IS
    'Internal: the same for the row that a link leads to, if any';

CREATE FUNCTION _timeid.derived_sql(m _timeid.migration, "time" text, old text) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format(CASE m.scheme WHEN 'uuidv7_ordered' THEN '_timeid.uuidv7_ordered(%s, %s)'
                                ELSE '_timeid.uuidv7_derive(%s, %s::text)' END, "time", old)
$$;
COMMENT ON FUNCTION _timeid.derived_sql IS 'Internal: a new key, from a time and the old key';

CREATE FUNCTION _timeid.dangling_sql(m _timeid.migration, old text) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format(CASE m.lookup_type
        WHEN 'uuid'::regtype THEN '%s'
        WHEN 'bigint'::regtype THEN $sql$lpad(to_hex(%s), 32, '0')::uuid$sql$
        ELSE $sql$lpad(left(encode(sha256(convert_to(%s::text, getdatabaseencoding())), 'hex'), 18), 32, '0')::uuid$sql$
    END, old)
$$;
COMMENT ON FUNCTION _timeid.dangling_sql IS 'Internal: what becomes of a link that leads to no row';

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

CREATE FUNCTION _timeid.must_find_row(m _timeid.migration, c _timeid.linked_column) RETURNS boolean
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT EXISTS (SELECT FROM pg_constraint WHERE convalidated
        AND (conrelid, confrelid, conkey, confkey)
            = (c.rel, m.tbl, ARRAY[c.attnum], ARRAY[(m.key).attnum]))
$$;
COMMENT ON FUNCTION _timeid.must_find_row IS
    'Internal: whether a validated foreign key ties a link to the key';

CREATE FUNCTION _timeid.new_value_sql(m _timeid.migration, c _timeid.linked_column, reference text)
    RETURNS text LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    old constant text := format('%s::%s', reference, format_type(m.lookup_type, -1));
    own_time text;
    derived text;
BEGIN
    IF m.keeps_values THEN
        RETURN old;
    ELSIF NOT m.derives_keys THEN
        RETURN format('CASE length(%1$s) WHEN 26 THEN _timeid.ulid_decode(%1$s) ELSE %1$s::uuid END',
                      reference || '::text');
    ELSIF c.is_key THEN
        SELECT format('%s::%s', logged.reference, _timeid.base_type(atttypid)) INTO own_time
        FROM _timeid.log_columns(m.tbl) logged JOIN pg_attribute USING (attnum)
        WHERE (attrelid, attnum) = (m.tbl, m.time_column);
        derived := _timeid.derived_sql(m, format(
            '_timeid.key_time(%L, %s, %s)', m.tbl::oid, old, coalesce(own_time, 'NULL::date')),
            old);
    ELSE
        derived := format('coalesce(%s, %s)', _timeid.derived_sql(m, format(
            '_timeid.link_time(%L, %s, %L)', m.tbl::oid, old,
            CASE WHEN _timeid.must_find_row(m, c) THEN 'w' ELSE 'm' END), old),
                _timeid.dangling_sql(m, old));
    END IF;
    IF m.scheme = 'uuidv7_mixed' AND _timeid.stays_sql(m, old) IS NOT NULL THEN
        RETURN format('CASE WHEN %s THEN %s::uuid ELSE %s END', _timeid.stays_sql(m, old),
                      old, derived);
    END IF;
    RETURN derived;
END
$$;
COMMENT ON FUNCTION _timeid.new_value_sql IS
    'Internal: what a moved column of a logged row becomes';

CREATE FUNCTION _timeid.copied_tables(m _timeid.migration) RETURNS _timeid.copied_table[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT (rel, ARRAY(
            SELECT CASE WHEN c.is_moved THEN _timeid.new_value_sql(m, c, reference)
                        ELSE reference END
            FROM _timeid.log_columns(tables.rel) logged
            LEFT JOIN _timeid.moved(m) c ON (c.rel, c.attnum) = (tables.rel, logged.attnum)
            ORDER BY logged.attnum
        ) || ARRAY(
            SELECT format('%s::%s', reference, format_type((m.key).type, -1))
            FROM _timeid.log_columns(rel)
            WHERE m.derives_keys AND (rel, attnum) = (m.tbl, (m.key).attnum)
        ), ARRAY[rel::text], NULL)::_timeid.copied_table
        FROM unnest(_timeid.moved_tables(m)) tables (rel)
        WHERE (SELECT relkind FROM pg_class WHERE oid = rel) = 'r')
$$;
COMMENT ON FUNCTION _timeid.copied_tables IS 'Internal: what becomes of the rows of each table';

