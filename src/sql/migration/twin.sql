-- Twinning: what needs a scan is built beforehand on the twin columns, and renamed at the swap.

CREATE FUNCTION _timeid.deparse_renamed(expression pg_node_tree, rel regclass, names text[])
    RETURNS text[] LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'timeid_deparse_renamed';
COMMENT ON FUNCTION _timeid.deparse_renamed IS 'Internal: pg_get_expr, with other column names';

CREATE FUNCTION _timeid.twin_expressions(m _timeid.migration, rel regclass, expressions pg_node_tree)
    RETURNS text[] LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN ARRAY(
        -- A constant that stands for NULL in a unique index only has to be nobody's key.
        SELECT _timeid.without_casts(m, CASE WHEN m.keeps_values THEN expression ELSE regexp_replace(
            expression,
            format($re$COALESCE\(\(?(%s)(?:\)::\w+)?, \(?(?:\d+|'[^']*')\)?(?:::[\w ]+)?\)$re$, m.twin_pattern),
            'COALESCE(\1, ''00000000-0000-0000-0000-000000000000''::uuid)', 'g') END)
        FROM unnest(_timeid.deparse_renamed(expressions, rel, ARRAY(
            SELECT coalesce(_timeid.twin_of(m, rel, attnum), attname)::text
            FROM pg_attribute WHERE attrelid = rel AND attnum > 0 ORDER BY attnum))) expression);
END
$$;
COMMENT ON FUNCTION _timeid.twin_expressions IS 'Internal: stored expressions, on the twin columns';

-- New values keep which links are NULL and which are equal, and nothing else: not even their order.
CREATE FUNCTION _timeid.holds_for_new_values(m _timeid.migration, twin_condition text) RETURNS boolean
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN m.keeps_values OR twin_condition IS NULL OR regexp_replace(twin_condition, replace(
        '\(@ IS (NOT )?NULL\)|\(@ (=|<>|IS DISTINCT FROM) @\)|num_(non)?nulls\([^()]*\)'
        '|\(COALESCE\([^()]*\) IS (NOT )?NULL\)', '@', '(' || m.twin_pattern || ')'), '', 'g') !~ m.twin_pattern;
END
$$;
COMMENT ON FUNCTION _timeid.holds_for_new_values IS
    'Internal: whether a condition is true of the same rows after the migration';

