-- What keeps a table from being partitioned by the time in its key.

CREATE FUNCTION _timeid.time_key(tbl regclass, OUT attnum smallint, OUT name name, OUT type regtype)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    SELECT a.attnum, attname, base INTO attnum, name, type
    FROM pg_attribute a CROSS JOIN _timeid.base_type(atttypid) base
    LEFT JOIN pg_constraint ON (conrelid, contype) = (tbl, 'p')
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (tbl, a.attnum)
    WHERE attrelid = tbl AND base IN ('uuid'::regtype, 'bigint'::regtype)
        AND (conkey = ARRAY[a.attnum] OR coalesce(a.attnum = ANY (conkey), true)
             AND _timeid.kinds_called(adbin) && '{built-in uuidv7, time-ordered uuid, snowflake}')
    ORDER BY a.attnum LIMIT 1;
    IF NOT FOUND THEN
        PERFORM _timeid.refuse('partitioning', tbl, _timeid.obstacle(
            'table ' || tbl, 'has no UUIDv7 or Snowflake key',
            'Move its key to UUIDv7 with timeid_migrate() first. If it has no key, add a '
            'uuid primary key, and fill that with uuidv7_at() of each row''s time'));
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.time_key IS
    'Internal: the primary key, or else a column that is given such ids';

CREATE FUNCTION _timeid.partitioning_obstacles(tbl regclass, key smallint,
                                               replayed _timeid.action[])
    RETURNS SETOF _timeid.action LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.obstacle(object, reason, remedy)
    FROM pg_class class JOIN pg_attribute ON (attrelid, attnum) = (tbl, key), LATERAL (
        SELECT 'table ' || tbl, 'is unlogged', 'Run ALTER TABLE ... SET LOGGED first'
        WHERE relpersistence = 'u'
        UNION ALL
        SELECT 'table ' || tbl, 'is a partition, or takes part in inheritance', 'Detach it first'
        FROM pg_inherits WHERE tbl IN (inhrelid, inhparent)
        UNION ALL
        SELECT 'table ' || tbl, format('belongs to the extension %I', extname),
               format('Run ALTER EXTENSION %1$I DROP TABLE %2$s first, and ADD TABLE afterwards',
                      extname, tbl)
        FROM pg_depend JOIN pg_extension e ON (e.tableoid, e.oid) = (refclassid, refobjid)
        WHERE (classid, objid, deptype) = (class.tableoid, tbl, 'e')
        UNION ALL
        SELECT format('foreign key %I on table %s', conname, conrelid::regclass),
               'would run its ON DELETE action when an updated key moves to another partition',
               'Upgrade to PostgreSQL 15 or later, or make that action NO ACTION'
        FROM pg_constraint
        WHERE confrelid = tbl AND conparentid = 0 AND confdeltype IN ('c', 'n', 'd')
            AND current_setting('server_version_num')::integer < 150000
        UNION ALL
        SELECT format('column %I', attname), 'gets new ids that tell no time',
               'Move it to UUIDv7 with timeid_migrate() first, and drop id_old'
        WHERE EXISTS (SELECT FROM _timeid.sequences_of(tbl, key) WHERE tie <> 'owned') OR EXISTS (
            SELECT FROM pg_attrdef WHERE (adrelid, adnum) = (tbl, key)
                AND (_timeid.kinds_called(adbin) && '{random uuid, scrambler, other layout}'
                     OR _timeid.base_type(atttypid) = 'bigint'::regtype
                        AND NOT coalesce('snowflake' = ANY (_timeid.kinds_called(adbin)), false)))
        UNION ALL
        -- A new partition would take it for valid.
        SELECT format('constraint %I', conname), 'is NOT VALID',
               'Validate it; or drop it, and add it again afterwards'
        FROM pg_constraint WHERE conrelid = tbl AND contype IN ('c', 'n') AND NOT convalidated
        UNION ALL
        SELECT format('index %s', indexrelid::regclass),
               format('enforces a constraint without %I, '
                      'which PostgreSQL cannot do across partitions', attname),
               'Drop it, or make it an index that enforces nothing'
        FROM pg_index
        WHERE indrelid = tbl AND (indisunique OR indisexclusion)
            AND key <> ALL (indkey[:indnkeyatts - 1])
        UNION ALL
        SELECT format('trigger %I', tgname),
               format('sets %I, but a row''s partition is chosen before it runs', attname),
               'Make the ids with a default instead'
        FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
        WHERE tgrelid = tbl AND tgtype & 7 = 7
            AND _timeid.without_comments(prosrc) ~* format(
                '\mnew\."?%1$s"?\s*:=|(;|\mbegin|\mthen|\melse)\s*new\."?%1$s"?\s*='
                '|into\s+new\."?%1$s\M', _timeid.any_of(ARRAY[attname]))
        UNION ALL
        SELECT object, format('uses ONLY %s, which would have no rows', tbl),
               'Write it without ONLY first'
        FROM unnest(replayed)
        WHERE statements[1] ~ '^CREATE (?!(UNIQUE )?INDEX)'
            AND statements[1] ~ format('\mONLY %s(?!\w)', _timeid.any_of(ARRAY[tbl::text]))
        UNION ALL
        SELECT 'table ' || tbl,
               coalesce('is in publication ' || quote_ident(publication)
                            || ', which would send the names of partitions',
                        'is fed by a subscription, which would lose track of it'),
               CASE WHEN publication IS NULL THEN 'Subscribe afresh, into a partitioned table'
                   ELSE format(
                   'Run ALTER PUBLICATION %I SET (publish_via_partition_root = true) first',
                       publication) END
        FROM _timeid.replication_of(ARRAY[tbl]) WHERE NOT is_via_root
    ) reasons (object, reason, remedy)
    WHERE class.oid = tbl
$$;
COMMENT ON FUNCTION _timeid.partitioning_obstacles IS 'Internal: what the catalogs can tell';

CREATE FUNCTION _timeid.check_keys_tell_time(tbl regclass, key name, type regtype) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    example text;
    keys record;
BEGIN
    IF type = 'uuid'::regtype THEN
        EXECUTE _timeid.query(
            'SELECT %1$I FROM ONLY %2$s WHERE NOT _timeid.is_uuidv7(%1$I) LIMIT 1',
            key, tbl) INTO example;
        PERFORM _timeid.refuse('partitioning', tbl, _timeid.obstacle(
            'key ' || example, 'is no UUIDv7, so it would keep its partition from expiring',
            'Update those keys; or drop any id_old, and call timeid_migrate()'));
        RETURN;
    END IF;

    EXECUTE _timeid.query(
        'SELECT min(%1$I) AS least, max(%1$I) AS greatest, '
        'avg((%1$I > $1)::integer) AS future_share FROM ONLY %2$s', key, tbl)
        INTO keys USING _timeid.snowflake_min(now() + interval '1 day');
    IF keys.future_share > 0.5 THEN
        PERFORM _timeid.refuse('partitioning', tbl, _timeid.obstacle(
            format('column %I', key),
            'holds mostly numbers that are too great for Snowflakes of today',
            'Move it to UUIDv7 with timeid_migrate() first'));
    ELSIF keys.least < _timeid.snowflake_min(_timeid.end_of_counters()) THEN
        RAISE WARNING '% has keys from a counter, such as %; they stay in the default partition, '
                      'and never expire', tbl, keys.least;
    END IF;
    IF keys.greatest >= 0
        AND NOT (SELECT atthasdef FROM pg_attribute WHERE (attrelid, attname) = (tbl, key)) THEN
        RAISE WARNING 'the keys of % are taken for Snowflakes, which dates the newest to %; if '
                      'that is wrong, retention could drop rows early, so move them to UUIDv7 '
                      'with timeid_migrate() first',
            tbl, _timeid.extract_timestamp(keys.greatest::bigint);
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.check_keys_tell_time IS
    'Internal: refuses or warns of those that do not';
