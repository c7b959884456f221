-- The rehearsal finds what does not suit the new type. This finds what would still be accepted, and
-- quietly match other rows.

CREATE FUNCTION _timeid.comparisons(definition pg_node_tree, rel regclass) RETURNS text[]
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'timeid_comparisons';
COMMENT ON FUNCTION _timeid.comparisons IS 'Internal: pairs like "oid attnum,constant"';

CREATE FUNCTION _timeid.comparison_obstacles(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN QUERY EXECUTE format($query$
        SELECT DISTINCT obstacle.*
        FROM unnest(($1).dependents) d, LATERAL (
            SELECT tree, ev_class FROM pg_rewrite, LATERAL (VALUES (ev_action), (ev_qual)) parts (tree)
            WHERE (tableoid, oid) = (catalog, d.oid)
                OR (catalog, ev_class, rulename) = ('pg_class'::regclass, d.oid, '_RETURN')
            UNION ALL
            SELECT tree, polrelid FROM pg_policy, LATERAL (VALUES (polqual), (polwithcheck)) parts (tree)
            WHERE (tableoid, oid) = (catalog, d.oid)
            UNION ALL
            SELECT tgqual, tgrelid FROM pg_trigger WHERE (tableoid, oid) = (catalog, d.oid)
            UNION ALL
            SELECT tree, indrelid FROM pg_index, LATERAL (VALUES (indexprs), (indpred)) parts (tree)
            WHERE (catalog, indexrelid) = ('pg_class'::regclass, d.oid)
            %s
        ) trees (tree, rel), unnest(_timeid.comparisons(tree, rel)) pair,
        LATERAL (SELECT min(side) FILTER (WHERE NOT ($1).twins ? side) FROM unnest(string_to_array(pair, ',')) side
                 HAVING count(*) FILTER (WHERE ($1).twins ? side) = 1) unmoved (side),
        _timeid.obstacle(description, 'compares a moved column with ' || CASE side
            WHEN 'constant' THEN 'a constant, which would no longer match'
            ELSE pg_describe_object('pg_class'::regclass, split_part(nullif(side, 'constant'), ' ', 1)::oid,
                                    split_part(nullif(side, 'constant'), ' ', 2)::integer)
                 || ', which has no foreign key to it' END) obstacle
        WHERE NOT ($1).keeps_values$query$,
        CASE WHEN current_setting('server_version_num')::integer >= 140000
             THEN 'UNION ALL SELECT prosqlbody, 0 FROM pg_proc WHERE (tableoid, oid) = (catalog, d.oid)' END)
    USING m;
END
$$;
COMMENT ON FUNCTION _timeid.comparison_obstacles IS 'Internal: what would change its meaning';

