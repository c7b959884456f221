-- What is in the way of a migration. What is not understood is an obstacle too.

CREATE FUNCTION _timeid.column_obstacles(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.obstacle(format('column %I of table %s', name, rel), reason, remedy)
    FROM unnest(m.columns) c
    JOIN pg_attribute a ON (attrelid, a.attnum) = (rel, c.attnum), LATERAL (
        SELECT format('is of type %s, which %s cannot move', format_type(atttypid, atttypmod),
                      CASE m.scheme WHEN 'widen' THEN 'widening' ELSE m.scheme END),
               CASE WHEN is_declared THEN 'Leave it out of links'
                    WHEN m.scheme IN ('uuidv7', 'uuidv7_mixed')
                        THEN 'Make it an integer, a uuid or text first'
                    ELSE 'Only integers can be widened; a uuid or text key takes the default scheme'
               END
        WHERE NOT CASE
            WHEN m.scheme = 'uuid' THEN _timeid.is_text(type) OR type = m.new_type
            WHEN m.scheme IN ('uuidv7', 'uuidv7_mixed')
                THEN _timeid.is_integer(type) OR _timeid.is_text(type) OR type = m.new_type
            ELSE _timeid.is_integer(type) END
        UNION ALL
        SELECT 'is named in links, so it may hold other tables'' ids, which a UUID cannot stand for',
               'Widen the key instead, or give the column a foreign key if it holds only these ids'
        WHERE is_declared AND m.derives_keys AND (type, m.lookup_type) <> (m.new_type, m.new_type)
            AND NOT stays_text AND NOT _timeid.must_find_row(m, c)
        UNION ALL
        SELECT 'has a default that may be one of the ids', 'Drop that default first'
        FROM pg_attrdef WHERE stays_text AND (adrelid, adnum) = (rel, c.attnum)
            AND pg_get_expr(adbin, adrelid) ~* '[0-9a-f]{12}'
        UNION ALL
        SELECT format('is a foreign key to %s', confrelid::regclass),
               'Migrate that table instead, and this column changes with it'
        FROM pg_constraint
        WHERE is_key AND m.scheme <> 'widen'
            AND (conrelid, contype, conkey) = (rel, 'f', ARRAY[c.attnum])
            AND (confrelid <> rel OR confkey <> conkey)
        UNION ALL
        SELECT format('needs the name %I for its old values, and a column has it', attname),
               'Drop or rename that column first'
        FROM pg_attribute WHERE is_key AND (attrelid, attname) = (rel, _timeid.old_key_name(m))
        UNION ALL
        SELECT 'has a collation under which different texts can be equal',
               'Give it a deterministic one first'
        FROM pg_collation WHERE oid = attcollation AND NOT collisdeterministic AND m.derives_keys
        UNION ALL
        SELECT reason, remedy FROM (
            SELECT 'is generated', 'Drop it, migrate, and add it again' WHERE attgenerated <> ''
            UNION ALL
            SELECT format('has a check or a default from its domain %s', atttypid::regtype),
                   'Move those to the column, and give the column the domain''s base type'
            WHERE _timeid.has_domain_rules(atttypid, NOT (is_key OR atthasdef))
            UNION ALL
            SELECT 'is in the partition key, whose type PostgreSQL cannot change',
                   'Create a partitioned table with the new type, and move the rows to it'
            FROM pg_depend
            WHERE (classid, objid, objsubid, deptype) = ('pg_class'::regclass, rel, c.attnum, 'i')
            UNION ALL
            SELECT format('is also a foreign key to %s, whose ids stay', confrelid::regclass),
                   format('Drop the foreign key %I first', conname)
            FROM pg_constraint, unnest(conkey, confkey) pairs (link, target)
            WHERE NOT m.keeps_values AND (conrelid, contype, link) = (rel, 'f', c.attnum)
                AND NOT is_key
                AND (confrelid, target) NOT IN (SELECT other.rel, other.attnum
                                                FROM unnest(m.columns) other)
        ) only_if_moved (reason, remedy) WHERE is_moved
    ) reasons (reason, remedy)
$$;
COMMENT ON FUNCTION _timeid.column_obstacles IS 'Internal: what is in the way in the columns';

CREATE FUNCTION _timeid.has_domain_rules(type oid, counts_default boolean) RETURNS boolean
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM pg_type WHERE oid = type AND typtype = 'd' AND (
            counts_default AND typdefaultbin IS NOT NULL
            OR EXISTS (SELECT FROM pg_constraint WHERE contypid = type AND contype = 'c')
            OR _timeid.has_domain_rules(typbasetype, false)));
END
$$;
COMMENT ON FUNCTION _timeid.has_domain_rules IS
    'Internal: whether a column would lose any with its type';

CREATE FUNCTION _timeid.unsafe_use(definition pg_node_tree, rel regclass, moved_tables oid[],
                                   moved_columns smallint[], is_index_key boolean) RETURNS text
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'timeid_unsafe_use';
COMMENT ON FUNCTION _timeid.unsafe_use IS
    'Internal: how new values would change its meaning, if they would';

-- There `new.*` is one value, and no list of columns.
CREATE FUNCTION _timeid.without_arguments(code text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    shorter constant text := regexp_replace(
        code, '\m(?!(all|as|execute|format|from|in|row|select|union|values)\M)\w+\s*\([^()]*\)',
        'f', 'gi');
BEGIN
    RETURN CASE shorter WHEN code THEN code ELSE _timeid.without_arguments(shorter) END;
END
$$;
COMMENT ON FUNCTION _timeid.without_arguments IS 'Internal: a body, with a word for each call';

CREATE FUNCTION _timeid.copies_whole_rows(source text, tables text[]) RETURNS boolean
    LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.without_arguments(code) ~* format(
        'insert\s+into([^;]*(select|,|values\s*\()\s*\(?(%s)\)?\.\*(?!\s*\)\s*\))'
        '|((?!select)[^;])*select((?!from|where|select)[^;])*(?<=[\s,.])\*(?=\s*(,|from))'
        '[^;]*\m(from|join)\s+(\w+\.)?"?(%s)\M)',
        -- The row, and any variable that is given it.
        (SELECT concat_ws('|', 'new|old|\$\d', string_agg(array_to_string(match, '|'), '|'))
         FROM regexp_matches(
            code, '(\w+)(?:\s+([\w.%]+))?\s*:?=\s*(?:coalesce\s*\(|case\M[^;]*\m(?:then|else))?'
                  '\s*(?:new|old)\s*(?:[;,]|\m(?:when|else|end)\M)',
            'gi') match),
        _timeid.any_of(array_remove(tables, NULL)))
    FROM _timeid.without_comments(source) code
$$;
COMMENT ON FUNCTION _timeid.copies_whole_rows IS
    'Internal: whether code inserts all columns of a row by position';

CREATE FUNCTION _timeid.without_comments(source text) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
    AS $$ SELECT regexp_replace(source, $re$('[^']*')|--[^\n]*|/\*(?:[^*]|\*+[^*/])*\*+/$re$, '\1 ', 'g') $$;
COMMENT ON FUNCTION _timeid.without_comments IS
    'Internal: the body of a function, as far as it runs';

CREATE FUNCTION _timeid.new_value_obstacles(m _timeid.migration, dependents _timeid.dependent[])
    RETURNS SETOF _timeid.action LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.obstacle(description, use,
                            'Drop it, migrate, and create it again for the new ids')
    FROM (SELECT array_agg(rel::oid), array_agg(attnum)
          FROM unnest(m.columns)) moved (rels, attnums),
         unnest(dependents) d, _timeid.stored_expressions(catalog, oid),
         _timeid.unsafe_use(tree, rel, rels, attnums, field = 'indexprs') use
    WHERE use IS NOT NULL
    UNION ALL
    SELECT _timeid.obstacle(
        pg_describe_object(catalog, oid, 0),
        format('tests a whole row, and the row will gain the column %I', _timeid.old_key_name(m)),
        'Name the columns in it first')
    FROM (SELECT 'pg_class'::regclass, indexrelid FROM pg_index WHERE indrelid = m.tbl
          UNION ALL SELECT tableoid, oid FROM pg_constraint WHERE conrelid = m.tbl
          UNION ALL SELECT tableoid, oid FROM pg_policy WHERE polrelid = m.tbl) own (catalog, oid)
    WHERE m.derives_keys AND 'a test of a whole row' IN (SELECT _timeid.parts_of(catalog, oid))
    UNION ALL
    SELECT _timeid.obstacle(
        'table ' || rel,
        coalesce('is in publication ' || quote_ident(publication), 'is fed by a subscription')
            || ', whose other side would keep the old ids',
        'Take it out of replication, migrate, and copy it to the subscriber afresh; or only widen the key')
    FROM _timeid.replication_of(_timeid.moved_tables(m))
    UNION ALL
    SELECT _timeid.obstacle(
        'table ' || m.tbl, 'is partitioned or inherited, so its keys cannot get new values',
        'Only timeid_widen() can change such a key')
    FROM pg_class WHERE oid = m.tbl AND m.derives_keys
        AND (relkind = 'p' OR EXISTS (SELECT FROM pg_inherits WHERE m.tbl IN (inhrelid, inhparent)))
    UNION ALL
    SELECT _timeid.obstacle(
        format('trigger %I on table %s', tgname, m.tbl),
        format('copies a whole row by position, and the row will gain the column %I',
               _timeid.old_key_name(m)),
        format('Name the columns in %s first', tgfoid::regprocedure))
    FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid JOIN pg_class ON pg_class.oid = tgrelid
    WHERE tgrelid = m.tbl AND m.derives_keys AND NOT tgisinternal
        AND _timeid.copies_whole_rows(prosrc, ARRAY[relname, tgoldtable, tgnewtable])
$$;
COMMENT ON FUNCTION _timeid.new_value_obstacles IS
    'Internal: what would break only because values change';

