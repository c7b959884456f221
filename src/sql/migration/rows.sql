-- What only the rows can tell. These read whole tables, so they run once, before the first step.

CREATE FUNCTION _timeid.is_migrated(m _timeid.migration) RETURNS boolean
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    generator constant text :=
        (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef
         WHERE (adrelid, adnum) = (m.tbl, (m.key).attnum));
    is_migrated boolean := false;
BEGIN
    IF (m.key).type <> m.new_type THEN
        RETURN false;
    ELSIF NOT m.derives_keys THEN
        RETURN _timeid.moved_tables(m) = '{}' AND CASE m.scheme
            WHEN 'widen' THEN NOT EXISTS (SELECT FROM _timeid.sequence_actions(m))
            WHEN 'snowflake' THEN coalesce(generator ~ '\msnowflake_next\(\)$', false)
            ELSE true END;
    -- The default alone proves nothing: it may have been changed over older, random keys.
    ELSIF generator ~ '(uuidv7|gen_random_uuid_v7|uuidv7_next)\(\)$'
        AND NOT row_security_active(m.tbl) THEN
        EXECUTE _timeid.query(
            'SELECT NOT EXISTS (SELECT FROM %s WHERE NOT _timeid.is_uuidv7(%I)%s)',
            m.tbl, (m.key).name,
            -- Clients may have chosen other keys since the swap.
            (SELECT format(' AND %I IS NOT NULL', attname) FROM pg_attribute
             WHERE (attrelid, attname) = (m.tbl, _timeid.old_key_name(m))))
            INTO is_migrated;
    END IF;
    RETURN is_migrated;
END
$$;
COMMENT ON FUNCTION _timeid.is_migrated IS 'Internal: whether there is nothing to do';

CREATE FUNCTION _timeid.check_times(m _timeid.migration) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC'
AS $$
DECLARE
    time_column constant name := (SELECT attname FROM pg_attribute
                                  WHERE (attrelid, attnum) = (m.tbl, m.time_column));
    is_v7 constant text := coalesce(_timeid.stays_sql(m, quote_ident((m.key).name)), 'false');
    is_unfit constant text := CASE WHEN time_column IS NULL THEN 'false' ELSE format(
        $sql$(%1$I >= timestamptz '1970-01-01Z' AND %1$I < timestamptz '10000-01-01Z') IS NOT TRUE
             AND NOT %2$s$sql$,
        time_column, CASE m.scheme WHEN 'uuidv7_mixed' THEN is_v7 ELSE 'false' END) END;
    found record;
BEGIN
    PERFORM set_config('TimeZone', coalesce(m.time_zone, 'UTC'), true);
    EXECUTE _timeid.query(
        'SELECT count(*) FILTER (WHERE %1$s) AS unfit, min(%2$I::text) FILTER (WHERE %1$s) AS example, '
        'count(*) FILTER (WHERE %3$s) AS already FROM ONLY %4$s WHERE %1$s OR %3$s',
        is_unfit, (m.key).name, is_v7, m.tbl) INTO found;
    IF found.unfit > 0 THEN
        RAISE datetime_field_overflow USING
            MESSAGE = format('cannot migrate %s: %s of its rows have no usable time in %I',
                             m.tbl, found.unfit, time_column),
            DETAIL = format('One has %I = %s. A time must be from 1970 to 9999, and not NULL.',
                            (m.key).name, found.example),
            HINT = 'Give those rows a time, or pass NULL for created_at.';
    ELSIF found.already > 0 AND m.scheme = 'uuidv7' THEN
        RAISE WARNING '% keys of % are UUIDv7s already, and will change too; '
                      'the default scheme, uuidv7_mixed, keeps them',
            found.already, m.tbl;
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.check_times IS
    'Internal: raises an error if a row can have no derived key';

CREATE FUNCTION _timeid.check_rows(m _timeid.migration) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    c _timeid.linked_column;
    example text;
BEGIN
    IF m.derives_keys THEN
        PERFORM _timeid.check_times(m);
    ELSIF m.scheme = 'snowflake' THEN
        EXECUTE _timeid.query('SELECT max(%I) FROM %s', (m.key).name, m.tbl) INTO example;
        IF example::bigint > _timeid.snowflake_max(clock_timestamp() + interval '1 min') THEN
            PERFORM _timeid.refuse('migration', m.tbl, _timeid.obstacle(
                'key ' || example, 'is greater than a new Snowflake',
                'Carry on in its layout, with snowflake_convert() as the default'));
        END IF;
    ELSIF m.scheme = 'uuid' THEN
        FOR c IN SELECT * FROM _timeid.moved(m) WHERE is_top LOOP
            EXECUTE _timeid.query(
                'SELECT %1$I FROM %2$s WHERE %1$I::text COLLATE "C" !~* $1 LIMIT 1',
                c.name, c.rel)
                INTO example
                USING '^(([0-9a-f]{4}-?){7}[0-9a-f]{4}|\{([0-9a-f]{4}-?){7}[0-9a-f]{4}\}|[0-7][0-9a-hjkmnp-tv-z]{25})$';
            PERFORM _timeid.refuse('migration', m.tbl, _timeid.obstacle(
                format('column %I of table %s', c.name, c.rel),
                'holds text that is neither a UUID nor a ULID, such as ' || quote_literal(left(example, 100)),
                'Correct those rows, or use the scheme uuidv7, which gives every row a new key'));
        END LOOP;
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.check_rows IS 'Internal: raises an error if a row can have no new key';

