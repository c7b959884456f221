-- The DDL for the moved columns themselves: their types, defaults and sequences, and the old key.

CREATE FUNCTION _timeid.column_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    -- Each table once, with all its columns.
    SELECT _timeid.new_action('alter', 'table ' || rel, ARRAY[
        format('ALTER TABLE %s %s', rel, string_agg(concat(
            format('ALTER COLUMN %I TYPE %s', name, m.new_type),
            CASE WHEN NOT m.keeps_values THEN ' USING NULL' END,
            CASE WHEN typnotnull AND NOT attnotnull
                THEN format(', ALTER COLUMN %I SET NOT NULL', name) END
        ), ', ' ORDER BY c.attnum))], ARRAY[rel])
    FROM _timeid.moved(m) c
    JOIN pg_attribute ON (attrelid, pg_attribute.attnum) = (rel, c.attnum)
    JOIN pg_type ON pg_type.oid = atttypid
    WHERE is_top AND type <> m.new_type AND NOT stays_text GROUP BY rel
    UNION ALL
    SELECT _timeid.new_action('alter', 'the default of the key', ARRAY[
        format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s.%s()', m.tbl, (m.key).name,
               _timeid.extension_schema(), CASE
            WHEN m.keeps_values THEN 'snowflake_next'
            -- Its readers may rely on the horizon.
            WHEN EXISTS (SELECT FROM pg_attrdef WHERE (adrelid, adnum) = (m.tbl, (m.key).attnum)
                             AND pg_get_expr(adbin, adrelid) ~ '\muuidv7_next\(')
                THEN 'uuidv7_next'
            ELSE 'gen_random_uuid_v7' END)
    ], ARRAY[m.tbl], rank => 1)
    WHERE m.scheme <> 'widen'
$$;
COMMENT ON FUNCTION _timeid.column_actions IS 'Internal: gives the columns their new type';

CREATE FUNCTION _timeid.old_key_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.new_action('alter', 'the old key', ARRAY[
        format('ALTER TABLE %s ADD COLUMN %I %s%s', m.tbl, name,
               format_type((m.key).type,
                           CASE WHEN atttypid = (m.key).type THEN atttypmod ELSE -1 END),
               (SELECT ' COLLATE ' || attcollation::regcollation FROM pg_type
                WHERE oid = (m.key).type AND typcollation <> attcollation)),
        format('CREATE UNIQUE INDEX %I ON %s (%I)', CASE
            WHEN octet_length(usual) <= 63
                AND to_regclass(_timeid.name_in_schema_of(m.tbl, usual)) IS NULL
            THEN usual ELSE _timeid.clip(usual, 54) || '_' || left(_timeid.digest(usual), 8) END,
                m.tbl, name)
    ] || _timeid.column_grants_sql(m.tbl, name, attacl), rank => 1)
    FROM pg_class JOIN pg_attribute ON (attrelid, attnum) = (oid, (m.key).attnum),
         _timeid.old_key_name(m) name, format('%s_%s_key', relname, name) usual
    WHERE oid = m.tbl AND m.derives_keys
$$;
COMMENT ON FUNCTION _timeid.old_key_actions IS 'Internal: adds the column that keeps the old key';

CREATE FUNCTION _timeid.sequence_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH sequences AS MATERIALIZED (
        SELECT c.*, sequence, tie, pg_describe_object('pg_class'::regclass, sequence, 0) AS object
        FROM unnest(m.columns) c, _timeid.sequences_of(rel, attnum)
    )
    -- The key's is no longer used once it has another default.
    SELECT DISTINCT _timeid.new_action('alter', object, ARRAY[
        format('ALTER SEQUENCE %s AS bigint%s', sequence, new_limit)], ARRAY[sequence], rank => 2)
    FROM sequences JOIN pg_sequence ON seqrelid = sequence, LATERAL (
        -- Modelling tools spell out the limit of the old type.
        SELECT CASE WHEN seqcycle THEN NULL
                    WHEN seqincrement > 0 AND seqmax IN (32767, 2147483647) THEN ' NO MAXVALUE'
                    WHEN seqincrement < 0 AND seqmin IN (-32768, -2147483648) THEN ' NO MINVALUE'
               END) limits (new_limit)
    WHERE m.keeps_values AND (seqtypid <> m.new_type OR new_limit IS NOT NULL)
        AND (m.scheme = 'widen' OR NOT is_key AND tie <> 'default')
    UNION ALL
    SELECT _timeid.new_action('drop', object, ARRAY[
        format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', rel, name)], ARRAY[rel, sequence])
    FROM sequences WHERE is_key AND tie = 'identity' AND m.scheme <> 'widen'
    UNION ALL
    -- Others may still draw from a serial's. With the old key, it can be dropped later.
    SELECT _timeid.new_action('alter', object, ARRAY[format('ALTER SEQUENCE %s OWNED BY %s', sequence,
        coalesce(rel || '.' || quote_ident(_timeid.old_key_name(m)), 'NONE'))], ARRAY[sequence],
        rank => 2)
    FROM sequences WHERE is_key AND tie = 'owned' AND m.scheme <> 'widen'
    UNION ALL
    SELECT _timeid.obstacle(format('column %I of table %s', name, rel),
                            'holds these ids, but is an identity column', 'Drop its identity first')
    FROM sequences WHERE tie = 'identity' AND NOT is_key AND NOT m.keeps_values
$$;
COMMENT ON FUNCTION _timeid.sequence_actions IS 'Internal: widens or retires the counters';

CREATE PROCEDURE _timeid.move_default(rel regclass, link name, new_value text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
    value uuid;
BEGIN
    EXECUTE _timeid.query('SELECT %s', new_value) INTO value;
    EXECUTE format('ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT %L', rel, link, value);
END
$$;
COMMENT ON PROCEDURE _timeid.move_default IS
    'Internal: sets a default to the result of an expression';

-- Widening leaves them to ALTER TYPE. Otherwise a link's constant goes on leading to the same row.
CREATE FUNCTION _timeid.default_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH defaults AS MATERIALIZED (
        SELECT c.*, expression, pg_describe_object(pg_attrdef.tableoid, oid, 0) AS object,
               format('ALTER TABLE ONLY %s ALTER COLUMN %I ', rel, name) AS alter_column,
               format('(%s)::%s', expression, format_type(m.lookup_type, -1)) AS old,
               adbin::text !~ '\{(FUNCEXPR.*:funcformat 0|OPEXPR|SQLVALUEFUNCTION)' AS is_constant
        FROM _timeid.moved(m) c JOIN pg_attrdef ON (adrelid, adnum) = (rel, attnum),
             pg_get_expr(adbin, adrelid) expression
        WHERE NOT m.keeps_values AND NOT stays_text
    )
    SELECT _timeid.new_action('drop', object, ARRAY[alter_column || 'DROP DEFAULT'], ARRAY[rel])
    FROM defaults
    UNION ALL
    SELECT _timeid.new_action('create', object, ARRAY[alter_column || 'SET DEFAULT ' || expression],
                              rank => 100)
    FROM defaults WHERE NOT is_key AND NOT is_constant
    UNION ALL
    SELECT _timeid.new_action('finish', object, ARRAY[
        format('CALL _timeid.move_default(%L, %L, %s)', rel, name, _timeid.quote(CASE
            WHEN m.derives_keys THEN format('coalesce((SELECT %I FROM ONLY %s WHERE %I = %s), %s)',
                (m.key).name, m.tbl, _timeid.old_key_name(m), old,
                format('_timeid.dangling_link(%s)', old))
            ELSE format('CASE length(%1$s) WHEN 26 THEN _timeid.ulid_decode(%1$s) '
                        'ELSE %1$s::uuid END', old || '::text') END))])
    FROM defaults WHERE NOT is_key AND is_constant AND expression !~ '^NULL'
$$;
COMMENT ON FUNCTION _timeid.default_actions IS
    'Internal: carries over the defaults of moved columns';

