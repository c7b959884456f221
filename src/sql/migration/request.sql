-- From a user's arguments to a request, which names columns by number and so outlives a renaming.

CREATE FUNCTION _timeid.column_number(tbl regclass, name text, hint text) RETURNS smallint
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    likeliest record;
BEGIN
    SELECT attnum, attname INTO likeliest FROM pg_attribute
    WHERE attrelid = tbl AND attnum > 0
        AND lower(translate(attname, '"_ ', '')) = lower(translate(name::name, '"_ ', ''))
    ORDER BY attname <> name::name, attnum LIMIT 1;
    IF NOT FOUND THEN
        RAISE undefined_column
            USING MESSAGE = format('%s has no column "%s"', tbl, name), HINT = hint;
    ELSIF likeliest.attname <> name::name THEN
        RAISE undefined_column USING MESSAGE = format(
            '%s has no column %L, but it has %L', tbl, name, likeliest.attname);
    END IF;
    RETURN likeliest.attnum;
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
    RETURN jsonb_build_array(rel::oid::bigint, _timeid.column_number(rel, parts[count], hint));
END
$$;
COMMENT ON FUNCTION _timeid.find_link IS 'Internal: the table and column that a text names';

CREATE FUNCTION _timeid.find_links(links jsonb, path name[]) RETURNS jsonb
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT to_jsonb(ARRAY(SELECT DISTINCT _timeid.find_link(link, path)
                          FROM jsonb_array_elements_text(links) link ORDER BY 1))
$$;
COMMENT ON FUNCTION _timeid.find_links IS 'Internal: the same for several';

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
    PERFORM _timeid.refuse('migration', tbl, _timeid.obstacle(
        'table ' || tbl,
        CASE WHEN key IS NULL THEN 'has no primary key' ELSE 'has a composite primary key' END,
        CASE WHEN scheme = 'widen' THEN 'Name the column to widen'
             WHEN key IS NULL THEN 'Add one, or widen a column with timeid_widen()'
             ELSE 'Only timeid_widen(tbl, column_name) can change such a table' END));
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
            HINT = format('The schemes are %s. To keep counting, see timeid_widen().',
                          array_to_string(schemes, ', '));
    END IF;
    RETURN lower(btrim(scheme));
END
$$;
COMMENT ON FUNCTION _timeid.checked_scheme IS 'Internal: in lower case, or an error';

CREATE FUNCTION _timeid.is_like_utc(time_zone text) RETURNS boolean
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT bool_and(t AT TIME ZONE time_zone = t AT TIME ZONE 'UTC')
    FROM generate_series(timestamptz '1980-01-15Z', now(), '90 days') t
$$;
COMMENT ON FUNCTION _timeid.is_like_utc IS 'Internal: in summer and in winter';

CREATE FUNCTION _timeid.zone_of_column(tbl regclass, time_column smallint, time_zone text)
    RETURNS text LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    own constant text := current_setting('TimeZone');
    local_column constant name := (
        SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (tbl, time_column)
            AND _timeid.base_type(atttypid) <> 'timestamptz'::regtype);
    zone text;
BEGIN
    IF time_zone IS NOT NULL THEN
        -- By name only: an abbreviation depends on the session, and '+10' would mean 10 hours west.
        SELECT name INTO zone FROM pg_timezone_names WHERE lower(name) = lower(btrim(time_zone));
        IF NOT FOUND THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('unknown time_zone: %L', time_zone),
                HINT = 'Give a name from pg_timezone_names, such as Australia/Sydney or UTC.';
        END IF;
    ELSIF local_column IS NOT NULL AND NOT _timeid.is_like_utc(own) THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'column %I of %s has no time zone, and this session''s is not UTC: add '
            'time_zone => %L if it holds local times, or else time_zone => %L',
            local_column, tbl, own, 'UTC');
    END IF;
    RETURN CASE WHEN local_column IS NOT NULL AND NOT _timeid.is_like_utc(zone) THEN zone END;
END
$$;
COMMENT ON FUNCTION _timeid.zone_of_column IS 'Internal: NULL for UTC, or if it needs none';

CREATE FUNCTION _timeid.migration_request(tbl regclass, arguments jsonb, path name[]) RETURNS jsonb
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    scheme text := arguments ->> 'scheme';
    column_name constant text := arguments ->> 'column_name';
    key constant smallint := CASE WHEN column_name IS NULL THEN _timeid.key_column(tbl, scheme)
        ELSE _timeid.column_number(tbl, column_name, 'Pass NULL for the primary key.') END;
    links constant jsonb := _timeid.find_links(arguments -> 'links', path);
BEGIN
    PERFORM _timeid.require_own_table((link ->> 0)::oid) FROM jsonb_array_elements(links) link;
    IF arguments ->> 'salt' <> '' AND scheme NOT IN ('uuidv7', 'uuidv7_mixed') THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'the scheme %s takes no salt, since its new keys show the old ones', scheme);
    END IF;
    -- No integer is a UUIDv7, so the two are one.
    IF scheme = 'uuidv7_mixed' AND (SELECT _timeid.is_integer(_timeid.base_type(atttypid))
                                    FROM pg_attribute WHERE (attrelid, attnum) = (tbl, key)) THEN
        scheme := 'uuidv7';
    END IF;
    RETURN jsonb_strip_nulls(jsonb_build_object(
        'planner', 'migration', 'scheme', scheme, 'column', key, 'links', links,
        'salt', arguments -> 'salt',
        'time_column', CASE WHEN starts_with(scheme, 'uuidv7')
                            THEN _timeid.time_column(tbl, (arguments ->> 'created_at')::name) END));
END
$$;
COMMENT ON FUNCTION _timeid.migration_request IS
    'Internal: the request but for its time zone, or an error for a bad argument';

