-- Indexes, and the primary keys, unique and exclusion constraints behind them. As in a dump, each
-- partition's is made under its own name, and then attached.

CREATE FUNCTION _timeid.index_tuning_sql(i pg_index) RETURNS text[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY[
        (SELECT alter_index || format('SET TABLESPACE %I', spcname)
         FROM pg_tablespace WHERE oid = reltablespace),
        CASE WHEN i.indisreplident
            THEN alter_table || format('REPLICA IDENTITY USING INDEX %I', relname) END,
        CASE WHEN i.indisclustered THEN alter_table || format('CLUSTER ON %I', relname) END
    ] || ARRAY(
        SELECT alter_index || format('ALTER COLUMN %s SET STATISTICS %s', attnum, attstattarget)
        FROM pg_attribute WHERE attrelid = i.indexrelid AND attstattarget >= 0 ORDER BY attnum)
    FROM pg_class, format('ALTER INDEX %s ', oid::regclass) alter_index,
         format('ALTER TABLE ONLY %s ', i.indrelid::regclass) alter_table
    WHERE oid = i.indexrelid
$$;
COMMENT ON FUNCTION _timeid.index_tuning_sql IS
    'Internal: statements for what a definition leaves out';

-- PostgreSQL leaves the options of a key out. Their place is before its DEFERRABLE.
CREATE FUNCTION _timeid.index_constraint_sql(con pg_constraint) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT left(definition, length(definition) - length(timing))
        || concat(CASE WHEN con.contype <> 'x' THEN _timeid.options_sql(con.conindid) END, timing)
    FROM pg_get_constraintdef(con.oid) definition,
         concat(CASE WHEN con.condeferrable THEN ' DEFERRABLE' END,
                CASE WHEN con.condeferred THEN ' INITIALLY DEFERRED' END) timing
$$;
COMMENT ON FUNCTION _timeid.index_constraint_sql IS 'Internal: its definition';

CREATE FUNCTION _timeid.would_be_scanned(rel regclass, emptied regclass[]) RETURNS boolean
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
    AS $$ SELECT relkind IN ('r', 'p') AND rel <> ALL (emptied) FROM pg_class WHERE oid = rel $$;
COMMENT ON FUNCTION _timeid.would_be_scanned IS
    'Internal: whether a table keeps its rows through the swap';

CREATE FUNCTION _timeid.index_actions(dependents _timeid.dependent[], emptied regclass[])
    RETURNS SETOF _timeid.action LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH indexes AS MATERIALIZED (
        SELECT description, depth, i, indexrelid::regclass AS index, indrelid::regclass AS rel,
               conname,
               _timeid.index_constraint_sql(con) AS constraint_definition,
               pg_describe_object(con.tableoid, con.oid, 0) AS constraint_description,
               (SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = indexrelid) AS parent
        FROM _timeid.dependents_in(dependents, 'pg_class') d
        JOIN pg_index i ON indexrelid = d.oid
        LEFT JOIN pg_constraint con
            ON (conrelid, conindid) = (indrelid, indexrelid) AND contype IN ('p', 'u', 'x')
        -- One that would be built under the swap's locks is left to be refused.
        WHERE NOT _timeid.would_be_scanned(indrelid, emptied)
    )
    SELECT replay FROM indexes, _timeid.replayed(
        -- It stands in for its constraint, on which a view that groups by the key depends.
        description, depth - (conname IS NOT NULL)::integer, rel,
        CASE WHEN parent IS NOT NULL THEN NULL
             WHEN conname IS NULL THEN format('DROP INDEX %s', index)
             ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', rel, conname) END,
        CASE WHEN conname IS NULL THEN pg_get_indexdef(index)
             ELSE format('ALTER TABLE ONLY %s ADD CONSTRAINT %I %s', rel, conname,
                         constraint_definition) END,
        CASE WHEN parent IS NOT NULL
            THEN format('ALTER INDEX %s ATTACH PARTITION %s', parent, index) END
            || _timeid.index_tuning_sql(i)) replay
    UNION ALL
    -- It comes and goes with its index.
    SELECT _timeid.new_action('create', constraint_description, '{}') FROM indexes
    WHERE conname IS NOT NULL
    UNION ALL
    -- The copy's index could not use that function until the swap has made it.
    SELECT _timeid.obstacle(indexes.description, format('uses %s, which must be made again', f.description),
                            'Drop the index first, and create it again afterwards')
    FROM indexes JOIN pg_depend ON (classid, objid) = ('pg_class'::regclass, index)
    JOIN _timeid.dependents_in(dependents, 'pg_proc') f ON (catalog, f.oid) = (refclassid, refobjid)
    WHERE rel = ANY (emptied)
$$;
COMMENT ON FUNCTION _timeid.index_actions IS 'Internal: replays indexes';

