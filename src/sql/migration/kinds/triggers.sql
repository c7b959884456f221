-- Triggers and rules are replayed, if they name a moved column or are on a view that does.

CREATE FUNCTION _timeid.trigger_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    -- A partition's copy comes and goes with its parent's.
    SELECT replay.*
    FROM _timeid.dependents_in(m, 'pg_trigger') d JOIN pg_trigger USING (oid), _timeid.replayed(
        m, d, tgrelid, CASE tgparentid WHEN 0 THEN format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass) END,
        CASE tgparentid WHEN 0 THEN pg_get_triggerdef(oid) END,
        ARRAY[CASE WHEN tgenabled <> 'O' OR tgparentid <> 0
                   THEN _timeid.firing_sql(tgrelid, 'TRIGGER', tgname, tgenabled) END]) replay
    UNION ALL
    SELECT replay.*
    FROM _timeid.dependents_in(m, 'pg_rewrite') d JOIN pg_rewrite USING (oid), _timeid.replayed(
        m, d, ev_class, format('DROP RULE %I ON %s', rulename, ev_class::regclass), pg_get_ruledef(oid),
        ARRAY[CASE WHEN ev_enabled <> 'O' THEN _timeid.firing_sql(ev_class, 'RULE', rulename, ev_enabled) END]) replay
    UNION ALL
    -- Such a statement would fail from the first step on, for the added column.
    SELECT obstacle.*
    FROM (SELECT DISTINCT rel FROM _timeid.moved(m)) tables
    JOIN pg_class ON pg_class.oid = rel
    JOIN pg_trigger ON tgrelid = rel AND NOT tgisinternal
    JOIN pg_proc ON pg_proc.oid = tgfoid,
    _timeid.obstacle(format('trigger %I on table %s', tgname, rel),
                     'copies a whole row by position; name its columns') obstacle
    WHERE prosrc ~* format(
        'insert\s+into([^;]*(select|,|values\s*\()\s*\(?(%s)\)?\.\*(?!\s*\)\s*\))'
        '|((?!select)[^;])*select((?!from|where|select)[^;])*(?<=[\s,.])\*(?=\s*(,|from))[^;]*\m(from|join)\s+(\w+\.)?"?(%s)\M)',
        -- The row, and any variable that is given it.
        (SELECT concat_ws('|', 'new|old|\$\d', string_agg(match[1], '|'))
         FROM regexp_matches(prosrc, '(\w+)\s*:?=\s*(?:new|old)\s*;', 'gi') match),
        _timeid.any_of(array_remove(ARRAY[relname, tgoldtable, tgnewtable], NULL)))
$$;
COMMENT ON FUNCTION _timeid.trigger_actions IS 'Internal: a kind';

