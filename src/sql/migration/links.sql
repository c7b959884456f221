-- Columns that may hold a key's ids, though no foreign key says so.

CREATE FUNCTION _timeid.users_schemas() RETURNS SETOF oid
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
    AS $$ SELECT oid FROM pg_namespace WHERE nspname !~ '^(pg_.*|information_schema|_timeid)$' $$;
COMMENT ON FUNCTION _timeid.users_schemas IS 'Internal: all but the system''s and ours';

CREATE FUNCTION _timeid.is_among(rel regclass, attnum smallint, links jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT jsonb_build_array(rel::oid::bigint, attnum) IN (SELECT jsonb_array_elements(links))
$$;
COMMENT ON FUNCTION _timeid.is_among IS 'Internal: whether find_links() has found a column';

CREATE FUNCTION _timeid.can_hold_uuids(type regtype) RETURNS boolean
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT type = ANY ('{uuid, text, varchar, bpchar, uuid[], text[], varchar[]}'::regtype[])
$$;
COMMENT ON FUNCTION _timeid.can_hold_uuids IS 'Internal: as values, or as their text';

CREATE FUNCTION _timeid.suspected_links(m _timeid.migration)
    RETURNS TABLE (rel regclass, attnum smallint, name name, type regtype, is_named_for_it boolean,
                   reason text, can_be_moved boolean)
    LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp
AS $$
    WITH likely AS (
        SELECT format('^(%s|(.*_)?(%s)_?(ids?|uuids?|%s))$',
            (SELECT coalesce(_timeid.any_of(array_agg(DISTINCT name)), '$^') FROM unnest(m.columns)
             WHERE name !~* '^(id|uuid|parent_?id)$' AND NOT is_declared),
            _timeid.any_of(ARRAY[relname, regexp_replace(relname, 's$', ''),
                                 regexp_replace(relname, 'es$', ''),
                                 regexp_replace(relname, 'ies$', 'y')]),
            _timeid.any_of(ARRAY[(m.key).name])) AS column_names,
            format('^(%1$s_(hist|audit|archive|log|version).*|(hist|audit|archive).*_%1$s)$',
                   _timeid.any_of(ARRAY[relname])) AS table_names,
            m.derives_keys AND m.lookup_type = m.new_type AS is_from_uuid
        FROM pg_class WHERE oid = m.tbl
    ), candidates AS MATERIALIZED (
        SELECT attrelid::regclass AS rel, attnum, attname, relname, type
        FROM pg_class JOIN pg_attribute ON attrelid = oid AND attnum > 0 AND attinhcount = 0
            AND NOT attisdropped,
             _timeid.base_type(atttypid) type
        WHERE relnamespace IN (SELECT _timeid.users_schemas()) AND relkind IN ('r', 'p')
            AND (attname ~* '(ids?|_pk)$' OR _timeid.can_hold_uuids(type)
                 OR attname IN (SELECT name FROM unnest(m.columns)))
            -- What has room for the new ids, and keeps the old ones, needs nothing.
            AND NOT (type = m.new_type AND NOT m.derives_keys
                     OR m.keeps_values AND _timeid.is_text(type))
            AND (attrelid, attnum) NOT IN (SELECT rel, attnum FROM unnest(m.columns))
            AND NOT EXISTS (SELECT FROM pg_constraint
                            WHERE conrelid = attrelid AND contype = 'f' AND conkey = ARRAY[attnum])
    )
    SELECT rel, attnum, attname, type, is_named_for_it,
           CASE WHEN is_named_for_it THEN 'its name fits'
                WHEN is_paired THEN 'it is paired with a type' END,
           CASE WHEN m.keeps_values THEN _timeid.is_integer(type)
                WHEN NOT m.derives_keys THEN _timeid.is_text(type)
                ELSE is_from_uuid AND (type = m.new_type OR _timeid.is_text(type)) END
    FROM likely, candidates, LATERAL (
        SELECT attname ~* column_names OR relname ~* table_names AND attname = (m.key).name,
               (type = m.lookup_type OR _timeid.is_text(type)
                OR _timeid.is_integer(type) AND _timeid.is_integer(m.lookup_type))
               AND lower(attname) <> 'id' AND EXISTS (
                   SELECT FROM pg_attribute a
                   WHERE attrelid = rel AND a.attname <> candidates.attname
                       AND lower(a.attname) IN (
                           SELECT regexp_replace(lower(candidates.attname), 'id$', suffix)
                           FROM unnest('{type, kind, class}'::text[]) suffix
                           UNION ALL
                           SELECT 'content_type_id' WHERE candidates.attname ~ '^object_(id|pk)$'))
    ) signs (is_named_for_it, is_paired)
    -- A UUID is nobody else's id, so there the values alone can tell.
    WHERE is_named_for_it OR is_paired
        OR is_from_uuid AND _timeid.can_hold_uuids(type)
    ORDER BY rel::text, attnum
$$;
COMMENT ON FUNCTION _timeid.suspected_links IS 'Internal: by the catalogs alone';

CREATE FUNCTION _timeid.holds_keys(m _timeid.migration, rel regclass, name name, type regtype)
    RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
    key constant text := format('t.%I', (m.key).name);
    links constant text := format('SELECT %s(%I) FROM %s',
        (SELECT 'unnest' FROM pg_type WHERE oid = type AND typcategory = 'A'), name, rel);
    is_found boolean;
BEGIN
    -- A query on a stranger's table could run the stranger's functions.
    IF (SELECT count(DISTINCT relowner) FROM pg_class WHERE oid IN (rel, m.tbl)) > 1 THEN
        RETURN NULL;
    END IF;
    -- Text that is not named like an id is suspected only if some of 100 pages have a UUID in it.
    IF type NOT IN ('uuid'::regtype, 'uuid[]'::regtype) AND name !~* '(ids?|_pk)$'
        AND name NOT IN (SELECT c.name FROM unnest(m.columns) c) THEN
        EXECUTE _timeid.query(
            'SELECT EXISTS (SELECT FROM (%s TABLESAMPLE SYSTEM ($1)) links (link) '
            'WHERE CASE WHEN octet_length(link) < 64 THEN link COLLATE "C" ~* $2 END)',
            links)
        INTO is_found USING (
            SELECT least(100, 1e4 * 8192 / (1 + sum(pg_relation_size(relid))))
            FROM (SELECT rel UNION SELECT relid FROM pg_partition_tree(rel)) tree (relid)
        ), '^[0-9a-f-]{32,36} *$';
        IF NOT is_found THEN
            RETURN false;
        END IF;
    END IF;
    EXECUTE _timeid.query(
        'SELECT EXISTS (SELECT FROM (%s) links (link) JOIN ONLY %s t ON %s%s)', links, m.tbl,
        format(CASE
            WHEN type = m.lookup_type
                OR _timeid.is_integer(type) AND _timeid.is_integer(m.lookup_type) THEN 'link = %s'
            WHEN m.lookup_type = m.new_type
                THEN $sql$lower(replace(link::text, '-', '')) = replace(%s::text, '-', '')$sql$
            ELSE 'link::text COLLATE "C" = %s::text' END, key),
        CASE m.scheme WHEN 'uuidv7_mixed' THEN ' WHERE NOT ' || _timeid.stays_sql(m, key) END)
    INTO is_found;
    RETURN is_found;
EXCEPTION WHEN insufficient_privilege THEN
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION _timeid.holds_keys IS
    'Internal: whether any row has a key that will change; NULL if it may not look';

CREATE FUNCTION _timeid.links_sql(given jsonb, more text[]) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('ARRAY[%s]', string_agg(quote_literal(link), ', ' ORDER BY link))
    FROM (SELECT format('%s.%I', attrelid::regclass, attname)
          FROM jsonb_array_elements(given) link
          JOIN pg_attribute ON (attrelid, attnum) = ((link ->> 0)::oid, (link ->> 1)::smallint)
          UNION ALL
          SELECT unnest(more)) links (link)
$$;
COMMENT ON FUNCTION _timeid.links_sql IS 'Internal: an argument, ready to paste';

CREATE FUNCTION _timeid.check_links(m _timeid.migration, links jsonb, not_links jsonb) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    suspects record;
BEGIN
    PERFORM FROM unnest(m.columns) WHERE _timeid.is_among(rel, attnum, not_links);
    IF FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'not_links names a column that a foreign key, or links, ties to the key';
    ELSIF NOT m.derives_keys THEN
        RETURN;
    END IF;

    SELECT string_agg(concat(link, CASE WHEN holds IS NULL THEN ' (not read)'
                                        WHEN NOT can_be_moved THEN ' (not for links)' END),
                      ', ') AS listed,
           array_agg(link) AS names, array_agg(link) FILTER (WHERE can_be_moved) AS movable
    INTO suspects
    FROM (SELECT *, format('%s.%I', rel, name) AS link FROM _timeid.suspected_links(m)
          WHERE NOT _timeid.is_among(rel, attnum, not_links) OFFSET 0) suspected,
         _timeid.holds_keys(m, rel, name, type) holds
    WHERE coalesce(holds, reason IS NOT NULL);

    PERFORM _timeid.refuse('migration', m.tbl, _timeid.obstacle(
        'its old ids', 'seem to be in columns that have no foreign key: ' || suspects.listed,
        concat(
            CASE WHEN suspects.movable IS NULL
                THEN 'One that is no array moves too if you give it a foreign key'
                ELSE 'To move them too, pass links => '
                    || _timeid.links_sql(links, suspects.movable) END,
            format('. To leave them with the old ids, which %I keeps, pass not_links => %s',
                   _timeid.old_key_name(m), _timeid.links_sql(not_links, suspects.names)))));
END
$$;
COMMENT ON FUNCTION _timeid.check_links IS
    'Internal: refuses while a column would keep old ids that nobody has decided on';

