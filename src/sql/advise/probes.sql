-- Looks at users' keys and sequences, and says so where it could not.

CREATE FUNCTION _timeid.has_key_between(
    rel regclass, attnum smallint, low anyelement, high anyelement)
    RETURNS boolean LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'timeid_has_key_between';
COMMENT ON FUNCTION _timeid.has_key_between IS
    'Internal: NULL where it would wait, or may not look';

CREATE FUNCTION _timeid.last_value(sequence regclass) RETURNS bigint
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'timeid_last_value';
COMMENT ON FUNCTION _timeid.last_value IS 'Internal: NULL where it would wait, or may not look';

CREATE FUNCTION _timeid.why_unreadable(rel regclass, column_name name) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE
        WHEN relkind = 'S' AND NOT has_sequence_privilege(rel, 'SELECT, USAGE') THEN format(
            'As its sequence''s owner, run: GRANT SELECT ON SEQUENCE %s TO %I', rel, current_user)
        WHEN relkind = 'S' THEN format(
            'Sequence %s is locked, or is unlogged on a standby. Ask again, on the primary.', rel)
        WHEN NOT (has_column_privilege(root, column_name, 'SELECT')
                  OR has_column_privilege(rel, column_name, 'SELECT')) THEN format(
            'As the table''s owner, run: GRANT SELECT (%I) ON %s TO %I',
            column_name, root, current_user)
        WHEN row_security_active(root) OR row_security_active(rel)
            THEN 'Row security hides rows from you. Ask as a role that bypasses it.'
        WHEN relkind <> 'r' OR relpersistence <> 'p' OR relam <> heap
            THEN format('%s is not an ordinary, logged table. Check its keys yourself.', rel)
        ELSE format('It is locked, or has over 10,000 pages and no index on %I. Ask again, or '
                    'create that index.', column_name) END
    FROM pg_class, coalesce(pg_partition_root(rel), rel) root,
         (SELECT oid FROM pg_am WHERE amname = 'heap') methods (heap)
    WHERE oid = rel
$$;
COMMENT ON FUNCTION _timeid.why_unreadable IS 'Internal: what would let a probe see it';

CREATE FUNCTION _timeid.probed(
    is_found boolean, rel regclass, column_name name, kind text, remedy text)
    RETURNS TABLE (finding text, advice text)
    LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT kind, remedy WHERE is_found
    UNION ALL
    SELECT 'not checked',
           format('It could not be checked for "%s". %s',
                  kind, _timeid.why_unreadable(rel, column_name))
    WHERE is_found IS NULL
$$;
COMMENT ON FUNCTION _timeid.probed IS 'Internal: a finding, none, or why that cannot be known';
