-- What the findings share: the columns worth a look, what their defaults call, and a probe.

CREATE TYPE _timeid.table_column AS (
    rel regclass,
    attnum smallint,
    name name,
    type regtype,            -- under any domains
    declared_type text,
    collation_oid oid,
    is_in_partition boolean,
    calls text[],            -- the kinds of function in its default
    is_time_ordered boolean, -- by its default
    is_scrambled boolean
);
COMMENT ON TYPE _timeid.table_column IS 'Internal: a column that the advisor looks at';

-- pg_depend would not do: it leaves out built-in functions.
CREATE FUNCTION _timeid.kinds_called(expression pg_node_tree) RETURNS text[]
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT coalesce(array_agg(CASE
        WHEN built_in AND proname = 'uuidv7' THEN 'built-in uuidv7'
        WHEN ours AND proname = 'snowflake_next' THEN 'snowflake'
        WHEN ours AND proname = 'snowflake_convert' THEN 'other layout'
        WHEN proname ~ '^(uuidv7(_at)?|gen_random_uuid_v7|uuid_generate_v(7|1|1mc))$'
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

CREATE FUNCTION _timeid.table_columns() RETURNS _timeid.table_column[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT (attrelid, attnum, attname, _timeid.base_type(atttypid), format_type(atttypid, atttypmod),
                attcollation, relispartition, calls,
                calls && '{built-in uuidv7, time-ordered uuid, snowflake}',
                -- A function that we do not know may well be a mask.
                calls && '{random uuid, scrambler, unknown}')::_timeid.table_column
        FROM pg_class
        JOIN pg_attribute ON attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped
        JOIN pg_type ON pg_type.oid = atttypid
        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum),
        LATERAL (SELECT coalesce(_timeid.kinds_called(coalesce(adbin, typdefaultbin)), '{}') OFFSET 0) kinds (calls)
        WHERE relkind IN ('r', 'p') AND NOT pg_is_other_temp_schema(relnamespace)
            AND relnamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
            AND (calls <> '{}' OR attname ILIKE '%base62%' OR typtype = 'd' OR atttypid = 'uuid'::regtype))
$$;
COMMENT ON FUNCTION _timeid.table_columns IS 'Internal: read once, for all findings';

CREATE FUNCTION _timeid.has_key_between(rel regclass, attnum smallint, low anyelement, high anyelement)
    RETURNS boolean LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'timeid_has_key_between';
COMMENT ON FUNCTION _timeid.has_key_between IS 'Internal: NULL where it would have to wait, or may not look';

