-- Indexes are twinned, and so are the primary keys and unique constraints behind them. A
-- partitioned one holds no rows: it is made at the swap, from the twins of its partitions'.

CREATE FUNCTION _timeid.mark_proven_unique(index regclass) RETURNS void
    LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_mark_proven_unique';
COMMENT ON FUNCTION _timeid.mark_proven_unique IS 'Internal: for the twin of a deferrable constraint';

CREATE FUNCTION _timeid.twin_index_columns(m _timeid.migration, i pg_index,
                                           OUT keys text, OUT included text)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    expressions constant text[] := _timeid.twin_expressions(m, i.indrelid, i.indexprs);
    descending constant integer := 1;
    nulls_first constant integer := 2;
BEGIN
    SELECT string_agg(definition, ', ' ORDER BY place) FILTER (WHERE place <= i.indnkeyatts),
           string_agg(definition, ', ' ORDER BY place) FILTER (WHERE place > i.indnkeyatts)
    INTO keys, included
    FROM (
        SELECT place, concat(
            coalesce(quote_ident(coalesce(twin, attname)), '(' || expression || ')'),
            CASE WHEN NOT is_moved AND nullif(collation_oid, 0) IS DISTINCT FROM nullif(attcollation, 0)
                 THEN ' COLLATE ' || nullif(collation_oid, 0)::regcollation END,
            -- For a moved column, the new type's class of that name: int4_bloom_ops, uuid_bloom_ops.
            (SELECT format(' %s.%I', class.opcnamespace::regnamespace, class.opcname)
                        || coalesce(' (' || array_to_string(options, ', ') || ')', '')
             FROM pg_opclass old JOIN pg_opclass class ON CASE WHEN is_moved
                 THEN (class.opcmethod, class.opcintype, substring(class.opcname FROM '_.*'))
                     = (old.opcmethod, m.new_type, substring(old.opcname FROM '_.*'))
                 ELSE class.oid = old.oid END
             WHERE old.oid = opclass AND NOT (
                 class.opcdefault AND options IS NULL AND (is_moved OR class.opcintype = coalesce(atttypid, 0)))
             ORDER BY class.oid LIMIT 1),
            CASE flags WHEN descending THEN ' DESC NULLS LAST' WHEN nulls_first THEN ' NULLS FIRST'
                       WHEN descending | nulls_first THEN ' DESC' END) AS definition
        FROM (
            SELECT *, _timeid.twin_of(m, i.indrelid, number) AS twin,
                   CASE number WHEN 0 THEN expressions[count(*) FILTER (WHERE number = 0) OVER (ORDER BY place)]
                   END AS expression,
                   (SELECT attoptions FROM pg_attribute
                    WHERE (attrelid, attnum) = (i.indexrelid, place)) AS options
            FROM unnest(i.indkey::smallint[], i.indclass::oid[], i.indcollation::oid[], i.indoption::smallint[])
                WITH ORDINALITY columns (number, opclass, collation_oid, flags, place)
        ) columns
        LEFT JOIN pg_attribute ON (attrelid, attnum) = (i.indrelid, number),
        LATERAL (SELECT twin IS NOT NULL OR coalesce(
            expression ~ format('^((COALESCE|LEAST|GREATEST)\(|\s*CASE\s.* THEN )(%s)', m.twin_pattern), false)
        ) facts (is_moved)
    ) definitions;
END
$$;
COMMENT ON FUNCTION _timeid.twin_index_columns IS 'Internal: the column lists of an index''s twin';

CREATE FUNCTION _timeid.twin_index_sql(m _timeid.migration, i pg_index) RETURNS text
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (
        SELECT concat(
            format('USING %I (%s)', amname, keys), ' INCLUDE (' || included || ')',
            CASE WHEN to_jsonb(i) -> 'indnullsnotdistinct' = 'true' THEN ' NULLS NOT DISTINCT' END,
            _timeid.storage_sql(i.indexrelid),
            ' WHERE ' || (_timeid.twin_expressions(m, i.indrelid, i.indpred))[1])
        FROM pg_class JOIN pg_am ON pg_am.oid = relam, _timeid.twin_index_columns(m, i)
        WHERE pg_class.oid = i.indexrelid);
END
$$;
COMMENT ON FUNCTION _timeid.twin_index_sql IS 'Internal: the definition of an index''s twin, from USING on';

CREATE FUNCTION _timeid.index_tuning_sql(i pg_index) RETURNS text[]
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    name constant name := (SELECT relname FROM pg_class WHERE oid = i.indexrelid);
BEGIN
    RETURN ARRAY[
        CASE WHEN i.indisreplident
            THEN format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I', i.indrelid::regclass, name) END,
        CASE WHEN i.indisclustered THEN format('ALTER TABLE %s CLUSTER ON %I', i.indrelid::regclass, name) END
    ] || ARRAY(
        SELECT format('ALTER INDEX %s ALTER COLUMN %s SET STATISTICS %s', attrelid::regclass, attnum, attstattarget)
        FROM pg_attribute WHERE attrelid = i.indexrelid AND attstattarget >= 0 ORDER BY attnum);
END
$$;
COMMENT ON FUNCTION _timeid.index_tuning_sql IS 'Internal: statements for what CREATE INDEX leaves out';

CREATE FUNCTION _timeid.twin_index_actions(m _timeid.migration, object text, rel regclass, twin name,
                                           is_unique boolean, definition text, purpose text)
    RETURNS SETOF _timeid.action LANGUAGE plpgsql STABLE ROWS 2 SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    qualified constant text := _timeid.name_in_schema_of(rel, twin);
    is_valid constant boolean := (SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(qualified));
BEGIN
    RETURN QUERY SELECT * FROM _timeid.record_twin(m, 'index', rel, twin);
    IF NOT is_valid THEN
        RETURN NEXT ('discard'::_timeid.stage, 0, object, rel, 'drop the unfinished index for ' || purpose,
                     ARRAY['DROP INDEX CONCURRENTLY IF EXISTS ' || qualified]);
    END IF;
    IF is_valid IS NOT TRUE THEN
        RETURN NEXT ('index'::_timeid.stage, 0, object, rel, 'build the index for ' || purpose, ARRAY[
            format('CREATE %sINDEX CONCURRENTLY %I ON %s %s', CASE WHEN is_unique THEN 'UNIQUE ' END,
                   twin, rel, definition)]);
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.twin_index_actions IS 'Internal: what remains to be done to build a twin';

CREATE FUNCTION _timeid.index_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH indexes AS MATERIALIZED (
        SELECT i, d.description AS object, indexrelid::regclass AS index, indrelid::regclass AS rel, relname,
               relkind = 'I' AS is_partitioned, indisunique, indisvalid, NOT indimmediate AS is_deferrable,
               definition, _timeid.added_name(m.id, relname, indisunique || definition || indimmediate) AS twin,
               (SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = indexrelid) AS parent,
               backed.*
        FROM _timeid.dependents_in(m, 'pg_class') d
        JOIN pg_index i ON indexrelid = d.oid AND NOT indisexclusion
        JOIN pg_class ON pg_class.oid = d.oid
        CROSS JOIN _timeid.twin_index_sql(m, i) definition
        LEFT JOIN LATERAL (
            SELECT pg_describe_object(tableoid, oid, 0) AS constraint_object,
                   pg_get_constraintdef(oid) AS constraint_definition,
                   format('%s USING INDEX %I%s%s', CASE contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END, relname,
                          CASE WHEN condeferrable THEN ' DEFERRABLE' END,
                          CASE WHEN condeferred THEN ' INITIALLY DEFERRED' END) AS using_index
            FROM pg_constraint WHERE (conrelid, conindid) = (indrelid, indexrelid) AND contype IN ('p', 'u')
        ) backed ON true
        WHERE definition ~ m.twin_pattern
    ), old_key AS (
        SELECT _timeid.added_name(m.id, 'old_key', (m.key).twin) AS twin,
               CASE WHEN octet_length(usual) <= 63 AND to_regclass(_timeid.name_in_schema_of(m.tbl, usual::name)) IS NULL
                    THEN usual ELSE _timeid.clip(usual, 54) || '_' || m.id END AS name
        FROM pg_class, format('%s_%s_key', relname, _timeid.old_key_name(m)) usual
        WHERE oid = m.tbl AND NOT m.keeps_values
    ), added AS MATERIALIZED (
        SELECT rel, name, index FROM _timeid.records(m, 'index'), to_regclass(_timeid.name_in_schema_of(rel, name)) index
        WHERE index IS NOT NULL
    )
    SELECT obstacle.* FROM indexes, _timeid.obstacle(object, CASE
        WHEN NOT (indisvalid OR is_partitioned) THEN 'is invalid'
        WHEN NOT _timeid.holds_for_new_values(m, (_timeid.twin_expressions(m, rel, (i).indpred))[1])
            THEN 'picks rows by the values of a moved column, which will change' END) obstacle
    WHERE obstacle.stage IS NOT NULL
    UNION ALL
    SELECT building.* FROM indexes, _timeid.twin_index_actions(
        m, object, rel, twin, indisunique AND NOT is_deferrable, definition, index::text) building
    WHERE NOT is_partitioned
    UNION ALL
    SELECT building.* FROM old_key, _timeid.twin_index_actions(
        m, 'the old key', m.tbl, twin, true, format('(%I)', (m.key).name), 'the old key') building
    UNION ALL
    SELECT 'discard', 0, name, rel, format('drop %s, whose original is gone or has changed', index),
           ARRAY['DROP INDEX CONCURRENTLY IF EXISTS ' || index]
    FROM added WHERE name NOT IN (SELECT twin::text FROM indexes UNION ALL SELECT twin FROM old_key)
    UNION ALL
    SELECT 'drop', 0, coalesce(constraint_object, object), rel, NULL, ARRAY[
        CASE WHEN parent IS NOT NULL THEN NULL
             WHEN using_index IS NULL THEN format('DROP INDEX %s', index)
             ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', rel, relname) END,
        CASE WHEN is_partitioned AND using_index IS NULL THEN format('CREATE %sINDEX %I ON ONLY %s %s',
            CASE WHEN indisunique THEN 'UNIQUE ' END, twin, rel, definition) END]
    FROM indexes
    UNION ALL
    SELECT 'attach', 1, object, rel, NULL, CASE WHEN is_partitioned AND using_index IS NOT NULL
        THEN ARRAY[format('ALTER TABLE ONLY %s ADD CONSTRAINT %I %s', rel, relname, constraint_definition)]
        ELSE ARRAY[
            format('ALTER INDEX %s RENAME TO %I', _timeid.name_in_schema_of(rel, twin), relname),
            CASE WHEN is_deferrable THEN format('SELECT _timeid.mark_proven_unique(%L)', index) END,
            format('ALTER TABLE %s ADD CONSTRAINT %I ', rel, relname) || using_index
        ] || ARRAY(
            SELECT DISTINCT format('ALTER TABLE %s RENAME COLUMN %I TO %I',
                                   index, _timeid.twin_of(m, rel, attnum), attname)
            FROM pg_attribute
            WHERE attrelid = rel AND attnum = ANY ((i).indkey) AND _timeid.twin_of(m, rel, attnum) IS NOT NULL)
        END
    FROM indexes
    UNION ALL
    SELECT 'attach', 2, object, rel, NULL, ARRAY[format('ALTER INDEX %s ATTACH PARTITION %s', parent, index)]
    FROM indexes WHERE parent IS NOT NULL
    UNION ALL
    SELECT 'attach', 3, object, rel, NULL, _timeid.index_tuning_sql(i) FROM indexes
    UNION ALL
    SELECT 'attach', 1, 'the old key', m.tbl, NULL,
           ARRAY[format('ALTER INDEX %s RENAME TO %I', _timeid.name_in_schema_of(m.tbl, twin), name)]
    FROM old_key
    UNION ALL
    SELECT 'undo', 0, name, rel, NULL, ARRAY['DROP INDEX ' || index] FROM added
$$;
COMMENT ON FUNCTION _timeid.index_actions IS 'Internal: a kind';

