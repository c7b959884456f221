-- Where old ids may live on that no catalog tracks. These are guesses.

CREATE FUNCTION _timeid.users_schemas() RETURNS SETOF oid
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
    AS $$ SELECT oid FROM pg_namespace WHERE nspname !~ '^(pg_.*|information_schema|_timeid)$' $$;
COMMENT ON FUNCTION _timeid.users_schemas IS 'Internal: all but the system''s and ours';

CREATE FUNCTION _timeid.holds_keys(m _timeid.migration, rel regclass, name name) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '50ms'
AS $$
DECLARE
    is_found boolean;
BEGIN
    PERFORM _timeid.load_index_expressions(rel);
    -- About a hundred pages, from all over the table.
    EXECUTE format(
        'SELECT EXISTS (SELECT FROM (SELECT %I FROM %s TABLESAMPLE SYSTEM ($1) LIMIT 10000) sample (id) '
        'WHERE (SELECT true FROM ONLY %s t WHERE t.%I = sample.id))', name, rel, m.tbl,
        (m.key).name)
    INTO is_found USING least(100, 1e4 * 8192 / (1 + pg_relation_size(rel)));
    RETURN is_found;
EXCEPTION WHEN lock_not_available OR insufficient_privilege THEN
    RETURN false;
END
$$;
COMMENT ON FUNCTION _timeid.holds_keys IS
    'Internal: whether a sample of a uuid column has keys of the table';

CREATE FUNCTION _timeid.column_warnings(m _timeid.migration) RETURNS SETOF text
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    WITH likely AS (
        SELECT format('^(%s|(.*_)?(%s)_?(ids?|uuid|%s))$',
            (SELECT coalesce(_timeid.any_of(array_agg(DISTINCT name)), '$^') FROM unnest(m.columns)
             WHERE name !~* '^(id|uuid|parent_?id)$'),
            _timeid.any_of(ARRAY[relname, regexp_replace(relname, 's$', ''), regexp_replace(relname, 'es$', ''),
                                 regexp_replace(relname, 'ies$', 'y')]),
            _timeid.any_of(ARRAY[(m.key).name])) AS column_names,
            format('^(%1$s_(hist|audit|archive|log|version).*|(hist|audit|archive)\w*_%1$s)$',
                   _timeid.any_of(ARRAY[relname])) AS table_names,
            relowner AS owner
        FROM pg_class WHERE oid = m.tbl
    ), candidates AS MATERIALIZED (
        SELECT attrelid::regclass AS rel, attname, relname, relowner, type,
               CASE WHEN m.keeps_values THEN _timeid.is_integer(type)
                    WHEN m.derives_keys THEN (type, m.lookup_type) = (m.new_type, m.new_type)
                    ELSE _timeid.is_text(type) END AS can_be_declared
        FROM pg_class JOIN pg_attribute ON attrelid = oid AND attnum > 0 AND attinhcount = 0
            AND NOT attisdropped,
             _timeid.base_type(atttypid) type
        WHERE relnamespace IN (SELECT _timeid.users_schemas()) AND relkind IN ('r', 'p')
            AND (attname ~* 'ids?$' OR atttypid = 'uuid'::regtype
                 OR attname IN (SELECT name FROM unnest(m.columns)))
            -- What has room for the new ids, and keeps the old ones, needs nothing.
            AND NOT (type = m.new_type AND NOT m.derives_keys OR m.keeps_values AND _timeid.is_text(type))
            AND (attrelid, attnum) NOT IN (SELECT rel, attnum FROM unnest(m.columns))
            AND NOT EXISTS (SELECT FROM pg_constraint
                            WHERE conrelid = attrelid AND contype = 'f' AND conkey = ARRAY[attnum])
    )
    SELECT format('column %I of %s looks like a link, since %s; '
                  'it has no foreign key to %s and is not moved. %s',
        attname, rel, reason, m.tbl,
        CASE WHEN can_be_declared THEN format(
                 'To move it, end the call with: %slinks => ARRAY[%L]',
                 'scheme => ' || quote_literal(nullif(m.scheme, 'widen')) || ', ',
                 format('%s.%I', rel, attname))
             WHEN m.derives_keys THEN format(
                 'It keeps the old ids. After the swap, find their rows by the column %I',
                 _timeid.old_key_name(m))
             ELSE 'Change it yourself' END)
    FROM likely, candidates, LATERAL (
        SELECT CASE
            WHEN attname ~* column_names OR relname ~* table_names AND attname = (m.key).name
                THEN 'its name fits'
            WHEN (type = m.lookup_type OR _timeid.is_text(type)
                  OR _timeid.is_integer(type) AND _timeid.is_integer(m.lookup_type))
                AND EXISTS (SELECT FROM pg_attribute a WHERE attrelid = rel AND a.attname <> candidates.attname
                    AND lower(a.attname) IN (
                        SELECT regexp_replace(lower(candidates.attname), 'id$', suffix)
                        FROM unnest('{type, kind, class}'::text[]) suffix
                        UNION ALL
                        SELECT 'content_type_id' WHERE candidates.attname = 'object_id'))
                THEN 'it is paired with a type'
            -- A query on a stranger's table could run the stranger's functions.
            WHEN can_be_declared AND m.derives_keys AND relowner = owner
                AND _timeid.holds_keys(m, rel, attname)
                THEN 'it holds some of the keys' END) found (reason)
    WHERE reason IS NOT NULL
    ORDER BY 1
$$;
COMMENT ON FUNCTION _timeid.column_warnings IS 'Internal: columns that may hold these ids';

CREATE FUNCTION _timeid.function_warning(m _timeid.migration) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH functions AS MATERIALIZED (
        SELECT oid, proname, proargtypes::oid[] AS arguments, prorettype, code,
               regexp_split_to_array(code, '\W+') AS words
        FROM pg_proc, lower(_timeid.without_comments(prosrc)) code
        WHERE pronamespace IN (SELECT _timeid.users_schemas()) AND probin IS NULL
            AND NOT EXISTS (SELECT FROM pg_depend
                            WHERE (classid, objid, deptype) = (pg_proc.tableoid, oid, 'e'))
    ), moved AS MATERIALIZED (
        SELECT c.*, lower(relname) AS table_word, lower(name) AS word
        FROM _timeid.moved(m) c JOIN pg_class ON oid = rel WHERE type <> m.new_type
    ), mentions AS MATERIALIZED (
        SELECT functions.*, rel, name, word, type, is_trigger
        FROM functions JOIN moved ON word = ANY (words), LATERAL (
            SELECT EXISTS (SELECT FROM pg_trigger WHERE (tgrelid, tgfoid) = (rel, functions.oid))
                AND code ~ format('\m(new|old)\."?%s\M',
                                  _timeid.any_of(ARRAY[word]))) facts (is_trigger)
        WHERE is_trigger OR table_word = ANY (words)
    ), findings (function, rank, finding) AS (
        SELECT caller.oid, CASE WHEN is_trigger THEN 0 ELSE 1 END,
               format('passes %s.%I to %s', rel, name, called.oid::regprocedure)
        FROM mentions caller JOIN functions called
            ON lower(called.proname) = ANY (caller.words) AND type = ANY (called.arguments)
        WHERE caller.code ~ format('\m%s"?\s*\(([^();]|\([^();]*\))*\m%s\M',
                                   _timeid.any_of(ARRAY[lower(called.proname)]),
                                   _timeid.any_of(ARRAY[word]))
        UNION ALL
        SELECT oid, 2, format('uses %s.%I, and has an argument, result or variable of type %s',
                              rel, name, type)
        FROM mentions
        WHERE type = ANY (arguments || prorettype)
            OR _timeid.is_integer(type) AND code ~ '\m(int|integer|int[24]|smallint)\M'
        UNION ALL
        SELECT oid, 3, format('mentions %s.%I', rel, name) FROM mentions
    ), firsts AS (
        SELECT DISTINCT ON (findings.function) function::regprocedure::text, rank, finding
        FROM findings ORDER BY findings.function, rank, finding
    )
    SELECT 'these functions are not changed, and may fail with the new type; the likeliest come first:'
        || string_agg(format(E'\n%s %s', function, finding), '' ORDER BY rank, function)
    FROM firsts
$$;
COMMENT ON FUNCTION _timeid.function_warning IS
    'Internal: one warning for all that PostgreSQL does not track';

CREATE FUNCTION _timeid.warnings(m _timeid.migration, rewrite _timeid.rewrite) RETURNS SETOF text
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('new ids of %s will exceed 2^53 at once: JavaScript rounds such numbers, and no integer '
                  'column or variable can hold them. timeid_widen_plan() keeps the ids small',
                  m.tbl)
    WHERE m.scheme = 'snowflake'
    UNION ALL
    SELECT format('%s is in publication %I: widen it on the subscribers first, or replication stops at the '
                  'first id that they cannot hold%s', string_agg(rel::text, ', '), publication,
                  CASE WHEN takes_new_tables
                      THEN '. Until the swap, create or refresh no subscription '
                      'to it, since it lists the copies too' END)
    FROM _timeid.replication_of(_timeid.moved_tables(m))
    WHERE publication IS NOT NULL GROUP BY publication, takes_new_tables
    UNION ALL
    SELECT _timeid.column_warnings(m)
    UNION ALL
    SELECT DISTINCT format('%s has a cast or result of type integer, which cannot hold the new ids', object)
    FROM unnest(rewrite.actions)
    WHERE m.keeps_values AND stage = 'create'
        AND statements[1] ~ '(\)::|RETURNS (SETOF )?)(integer|smallint)'
    UNION ALL
    SELECT warning FROM _timeid.function_warning(m) warning WHERE warning IS NOT NULL
$$;
COMMENT ON FUNCTION _timeid.warnings IS 'Internal: what a migration cannot move, or may break';

