-- What is in the way in the tables and columns themselves. Each kind names its own obstacles.

CREATE FUNCTION _timeid.obstacle(object text, reason text) RETURNS _timeid.action
    LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'obstacle'::_timeid.stage, 0, object, NULL::regclass,
           format('%s%s %s.', upper(left(object, 1)), substr(object, 2), reason), NULL::text[]
$$;
COMMENT ON FUNCTION _timeid.obstacle IS 'Internal: a sentence about what is in the way';

CREATE FUNCTION _timeid.refuse(tbl regclass, obstacles text) RETURNS void
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE feature_not_supported USING
        -- In the message, because many clients show nothing else.
        MESSAGE = format('cannot migrate %s: %s', tbl, obstacles),
        HINT = 'Remove or change what is named, migrate, and put it back.';
END
$$;
COMMENT ON FUNCTION _timeid.refuse IS 'Internal: raises an error, unless there is no obstacle';

CREATE FUNCTION _timeid.refuse_step(reason text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = reason, HINT = 'Ask for the plan again, and run that.';
END
$$;
COMMENT ON FUNCTION _timeid.refuse_step IS 'Internal: raises an error for a step out of turn';

CREATE FUNCTION _timeid.check_request(tbl regclass, created_at name, scheme text) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    time_column constant pg_attribute :=
        (SELECT a FROM pg_attribute a WHERE (attrelid, attname) = (tbl, created_at));
BEGIN
    IF (scheme IN ('uuidv7', 'uuidv7_ordered', 'snowflake')) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING MESSAGE = format('unknown scheme: %L', scheme),
            HINT = 'The schemes are uuidv7, uuidv7_ordered and snowflake.';
    ELSIF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a table', tbl);
    ELSIF NOT (SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = tbl) THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', tbl);
    END IF;

    PERFORM _timeid.refuse(tbl, (
        SELECT CASE
            WHEN conkey IS NULL THEN format('Table %s has no primary key.', tbl)
            WHEN cardinality(conkey) > 1 THEN format('Primary key %I is composite.', conname) END
        FROM (SELECT) one LEFT JOIN pg_constraint ON conrelid = tbl AND contype = 'p'));

    IF created_at IS NULL OR scheme = 'snowflake' THEN
        RETURN;
    ELSIF time_column.attnum IS NULL THEN
        RAISE undefined_column USING MESSAGE = format('%s has no column "%s"', tbl, created_at),
            HINT = 'If it has no time column, pass NULL.';
    ELSIF _timeid.base_type(time_column.atttypid) <> ALL ('{timestamptz, timestamp, date}'::regtype[])
        OR time_column.attgenerated <> '' THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'column %I of %s must be a timestamptz, timestamp or date, and not generated', created_at, tbl);
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.check_request IS 'Internal: raises an error unless there can be a model';

CREATE FUNCTION _timeid.table_obstacles(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH published AS MATERIALIZED (
        SELECT pubname, format('%I.%I', schemaname, tablename) AS name FROM pg_publication_tables
    )
    SELECT obstacle.*
    FROM (SELECT DISTINCT rel FROM unnest(m.columns) WHERE is_key OR twin IS NOT NULL) tables
    JOIN pg_class class ON class.oid = rel, LATERAL (
        SELECT 'is partitioned' WHERE rel = m.tbl AND relkind = 'p'
        UNION ALL
        SELECT 'is a partition' WHERE rel = m.tbl AND relispartition
        UNION ALL
        SELECT 'takes part in inheritance'
        WHERE rel = m.tbl AND relkind = 'r' AND NOT relispartition
            AND EXISTS (SELECT FROM pg_inherits WHERE rel IN (inhrelid, inhparent))
        UNION ALL
        SELECT 'is temporary' WHERE relpersistence = 't'
        UNION ALL
        SELECT 'is not stored here, in a heap'
        WHERE relkind <> 'p' AND relam <> (SELECT oid FROM pg_am WHERE amname = 'heap')
            -- Citus marks its tables with a trigger.
            OR EXISTS (SELECT FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
                       WHERE tgrelid = rel AND proname = 'citus_truncate_trigger')
        UNION ALL
        SELECT format('is of type %s', reloftype::regtype) WHERE reloftype <> 0
        UNION ALL
        SELECT format('belongs to %s, whose rights you lack', relowner::regrole)
        WHERE NOT pg_has_role(relowner, 'USAGE')
        UNION ALL
        SELECT format('is in schema %s, where you cannot create', relnamespace::regnamespace)
        WHERE NOT has_schema_privilege(relnamespace, 'CREATE')
        UNION ALL
        SELECT format('is owned by %s, who may not use schema %s', m.keeper, relnamespace::regnamespace)
        WHERE rel = m.tbl AND NOT has_schema_privilege(m.keeper, relnamespace, 'USAGE')
        UNION ALL
        SELECT 'has row security that hides rows from you; migrate as a role with BYPASSRLS'
        WHERE row_security_active(rel)
        UNION ALL
        -- Those would lose the old column, or take another for it.
        SELECT 'gives its row type to ' || pg_describe_object(users.classid, users.objid, users.objsubid)
        FROM pg_type JOIN pg_depend direct ON direct.refclassid = pg_type.tableoid AND direct.refobjid IN (pg_type.oid, typarray),
        LATERAL (
            SELECT direct.classid, direct.objid, direct.objsubid FROM pg_class
            WHERE (tableoid, oid) = (direct.classid, direct.objid) AND relkind <> 'v'
            UNION ALL
            SELECT classid, objid, objsubid FROM pg_proc
            JOIN pg_depend ON (refclassid, refobjid) = (pg_proc.tableoid, oid)
            WHERE (pg_proc.tableoid, oid, prorettype) = (direct.classid, direct.objid, pg_type.oid)
                AND classid = 'pg_rewrite'::regclass) users
        WHERE pg_type.oid = class.reltype
        UNION ALL
        SELECT format('is in publication %I', pubname) FROM published WHERE name = rel::text
        UNION ALL
        SELECT 'is fed by a subscription' FROM pg_subscription_rel WHERE srrelid = rel
        UNION ALL
        SELECT 'is in the migration of another key' FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
        WHERE tgrelid = rel AND proname ~ '^timeid_(sync|fill)_.*[0-9a-f]{8}$'
            AND (m.recorded ? ('sync ' || proname)) IS NOT TRUE
    ) reasons (reason), _timeid.obstacle('table ' || rel, reason) obstacle
$$;
COMMENT ON FUNCTION _timeid.table_obstacles IS 'Internal: what is in the way in the tables';

CREATE FUNCTION _timeid.column_obstacles(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT obstacle.*
    FROM unnest(m.columns) c
    JOIN pg_attribute a ON (attrelid, a.attnum) = (rel, c.attnum), LATERAL (
        SELECT format('is of type %s, which %s cannot move', format_type(atttypid, atttypmod), m.scheme)
        WHERE type <> ALL ('{smallint, integer, bigint}'::regtype[])
            AND (m.scheme <> 'uuidv7' OR type <> ALL ('{uuid, text, varchar, bpchar}'::regtype[]))
        UNION ALL
        SELECT format('leads to %s; migrate that table instead', confrelid::regclass) FROM pg_constraint
        WHERE is_key AND conrelid = rel AND contype = 'f' AND conkey = ARRAY[c.attnum]
            AND (confrelid <> rel OR confkey <> conkey)
        UNION ALL
        SELECT format('would be renamed to %I, which exists', attname) FROM pg_attribute
        WHERE is_key AND (attrelid, attname) = (rel, _timeid.old_key_name(m))
        UNION ALL
        SELECT reason FROM (
            SELECT 'is generated' WHERE attgenerated <> ''
            UNION ALL
            SELECT 'has a default from its domain' FROM pg_type
            WHERE oid = atttypid AND typdefaultbin IS NOT NULL AND NOT (is_key OR atthasdef)
            UNION ALL
            SELECT 'is in the partition key' FROM pg_depend
            WHERE (classid, objid, objsubid, deptype) = ('pg_class'::regclass, rel, c.attnum, 'i')
            UNION ALL
            SELECT 'is defined in more than one table of its family'
            WHERE attinhcount + attislocal::integer > 1
        ) only_if_moved (reason) WHERE twin IS NOT NULL
    ) reasons (reason), _timeid.obstacle(format('column %I of table %s', name, rel), reason) obstacle
    UNION ALL
    SELECT obstacle.*
    FROM _timeid.records(m, 'column') r JOIN pg_attribute ON (attrelid, attname) = (r.rel, name),
         _timeid.obstacle('table ' || r.rel,
                          'has lost a foreign key since the migration began; back out first') obstacle
    WHERE (r.rel, name) NOT IN (SELECT rel, twin::text FROM _timeid.moved(m))
    UNION ALL
    SELECT obstacle.* FROM _timeid.users_of_twins(m) users,
         _timeid.obstacle('a column that the migration added', 'is used by ' || users) obstacle
    WHERE users IS NOT NULL
$$;
COMMENT ON FUNCTION _timeid.column_obstacles IS 'Internal: what is in the way in the columns';

CREATE FUNCTION _timeid.refuse_unfit_rows(m _timeid.migration) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    unfit bigint;
    example text;
BEGIN
    PERFORM _timeid.load_index_expressions(m.tbl);
    IF m.keeps_values THEN
        EXECUTE format('SELECT max(%I) FROM ONLY %s', (m.key).name, m.tbl) INTO unfit;
        IF unfit > _timeid.snowflake_max(clock_timestamp() + interval '1 min') THEN
            PERFORM _timeid.refuse(m.tbl, format('Key %s is greater than a new Snowflake.', unfit));
        END IF;
    ELSIF m.created_at IS NOT NULL THEN
        EXECUTE format('SELECT count(*), min(t.%I::text) FROM ONLY %s t WHERE (%s) IS NULL',
                       (m.key).name, m.tbl, _timeid.time_sql(m, 't')) INTO unfit, example;
        IF unfit > 0 THEN
            RAISE datetime_field_overflow USING
                MESSAGE = format('cannot migrate %s: %s of its rows have no usable time in %I',
                                 m.tbl, unfit, m.created_at),
                DETAIL = format('One has %I = %s. A time must be from 1970 to 9999, and not NULL.',
                                (m.key).name, example),
                HINT = 'Give those rows a time, or pass NULL for created_at.';
        END IF;
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.refuse_unfit_rows IS 'Internal: raises an error if a row can have no new key';

