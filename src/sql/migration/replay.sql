-- Replaying: what needs no scan is dropped at the swap, and made again from PostgreSQL's own text
-- for it. The twins have the old names by then, so that text stands.

-- PostgreSQL writes out the casts that it has added. Those between two varchars would compare two
-- uuids as text, which no index serves.
CREATE FUNCTION _timeid.without_casts(m _timeid.migration, definition text) RETURNS text
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    moved constant text := format('((?:\w+\.)?(?:%s))', m.column_pattern);
BEGIN
    IF m.lookup_collation IS NOT NULL THEN
        definition := regexp_replace(definition,
            format('\(%1$s\)::text (=|<>|IS DISTINCT FROM) \(%1$s\)::text', moved), '\1 \2 \3', 'g');
    END IF;
    RETURN regexp_replace(definition, format('(THEN %s\s+ELSE NULL)::(character varying|\w+)', moved),
                          '\1', 'g');
END
$$;
COMMENT ON FUNCTION _timeid.without_casts IS 'Internal: a definition that lets moved columns change type';

-- PostgreSQL also writes a type on every NULL and empty array, and those that meet a moved column must lose it.
-- With all of them bare, it gives each its type back unless the statement then fails.
CREATE PROCEDURE _timeid.create_with_nulls_retyped(definition text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    typed_null constant text :=
        '^(NULL|''\{\}'')::(smallint|integer|bigint|text|bpchar|character varying)(\(\d+\))?(\[\])?$';
    typed constant text[] := ARRAY(SELECT match[1] FROM regexp_matches(definition,
        $re$(?:NULL|'\{\}')::(?:character varying|[\w.]+)(?:\(\d+\))?(?:\[\])?|'[^']*'|"[^"]*"|[^'"N]+|N$re$,
        'g') match);
    pieces text[] := ARRAY(SELECT regexp_replace(piece, typed_null, '\1') FROM unnest(typed) piece);
BEGIN
    FOR i IN 1 .. cardinality(typed) LOOP
        CONTINUE WHEN pieces[i] = typed[i];
        BEGIN
            EXECUTE array_to_string(pieces[:i - 1] || typed[i] || pieces[i + 1:], '');
            RAISE transaction_rollback;
        EXCEPTION
            WHEN transaction_rollback THEN pieces[i] := typed[i];
            WHEN syntax_error_or_access_rule_violation THEN NULL;
        END;
    END LOOP;
    EXECUTE array_to_string(pieces, '');
END
$$;
COMMENT ON PROCEDURE _timeid.create_with_nulls_retyped IS 'Internal: runs a CREATE statement';

CREATE FUNCTION _timeid.replayed(m _timeid.migration, d _timeid.dependent, rel regclass,
                                 removal text, definition text, finishing text[])
    RETURNS SETOF _timeid.action LANGUAGE plpgsql STABLE ROWS 2 SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF definition ~ format('(%s) (\w+|"[^"]*")\(', m.table_pattern) THEN
        RETURN NEXT _timeid.obstacle(
            d.description, 'names the columns of a moved table by their position, which will change');
    END IF;
    definition := rtrim(_timeid.without_casts(m, definition), E';\n');
    IF NOT m.keeps_values AND (m.key).type <> 'uuid'::regtype
        AND definition ~ '(NULL|''\{\}'')::(smallint|integer|bigint|text|bpchar|character varying)' THEN
        definition := format('CALL _timeid.create_with_nulls_retyped(%s)', _timeid.quote(definition));
    END IF;
    RETURN NEXT ('drop'::_timeid.stage, -d.depth, d.description, rel, NULL::text, ARRAY[removal]);
    RETURN NEXT ('create'::_timeid.stage, d.depth, d.description, rel, NULL::text, definition || finishing);
END
$$;
COMMENT ON FUNCTION _timeid.replayed IS 'Internal: the actions that replay one dependent';

