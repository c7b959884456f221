-- For the swap, and the steps after it.

CREATE FUNCTION _timeid.require_comparison(tbl regclass) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM _timeid.require_filled(tbl);
    IF NOT (_timeid.read_state(tbl)).is_compared THEN
        PERFORM _timeid.refuse_step(format('a step before the swap of %s has not run', tbl));
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.require_comparison IS 'Internal: or raises an error';

CREATE FUNCTION _timeid.describe_for_swap(tbl regclass, script text) RETURNS _timeid.rewrite
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    rewrite constant _timeid.rewrite :=
        _timeid.describe_rewrite(tbl, (_timeid.read_state(tbl)).request);
BEGIN
    IF script <> _timeid.script(rewrite) OR NOT _timeid.is_current(rewrite)
        OR _timeid.unfilled_sources(tbl) <> '{}' THEN
        PERFORM _timeid.refuse_step(
            format('%s or what depends on it has changed since this plan', tbl));
    END IF;
    RETURN rewrite;
END
$$;
COMMENT ON FUNCTION _timeid.describe_for_swap IS
    'Internal: refuses unless the plan''s script is still the right one';

CREATE FUNCTION _timeid.copies_of(rewrite _timeid.rewrite) RETURNS regclass[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT copy
        FROM unnest(rewrite.tables) WITH ORDINALITY t
        JOIN _timeid.read_copied_tables(rewrite.tbl) USING (source),
        unnest(copies) WITH ORDINALITY c (copy, place)
        ORDER BY t.ordinality, place)
$$;
COMMENT ON FUNCTION _timeid.copies_of IS 'Internal: in the order of the targets';

CREATE FUNCTION _timeid.end_swap(rewrite _timeid.rewrite) RETURNS regclass
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.run_stages(rewrite, 'finish', 'finish');
    SELECT rewrite.name::regclass;
$$;
COMMENT ON FUNCTION _timeid.end_swap IS 'Internal: returns the table that has the name now';

CREATE FUNCTION _timeid.later_steps(rewrite _timeid.rewrite) RETURNS jsonb
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT jsonb_agg(jsonb_build_object(
        'purpose', object, 'relation', to_regclass(statements[1])::oid, 'commands', statements[2:])
        ORDER BY ordinality)
    FROM unnest(rewrite.actions) WITH ORDINALITY WHERE stage = 'afterwards'
$$;
COMMENT ON FUNCTION _timeid.later_steps IS
    'Internal: what remains after the swap; NULL if nothing does';

CREATE FUNCTION _timeid.later_step_sql(tbl regclass, purpose text) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT concat((SELECT string_agg(format('%s %s', command, oid::regclass), '; ')
                   FROM pg_class, jsonb_array_elements_text(step -> 'commands') command
                   WHERE oid = (step ->> 'relation')::oid))
    FROM jsonb_array_elements((_timeid.read_state(tbl)).afterwards) step
    WHERE step ->> 'purpose' = purpose
$$;
COMMENT ON FUNCTION _timeid.later_step_sql IS
    'Internal: empty if its relation was dropped; NULL before the swap, or once it is done';

CREATE FUNCTION _timeid.later_steps_but(tbl regclass, purpose text) RETURNS jsonb
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT jsonb_agg(value) FROM jsonb_array_elements((_timeid.read_state(tbl)).afterwards)
    WHERE value ->> 'purpose' <> purpose
$$;
COMMENT ON FUNCTION _timeid.later_steps_but IS 'Internal: what remains after that one';

CREATE FUNCTION _timeid.is_finished(tbl regclass) RETURNS boolean
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
    AS $$ SELECT phase = 's' AND afterwards IS NULL FROM _timeid.read_state(tbl) $$;
COMMENT ON FUNCTION _timeid.is_finished IS 'Internal: whether only its schema is left of a plan';
