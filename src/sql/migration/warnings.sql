-- Where old keys may live on that no catalog tracks. These are guesses from names.

CREATE FUNCTION _timeid.warnings(m _timeid.migration, actions _timeid.action[]) RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH moved AS MATERIALIZED (
        SELECT c.*, relname FROM _timeid.moved(m) c JOIN pg_class ON oid = rel
    ), users_schemas AS (
        SELECT oid FROM pg_namespace WHERE nspname !~ '^(pg_.*|information_schema|_timeid)$'
    ), functions AS MATERIALIZED (
        SELECT oid, prosrc, regexp_split_to_array(lower(prosrc), '\W+') AS words FROM pg_proc
        WHERE pronamespace IN (TABLE users_schemas) AND proname !~ '^timeid_sync_'
            AND NOT EXISTS (SELECT FROM pg_depend
                            WHERE (classid, objid, deptype) = (pg_proc.tableoid, oid, 'e'))
            AND prolang NOT IN (SELECT oid FROM pg_language WHERE lanname IN ('c', 'internal'))
    ), mentions (function, rel, name) AS (
        SELECT oid, rel, name
        FROM (SELECT DISTINCT oid, unnest(words), words FROM functions) used (oid, word, words)
        JOIN moved ON lower(relname) = word WHERE lower(name) = ANY (words)
        UNION
        SELECT tgfoid, rel, name FROM moved JOIN pg_trigger ON tgrelid = rel
        JOIN functions ON functions.oid = tgfoid
        WHERE lower(name) = ANY (words) AND is_top
    ), likely_names AS (
        SELECT format('^(%s|(.*_)?(%s)_?(ids?|uuid|%s))$',
            (SELECT coalesce(_timeid.any_of(array_agg(DISTINCT name)), '$^') FROM unnest(m.columns)
             WHERE name !~* '^(id|uuid|parent_?id)$'),
            _timeid.any_of(ARRAY[relname, regexp_replace(relname, 's$', ''), regexp_replace(relname, 'es$', ''),
                                 regexp_replace(relname, 'ies$', 'y')]),
            _timeid.any_of(ARRAY[(m.key).name])) AS pattern,
            format('^(%1$s_(hist|audit|archive|log|version).*|(hist|audit|archive)\w*_%1$s)$',
                   _timeid.any_of(ARRAY[relname])) AS mirror
        FROM pg_class WHERE oid = m.tbl
    )
    SELECT format('function %s mentions %s, and is not changed', function::regprocedure,
                  string_agg(format('%s.%I', rel, name), ', ' ORDER BY rel, name))
    FROM mentions GROUP BY function
    UNION ALL
    SELECT format('column %I of %s looks like a link, but has no foreign key to %s and is not moved',
                  attname, attrelid::regclass, m.tbl)
    FROM likely_names, pg_class JOIN pg_attribute ON attrelid = oid AND attnum > 0 AND attinhcount = 0
    WHERE relnamespace IN (TABLE users_schemas) AND relkind IN ('r', 'p') 
        AND (attname ~* pattern OR relname ~* mirror AND attname = (m.key).name)
        AND relname !~ '^timeid_' AND NOT (m.keeps_values AND atttypid = m.new_type)
        AND (attrelid, attnum) NOT IN (SELECT rel, attnum FROM unnest(m.columns))
        AND NOT EXISTS (SELECT FROM pg_constraint
                        WHERE conrelid = attrelid AND contype = 'f' AND conkey = ARRAY[attnum])
    UNION ALL
    SELECT DISTINCT format('%s has a cast or result of type integer, which cannot hold a Snowflake', object)
    FROM unnest(actions) WHERE m.keeps_values AND stage = 'create'
        AND statements[1] ~ '(\)::|RETURNS (SETOF )?)(integer|smallint)'
    ORDER BY 1
$$;
COMMENT ON FUNCTION _timeid.warnings IS 'Internal: what a migration cannot move';

