-- From a user's arguments to a request, which names columns by number and so outlives a renaming.

CREATE FUNCTION _timeid.column_number(tbl regclass, name text, hint text) RETURNS smallint
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    number constant smallint := (
        SELECT attnum FROM pg_attribute
        WHERE attrelid = tbl AND attname = name::name AND attnum > 0);
BEGIN
    IF number IS NULL THEN
        RAISE undefined_column
            USING MESSAGE = format('%s has no column "%s"', tbl, name), HINT = hint;
    END IF;
    RETURN number;
END
$$;
COMMENT ON FUNCTION _timeid.column_number IS 'Internal: or an error';

CREATE FUNCTION _timeid.find_link(link text, path name[]) RETURNS jsonb
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    hint constant text := 'Write a link as ''table.column'' or ''schema.table.column'', with double '
                          'quotes around a name that has capitals.';
    parts constant text[] := parse_ident(link);
    count constant integer := cardinality(parts);
    rel regclass;
BEGIN
    IF (count BETWEEN 2 AND 3) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING MESSAGE = format('invalid link: %L', link), HINT = hint;
    END IF;
    SELECT pg_class.oid INTO rel
    FROM unnest(CASE count WHEN 3 THEN parts[:1]::name[] ELSE path END) WITH ORDINALITY s (nspname, place)
    JOIN pg_namespace USING (nspname)
    JOIN pg_class ON (relnamespace, relname) = (pg_namespace.oid, parts[count - 1]::name)
    ORDER BY place LIMIT 1;
    IF rel IS NULL THEN
        RAISE undefined_table USING MESSAGE = format('link %L names no table', link), HINT = hint;
    END IF;
    PERFORM _timeid.require_own_table(rel);
    RETURN jsonb_build_array(rel::oid::bigint, _timeid.column_number(rel, parts[count], hint));
END
$$;
COMMENT ON FUNCTION _timeid.find_link IS 'Internal: the table and column that a text names';

CREATE FUNCTION _timeid.key_column(tbl regclass, scheme text) RETURNS smallint
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    key constant smallint[] := (SELECT conkey FROM pg_constraint
                                WHERE (conrelid, contype) = (tbl, 'p'));
    counters constant smallint[] := ARRAY(
        SELECT attnum FROM unnest(key) attnum
        WHERE EXISTS (SELECT FROM _timeid.sequences_of(tbl, attnum)));
BEGIN
    IF cardinality(key) = 1 THEN
        RETURN key[1];
    ELSIF scheme = 'widen' AND cardinality(counters) = 1 THEN
        RETURN counters[1];
    END IF;
    PERFORM _timeid.refuse(tbl, _timeid.obstacle(
        'table ' || tbl,
        CASE WHEN key IS NULL THEN 'has no primary key' ELSE 'has a composite primary key' END,
        CASE WHEN scheme = 'widen' THEN 'Name the column to widen'
             WHEN key IS NULL THEN 'Add one, or widen a column with timeid_widen_plan()'
             ELSE 'Only timeid_widen_plan(tbl, column_name) can change such a table' END));
END
$$;
COMMENT ON FUNCTION _timeid.key_column IS
    'Internal: the column of the primary key, or its one counter';

CREATE FUNCTION _timeid.time_column(tbl regclass, name name) RETURNS smallint
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    number constant smallint := _timeid.column_number(tbl, name,
                                                      'If it has no time column, pass NULL.');
BEGIN
    PERFORM FROM pg_attribute WHERE (attrelid, attnum, attgenerated) = (tbl, number, '')
        AND _timeid.base_type(atttypid) = ANY ('{timestamptz, timestamp, date}'::regtype[]);
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'column %I of %s must be a timestamptz, timestamp or date, and not generated', name,
            tbl);
    END IF;
    RETURN number;
END
$$;
COMMENT ON FUNCTION _timeid.time_column IS
    'Internal: the column that new keys take their time from';

CREATE FUNCTION _timeid.checked_scheme(scheme text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    schemes constant text[] := '{uuidv7, uuidv7_mixed, uuidv7_ordered, uuid, snowflake}';
BEGIN
    IF (lower(btrim(scheme)) = ANY (schemes)) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING MESSAGE = format('unknown scheme: %L', scheme),
            HINT = format('The schemes are %s. To keep counting, see timeid_widen_plan().',
                          array_to_string(schemes, ', '));
    END IF;
    RETURN lower(btrim(scheme));
END
$$;
COMMENT ON FUNCTION _timeid.checked_scheme IS 'Internal: in lower case, or an error';

CREATE FUNCTION _timeid.migration_request(tbl regclass, scheme text, column_name name, created_at name,
                                          links text[], path name[]) RETURNS jsonb
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT jsonb_strip_nulls(jsonb_build_object(
        'planner', 'migration',
        'scheme', scheme,
        'column', CASE WHEN column_name IS NULL THEN _timeid.key_column(tbl, scheme)
                       ELSE _timeid.column_number(tbl, column_name,
                                                  'Pass NULL for the primary key.') END,
        'time_column', CASE WHEN starts_with(scheme, 'uuidv7') THEN _timeid.time_column(tbl, created_at) END,
        'links', ARRAY(SELECT DISTINCT _timeid.find_link(link, path) FROM unnest(links) link
                       ORDER BY 1)))
$$;
COMMENT ON FUNCTION _timeid.migration_request IS
    'Internal: the request, or an error for a bad argument';

