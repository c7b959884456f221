-- A large table whose primary key is a random UUID.

CREATE FUNCTION _timeid.holds_random_uuids(tables oid[], key name) RETURNS boolean
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    -- Not by the version digit: a ULID has none, and nor has a hash. Unix milliseconds begin with 0
    -- until the year 2527.
    SELECT avg((digit <> '0')::integer) > 0.5 AND nullif(count(DISTINCT digit), 0) >= 8
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace,
         unnest((SELECT histogram_bounds::text::text[] FROM pg_stats
                 WHERE (schemaname, tablename, attname) = (nspname, relname, key)
                 ORDER BY inherited LIMIT 1)) bound,
         left(bound, 1) digit
    WHERE pg_class.oid = ANY (tables)
$$;
COMMENT ON FUNCTION _timeid.holds_random_uuids IS
    'Internal: whether UUIDs are random, if statistics tell';

CREATE FUNCTION _timeid.advise_on_random_key(columns _timeid.table_column[])
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE keys AS MATERIALIZED (
        SELECT c.*
        FROM unnest(columns) c
        JOIN pg_index ON indrelid = rel AND indkey[0] = attnum AND indisprimary
        -- A key that partitions inherit is reported once, for their parent.
        WHERE type = 'uuid'::regtype
            AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = indexrelid)
            -- What leads a composite key is usually a tenant, whose rows stay together.
            AND (indnkeyatts = 1 OR 'random uuid' = ANY (calls))
            AND NOT is_time_ordered AND NOT _timeid.named_like_secret(name)
            -- A key that is copied from another table changes with that table's.
            AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = rel AND contype = 'f'
                                AND confrelid <> conrelid AND conkey = ARRAY[attnum])
    ), trees (rel, name, calls, member) AS (
        SELECT rel, name, calls, rel::oid FROM keys
        UNION ALL
        SELECT rel, name, calls, inhrelid FROM trees JOIN pg_inherits ON inhparent = member
        JOIN pg_class ON oid = inhrelid AND relispartition
    ), large AS MATERIALIZED (
        SELECT rel, name, calls, array_agg(member) AS members, sum(row_count) AS row_count
        FROM trees JOIN pg_class ON oid = member, LATERAL (
            SELECT CASE WHEN relkind <> 'r' THEN 0 WHEN reltuples > 0 THEN reltuples::bigint
                        ELSE pg_stat_get_live_tuples(oid) END) size (row_count)
        GROUP BY rel, name, calls HAVING sum(row_count) >= 100000
    )
    SELECT rel, name, finding, advice
    FROM large, _timeid.probed(
        coalesce(_timeid.holds_random_uuids(members, name), CASE
            WHEN 'random uuid' = ANY (calls) THEN true
            -- Otherwise pg_stats hides them.
            WHEN has_column_privilege(rel, name, 'SELECT') AND NOT row_security_active(rel)
                THEN false END),
        rel, name, 'random UUID key', format(
            'With about %s rows, each insert lands on another page of the index. Unless the key '
            'must hide its time, move it to UUIDv7 with CALL %s.timeid_migrate(%L, '
            '''its time column''), or make %2$s.gen_random_uuid_v7() the default for new rows.',
            row_count, _timeid.extension_schema(), rel))
$$;
COMMENT ON FUNCTION _timeid.advise_on_random_key IS 'Internal: a finding';

