-- The moved columns themselves. Each gets a twin, which takes its name and properties at the swap.

CREATE FUNCTION _timeid.column_tuning_sql(rel regclass, attnum integer) RETURNS text[]
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (
        SELECT ARRAY[
            alter_column || 'SET STATISTICS ' || nullif(attstattarget, -1),
            -- Only these are the user's: the server keeps options of its own beside them.
            alter_column || (SELECT 'SET (' || string_agg(option, ', ') || ')'
                             FROM unnest(attoptions) option WHERE option ~ '^n_distinct')
        ] || _timeid.grants_sql(rel::text, attacl, attname)
          || _timeid.annotations_sql('pg_class', rel, column_tuning_sql.attnum)
        FROM pg_attribute, format('ALTER TABLE ONLY %s ALTER COLUMN %I ', rel, attname) alter_column
        WHERE (attrelid, pg_attribute.attnum) = (rel, column_tuning_sql.attnum));
END
$$;
COMMENT ON FUNCTION _timeid.column_tuning_sql IS
    'Internal: statements for the statistics settings, grants and comment of a column';

CREATE FUNCTION _timeid.old_key_name(m _timeid.migration) RETURNS name
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
    AS $$ SELECT (_timeid.clip((m.key).name, 59) || '_old')::name WHERE NOT m.keeps_values $$;
COMMENT ON FUNCTION _timeid.old_key_name IS 'Internal: what the old key is called, if it is kept';

CREATE FUNCTION _timeid.column_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH moved AS MATERIALIZED (
        SELECT *, format('column %I of table %s', name, rel) AS object,
               format('ALTER TABLE %s ', rel) AS alter_table,
               -- It only records which two belong together.
               format('ALTER TABLE %s ADD CONSTRAINT %I CHECK (num_nulls(%I, %2$I) >= 0) NOT VALID',
                      rel, twin, name) AS add_pair,
               EXISTS (SELECT FROM pg_constraint WHERE (conrelid, conname) = (rel, twin)) AS is_paired
        FROM _timeid.moved(m)
    )
    SELECT recording.* FROM moved, _timeid.record_twin(m, 'column', rel, twin) recording
    UNION ALL
    SELECT 'prepare', 2, object, rel, NULL, ARRAY[
        CASE WHEN NOT has_twin THEN alter_table || format('ADD COLUMN %I %s', twin, m.new_type) END,
        add_pair]
    FROM moved WHERE is_top AND (NOT is_paired OR m.recorded IS NULL)
    UNION ALL
    SELECT 'pretend', 0, object, rel, NULL, ARRAY[
        alter_table || format('ADD COLUMN %I %s NOT NULL DEFAULT %L', twin, m.new_type, repeat('0', 32)),
        add_pair]
    FROM moved WHERE is_top
    UNION ALL
    SELECT 'switch', 0, object, rel, NULL, CASE WHEN is_top THEN ARRAY[
        CASE WHEN is_key AND NOT m.keeps_values THEN alter_table || format('ALTER COLUMN %I DROP NOT NULL', name) END,
        CASE WHEN is_key AND NOT m.keeps_values
            THEN alter_table || format('RENAME COLUMN %I TO %I', name, _timeid.old_key_name(m))
            ELSE alter_table || format('DROP COLUMN %I', name) END,
        alter_table || format('RENAME COLUMN %I TO %I', twin, name)] END
    FROM moved
    UNION ALL
    SELECT 'drop', 0, object, rel, NULL, ARRAY[alter_table || format('DROP CONSTRAINT %I', twin)]
    FROM moved WHERE is_top
    UNION ALL
    SELECT 'annotate', 0, object, rel, NULL, _timeid.column_tuning_sql(rel, attnum) FROM moved
    UNION ALL
    -- A column takes along the indexes and checks that were added for it.
    SELECT 'undo', 1, rel || name, rel, NULL, ARRAY[format('ALTER TABLE %s DROP COLUMN %I', rel, name)]
    FROM _timeid.records(m, 'column') JOIN pg_attribute ON (attrelid, attname, attinhcount) = (rel, name, 0)
$$;
COMMENT ON FUNCTION _timeid.column_actions IS 'Internal: a kind';

