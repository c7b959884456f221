-- What a column's default calls.

-- pg_depend would not do: it leaves out built-in functions.
CREATE FUNCTION _timeid.kinds_called(expression pg_node_tree) RETURNS text[]
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT coalesce(array_agg(CASE
        WHEN built_in AND proname = 'uuidv7' THEN 'built-in uuidv7'
        WHEN ours AND proname = 'snowflake_next' THEN 'snowflake'
        WHEN ours AND proname = 'snowflake_convert' THEN 'other layout'
        WHEN proname ~ '^(uuidv7(_at|_next)?|gen_random_uuid_v7|uuid_generate_v(7|1|1mc))$'
            THEN 'time-ordered uuid'
        WHEN proname IN ('gen_random_uuid', 'uuidv4', 'uuid_generate_v4') THEN 'random uuid'
        WHEN proname ~ '^(random|random_token|gen_random_bytes|short_code_encode)$'
            OR ours AND proname ~ '_mask$' THEN 'scrambler'
        WHEN ours AND proname ~ '^base62_encode' THEN 'base62'
        WHEN built_in AND proname IN ('int2', 'int4') AND expression::text !~ 'OPEXPR' THEN 'cast'
        WHEN NOT (ours OR built_in) THEN 'unknown'
        ELSE 'other' END), '{}')
    FROM regexp_matches(expression::text, ':funcid ([0-9]+)', 'g') funcid
    JOIN pg_proc ON oid = funcid[1]::oid,
    LATERAL (SELECT pronamespace = 'pg_catalog'::regnamespace AND probin IS NULL,
                    probin IS NOT DISTINCT FROM 'MODULE_PATHNAME') origin (built_in, ours)
$$;
COMMENT ON FUNCTION _timeid.kinds_called(pg_node_tree) IS
    'Internal: the kinds of function that a stored expression calls';
