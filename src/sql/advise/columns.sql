-- What the findings share: the columns worth a look.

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
        LATERAL (SELECT coalesce(_timeid.kinds_called(coalesce(adbin, typdefaultbin)), '{}')
                 OFFSET 0) kinds (calls)
        WHERE relkind IN ('r', 'p') AND NOT pg_is_other_temp_schema(relnamespace)
            AND relnamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
            AND (calls <> '{}' OR attname ILIKE '%base62%' OR typtype = 'd' OR atttypid = 'uuid'::regtype))
$$;
COMMENT ON FUNCTION _timeid.table_columns IS 'Internal: read once, for all findings';
