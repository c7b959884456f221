-- Making the twins of chosen rows right, without the application noticing.

CREATE FUNCTION _timeid.write_twins(rel regclass, twins name[], rows tid[], new_values anyarray)
    RETURNS bigint LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_write_twins';
COMMENT ON FUNCTION _timeid.write_twins IS 'Internal: writes added columns, and fires no trigger';

-- A row that someone else writes meanwhile is skipped: the trigger has just looked its links up.
CREATE FUNCTION _timeid.fill_sql(m _timeid.migration, rel regclass) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format($query$
        WITH seen AS MATERIALIZED (SELECT t.ctid, %s FROM ONLY %s t WHERE %%s)%s
        SELECT coalesce(_timeid.write_twins(%L, %L, array_agg(ctid), array_agg(wanted)), 0)
        FROM (SELECT ctid, ARRAY[%s] AS wanted, ARRAY[%s] AS present FROM seen OFFSET 0) rows
        WHERE wanted <> present$query$,
        replace(string_agg(format('%2$s AS old%1$s, %3$s AS twin%1$s, %4$s AS found%1$s', attnum, old,
                                  _timeid.field('t', twin),
                                  CASE WHEN m.keeps_values THEN old || '::bigint'
                                       WHEN is_key THEN _timeid.key_sql(m, 't')
                                       ELSE _timeid.lookup_sql(m, old) END), ', '), '%', '%%'),
        replace($2::text, '%', '%%'),
        replace(format(', doubted AS (INSERT INTO %s ', m.doubts) || string_agg(format(
            'SELECT DISTINCT %s, %L::boolean, %s::oid FROM seen WHERE old%s IS NOT NULL AND found%4$s IS NULL',
            _timeid.comparable_sql(m, 'old' || attnum), may_dangle, $2::oid, attnum), ' UNION ')
            FILTER (WHERE is_looked_up) || ')', '%', '%%'),
        $2::oid, replace(array_agg(twin)::text, '%', '%%'),
        string_agg(format(CASE WHEN is_looked_up THEN 'coalesce(found%s, %s)' ELSE 'found%s' END, attnum,
                          _timeid.orphan_sql(m, 'old' || attnum)), ', '),
        string_agg('twin' || attnum, ', '))
    FROM _timeid.moved(m) c, _timeid.field('t', name) old, LATERAL (
        SELECT NOT (is_key OR m.keeps_values), NOT EXISTS (
            SELECT FROM pg_constraint
            WHERE (conrelid, confrelid, conkey, confkey) = ($2, m.tbl, ARRAY[attnum], ARRAY[(m.key).attnum])
                AND convalidated)) facts (is_looked_up, may_dangle)
    WHERE c.rel = $2
$$;
COMMENT ON FUNCTION _timeid.fill_sql IS
    'Internal: a format() for a query that fills the rows t that meet a condition, and counts them';

CREATE FUNCTION _timeid.settle_doubts(m _timeid.migration, at_most bigint) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
    doubted jsonb;  -- the keys for each table, and under 0 those for all
    keys text[];
    target record;
BEGIN
    PERFORM _timeid.load_index_expressions(m.tbl);
    -- A dormant doubt stays, and is looked at only under the swap's locks: until then, a writer
    -- with an old snapshot can still find the row that is gone.
    EXECUTE format($query$
        WITH taken AS (
            DELETE FROM %1$s WHERE ctid = ANY (ARRAY(SELECT ctid FROM %1$s WHERE NOT is_dormant LIMIT $1))
            RETURNING *
        ), by_table AS (
            SELECT coalesce(only_in::oid, 0) AS rel, array_agg(DISTINCT old_id::text) AS keys
            FROM (TABLE taken
                  UNION ALL
                  SELECT * FROM %1$s d
                  WHERE $1 IS NULL AND EXISTS (SELECT FROM %2$s k WHERE k.old_id = d.old_id)) doubts
            GROUP BY 1)
        SELECT jsonb_object_agg(rel, keys) FROM by_table$query$,
        m.doubts, m.keys) INTO doubted USING at_most;

    FOR target IN
        SELECT rel, string_agg(format('%s = ANY ($1::%s[])',
                                      _timeid.comparable_sql(m, _timeid.field('t', name)),
                                      m.lookup_type), ' OR ') AS condition
        FROM _timeid.moved(m) WHERE has_rows AND NOT is_key
            AND doubted ?| ARRAY['0', rel::oid::text] GROUP BY rel
    LOOP
        keys := ARRAY(SELECT jsonb_array_elements_text(doubted -> '0')
                      UNION SELECT jsonb_array_elements_text(doubted -> target.rel::oid::text));
        PERFORM _timeid.load_index_expressions(target.rel);
        EXECUTE format(_timeid.fill_sql(m, target.rel), target.condition) USING keys;
    END LOOP;
END
$$;
COMMENT ON FUNCTION _timeid.settle_doubts IS
    'Internal: looks up the links to doubted keys again; to all of them if there is no limit';

CREATE FUNCTION _timeid.require_right_links(m _timeid.migration) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    missing text;
BEGIN
    PERFORM _timeid.settle_doubts(m, NULL);
    EXECUTE format('SELECT min(old_id::text) FROM %s WHERE NOT is_dormant', m.doubts) INTO missing;
    IF missing IS NOT NULL THEN
        RAISE foreign_key_violation USING
            MESSAGE = format('a link leads to %I = %s, which is not in %s', (m.key).name, missing, m.tbl),
            DETAIL = 'It was written while its foreign key was not enforced. Nothing was changed.',
            HINT = 'Add the row or remove the link, and run this step again.';
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.require_right_links IS 'Internal: for the swap, with writers locked out';

