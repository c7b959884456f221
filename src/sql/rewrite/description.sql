-- A rewrite gives live tables a new form. Its planner describes it: what becomes of each row, and
-- the DDL that would bring the new form about. See docs/architecture.md for the steps.

CREATE TYPE _timeid.stage AS ENUM (
    'obstacle',
    -- The swap: first with no rows, and then with the new ones.
    'drop', 'alter', 'create',
    'trust',  -- as a superuser
    'adopt', 'annotate', 'verify', 'finish',
    -- Steps of their own, after the swap: a relation's name, and then the commands to run on it.
    'afterwards');
COMMENT ON TYPE _timeid.stage IS 'Internal: the parts of a rewrite, in order';

CREATE TYPE _timeid.action AS (
    stage _timeid.stage,
    rank integer,      -- the order within the stage
    object text,       -- what it deals with; for 'afterwards', the purpose of the step
    locks regclass[],
    statements text[], -- NULLs are left out; for an obstacle, the sentence that says why
    schemas text       -- to search for the operators that its definition cannot qualify
);
COMMENT ON TYPE _timeid.action IS 'Internal: something to be done or said';

CREATE TYPE _timeid.copied_table AS (
    source regclass,
    conversions text,  -- a letter for each column, which src/pg/rewrite/mapping.h explains
    bounds bytea,      -- two keys for each target but the last, in their binary form
    targets text[]     -- the tables that get the rows at the swap, which may make them
);
COMMENT ON TYPE _timeid.copied_table IS 'Internal: what becomes of the rows of one table';

CREATE TYPE _timeid.dependent AS (
    catalog regclass,
    oid oid,
    part integer,   -- a column's number
    depth integer,  -- greater than that of all it depends on
    description text
);
COMMENT ON TYPE _timeid.dependent IS 'Internal: an object that would go with a column';

CREATE TYPE _timeid.rewrite AS (
    tbl regclass,  -- the one that was asked for
    name text,     -- its name, which the swap may give to another
    request jsonb,
    tables _timeid.copied_table[],
    actions _timeid.action[],
    summary text,  -- what the swap does
    replayed _timeid.dependent[],  -- those that may have to be retyped
    -- Only if new keys are derived:
    scheme text,
    key_column smallint,
    time_column smallint,
    salt text  -- NULL for a random one
);
COMMENT ON TYPE _timeid.rewrite IS 'Internal: a planner''s description of a rewrite';

CREATE TYPE _timeid.plan_step AS (purpose text, step text, argument text);
COMMENT ON TYPE _timeid.plan_step IS 'Internal: what run_step() is to be given, and what for';

CREATE FUNCTION _timeid.new_action(stage _timeid.stage, object text, statements text[],
                                   locks regclass[] DEFAULT '{}', rank integer DEFAULT 0)
    RETURNS _timeid.action LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (stage, rank, object, locks, array_remove(statements, NULL), NULL::text);
END
$$;
COMMENT ON FUNCTION _timeid.new_action IS 'Internal: an action, from named parts';

CREATE FUNCTION _timeid.obstacle(object text, reason text, remedy text) RETURNS _timeid.action
    LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.new_action('obstacle', object, ARRAY[
        format('%s%s %s. %s.', upper(left(object, 1)), substr(object, 2), reason, remedy)])
$$;
COMMENT ON FUNCTION _timeid.obstacle IS
    'Internal: what is in the way, how, and what to do about it';

CREATE FUNCTION _timeid.refuse(planner text, tbl anyelement, VARIADIC actions _timeid.action[])
    RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    obstacles constant text := (
        SELECT string_agg(DISTINCT statements[1], E'\n') FROM unnest(actions)
        WHERE stage = 'obstacle');
BEGIN
    IF obstacles IS NOT NULL THEN
        -- All in the message, because many clients show nothing else.
        RAISE feature_not_supported USING MESSAGE = format('cannot %s %s: %s',
            CASE planner WHEN 'partitioning' THEN 'partition' ELSE 'migrate' END, tbl, obstacles);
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
    EXECUTE _timeid.query(
        'SELECT * FROM _timeid.%I($1, $2)', 'describe_' || (request ->> 'planner'))
        INTO rewrite USING tbl, request;
    PERFORM _timeid.refuse(request ->> 'planner', tbl, VARIADIC rewrite.actions);
    rewrite.tbl := tbl;
    rewrite.name := tbl;
    rewrite.request := request;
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

CREATE FUNCTION _timeid.script(rewrite _timeid.rewrite) RETURNS text
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT E'\n' || coalesce(string_agg(statement || E';\n', '' ORDER BY a.ordinality, place), '')
    FROM unnest(rewrite.actions) WITH ORDINALITY a,
         unnest(statements) WITH ORDINALITY s (statement, place)
    WHERE stage NOT IN ('verify', 'afterwards')
$$;
COMMENT ON FUNCTION _timeid.script IS 'Internal: what the swap runs, for the user to read';

CREATE FUNCTION _timeid.sources(rewrite _timeid.rewrite) RETURNS regclass[]
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
    AS $$ SELECT ARRAY(SELECT source FROM unnest(rewrite.tables)) $$;
COMMENT ON FUNCTION _timeid.sources IS 'Internal: the tables that are copied';

CREATE FUNCTION _timeid.swap_locks(rewrite _timeid.rewrite) RETURNS regclass[]
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.sources(rewrite) || ARRAY(
        SELECT DISTINCT unnest(locks) FROM unnest(rewrite.actions))
$$;
COMMENT ON FUNCTION _timeid.swap_locks IS 'Internal: the relations that the swap changes';

