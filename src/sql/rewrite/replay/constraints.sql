-- Checks and foreign keys. A child's are made before its parent's, and so keep their own names.

CREATE FUNCTION _timeid.inheritance_depth(rel regclass) RETURNS integer
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN coalesce(
        (SELECT 1 + max(_timeid.inheritance_depth(inhparent)) FROM pg_inherits
         WHERE inhrelid = rel), 0);
END
$$;
COMMENT ON FUNCTION _timeid.inheritance_depth IS 'Internal: 0 for a table that has no parent';

CREATE PROCEDURE _timeid.mark_inherited(rel regclass, name name)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
    AS $$ UPDATE pg_constraint SET conislocal = false WHERE (conrelid, conname) = (rel, name) $$;
COMMENT ON PROCEDURE _timeid.mark_inherited IS 'Internal: so that it goes with its parent''s again';

CREATE FUNCTION _timeid.check_actions(dependents _timeid.dependent[], emptied regclass[])
    RETURNS SETOF _timeid.action LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH checks AS MATERIALIZED (
        SELECT description, depth, conrelid::regclass AS rel, conname, contype, conislocal,
               coninhcount, attname,
               pg_get_constraintdef(oid) AS definition,
               _timeid.inheritance_depth(conrelid) AS level,
               EXISTS (SELECT FROM pg_inherits JOIN pg_constraint parents ON parents.conrelid = inhparent
                       WHERE inhrelid = own.conrelid
                           AND parents.conname = own.conname) AS has_parents_name
        FROM _timeid.dependents_in(dependents, 'pg_constraint') JOIN pg_constraint own USING (oid)
        LEFT JOIN pg_attribute ON (attrelid, attnum, contype) = (conrelid, conkey[1], 'n')
            AND attidentity = ''
        WHERE contype IN ('c', 'n') AND conrelid <> 0
            AND NOT _timeid.would_be_scanned(conrelid, emptied)
    ), chosen AS (
        -- ALTER TYPE carries a NOT NULL over by itself, but for a child's own name.
        SELECT *, contype = 'c' OR attname IN (
            SELECT attname FROM checks WHERE coninhcount > 0 AND NOT has_parents_name) AS is_replayed
        FROM checks
    )
    SELECT _timeid.new_action('drop', description, ARRAY[
        CASE WHEN is_replayed AND conislocal
            THEN format('ALTER TABLE %s DROP CONSTRAINT %I', rel, conname) END
    ], ARRAY[rel], rank => CASE contype WHEN 'n' THEN 0 ELSE -1000 END + level)
    FROM chosen
    UNION ALL
    SELECT _timeid.new_action('create', description, ARRAY[
        CASE WHEN is_replayed AND (conislocal OR NOT has_parents_name)
            THEN format('ALTER TABLE %s ADD CONSTRAINT %I %s', rel, conname, definition) END
    ], rank => CASE contype WHEN 'n' THEN 0 ELSE 1000 END - level)
    FROM chosen
    UNION ALL
    SELECT _timeid.new_action('trust', description,
                              ARRAY[format('CALL _timeid.mark_inherited(%L, %L)', rel, conname)])
    FROM chosen WHERE is_replayed AND NOT (conislocal OR has_parents_name)
$$;
COMMENT ON FUNCTION _timeid.check_actions IS 'Internal: replays CHECK and NOT NULL constraints';

CREATE PROCEDURE _timeid.mark_valid(rel regclass, foreign_key name)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE parts AS (
        SELECT oid FROM pg_constraint WHERE (conrelid, conname) = (rel, foreign_key)
        UNION ALL
        SELECT part.oid FROM pg_constraint part JOIN parts ON conparentid = parts.oid
        WHERE conrelid = rel
    )
    UPDATE pg_constraint SET convalidated = true WHERE conrelid = rel AND oid IN (TABLE parts)
$$;
COMMENT ON PROCEDURE _timeid.mark_valid IS 'Internal: with its part for each partition it leads to';

-- A table that keeps its rows has the same values in them, and so have the rows that they lead to.
-- So its foreign key comes back NOT VALID, and is marked valid without a scan. A partitioned table
-- then adopts those of its partitions.
CREATE FUNCTION _timeid.foreign_key_actions(dependents _timeid.dependent[], emptied regclass[])
    RETURNS SETOF _timeid.action LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH keys AS MATERIALIZED (
        SELECT description, fk.conrelid::regclass AS rel, fk.conname, fk.conparentid = 0 AS is_top,
               ARRAY[fk.conrelid, fk.confrelid]::regclass[] AS locks,
               -- There is one more for each partition of the table that it points at.
               coalesce(parent.confrelid = fk.confrelid, true) AS is_declared,
               format('ALTER TABLE %s ADD CONSTRAINT %I %s', fk.conrelid::regclass, fk.conname,
                      pg_get_constraintdef(fk.oid)) AS addition,
               fk.convalidated AND _timeid.would_be_scanned(fk.conrelid, emptied) AS is_trusted,
               relkind = 'p' AS is_partitioned,
               -- Their actions fire in the order in which they were made.
               row_number() OVER (ORDER BY _timeid.inheritance_depth(fk.conrelid) DESC,
                                  fk.oid)::integer AS turn
        FROM _timeid.dependents_in(dependents, 'pg_constraint') JOIN pg_constraint fk USING (oid)
        JOIN pg_class ON pg_class.oid = fk.conrelid
        LEFT JOIN pg_constraint parent ON parent.oid = fk.conparentid
        WHERE fk.contype = 'f'
    )
    SELECT _timeid.new_action('drop', description, ARRAY[
        CASE WHEN is_top THEN format('ALTER TABLE %s DROP CONSTRAINT %I', rel, conname) END
    ], locks, rank => -2000)
    FROM keys
    UNION ALL
    SELECT _timeid.new_action('create', description,
        ARRAY[addition || CASE WHEN is_trusted THEN ' NOT VALID' ELSE '' END], rank => 2000 + turn)
    FROM keys WHERE is_declared AND NOT (is_trusted AND is_partitioned)
    UNION ALL
    SELECT CASE WHEN is_partitioned
        THEN _timeid.new_action('adopt', description, ARRAY[addition], rank => turn)
        ELSE _timeid.new_action('trust', description,
                                ARRAY[format('CALL _timeid.mark_valid(%L, %L)', rel, conname)]) END
    FROM keys WHERE is_declared AND is_trusted
$$;
COMMENT ON FUNCTION _timeid.foreign_key_actions IS
    'Internal: replays foreign keys, and scans no table';

