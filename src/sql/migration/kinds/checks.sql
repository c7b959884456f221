-- CHECK constraints are twinned. So is NOT NULL, as a CHECK that spares SET NOT NULL its scan.

CREATE FUNCTION _timeid.check_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH not_nulls AS MATERIALIZED (
        SELECT c.*, format('NOT NULL of column %I of table %s', name, rel) AS object, named.*
        FROM _timeid.moved(m) c
        JOIN pg_attribute ON (attrelid, pg_attribute.attnum) = (rel, c.attnum)
        JOIN pg_type ON pg_type.oid = atttypid AND (attnotnull OR typnotnull)
        -- From 18 it is a constraint with a name, which an heir usually shares.
        LEFT JOIN LATERAL (
            SELECT conname, convalidated, pg_get_constraintdef(oid) AS definition,
                   pg_describe_object(tableoid, oid, 0) AS description,
                   EXISTS (SELECT FROM pg_inherits
                           JOIN pg_constraint inherited ON inherited.conrelid = inhparent
                           WHERE inhrelid = rel AND inherited.conname = own.conname) AS is_inherited
            FROM pg_constraint own WHERE (conrelid, contype, conkey) = (rel, 'n', ARRAY[c.attnum])
        ) named ON true
    ), checks AS MATERIALIZED (
        SELECT *, _timeid.added_name(m.id, coalesce(original, 'not_null'), condition) AS twin
        FROM (
            SELECT description, conrelid::regclass, conname, coninhcount = 0, convalidated, connoinherit,
                   (_timeid.twin_expressions(m, conrelid, conbin))[1]
            FROM _timeid.dependents_in(m, 'pg_constraint') JOIN pg_constraint USING (oid)
            WHERE contype = 'c' AND (coninhcount = 0 OR NOT conislocal)
                AND EXISTS (SELECT FROM unnest(conkey) attnum
                            WHERE _timeid.twin_of(m, conrelid, attnum) IS NOT NULL)
            UNION ALL
            SELECT object, rel, NULL, true, true, true, format('(%I IS NOT NULL)', twin)
            FROM not_nulls WHERE has_rows AND convalidated IS NOT FALSE
        ) originals (object, rel, original, is_top, must_be_valid, is_uninherited, condition)
    ), twins AS MATERIALIZED (
        SELECT *, format('ALTER TABLE %s ', rel) AS alter_table,
               (SELECT convalidated FROM pg_constraint WHERE (conrelid, conname) = (rel, twin)) AS is_valid
        FROM checks
    ), added AS MATERIALIZED (
        SELECT rel, name, format('ALTER TABLE %s DROP CONSTRAINT %I', rel, name) AS removal
        FROM _timeid.records(m, 'check')
        JOIN pg_constraint ON (conrelid, conname, coninhcount) = (rel, name, 0)
    )
    SELECT obstacle.*
    FROM twins, _timeid.obstacle(object, 'tests the values of a moved column, which will change') obstacle
    WHERE NOT _timeid.holds_for_new_values(m, condition)
    UNION ALL
    SELECT recording.* FROM twins, _timeid.record_twin(m, 'check', rel, twin) recording
    UNION ALL
    SELECT 'prepare', 2, name, rel, NULL, ARRAY[removal]
    FROM added WHERE (rel, name) NOT IN (SELECT rel, twin::text FROM twins)
    UNION ALL
    SELECT 'constrain', 0, object, rel, NULL, ARRAY[
        alter_table || format('ADD CONSTRAINT %I CHECK (%s)%s NOT VALID', twin, condition,
                              CASE WHEN is_uninherited THEN ' NO INHERIT' END)]
    FROM twins WHERE is_top AND is_valid IS NULL
    UNION ALL
    SELECT 'validate', 0, object, rel, NULL, ARRAY[format('VALIDATE CONSTRAINT %I', twin)]
    FROM twins WHERE is_top AND must_be_valid AND is_valid IS NOT TRUE
    UNION ALL
    SELECT 'drop', -1, object, rel, NULL, ARRAY[
        CASE WHEN is_top AND original IS NOT NULL THEN alter_table || format('DROP CONSTRAINT %I', original) END]
    FROM twins
    UNION ALL
    -- Partitions first, which keep names of their own that way.
    SELECT 'require', CASE WHEN is_top THEN 1 ELSE 0 END, coalesce(description, object), rel, NULL,
           ARRAY[_timeid.in_default_path(rel, CASE
        WHEN conname IS NULL THEN format('ALTER TABLE %s%s ALTER COLUMN %I SET NOT NULL',
                                         CASE WHEN has_rows THEN 'ONLY ' END, rel, name)
        WHEN NOT is_inherited THEN format('ALTER TABLE %s ADD CONSTRAINT %I %s', rel, conname, definition) END)]
    FROM not_nulls
    UNION ALL
    SELECT 'attach', 0, object, rel, NULL, ARRAY[
        alter_table || CASE WHEN original IS NULL THEN format('DROP CONSTRAINT %I', twin)
                            ELSE format('RENAME CONSTRAINT %I TO %I', twin, original) END]
    FROM twins WHERE is_top
$$;
COMMENT ON FUNCTION _timeid.check_actions IS 'Internal: a kind';

