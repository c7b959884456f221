-- PostgreSQL's text for a definition spells out the old types. So just before the definitions are
-- dropped, their stored trees are changed to suit the new one, and their text is taken again.

CREATE FUNCTION _timeid.retyped(definition pg_node_tree, rel regclass, moved_tables oid[],
                                moved_columns smallint[], is_index_key boolean, new_type regtype)
    RETURNS pg_node_tree LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'timeid_retyped';
COMMENT ON FUNCTION _timeid.retyped IS 'Internal: the tree for the new type; NULL if the same';

CREATE FUNCTION _timeid.retyped_class(class oid, new_type regtype) RETURNS oid
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT coalesce((
        SELECT other.oid FROM pg_opclass own JOIN pg_opclass other USING (opcmethod)
        WHERE own.oid = class AND other.opcintype = new_type
            -- Such as int4_bloom_ops, whose kind is what follows the type.
            AND (other.opcdefault AND (own.opcdefault OR own.opcname LIKE '%pattern\_ops')
                 OR substr(other.opcname, 5) = substr(own.opcname, 5))
        ORDER BY other.opcdefault, other.oid LIMIT 1), class)
$$;
COMMENT ON FUNCTION _timeid.retyped_class IS 'Internal: the operator class of that kind for a type';

CREATE FUNCTION _timeid.retype_indexes(m _timeid.migration) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    -- One that is the column's own is not spelled out, and 0 is not either.
    WITH keys AS (
        SELECT indexrelid, place, class, key_collation,
               CASE WHEN c.rel IS NOT NULL AND NOT opcdefault
                    THEN _timeid.retyped_class(class, m.new_type) ELSE class END AS new_class,
               CASE WHEN c.rel IS NOT NULL AND key_collation <> attcollation
                    THEN 0 ELSE key_collation END AS new_collation
        FROM pg_index
        CROSS JOIN unnest(indkey::smallint[], indclass::oid[], indcollation::oid[])
            WITH ORDINALITY k (attnum, class, key_collation, place)
        JOIN pg_opclass ON pg_opclass.oid = class
        LEFT JOIN _timeid.moved(m) c ON (c.rel, c.attnum) = (indrelid, k.attnum)
        LEFT JOIN pg_attribute a ON (attrelid, a.attnum) = (indrelid, k.attnum)
        WHERE indrelid = ANY (_timeid.moved_tables(m))
    )
    UPDATE pg_index SET indclass = classes, indcollation = collations
    FROM (SELECT indexrelid, string_agg(new_class::text, ' ' ORDER BY place)::oidvector,
                 string_agg(new_collation::text, ' ' ORDER BY place)::oidvector
          FROM keys GROUP BY indexrelid
          HAVING bool_or((class, key_collation) <> (new_class, new_collation))
    ) changed (index, classes, collations)
    WHERE indexrelid = index;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION _timeid.retype_indexes IS 'Internal: whether any has changed';

CREATE FUNCTION _timeid.retype_dependents(rewrite _timeid.rewrite) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    m _timeid.migration;
    change record;
    is_changed boolean := false;
BEGIN
    IF rewrite.request ->> 'planner' <> 'migration' THEN
        RETURN false;
    END IF;
    m := _timeid.find_columns(rewrite.tbl, rewrite.request);
    IF (m.key).type = m.new_type AND NOT m.keeps_values THEN
        RETURN false;
    END IF;

    FOR change IN
        SELECT stored_in, field, stored_for, retyped
        FROM (SELECT array_agg(rel::oid), array_agg(attnum)
              FROM unnest(m.columns)) moved (rels, attnums),
             unnest(rewrite.replayed), _timeid.stored_expressions(catalog, oid),
             _timeid.retyped(tree, rel, rels, attnums, field = 'indexprs', m.new_type)
        WHERE retyped IS NOT NULL
    LOOP
        EXECUTE format('UPDATE %s SET %I = $1 WHERE %I = $2', change.stored_in, change.field,
                       CASE change.stored_in WHEN 'pg_index'::regclass THEN 'indexrelid'
                            ELSE 'oid' END)
            USING change.retyped, change.stored_for;
        is_changed := true;
    END LOOP;
    RETURN _timeid.retype_indexes(m) OR is_changed;
END
$$;
COMMENT ON FUNCTION _timeid.retype_dependents IS
    'Internal: whether any has changed; only a step has the right to';
