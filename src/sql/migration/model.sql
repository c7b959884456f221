-- What there is to move: the key, and the columns that foreign keys tie to it.

CREATE FUNCTION _timeid.added_name(id text, original text, definition text) RETURNS name
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('timeid_%s_%s', _timeid.clip(original, 40),
                  left(_timeid.digest(concat_ws(' ', id, original, definition)), 8))::name
$$;
COMMENT ON FUNCTION _timeid.added_name IS
    'Internal: the name of a twin, which changes if its definition has to';

CREATE FUNCTION _timeid.linked_columns(m _timeid.migration) RETURNS _timeid.linked_column[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE key AS (
        SELECT conrelid AS rel, conkey[1] AS attnum
        FROM pg_constraint WHERE conrelid = m.tbl AND contype = 'p'
    ), linked AS (
        TABLE key
        UNION
        SELECT next.* FROM linked, LATERAL (
            SELECT conrelid, link
            FROM pg_depend JOIN pg_constraint ON (classid, objid) = (pg_constraint.tableoid, oid),
                 unnest(conkey, confkey) pairs (link, target)
            WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, rel, attnum)
                AND contype = 'f' AND (confrelid, target) = (rel, attnum)
            UNION ALL
            -- A column has one type in a whole tree, even if only one partition has the foreign key.
            SELECT attrelid, pg_attribute.attnum
            FROM (SELECT inhrelid FROM pg_inherits WHERE inhparent = rel
                  UNION ALL
                  SELECT inhparent FROM pg_inherits WHERE inhrelid = rel) kin (oid)
            JOIN pg_attribute ON attrelid = kin.oid AND attname = (
                SELECT attname FROM pg_attribute own WHERE (own.attrelid, own.attnum) = (rel, linked.attnum))
        ) next
    ), described AS (
        SELECT rel, linked.attnum, attname, _timeid.base_type(atttypid) AS type, atttypid, attinhcount,
               relkind, (rel, linked.attnum) IN (TABLE key) AS is_key,
               -- A CHECK of the twin's name ties the two together, through any renaming.
               coalesce((SELECT min(conname::text)::name FROM pg_constraint
                         WHERE conrelid = rel AND contype = 'c' AND conkey[1] = linked.attnum
                             AND m.recorded ? ('column ' || conname)),
                        _timeid.added_name(m.id, attname, 'column')) AS twin
        FROM linked
        JOIN pg_attribute ON (attrelid, pg_attribute.attnum) = (rel, linked.attnum)
        JOIN pg_class ON oid = rel
    )
    SELECT array_agg((
        rel, attnum, attname, CASE WHEN NOT (m.keeps_values AND type = m.new_type) THEN twin END,
        EXISTS (SELECT FROM pg_attribute WHERE (attrelid, attname) = (rel, twin)),
        type, is_key, attinhcount = 0, relkind <> 'p', coalesce(pg_partition_root(rel), rel)
    )::_timeid.linked_column ORDER BY is_key DESC, rel <> m.tbl, rel, attnum)
    FROM described
$$;
COMMENT ON FUNCTION _timeid.linked_columns IS 'Internal: the key, and then all that leads to it';

CREATE FUNCTION _timeid.discover(tbl regclass, created_at name, scheme text)
    RETURNS _timeid.migration LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    m _timeid.migration := _timeid.read_manifest(tbl);
BEGIN
    m.created_at := CASE WHEN scheme <> 'snowflake' THEN created_at END;
    m.scheme := scheme;
    m.keeps_values := scheme = 'snowflake';
    m.new_type := CASE WHEN m.keeps_values THEN 'bigint' ELSE 'uuid' END;
    m.columns := _timeid.linked_columns(m);
    m.key := m.columns[1];
    m.twins := (SELECT coalesce(jsonb_object_agg(rel::oid || ' ' || attnum, twin), '{}')
                FROM unnest(m.columns) WHERE twin IS NOT NULL);

    SELECT _timeid.any_of(array_agg(quote_ident(twin))),
           _timeid.any_of(array_agg(quote_ident(twin)) || array_agg(quote_ident(name))),
           _timeid.any_of(array_agg(rel::text))
    INTO m.twin_pattern, m.column_pattern, m.table_pattern FROM _timeid.moved(m);

    m.lookup_type := CASE WHEN (m.key).type = ANY ('{smallint, integer}'::regtype[]) THEN 'bigint'
                          WHEN (m.key).type = 'varchar'::regtype THEN 'text'
                          ELSE format_type((m.key).type, -1) END;
    m.lookup_collation := (SELECT ' COLLATE ' || nullif(attcollation, 0)::regcollation
                           FROM pg_attribute WHERE (attrelid, attnum) = (tbl, (m.key).attnum));
    -- It must see every key, as a foreign key does.
    m.keeper := (SELECT CASE WHEN relrowsecurity AND relforcerowsecurity
                             THEN quote_ident(current_user)::regrole ELSE relowner::regrole END
                 FROM pg_class WHERE oid = tbl);
    RETURN m;
END
$$;
COMMENT ON FUNCTION _timeid.discover IS 'Internal: the model of a migration, but for its dependents';

CREATE FUNCTION _timeid.moved(m _timeid.migration) RETURNS SETOF _timeid.linked_column
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
    AS $$ SELECT * FROM unnest(m.columns) WHERE twin IS NOT NULL $$;
COMMENT ON FUNCTION _timeid.moved IS 'Internal: the linked columns that get a twin';

CREATE FUNCTION _timeid.twin_of(m _timeid.migration, rel oid, attnum integer) RETURNS name
    LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp
    AS $$ BEGIN RETURN m.twins ->> (rel || ' ' || attnum); END $$;
COMMENT ON FUNCTION _timeid.twin_of IS 'Internal: the twin of a column, if it is moved';

