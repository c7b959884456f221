-- Defaults, and the sequences behind them. The key gets a generator; a link's constant is moved
-- like any other link.

CREATE PROCEDURE _timeid.move_default(tbl regclass, key name, old_key name, rel regclass, link name,
                                      old text, lookup_type regtype)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
    new uuid;
BEGIN
    PERFORM _timeid.load_index_expressions(tbl);
    EXECUTE format('SELECT %I FROM %s WHERE %I = $1::%s', key, tbl, old_key, format_type(lookup_type, -1))
        INTO new USING old;
    EXECUTE format('ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT %L', rel, link,
                   coalesce(new, _timeid.orphan_id(old, lookup_type)));
END
$$;
COMMENT ON PROCEDURE _timeid.move_default IS 'Internal: points a default at the same row as before';

CREATE FUNCTION _timeid.default_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH defaults AS MATERIALIZED (
        SELECT d, adrelid::regclass AS rel, attname, expression,
               format('ALTER TABLE ONLY %s ALTER COLUMN %I ', adrelid::regclass, attname) AS alter_column,
               (adrelid, adnum) = (m.tbl, (m.key).attnum) AS is_key,
               CASE WHEN _timeid.twin_of(m, adrelid, adnum) IS NOT NULL AND NOT m.keeps_values THEN
                   regexp_match(expression, $re$^\(*(?:(\d+)|'((?:[^']|'')*)'|NULL)(?:\)*::[\w ]+(?:\(\d+\))?)*\Z$re$)
               END AS literal
        FROM _timeid.dependents_in(m, 'pg_attrdef') d JOIN pg_attrdef USING (oid)
        JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum) AND attgenerated = '',
        pg_get_expr(adbin, adrelid) expression
        WHERE _timeid.twin_of(m, adrelid, adnum) IS NOT NULL
            OR adrelid IN (SELECT oid FROM unnest(m.dependents))
    ), sequences AS (
        SELECT c.*, objid::regclass AS sequence, deptype = 'i' AS is_identity
        FROM unnest(m.columns) c
        JOIN pg_depend ON (refclassid, refobjid, refobjsubid, classid) = ('pg_class'::regclass, rel, attnum, refclassid)
        WHERE (SELECT relkind FROM pg_class WHERE oid = objid) = 'S' AND (is_key OR twin IS NOT NULL)
    )
    SELECT replay.* FROM defaults, _timeid.replayed(m, d, rel, alter_column || 'DROP DEFAULT', NULL, ARRAY[
        CASE WHEN NOT is_key AND literal IS NULL THEN alter_column || 'SET DEFAULT ' || expression END]) replay
    UNION ALL
    -- It reads the table, and so comes in a stage that is not rehearsed.
    SELECT 'annotate', -1, (d).description, rel, NULL, ARRAY[
        format('CALL _timeid.move_default(%L, %L, %L, %L, %L, %L, %L)', m.tbl, (m.key).name,
               _timeid.old_key_name(m), rel, attname, old, m.lookup_type)]
    FROM defaults, coalesce(literal[1], replace(literal[2], '''''', '''')) old
    WHERE old IS NOT NULL AND NOT is_key
    UNION ALL
    SELECT obstacle.* FROM sequences, _timeid.obstacle(
        format('column %I of table %s', name, rel), 'is an identity column') obstacle
    WHERE is_identity AND NOT is_key
    UNION ALL
    -- Others may still draw from a serial's sequence. With the old key, it can be dropped later.
    SELECT 'drop', 0, sequence::text, rel, NULL, ARRAY[CASE
        WHEN is_identity THEN format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', rel, name)
        WHEN m.keeps_values OR NOT is_key THEN format('ALTER SEQUENCE %s OWNED BY NONE', sequence) END]
    FROM sequences
    UNION ALL
    SELECT 'attach', 0, sequence::text, rel, NULL,
           ARRAY[format('ALTER SEQUENCE %s OWNED BY %s.%I', sequence, rel, name)]
    FROM sequences WHERE NOT is_key
    UNION ALL
    SELECT 'attach', 0, 'the default of the key', m.tbl, NULL, ARRAY[
        format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s.%s()', m.tbl, (m.key).name, _timeid.extension_schema(),
               CASE WHEN m.keeps_values THEN 'snowflake_next' ELSE 'gen_random_uuid_v7' END)]
    FROM unnest(m.columns) WHERE is_key
$$;
COMMENT ON FUNCTION _timeid.default_actions IS 'Internal: a kind';

