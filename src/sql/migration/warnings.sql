-- What a migration may break that no catalog tracks. These are guesses.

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
        FROM _timeid.moved(m) c JOIN pg_class ON oid = rel WHERE type <> m.new_type AND NOT stays_text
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

CREATE FUNCTION _timeid.warnings(m _timeid.migration, rewrite _timeid.rewrite, not_links jsonb)
    RETURNS SETOF text LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('new ids of %s will exceed 2^53 at once: JavaScript rounds such numbers, and no integer '
                  'column or variable can hold them. timeid_widen() keeps the ids small',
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
    SELECT format('column %I of %s looks like a link, since %s; it has no foreign key to %s and is '
                  'not moved. %s', name, rel, reason, m.tbl, CASE WHEN can_be_moved
        THEN format('To move it, add: links => ARRAY[%L]', format('%s.%I', rel, name))
        ELSE 'Change it yourself' END)
    FROM _timeid.suspected_links(m)
    WHERE NOT m.derives_keys AND NOT _timeid.is_among(rel, attnum, not_links)
    UNION ALL
    SELECT DISTINCT format('%s has a cast or result of type integer, which cannot hold the new ids', object)
    FROM unnest(rewrite.actions)
    WHERE m.keeps_values AND stage = 'create'
        AND statements[1] ~ '(\)::|RETURNS (SETOF )?)(integer|smallint)'
    UNION ALL
    SELECT warning FROM _timeid.function_warning(m) warning WHERE warning IS NOT NULL
$$;
COMMENT ON FUNCTION _timeid.warnings IS 'Internal: what a migration cannot move, or may break';

