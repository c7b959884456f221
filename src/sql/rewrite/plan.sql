-- The steps that remain of a rewrite. Asking for them takes no lock that stops a client.

CREATE FUNCTION _timeid.step_sql(tbl regclass, step text, argument text) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('CALL _timeid.run_step(%L, %L%s)', tbl, step, ', ' || CASE step
        WHEN 'swap' THEN _timeid.quote(argument) ELSE quote_literal(nullif(argument, '')) END)
$$;
COMMENT ON FUNCTION _timeid.step_sql IS 'Internal: the statement for a step';

CREATE FUNCTION _timeid.listed(tbl regclass, steps _timeid.plan_step[])
    RETURNS TABLE (step integer, purpose text, statement text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ordinality::integer, purpose, _timeid.step_sql(tbl, step, argument)
    FROM unnest(steps) WITH ORDINALITY
$$;
COMMENT ON FUNCTION _timeid.listed IS 'Internal: statements that each run on their own';

CREATE FUNCTION _timeid.finishing_steps(later_steps jsonb) RETURNS _timeid.plan_step[]
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(SELECT (value ->> 'purpose', 'finish', value ->> 'purpose')::_timeid.plan_step
                 FROM jsonb_array_elements(later_steps))
$$;
COMMENT ON FUNCTION _timeid.finishing_steps IS 'Internal: those after the swap';

CREATE FUNCTION _timeid.steps_after_swap(state _timeid.plan_state) RETURNS _timeid.plan_step[]
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE WHEN state.afterwards IS NULL
        THEN ARRAY[('remove what is left of the plan', 'finish', '')::_timeid.plan_step]
        ELSE _timeid.finishing_steps(state.afterwards) END
$$;
COMMENT ON FUNCTION _timeid.steps_after_swap IS 'Internal: for a plan that has come so far';

CREATE FUNCTION _timeid.remaining_steps(rewrite _timeid.rewrite, swap boolean)
    RETURNS _timeid.plan_step[] LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    tbl constant regclass := rewrite.tbl;
    is_begun constant boolean := _timeid.is_current(rewrite) IS TRUE;
    unfilled constant regclass[] :=
        CASE WHEN is_begun THEN _timeid.unfilled_sources(tbl) ELSE _timeid.sources(rewrite) END;
    steps _timeid.plan_step[];
BEGIN
    IF swap IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'swap cannot be NULL';
    END IF;
    steps := ARRAY(SELECT (purpose, step, argument)::_timeid.plan_step FROM (
        SELECT 'remove the copies, which a change has made out of date', 'undo', ''
        WHERE NOT is_begun AND _timeid.plan_schema(tbl) IS NOT NULL
        UNION ALL
        SELECT 'add empty copies, and triggers that log changes', 'prepare', rewrite.request::text
        WHERE NOT is_begun
        UNION ALL
        SELECT format('copy %s, and build its indexes: %s on disk', source,
                      pg_size_pretty(pg_total_relation_size(source))), 'copy', source::text
        FROM unnest(rewrite.tables) WHERE source = ANY (unfilled)
        UNION ALL
        SELECT 'catch up, have writers keep the copies current, and wait for older snapshots',
               'follow', ''
        WHERE rewrite.tables <> '{}' AND (unfilled <> '{}' OR (_timeid.read_state(tbl)).phase <> 'r'
                                          OR _timeid.reindexed_sources(tbl) <> '{}')
        UNION ALL
        SELECT 'swap, first part: compare every row with its copy', 'compare', '' WHERE swap
        UNION ALL
        SELECT 'swap: ' || rewrite.summary, 'swap', _timeid.script(rewrite) WHERE swap
    ) s (purpose, step, argument));
    RETURN steps || CASE WHEN swap THEN _timeid.finishing_steps(_timeid.later_steps(rewrite)) END;
END
$$;
COMMENT ON FUNCTION _timeid.remaining_steps IS 'Internal: all of them, or those before the swap';

