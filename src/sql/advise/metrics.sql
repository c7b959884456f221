-- What runs out, as Prometheus text.

CREATE FUNCTION _timeid.metric_labels(rel regclass, column_name name) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT string_agg(format('%s="%s"', label, escaped), ',' ORDER BY place)
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace,
         unnest('{datname, schemaname, relname, attname}'::text[],
                ARRAY[current_database(), nspname, relname, column_name])
             WITH ORDINALITY labels (label, value, place),
         replace(regexp_replace(value, E'[\\\\"]', E'\\\\\\&', 'g'), E'\n', E'\\n') escaped
    WHERE pg_class.oid = rel AND value IS NOT NULL
$$;
COMMENT ON FUNCTION _timeid.metric_labels IS 'Internal: names a column, for Prometheus';

CREATE FUNCTION @extschema@.timeid_metrics() RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
    WITH counters AS (
        SELECT rel, name, max(share) AS share, bool_or(share IS NULL) AS is_unread
        FROM _timeid.counters() GROUP BY rel, name
    ), partitioned AS (
        SELECT parent, name, time_left, last_step
        FROM _timeid.tables_partitioned_by_time(_timeid.table_columns()),
             _timeid.partitions_left(parent, key_type)
    ), metrics (name, help) AS (VALUES
        ('timeid_plan_age_seconds', 'The time since an unfinished plan began.'),
        ('timeid_plan_bytes', 'The disk that its copies and logs take.'),
        ('timeid_plan_interrupted', '1 unless it is running, or only waits for its swap.'),
        ('timeid_sequence_used_ratio', 'The share of its range that a counter has used.'),
        ('timeid_sequence_unreadable', '1 for a counter that this role could not read.'),
        ('timeid_partitions_left_seconds', 'The time until a new row finds no partition.'),
        ('timeid_partitions_step_seconds', 'The time that the last of those partitions covers.')
    ), samples (metric, rel, column_name, value) AS (
        SELECT 'timeid_sequence_used_ratio', rel, name, round(share, 6)::text
        FROM counters WHERE share IS NOT NULL
        UNION ALL
        SELECT 'timeid_sequence_unreadable', rel, name, '1' FROM counters WHERE is_unread
        UNION ALL
        SELECT 'timeid_partitions_left_seconds', parent, name, round(time_left)::text
        FROM partitioned
        UNION ALL
        SELECT 'timeid_partitions_step_seconds', parent, name, last_step::text FROM partitioned
        UNION ALL
        SELECT metric, relation, NULL, value FROM _timeid.unfinished_plans(), LATERAL (VALUES
            ('timeid_plan_age_seconds', round(date_part('epoch', now() - started))::text),
            ('timeid_plan_bytes', (copy_bytes + log_bytes)::text),
            ('timeid_plan_interrupted', (NOT is_running AND step <> 'swap')::integer::text)
        ) samples (metric, value)
    )
    SELECT string_agg(format(E'# HELP %s %s\n# TYPE %1$s gauge\n%3$s', name, help, (
        SELECT string_agg(format(E'%s{%s} %s\n', name, labels, value), '' ORDER BY labels)
        FROM samples, _timeid.metric_labels(rel, column_name) labels
        WHERE metric = name)), '' ORDER BY name)
    FROM metrics
$$;
COMMENT ON FUNCTION @extschema@.timeid_metrics() IS
    'The counters, partitions and unfinished plans of this database, for Prometheus';
