-- Online migration: the one transaction in which the new columns take the old ones' places.
-- Nothing in it reads a table's rows.

CREATE FUNCTION _timeid.swap_columns_script(tbl regclass) RETURNS text
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT string_agg(statement || E';\n', '' ORDER BY moved.ordinality, steps.ordinality)
    FROM _timeid.moved_columns(tbl) WITH ORDINALITY moved
    JOIN pg_attribute attribute ON attrelid = rel AND attribute.attnum = moved.attnum
    -- From 18, NOT NULL is a constraint with a name.
    LEFT JOIN pg_constraint not_null
        ON conrelid = rel AND contype = 'n' AND conkey[1] = moved.attnum
    CROSS JOIN format('ALTER TABLE %s ', rel) alter_table
    CROSS JOIN format('ALTER TABLE %s ALTER COLUMN %I ', rel, old) alter_column
    CROSS JOIN unnest(
        CASE WHEN is_key THEN ARRAY[
            alter_column || CASE attidentity WHEN '' THEN 'DROP DEFAULT' ELSE 'DROP IDENTITY' END,
            alter_column || 'DROP NOT NULL',
            alter_table || format('RENAME COLUMN %I TO %I', old,
                                  (_timeid.old_key(tbl)).column_name)
        ] ELSE ARRAY[
            CASE WHEN NOT is_not_null THEN alter_table || format('DROP CONSTRAINT %I', new) END,
            alter_table || format('DROP COLUMN %I', old)
        ] END || ARRAY[
            alter_table || format('RENAME COLUMN %I TO %I', new, old),
            CASE WHEN is_key
                THEN alter_column || format('SET DEFAULT %s.gen_random_uuid_v7()', _timeid.home()) END,
            CASE WHEN conname IS NOT NULL
                     THEN alter_table || format('ADD CONSTRAINT %I NOT NULL %I', conname, old)
                 WHEN is_not_null THEN alter_column || 'SET NOT NULL' END,
            CASE WHEN is_not_null THEN alter_table || format('DROP CONSTRAINT %I', new) END,
            alter_column || 'SET STATISTICS ' || nullif(attstattarget, -1),
            -- Only these are the user's: the server keeps options of its own beside them.
            alter_column || (SELECT 'SET (' || string_agg(option, ', ') || ')'
                             FROM unnest(attoptions) option WHERE option ~ '^n_distinct'),
            format('COMMENT ON COLUMN %s.%I IS ', rel, old)
                || quote_literal(col_description(rel, moved.attnum)),
            format('COMMENT ON CONSTRAINT %I ON %s IS ', coalesce(conname, ''), rel)
                || quote_literal(obj_description(not_null.oid, 'pg_constraint'))
        ] || ARRAY(
            SELECT format('GRANT %s (%I) ON %s TO %s%s', privilege_type, old, rel,
                          CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                          CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
            FROM aclexplode(attacl))
    ) WITH ORDINALITY steps (statement)
$$;
COMMENT ON FUNCTION _timeid.swap_columns_script(regclass) IS
    'Internal: statements that give the new columns the names and properties of the old';

CREATE FUNCTION _timeid.swap_script(tbl regclass, created_at name) RETURNS text
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    WITH links AS (
        SELECT link.*, condeferrable, condeferred,
               obj_description(fk, 'pg_constraint') AS comment
        FROM _timeid.links(tbl) link JOIN pg_constraint ON pg_constraint.oid = fk
    ), indexes AS (
        SELECT moved.*, contype, indisreplident, indisclustered,
               obj_description(index, 'pg_class') AS comment,
               obj_description(pg_constraint.oid, 'pg_constraint') AS constraint_comment
        FROM _timeid.moved_indexes(tbl) moved
        JOIN pg_index ON indexrelid = index
        LEFT JOIN pg_constraint ON conindid = index AND contype IN ('p', 'u')
    ), statements (stage, object, statements) AS (
        SELECT 1, rel::oid, ARRAY[format('DROP FUNCTION IF EXISTS %s() CASCADE',
            _timeid.beside(
                rel, _timeid.function_name(tbl, created_at, rel, job)))]
        FROM (
            SELECT unnest(_timeid.moved_tables(tbl)), 'fill'
            UNION SELECT rel, 'repair' FROM links
            UNION SELECT tbl, unnest('{relink_update, relink_delete}'::text[]) FROM links
        ) functions (rel, job)
        UNION ALL
        SELECT 2, fk, ARRAY[
            format('ALTER TABLE %s DROP CONSTRAINT %I', rel, old),
            format('ALTER TABLE %s RENAME CONSTRAINT %I TO %I', rel, new, old),
            format('ALTER TABLE %s ALTER CONSTRAINT %I %s', rel, old,
                   CASE WHEN condeferred THEN 'DEFERRABLE INITIALLY DEFERRED'
                        WHEN condeferrable THEN 'DEFERRABLE INITIALLY IMMEDIATE'
                        ELSE 'NOT DEFERRABLE' END),
            format('COMMENT ON CONSTRAINT %I ON %s IS ', old, rel) || quote_literal(comment)]
        FROM links
        UNION ALL
        SELECT 3, index, ARRAY[
            CASE WHEN contype IS NULL THEN format('DROP INDEX %s', index)
                 ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', rel, old) END]
        FROM indexes
        UNION ALL
        SELECT 4, tbl, ARRAY[
            rtrim(_timeid.swap_columns_script(tbl), E';\n'),
            format('ALTER INDEX %s RENAME TO %I', _timeid.beside(tbl, work_index_name),
                   index_name)]
        FROM _timeid.old_key(tbl)
        UNION ALL
        SELECT 5, index, ARRAY[
            format('ALTER INDEX %s RENAME TO %I', _timeid.beside(rel, new), old),
            format('ALTER TABLE %s ADD ', rel)
                || CASE contype WHEN 'p' THEN 'PRIMARY KEY' WHEN 'u' THEN 'UNIQUE' END
                || format(' USING INDEX %I', old),
            CASE WHEN indisreplident
                THEN format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I', rel, old) END,
            CASE WHEN indisclustered THEN format('ALTER TABLE %s CLUSTER ON %I', rel, old) END,
            format('COMMENT ON INDEX %s IS ', index) || quote_literal(comment),
            format('COMMENT ON CONSTRAINT %I ON %s IS ', old, rel)
                || quote_literal(constraint_comment)]
        FROM indexes
    )
    SELECT string_agg(statement || E';\n', '' ORDER BY stage, object, place, statement)
    FROM statements, unnest(statements) WITH ORDINALITY steps (statement, place)
$$;
COMMENT ON FUNCTION _timeid.swap_script(regclass, name) IS
    'Internal: the statements of the swap. They do not depend on how far the migration has come';

CREATE FUNCTION _timeid.check_swap(tbl regclass, created_at name, digest text)
    RETURNS void LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM _timeid.refuse_obstacles(tbl, created_at);
    IF digest <> _timeid.digest(_timeid.swap_script(tbl, created_at)) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('%s or a table that points at it has changed since this plan', tbl),
            HINT = 'Ask for the plan again, and run that.';
    ELSIF EXISTS (SELECT FROM _timeid.steps_before_swap(tbl, created_at)) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the migration of %s is not ready for the swap', tbl),
            HINT = 'An earlier step failed. Ask for the plan again, and run that.';
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.check_swap(regclass, name, text) IS
    'Internal: raises an error unless every earlier step is done and the plan is still right';

