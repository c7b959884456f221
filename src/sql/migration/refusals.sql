-- Online migration: what it cannot carry over safely.

CREATE FUNCTION _timeid.table_obstacles(tbl regclass) RETURNS SETOF text
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('Table %s %s.', rel, obstacle)
    FROM unnest(_timeid.moved_tables(tbl)) rel
    JOIN pg_class class ON class.oid = rel
    CROSS JOIN LATERAL (
        SELECT 'is partitioned' WHERE relkind = 'p'
        UNION ALL
        SELECT 'is a partition' WHERE relispartition
        UNION ALL
        SELECT 'takes part in inheritance'
        WHERE relkind <> 'p' AND NOT relispartition
            AND EXISTS (SELECT FROM pg_inherits WHERE rel IN (inhrelid, inhparent))
        UNION ALL
        SELECT 'is temporary' WHERE relpersistence = 't'
        UNION ALL
        SELECT format('is of type %s', reloftype::regtype) WHERE reloftype <> 0
        UNION ALL
        -- The triggers run as one role.
        SELECT format('has another owner than %s', tbl)
        WHERE relowner <> (SELECT relowner FROM pg_class WHERE oid = tbl)
        UNION ALL
        SELECT format('is in schema %s, where you cannot create', relnamespace::regnamespace)
        WHERE NOT has_schema_privilege(relnamespace, 'CREATE')
        UNION ALL
        SELECT format('is owned by %s, who may not use schema %s',
                      relowner::regrole, needed::regnamespace)
        FROM pg_extension, unnest(ARRAY[extnamespace, relnamespace]) needed
        WHERE extname = 'timeid' AND NOT has_schema_privilege(relowner, needed, 'USAGE')
        UNION ALL
        -- Stored rows would lose the old column, and never gain the new.
        SELECT format('is the type of column %I of %s', attname, attrelid::regclass)
        FROM pg_type JOIN pg_attribute ON atttypid IN (pg_type.oid, typarray)
        JOIN pg_class holder ON holder.oid = attrelid AND holder.relkind <> 'v'
        WHERE pg_type.oid = class.reltype
        UNION ALL
        SELECT format('has trigger %I, which copies a whole row by position', tgname)
        FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
        WHERE tgrelid = rel
            AND prosrc ~* 'insert\s+into[^;]*(select|,|values\s*\()\s*(new|old)\.\*'
        UNION ALL
        SELECT 'has row-level security' WHERE relrowsecurity
        UNION ALL
        SELECT format('has policy %I', polname) FROM pg_policy WHERE polrelid = rel
        UNION ALL
        SELECT format('has rule %I', rulename) FROM pg_rewrite WHERE ev_class = rel
        UNION ALL
        SELECT format('is in publication %I', pubname) FROM pg_publication_tables
        WHERE tablename = relname AND quote_ident(schemaname) = relnamespace::regnamespace::text
        UNION ALL
        SELECT 'is fed by a subscription' FROM pg_subscription_rel WHERE srrelid = rel
        UNION ALL
        -- A row that breaks it could not be updated.
        SELECT format('has constraint %I, which is not validated', conname) FROM pg_constraint
        WHERE conrelid = rel AND contype IN ('c', 'n') AND NOT convalidated
            AND NOT _timeid.is_work_name(conname)
        UNION ALL
        SELECT format('has trigger %I, which would fire after the migration''s own', tgname)
        FROM pg_trigger
        WHERE tgrelid = rel AND tgtype & 3 = 3 AND tgname > '~timeid_fill_update'
    ) obstacles (obstacle)
$$;
COMMENT ON FUNCTION _timeid.table_obstacles(regclass) IS
    'Internal: what is in the way in the tables of a migration';

CREATE FUNCTION _timeid.column_obstacles(tbl regclass) RETURNS SETOF text
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('Column %I of %s %s.', moved.old, moved.rel, obstacle)
    FROM _timeid.moved_columns(tbl) moved
    JOIN pg_attribute attribute ON attrelid = moved.rel AND attribute.attnum = moved.attnum
    CROSS JOIN LATERAL (
        SELECT format('is of type %s, not uuid or an integer type', format_type(atttypid, NULL))
        WHERE atttypid <> ALL ('{uuid, smallint, integer, bigint}'::regtype[])
        UNION ALL
        SELECT 'is generated' WHERE attgenerated <> ''
        UNION ALL
        SELECT 'has a default' WHERE NOT is_key AND (atthasdef OR attidentity <> '')
        UNION ALL
        SELECT format('would be renamed to %I, which exists', attname) FROM pg_attribute
        WHERE is_key AND attrelid = tbl AND attname = (_timeid.old_key(tbl)).column_name
        UNION ALL
        SELECT format('is used by foreign key %I, which is not validated', conname)
        FROM _timeid.links(tbl) link JOIN pg_constraint ON pg_constraint.oid = link.fk
        WHERE (link.rel, link.attnum) = (moved.rel, moved.attnum) AND NOT convalidated
        UNION ALL
        -- Whatever depends on the column, unless it is known to be carried over.
        SELECT 'is used by ' || CASE classid
            WHEN 'pg_rewrite'::regclass THEN (
                SELECT pg_describe_object('pg_class'::regclass, ev_class, 0)
                FROM pg_rewrite WHERE oid = objid)
            ELSE pg_describe_object(classid, objid, objsubid) END
        FROM pg_depend
        WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, moved.rel, moved.attnum)
            AND NOT CASE classid
                WHEN 'pg_class'::regclass THEN
                    (SELECT relkind IN ('i', 'S') FROM pg_class WHERE oid = objid)
                WHEN 'pg_attrdef'::regclass THEN
                    (SELECT adnum = moved.attnum FROM pg_attrdef WHERE oid = objid)
                WHEN 'pg_trigger'::regclass THEN
                    (SELECT tgname ~ '^[!~]timeid_' FROM pg_trigger WHERE oid = objid)
                WHEN 'pg_constraint'::regclass THEN (
                    SELECT _timeid.is_work_name(conname) OR contype IN ('n', 't')
                        OR contype IN ('p', 'u') AND NOT condeferrable
                        OR oid IN (SELECT fk FROM _timeid.links(tbl))
                            AND NOT (is_key AND conrelid = tbl AND conkey = confkey)
                    FROM pg_constraint WHERE oid = objid)
                ELSE false END
        UNION ALL
        -- Its place in a list or IS NULL fits any type, but an expression may not fit a uuid.
        SELECT format('is used by index %s in a way that may not suit a uuid', used.index)
        FROM _timeid.moved_indexes(tbl) used
        JOIN pg_index ON indexrelid = used.index AND indrelid = moved.rel
        JOIN pg_class ON pg_class.oid = used.index
        WHERE regexp_replace(concat(indexprs, indpred), '\{NULLTEST :arg \{VAR [^}]*\}', '', 'g')
                  LIKE format('%%:varattno %s %%', moved.attnum)
            OR EXISTS (
                SELECT FROM unnest(indkey::smallint[], indclass::oid[]) keys (attnum, opclass)
                JOIN pg_opclass used_class ON used_class.oid = opclass
                WHERE keys.attnum = moved.attnum AND NOT (opcdefault AND EXISTS (
                    SELECT FROM pg_opclass
                    WHERE opcmethod = relam AND opcintype = 'uuid'::regtype AND opcdefault)))
        UNION ALL
        SELECT format('is in index %s, which foreign key %I needs', used.index, conname)
        FROM _timeid.moved_indexes(tbl) used
        JOIN pg_index ON indexrelid = used.index AND indrelid = moved.rel
        JOIN pg_constraint ON conindid = used.index AND contype = 'f'
        WHERE moved.attnum = ANY (indkey) AND moved.attnum <> ALL (confkey)
        UNION ALL
        -- The swap drops an identity's sequence.
        SELECT 'has a sequence that is used by ' || pg_describe_object(classid, objid, objsubid)
        FROM pg_depend
        WHERE attidentity <> '' AND refclassid = 'pg_class'::regclass
            AND refobjid = pg_get_serial_sequence(moved.rel::text, moved.old)::regclass
            AND deptype = 'n'
        UNION ALL
        SELECT format('is used by index %s, which is invalid', used.index)
        FROM _timeid.moved_indexes(tbl) used
        JOIN pg_index ON indexrelid = used.index AND indrelid = moved.rel
        WHERE NOT indisvalid AND moved.attnum = ANY (indkey)
    ) obstacles (obstacle)
$$;
COMMENT ON FUNCTION _timeid.column_obstacles(regclass) IS
    'Internal: what is in the way in the columns of a migration';

CREATE FUNCTION _timeid.refuse_obstacles(tbl regclass, created_at name) RETURNS void
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    primary_key constant pg_constraint :=
        (SELECT pk FROM pg_constraint pk WHERE conrelid = tbl AND contype = 'p');
    obstacles text;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a table', tbl);
    ELSIF NOT (SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = tbl) THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', tbl);
    END IF;

    IF primary_key.oid IS NULL THEN
        obstacles := format('Table %s has no primary key.', tbl);
    ELSIF cardinality(primary_key.conkey) > 1 THEN
        obstacles := concat(format('Primary key %I is composite.', primary_key.conname),
                            (SELECT ' The table is partitioned.' FROM pg_class
                             WHERE oid = tbl AND relkind = 'p'));
    ELSE
        SELECT string_agg(DISTINCT obstacle, E'\n') INTO obstacles FROM (
            SELECT * FROM _timeid.table_obstacles(tbl)
            UNION ALL
            SELECT * FROM _timeid.column_obstacles(tbl)
            UNION ALL
            SELECT format('Table %s is in a migration of another key, or by another time column.',
                          rel)
            FROM unnest(_timeid.moved_tables(tbl)) rel
            JOIN pg_trigger ON tgrelid = rel AND tgname = '~timeid_fill_insert'
            JOIN pg_proc ON pg_proc.oid = tgfoid
            WHERE proname <> _timeid.function_name(tbl, created_at, rel, 'fill')
            UNION ALL
            SELECT format('Table %s has lost a foreign key since the migration began. '
                          'Back out first.', rel)
            FROM (SELECT * FROM _timeid.added_columns(tbl)
                  EXCEPT SELECT rel, new FROM _timeid.moved_columns(tbl)) leftovers
        ) found (obstacle);
    END IF;

    IF obstacles IS NOT NULL THEN
        RAISE feature_not_supported USING
            -- In the message, because many clients show nothing else.
            MESSAGE = format('cannot migrate %s: %s', tbl, obstacles),
            HINT = 'Remove or change what is named, migrate, and put it back.';
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.refuse_obstacles(regclass, name) IS
    'Internal: raises an error that names all that is in the way of a migration';

CREATE FUNCTION _timeid.refuse_timeless_rows(tbl regclass, created_at name) RETURNS void
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    key record;
    timeless bigint;
    example text;
BEGIN
    SELECT * INTO key FROM _timeid.moved_columns(tbl) WHERE is_key;
    IF key.is_full THEN
        RETURN;
    END IF;

    -- A row written since the triggers exist has its new key already.
    EXECUTE format('SELECT count(*), min(t.%I::text) FROM ONLY %s t WHERE (%s) IS NULL %s',
                   key.old, tbl, _timeid.time_sql(tbl, created_at, 't', 'NULL'),
                   CASE WHEN key.is_added THEN format('AND t.%I IS NULL', key.new) END)
        INTO timeless, example;
    IF timeless > 0 THEN
        RAISE datetime_field_overflow USING
            MESSAGE = format('cannot migrate %s: %s of its rows have no usable time in %I',
                             tbl, timeless, created_at),
            DETAIL = format('One has %I = %s. A time must be from 1970 to 9999, and not NULL.',
                            key.old, example),
            HINT = 'Give those rows a time, and ask for the plan again.';
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.refuse_timeless_rows(regclass, name) IS
    'Internal: raises an error if a row has no time that a UUIDv7 can hold';

