-- Triggers and rules are replayed, if they name a moved column or are on a view that does.

CREATE FUNCTION _timeid.firing_sql(rel regclass, kind text, name name, state "char") RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('ALTER TABLE %s %s %s %I', rel,
                  CASE state WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA'
                             WHEN 'A' THEN 'ENABLE ALWAYS' ELSE 'ENABLE' END, kind, name)
$$;
COMMENT ON FUNCTION _timeid.firing_sql IS 'Internal: a statement that sets when a trigger or rule fires';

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
    WHERE prosrc ~* ('insert\s+into[^;]*(select|,|values\s*\()\s*('
        '\(?(new|old|\$\d)\)?\.\*(?!\s*\)\s*\))|(\w+\.)?\*[^;]*\m(from|join)\s+(\w+\.)?"?('
        || _timeid.any_of(array_remove(ARRAY[relname, tgoldtable, tgnewtable], NULL)) || ')\M)')
$$;
COMMENT ON FUNCTION _timeid.trigger_actions IS 'Internal: a kind';

