-- A rewrite gives live tables a new form. Its planner describes it: what becomes of each row, and
-- the DDL that would bring the new form about. See docs/architecture.md for the steps.

CREATE TYPE _timeid.stage AS ENUM (
    'obstacle',
    -- In the first step, once writers are locked out.
    'capture',
    -- Before the log is applied. Each statement returns how many rows of the copies it changed,
    -- and is passed whether writers are locked out.
    'repair',
    -- The swap: first with the old rows, then with none, and last with the new ones.
    'check', 'drop', 'alter', 'create', 'annotate', 'finish',
    -- Steps of their own, after the swap.
    'afterwards');
COMMENT ON TYPE _timeid.stage IS 'Internal: the parts of a rewrite, in order';

CREATE TYPE _timeid.action AS (
    stage _timeid.stage,
    rank integer,      -- the order within the stage
    object text,       -- what it deals with; for 'afterwards', the purpose of the step
    locks regclass[],
    statements text[]  -- NULLs are left out; for an obstacle, the sentence that says why
);
COMMENT ON TYPE _timeid.action IS 'Internal: something to be done or said';

CREATE TYPE _timeid.copied_table AS (
    source regclass,
    columns text[],  -- the new row, as expressions on log_columns(source)
    targets text[],  -- the tables that get the rows at the swap, which may make them
    routing text     -- an expression for the row's place in targets
);
COMMENT ON TYPE _timeid.copied_table IS 'Internal: what becomes of the rows of one table';

CREATE TYPE _timeid.rewrite AS (
    tbl regclass,  -- the one that was asked for
    tables _timeid.copied_table[],
    actions _timeid.action[],
    summary text  -- what the swap does
);
COMMENT ON TYPE _timeid.rewrite IS 'Internal: a planner''s description of a rewrite';

CREATE FUNCTION _timeid.new_action(stage _timeid.stage, object text, statements text[],
                                   locks regclass[] DEFAULT '{}', rank integer DEFAULT 0)
    RETURNS _timeid.action LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp
    AS $$ BEGIN RETURN (stage, rank, object, locks, array_remove(statements, NULL)); END $$;
COMMENT ON FUNCTION _timeid.new_action IS 'Internal: an action, from named parts';

CREATE FUNCTION _timeid.obstacle(object text, reason text, remedy text) RETURNS _timeid.action
    LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.new_action('obstacle', object, ARRAY[
        format('%s%s %s. %s.', upper(left(object, 1)), substr(object, 2), reason, remedy)])
$$;
COMMENT ON FUNCTION _timeid.obstacle IS
    'Internal: what is in the way, how, and what to do about it';

CREATE FUNCTION _timeid.refuse(tbl anyelement, VARIADIC actions _timeid.action[]) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    obstacles constant text := (
        SELECT string_agg(DISTINCT statements[1], E'\n') FROM unnest(actions)
        WHERE stage = 'obstacle');
BEGIN
    IF obstacles IS NOT NULL THEN
        -- All in the message, because many clients show nothing else.
        RAISE feature_not_supported USING MESSAGE = format('cannot migrate %s: %s', tbl, obstacles);
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.refuse IS 'Internal: raises an error, unless there is no obstacle';

CREATE FUNCTION _timeid.describe_rewrite(tbl regclass, request jsonb) RETURNS _timeid.rewrite
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
    -- Definitions must read the same in every session, and mean the same when they are run.
    SET DateStyle = 'ISO' SET IntervalStyle = 'postgres' SET TimeZone = 'UTC'
        SET bytea_output = 'hex'
    SET extra_float_digits = 3 SET standard_conforming_strings = on SET quote_all_identifiers = off
    SET jit = off
AS $$
DECLARE
    rewrite _timeid.rewrite;
BEGIN
    PERFORM _timeid.require_own_table(tbl);
    EXECUTE format('SELECT * FROM _timeid.%I($1, $2)', 'describe_' || (request ->> 'planner'))
        INTO rewrite USING tbl, request;
    PERFORM _timeid.refuse(tbl, VARIADIC rewrite.actions);
    rewrite.actions := ARRAY(
        SELECT a FROM unnest(rewrite.actions) a WHERE statements <> '{}' OR locks <> '{}'
        ORDER BY stage, rank, object COLLATE "C", statements::text COLLATE "C");
    RETURN rewrite;
END
$$;
COMMENT ON FUNCTION _timeid.describe_rewrite IS 'Internal: asks the planner, or refuses';

CREATE FUNCTION _timeid.require_own_table(tbl regclass) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a table', tbl);
    ELSIF NOT (SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = tbl) THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', tbl);
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.require_own_table IS 'Internal: raises an error for anything else';

CREATE FUNCTION _timeid.log_columns(source regclass)
    RETURNS TABLE (attnum smallint, name text, reference text)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT attnum, 'c' || attnum, 't.c' || attnum FROM pg_attribute
    WHERE attrelid = source AND attnum > 0 AND NOT attisdropped
$$;
COMMENT ON FUNCTION _timeid.log_columns IS
    'Internal: what a log calls the columns, through any renaming';

CREATE FUNCTION _timeid.script(rewrite _timeid.rewrite, first _timeid.stage, last _timeid.stage)
    RETURNS text LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT E'\n' || coalesce(string_agg(statement || E';\n', '' ORDER BY a.ordinality, place), '')
    FROM unnest(rewrite.actions) WITH ORDINALITY a,
         unnest(statements) WITH ORDINALITY s (statement, place)
    WHERE stage BETWEEN first AND last
$$;
COMMENT ON FUNCTION _timeid.script IS 'Internal: the statements of some stages';

CREATE FUNCTION _timeid.sources(rewrite _timeid.rewrite) RETURNS regclass[]
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
    AS $$ SELECT ARRAY(SELECT source FROM unnest(rewrite.tables)) $$;
COMMENT ON FUNCTION _timeid.sources IS 'Internal: the tables that are copied';

CREATE FUNCTION _timeid.swap_locks(rewrite _timeid.rewrite) RETURNS regclass[]
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.sources(rewrite) || ARRAY(
        SELECT DISTINCT unnest(locks) FROM unnest(rewrite.actions) WHERE stage <> 'afterwards')
$$;
COMMENT ON FUNCTION _timeid.swap_locks IS 'Internal: the relations that the swap changes';

