-- The swap's DDL, which the first step also runs, and rolls back, as a rehearsal.

CREATE FUNCTION _timeid.lock_to_alter(rewrite _timeid.rewrite) RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
    AS $$ SELECT _timeid.take_locks(_timeid.swap_locks(rewrite) || _timeid.copies_of(rewrite)) $$;
COMMENT ON FUNCTION _timeid.lock_to_alter IS 'Internal: all that the swap changes';

CREATE FUNCTION _timeid.annotations_version() RETURNS integer
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT hash_numeric(sum(hashtextextended(concat(xmin, ctid), 0)))
    FROM (SELECT xmin, ctid FROM pg_description WHERE objoid >= 16384
          UNION ALL SELECT xmin, ctid FROM pg_seclabel) annotations
$$;
COMMENT ON FUNCTION _timeid.annotations_version IS 'Internal: changes with any comment or label';

CREATE FUNCTION _timeid.remedy(stage _timeid.stage, state text) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE
        WHEN state = '42501' THEN 'Run this as a role that has that right'
        -- Something is there that the plan did not make.
        WHEN count(*) > 0 AND (stage = 'verify' OR state IN ('42701', '42710', '42809'))
            THEN 'If an event trigger does that, disable it until the swap has run: '
                || string_agg(quote_ident(evtname), ', ' ORDER BY evtname)
        ELSE 'Drop it first, and afterwards write it anew for the changed table' END
    FROM pg_event_trigger WHERE evtenabled <> 'D'
$$;
COMMENT ON FUNCTION _timeid.remedy IS 'Internal: what to do about an action that has failed';

CREATE FUNCTION _timeid.run_stages(rewrite _timeid.rewrite, first _timeid.stage, last _timeid.stage)
    RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms'
    SET client_min_messages = warning SET check_function_bodies = off
    SET standard_conforming_strings = on SET default_tablespace = ''
    SET default_table_access_method = heap SET jit = off
AS $$
DECLARE
    path constant text := CASE first WHEN 'trust' THEN 'pg_catalog, pg_temp'
        ELSE _timeid.search_path_for(_timeid.swap_locks(rewrite)) END;
    action _timeid.action;
    statement text;
    failures _timeid.action[] := ARRAY[]::_timeid.action[];
BEGIN
    FOREACH action IN ARRAY rewrite.actions LOOP
        CONTINUE WHEN action.stage NOT BETWEEN first AND last
            OR action.stage = 'verify' AND failures <> '{}';
        BEGIN
            FOREACH statement IN ARRAY action.statements LOOP
                CALL _timeid.run_in_path(
                    statement, concat('pg_catalog, ' || action.schemas || ', ', path));
            END LOOP;
        EXCEPTION WHEN syntax_error_or_access_rule_violation OR dependent_objects_still_exist
                    OR feature_not_supported OR data_exception THEN
            -- What is missing now is missing because of an earlier failure.
            CONTINUE WHEN failures <> '{}'
                AND SQLSTATE IN ('42P01', '42703', '42704', '42830', '2BP01');
            failures := failures || _timeid.obstacle(
                action.object, 'cannot be carried over: ' || SQLERRM,
                _timeid.remedy(action.stage, SQLSTATE));
        END;
    END LOOP;
    PERFORM _timeid.refuse(rewrite.request ->> 'planner', rewrite.name, VARIADIC failures);
END
$$;
COMMENT ON FUNCTION _timeid.run_stages IS 'Internal: runs them, or refuses with all that failed';

CREATE FUNCTION _timeid.begin_altering(rewrite _timeid.rewrite, is_retyped boolean)
    RETURNS _timeid.rewrite LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF is_retyped THEN
        rewrite := _timeid.describe_rewrite(rewrite.tbl, rewrite.request);
    END IF;
    PERFORM _timeid.run_stages(rewrite, 'drop', 'create');
    RETURN rewrite;
END
$$;
COMMENT ON FUNCTION _timeid.begin_altering IS 'Internal: returns the rewrite that it has followed';

CREATE FUNCTION _timeid.trust_constraints(rewrite _timeid.rewrite) RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
    AS $$ SELECT _timeid.run_stages(rewrite, 'trust', 'trust') $$;
COMMENT ON FUNCTION _timeid.trust_constraints IS 'Internal: only a step has the right to';

CREATE FUNCTION _timeid.end_altering(rewrite _timeid.rewrite) RETURNS regclass[]
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.run_stages(rewrite, 'adopt', 'verify');
    SELECT ARRAY(SELECT unnest(targets)::regclass FROM unnest(rewrite.tables));
$$;
COMMENT ON FUNCTION _timeid.end_altering IS 'Internal: returns the tables that get the rows';

