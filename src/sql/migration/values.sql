-- The new value for an old one, as SQL over a row.

CREATE FUNCTION _timeid.uuidv7_ordered(t timestamptz, n bigint) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_uuidv7_ordered';
COMMENT ON FUNCTION _timeid.uuidv7_ordered IS 'Internal: a UUIDv7 that sorts by time, then by number';

CREATE FUNCTION _timeid.orphan_id(old text, type regtype) RETURNS uuid
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN CASE type
        WHEN 'uuid'::regtype THEN old
        WHEN 'bigint'::regtype THEN lpad(to_hex(old::bigint), 32, '0')
        ELSE repeat('0', 14) || left(encode(sha256(convert_to(old, getdatabaseencoding())), 'hex'), 18)
    END;
END
$$;
COMMENT ON FUNCTION _timeid.orphan_id IS 'Internal: what becomes of a link that leads to no row';

CREATE FUNCTION _timeid.field(alias text, column_name name) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
    AS $$ BEGIN RETURN format('%s."%s"', alias, replace(column_name, '"', '""')); END $$;
COMMENT ON FUNCTION _timeid.field IS
    'Internal: a column reference, always quoted, as PL/pgSQL reserves words that SQL does not';

CREATE FUNCTION _timeid.time_sql(m _timeid.migration, alias text) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT coalesce((
        SELECT format('CASE WHEN %1$s >= ''1970-01-01Z'' AND %1$s < ''9999-12-31 24:00Z'' THEN %1$s END',
            -- Not the session's zone: every writer must derive the same key.
            format(CASE _timeid.base_type(atttypid) WHEN 'timestamptz'::regtype THEN '%s'
                   ELSE '(%s::timestamp AT TIME ZONE ''UTC'')' END, _timeid.field(alias, attname)))
        FROM pg_attribute WHERE (attrelid, attname) = (m.tbl, m.created_at)), 'NULL')
$$;
COMMENT ON FUNCTION _timeid.time_sql IS 'Internal: the time of a row, if a UUIDv7 can hold it';

CREATE FUNCTION _timeid.derive_sql(m _timeid.migration, alias text, fallback text) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format(CASE m.scheme WHEN 'uuidv7' THEN '_timeid.uuidv7_derive(coalesce(%s, %s), %s::text)'
                                ELSE '_timeid.uuidv7_ordered(coalesce(%s, %s), %s)' END,
                  _timeid.time_sql(m, alias), fallback, _timeid.field(alias, (m.key).name))
$$;
COMMENT ON FUNCTION _timeid.derive_sql IS 'Internal: a new key for a row';

CREATE FUNCTION _timeid.start_sql(m _timeid.migration) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
    AS $$ SELECT format('(SELECT at FROM %s WHERE kind = ''key'' LIMIT 1)', m.manifest) $$;
COMMENT ON FUNCTION _timeid.start_sql IS 'Internal: when the migration began';

CREATE FUNCTION _timeid.key_sql(m _timeid.migration, alias text) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('CASE WHEN _timeid.is_uuidv7(%1$s) THEN %1$s ELSE %2$s END',
                  _timeid.field(alias, (m.key).twin), _timeid.derive_sql(m, alias, _timeid.start_sql(m)))
$$;
COMMENT ON FUNCTION _timeid.key_sql IS 'Internal: the new key of a stored row, filled yet or not';

CREATE FUNCTION _timeid.comparable_sql(m _timeid.migration, old text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp
    AS $$ BEGIN RETURN concat(old, '::' || m.lookup_type || m.lookup_collation); END $$;
COMMENT ON FUNCTION _timeid.comparable_sql IS 'Internal: a link, as its foreign key compares it';

-- With no lock, which could deadlock the application.
CREATE FUNCTION _timeid.lookup_sql(m _timeid.migration, old text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN format('(SELECT k.new_id FROM %s k WHERE k.old_id = %s LIMIT 1)', m.keys,
                  _timeid.comparable_sql(m, old));
END
$$;
COMMENT ON FUNCTION _timeid.lookup_sql IS 'Internal: the new key of the row that a link leads to';

CREATE FUNCTION _timeid.orphan_sql(m _timeid.migration, old text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp
    AS $$ BEGIN RETURN format('_timeid.orphan_id(%s::text, %L)', old, m.lookup_type); END $$;
COMMENT ON FUNCTION _timeid.orphan_sql IS 'Internal: the new value of a link that leads to no row';

