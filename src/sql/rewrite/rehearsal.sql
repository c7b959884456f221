-- The swap's DDL, run on emptied tables. A rehearsal rolls that back: it is PostgreSQL that knows
-- whether `id < 10` suits the new type, and what the tables and indexes look like afterwards.

CREATE FUNCTION _timeid.replace_storage(sources text[], targets text[], copies text[],
                                        script text, argument anyelement)
    RETURNS void LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_replace_storage';
COMMENT ON FUNCTION _timeid.replace_storage IS
    'Internal: empties the sources, runs a script, and gives the targets the files of their copies';

CREATE FUNCTION _timeid.run_stages(rewrite _timeid.rewrite, first _timeid.stage, last _timeid.stage)
    RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms'
    SET client_min_messages = warning SET check_function_bodies = off
    SET standard_conforming_strings = on SET default_tablespace = ''
    SET default_table_access_method = heap
AS $$
DECLARE
    name constant text := rewrite.tbl;
    path constant text := _timeid.search_path_for(_timeid.swap_locks(rewrite));
    action _timeid.action;
    statement text;
    failures _timeid.action[] := '{}';
BEGIN
    FOREACH action IN ARRAY rewrite.actions LOOP
        CONTINUE WHEN action.stage NOT BETWEEN first AND last;
        BEGIN
            FOREACH statement IN ARRAY action.statements LOOP
                CALL _timeid.run_in_path(statement, path);
            END LOOP;
        EXCEPTION WHEN syntax_error_or_access_rule_violation OR dependent_objects_still_exist
                    OR feature_not_supported OR data_exception THEN
            -- What is missing now is missing because of an earlier failure.
            CONTINUE WHEN failures <> '{}'
                AND SQLSTATE IN ('42P01', '42703', '42704', '42830', '2BP01');
            failures := failures || _timeid.obstacle(
                action.object, 'cannot be carried over: ' || SQLERRM,
                CASE SQLSTATE WHEN '42501' THEN 'Migrate as a role that has that right'
                     ELSE 'Drop it, migrate, and then write it anew for the changed table' END);
        END;
    END LOOP;
    PERFORM _timeid.refuse(name, VARIADIC failures);
END
$$;
COMMENT ON FUNCTION _timeid.run_stages IS 'Internal: runs them, or refuses with all that failed';

CREATE PROCEDURE _timeid.alter_emptied(rewrite _timeid.rewrite, copies text[], more_sql text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms'
AS $$
DECLARE
    targets constant text[] := ARRAY(SELECT unnest(t.targets) FROM unnest(rewrite.tables) t);
    sources constant text[] := _timeid.sources(rewrite);
    script constant text := 'SELECT _timeid.run_stages($1, ''drop'', ''annotate''); ' || more_sql;
BEGIN
    PERFORM set_config('search_path', _timeid.search_path_for(_timeid.sources(rewrite)), true);
    PERFORM _timeid.replace_storage(sources, targets, copies, script, rewrite);
END
$$;
COMMENT ON PROCEDURE _timeid.alter_emptied IS 'Internal: the middle of the swap';

CREATE FUNCTION _timeid.end_rehearsal(targets regclass[], copies text[], sources oid[]) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
    SET DateStyle = 'ISO' SET IntervalStyle = 'postgres' SET extra_float_digits = 3
    SET standard_conforming_strings = on SET quote_all_identifiers = off
AS $$
BEGIN
    RAISE SQLSTATE 'TI000' USING DETAIL = (
        SELECT concat(string_agg(_timeid.copy_sql(target, copy, source), ''))
        FROM unnest(targets, copies, sources) copied (target, copy, source));
END
$$;
COMMENT ON FUNCTION _timeid.end_rehearsal IS 'Internal: rolls back, with a script for the copies';

CREATE FUNCTION _timeid.rehearse(rewrite _timeid.rewrite, prefix text, waits boolean)
    RETURNS text LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    ending text;
    copies_sql text;
BEGIN
    IF waits THEN
        PERFORM _timeid.take_locks(_timeid.swap_locks(rewrite));
    ELSIF NOT _timeid.try_locks(_timeid.swap_locks(rewrite), '50 ms') THEN
        RETURN NULL;
    END IF;
    SELECT format('SELECT _timeid.end_rehearsal(%L, %L, %L)',
                  array_agg(target),
                  array_agg(_timeid.added_name(prefix, 'copy', source, number)),
                  array_agg(source::oid))
    INTO ending FROM unnest(rewrite.tables), unnest(targets) WITH ORDINALITY t (target, number);
    PERFORM _timeid.remove_triggers_and_views(prefix);
    CALL _timeid.alter_emptied(rewrite, '{}', ending);
EXCEPTION WHEN SQLSTATE 'TI000' THEN
    GET STACKED DIAGNOSTICS copies_sql = PG_EXCEPTION_DETAIL;
    RETURN copies_sql;
END
$$;
COMMENT ON FUNCTION _timeid.rehearse IS
    'Internal: refuses if the swap would fail, and else returns a script that makes the copies';

