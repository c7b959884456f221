-- The steps that remain of a rewrite. Asking for them takes no lock that stops a client.

CREATE FUNCTION _timeid.step_sql(tbl regclass, step text, argument text DEFAULT NULL) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('CALL _timeid.run_step(%L, %L%s)', tbl, step, ', ' || CASE step
        WHEN 'swap' THEN _timeid.quote(argument) ELSE quote_literal(argument) END)
$$;
COMMENT ON FUNCTION _timeid.step_sql IS 'Internal: the statement for a step';

CREATE FUNCTION _timeid.remaining_later_steps(tbl regclass, steps jsonb)
    RETURNS TABLE (purpose text, statement text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT value ->> 'purpose', _timeid.step_sql(tbl, 'finish', value ->> 'purpose')
    FROM jsonb_array_elements(steps)
    UNION ALL
    SELECT 'remove what is left of the plan', _timeid.step_sql(tbl, 'finish')
    WHERE _timeid.is_finished(tbl)
$$;
COMMENT ON FUNCTION _timeid.remaining_later_steps IS 'Internal: the steps after the swap';

CREATE FUNCTION _timeid.remaining_steps(rewrite _timeid.rewrite)
    RETURNS TABLE (purpose text, statement text)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    tbl constant regclass := rewrite.tbl;
    is_begun constant boolean := _timeid.is_current(rewrite) IS TRUE;
    unfilled constant regclass[] :=
        CASE WHEN is_begun THEN _timeid.unfilled_sources(tbl) ELSE _timeid.sources(rewrite) END;
BEGIN
    RETURN QUERY
    SELECT 'remove the copies, which a change has made out of date', _timeid.step_sql(tbl, 'undo')
    WHERE NOT is_begun AND _timeid.plan_schema(tbl) IS NOT NULL
    UNION ALL
    SELECT 'add empty copies, and triggers that log changes',
           _timeid.step_sql(tbl, 'prepare', rewrite.request::text)
    WHERE NOT is_begun
    UNION ALL
    SELECT format('copy %s, and build its indexes', source),
           _timeid.step_sql(tbl, 'copy', source::text)
    FROM unnest(rewrite.tables) WHERE source = ANY (unfilled)
    UNION ALL
    SELECT 'catch up, have writers keep the copies current, and wait for older snapshots',
           _timeid.step_sql(tbl, 'follow')
    WHERE rewrite.tables <> '{}' AND (unfilled <> '{}' OR (_timeid.read_state(tbl)).phase <> 'r'
                                      OR _timeid.reindexed_sources(tbl) <> '{}')
    UNION ALL
    SELECT 'swap, first part: compare every row with its copy', _timeid.step_sql(tbl, 'compare')
    UNION ALL
    SELECT 'swap: ' || rewrite.summary, _timeid.step_sql(tbl, 'swap', _timeid.script(rewrite))
    UNION ALL
    SELECT * FROM _timeid.remaining_later_steps(tbl, _timeid.later_steps(rewrite));
END
$$;
COMMENT ON FUNCTION _timeid.remaining_steps IS 'Internal: statements that each run on their own';
