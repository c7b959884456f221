-- Online migration: what there is to move.
--
-- A migration keeps no state of its own. What it adds has a name that follows from the original's,
-- so the catalogs always say how far it has come.

CREATE FUNCTION _timeid.work_name(original text, role text) RETURNS name
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('timeid_%s_%s', _timeid.clip(original, 40),
                  left(_timeid.digest(role || ' ' || original), 8))::name
$$;
COMMENT ON FUNCTION _timeid.work_name(text, text) IS
    'Internal: the name of something that a migration adds';

CREATE FUNCTION _timeid.is_work_name(candidate name) RETURNS boolean
    LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
    AS $$ SELECT candidate ~ '^timeid_.*_[0-9a-f]{8}$' $$;
COMMENT ON FUNCTION _timeid.is_work_name(name) IS
    'Internal: whether a name comes from work_name';

CREATE FUNCTION _timeid.beside(rel regclass, object_name name) RETURNS text
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('%s.%I', relnamespace::regnamespace, object_name) FROM pg_class WHERE oid = rel
$$;
COMMENT ON FUNCTION _timeid.beside(regclass, name) IS
    'Internal: a name qualified with the schema of a table';

CREATE FUNCTION _timeid.links(tbl regclass)
    RETURNS TABLE (fk oid, old name, new name, rel regclass, attnum smallint, is_added boolean,
                   is_valid boolean)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT fk.oid, fk.conname, new_name, fk.conrelid::regclass, fk.conkey[1],
           successor.oid IS NOT NULL, coalesce(successor.convalidated, false)
    FROM pg_constraint pk
    JOIN pg_constraint fk ON fk.contype = 'f' AND fk.confrelid = tbl AND fk.confkey = pk.conkey
    CROSS JOIN _timeid.work_name(fk.conname, 'foreign key') new_name
    LEFT JOIN pg_constraint successor
        ON successor.conrelid = fk.conrelid AND successor.conname = new_name
    WHERE pk.conrelid = tbl AND pk.contype = 'p'
    ORDER BY fk.oid
$$;
COMMENT ON FUNCTION _timeid.links(regclass) IS
    'Internal: the foreign keys that point at a primary key, and the state of their successors';

CREATE FUNCTION _timeid.moved_columns(tbl regclass)
    RETURNS TABLE (rel regclass, attnum smallint, old name, new name, is_key boolean,
                   is_not_null boolean, is_added boolean, is_full boolean)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT moved.rel, moved.attnum, attname, new_name, moved.is_key, attnotnull,
           filled.oid IS NOT NULL, coalesce(filled.convalidated, false)
    FROM (
        SELECT tbl, conkey[1], true FROM pg_constraint WHERE conrelid = tbl AND contype = 'p'
        UNION
        SELECT rel, attnum, false FROM _timeid.links(tbl)
    ) moved (rel, attnum, is_key)
    JOIN pg_attribute ON attrelid = moved.rel AND pg_attribute.attnum = moved.attnum
    CROSS JOIN _timeid.work_name(attname, 'column') new_name
    -- Each new column comes with a CHECK of its own name, which says that it is filled.
    LEFT JOIN pg_constraint filled ON conrelid = moved.rel AND conname = new_name
    ORDER BY moved.is_key DESC, moved.rel <> tbl, moved.rel, moved.attnum
$$;
COMMENT ON FUNCTION _timeid.moved_columns(regclass) IS
    'Internal: a primary key, then the columns that point at it, with their successors';

CREATE FUNCTION _timeid.moved_tables(tbl regclass) RETURNS regclass[]
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT array_agg(rel ORDER BY rel <> tbl, rel)
    FROM (SELECT tbl UNION SELECT rel FROM _timeid.links(tbl)) tables (rel)
$$;
COMMENT ON FUNCTION _timeid.moved_tables(regclass) IS
    'Internal: a table, then those that point at its primary key';

CREATE FUNCTION _timeid.added_columns(tbl regclass)
    RETURNS TABLE (rel regclass, new name)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    -- By the triggers that look the key up, since a foreign key may have been dropped meanwhile.
    SELECT attrelid::regclass, attname FROM pg_attribute
    WHERE _timeid.is_work_name(attname)
        AND EXISTS (SELECT FROM _timeid.moved_columns(tbl) WHERE is_key AND is_added)
        AND attrelid IN (
            SELECT tbl::oid
            UNION ALL
            SELECT tgrelid FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
            WHERE tgname = '~timeid_fill_insert'
                AND strpos(prosrc, format(' FROM ONLY %s parent ', tbl)) > 0)
$$;
COMMENT ON FUNCTION _timeid.added_columns(regclass) IS
    'Internal: the columns that the migration of a table has added, wherever they are';

CREATE FUNCTION _timeid.moved_indexes(tbl regclass)
    RETURNS TABLE (index regclass, rel regclass, old name, new name)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT DISTINCT indexrelid::regclass, moved.rel, relname,
           _timeid.work_name(relname, 'index')
    FROM _timeid.moved_columns(tbl) moved
    JOIN pg_index ON indrelid = moved.rel
    JOIN pg_class ON pg_class.oid = indexrelid
    WHERE NOT _timeid.is_work_name(relname) AND (moved.attnum = ANY (indkey)
        OR concat(indexprs, indpred) LIKE format('%%:varattno %s %%', moved.attnum))
    ORDER BY 1
$$;
COMMENT ON FUNCTION _timeid.moved_indexes(regclass) IS
    'Internal: the indexes that use a moved column, with the names of their successors';

CREATE FUNCTION _timeid.index_statement(tbl regclass, index regclass, new_name name)
    RETURNS text LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    -- The server's own definition, token by token, so that every option comes along.
    WITH tokens AS (
        SELECT place, match[1] AS token, lead(match[1]) OVER in_order AS next,
               lag(match[1]) OVER in_order AS previous,
               bool_or(match[1] = 'USING') OVER in_order AS is_past_the_names
        FROM regexp_matches(pg_get_indexdef(index),
                            $re$'(?:[^']|'')*'|"(?:[^"]|"")*"|[A-Za-z0-9_]+|.$re$, 'g')
            WITH ORDINALITY matches (match, place)
        WINDOW in_order AS (ORDER BY place)
    )
    SELECT format('CREATE %sINDEX CONCURRENTLY %I ON %s ', CASE WHEN indisunique THEN 'UNIQUE ' END,
                  new_name, indrelid::regclass) || (
        SELECT string_agg(CASE WHEN token = 'WHERE' THEN concat(tablespace || ' ', token)
                               ELSE coalesce(quote_ident(moved.new), token) END, '' ORDER BY place)
        FROM tokens
        LEFT JOIN _timeid.moved_columns(tbl) moved ON moved.rel = indrelid
            -- Not a function, schema, type, option or access method of the same name.
            AND token = quote_ident(moved.old)
            AND previous IN ('(', ' ') AND next IN (')', ',', ' ')
            AND place > (SELECT min(place) FROM tokens WHERE is_past_the_names AND token = '(')
        WHERE is_past_the_names
    ) || concat(CASE WHEN indpred IS NULL THEN ' ' || tablespace END)
    FROM pg_index
    JOIN pg_class ON pg_class.oid = indexrelid
    LEFT JOIN LATERAL (
        SELECT format('TABLESPACE %I', spcname) FROM pg_tablespace WHERE oid = reltablespace
    ) clause (tablespace) ON true
    WHERE indexrelid = index
$$;
COMMENT ON FUNCTION _timeid.index_statement(regclass, regclass, name) IS
    'Internal: builds the same index on the new columns';

CREATE FUNCTION _timeid.old_key(tbl regclass, OUT column_name name,
                                            OUT index_name name, OUT work_index_name name)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT (_timeid.clip(old, 59) || '_old')::name,
           CASE WHEN octet_length(usual) <= 63
                   AND to_regclass(_timeid.beside(tbl, usual::name)) IS NULL
               THEN usual::name
               ELSE (_timeid.clip(usual, 50) || '_' || tbl::oid)::name END,
           _timeid.work_name(relname, 'old key')
    FROM _timeid.moved_columns(tbl), pg_class,
         format('%s_%s_old_key', relname, old) usual
    WHERE is_key AND oid = tbl
$$;
COMMENT ON FUNCTION _timeid.old_key(regclass) IS
    'Internal: what the old key and its index are called after the swap, and the index before it';

