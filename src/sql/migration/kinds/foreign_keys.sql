-- Foreign keys are replayed, without their scan. Every moved column is the same one-to-one function
-- of its old values, which the backfill and the triggers have seen to. So a new foreign key holds
-- exactly where the old one did. A twin would hold up writers whose link comes before its row.

CREATE FUNCTION _timeid.foreign_key_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH keys AS MATERIALIZED (
        SELECT fk.oid, description, depth, fk.conrelid::regclass AS rel, fk.conname,
               fk.conparentid = 0 AS is_top,
               -- There is one more for each partition of the table that it points at.
               coalesce(parent.confrelid = fk.confrelid, true) AS is_declared,
               pg_get_constraintdef(fk.oid) AS definition,
               (SELECT count(*)::integer FROM pg_partition_ancestors(fk.conrelid)
                WHERE relid <> fk.conrelid) AS level,
               (SELECT DISTINCT format('also leads to %s, which is not moved', fk.confrelid::regclass)
                FROM unnest(fk.conkey, fk.confkey) pairs (link, target)
                WHERE _timeid.twin_of(m, fk.conrelid, link) IS NOT NULL AND NOT m.keeps_values
                    AND _timeid.twin_of(m, fk.confrelid, target) IS NULL) AS obstacle
        FROM _timeid.dependents_in(m, 'pg_constraint') JOIN pg_constraint fk USING (oid)
        LEFT JOIN pg_constraint parent ON parent.oid = fk.conparentid
        WHERE fk.contype = 'f'
    )
    SELECT found.* FROM keys, _timeid.obstacle(description, obstacle) found WHERE obstacle IS NOT NULL
    UNION ALL
    SELECT 'drop', -depth, description, rel, NULL,
           ARRAY[CASE WHEN is_top THEN format('ALTER TABLE %s DROP CONSTRAINT %I', rel, conname) END]
    FROM keys
    UNION ALL
    -- Partitions first, which keep their own names that way. Actions fire in order of creation.
    SELECT 'attach', 1000 + row_number() OVER (ORDER BY level DESC, oid)::integer, description, rel,
           NULL, ARRAY[
        format('SELECT _timeid.add_proven_foreign_key(%s)',
               _timeid.quote(format('ALTER TABLE %s ADD CONSTRAINT %I %s', rel, conname, definition)))]
    FROM keys WHERE is_declared
$$;
COMMENT ON FUNCTION _timeid.foreign_key_actions IS 'Internal: a kind';

