-- PostgreSQL's text for a definition spells out the old types. These edits let it take the new one.

CREATE FUNCTION _timeid.retyped_index(m _timeid.migration, definition text, moved text) RETURNS text
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    definition := regexp_replace(definition, format('([( ]%s (?:\w+\.)?)int[248](_\w*ops)', moved),
                                 format('\1%s\3', CASE WHEN m.keeps_values THEN 'int8' ELSE 'uuid' END), 'g');
    IF m.keeps_values THEN
        RETURN definition;
    END IF;
    definition := regexp_replace(
        definition, format('([( ]%s)(?: COLLATE [^ ,)]+)?(?: \w+_pattern_ops)?(?=[ ,)])', moved),
        '\1', 'g');
    -- A constant that stands for NULL in a unique index only has to be nobody's key.
    RETURN regexp_replace(
        definition,
        format($re$COALESCE\(\(?%s(?:\)::\w+)?, \(?(?:\d+|'[^']*')\)?(?:::[\w ]+)?\)$re$, moved),
        'COALESCE(\1, ''00000000-0000-0000-0000-000000000000''::uuid)', 'g');
END
$$;
COMMENT ON FUNCTION _timeid.retyped_index IS
    'Internal: an index with the operator classes of the new type';

-- PostgreSQL also writes a type on every NULL and empty array, and those that meet a moved column
-- must lose it. With all of them bare, it gives each its type back, unless the statement then
-- fails.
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

CREATE FUNCTION _timeid.retyped(m _timeid.migration, INOUT action _timeid.action)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    definition text := action.statements[1];
    is_index constant boolean := definition ~ '^CREATE (UNIQUE )?INDEX';
    moved text;
BEGIN
    IF action.stage <> 'create' OR definition IS NULL
        OR (m.key).type = m.new_type AND NOT m.keeps_values THEN
        RETURN;
    END IF;
    SELECT format('((?:\w+\.)?(?:%s))',
                  coalesce(_timeid.any_of(array_agg(quote_ident(name))), '$^'))
    INTO moved
    FROM _timeid.moved(m)
    WHERE NOT is_index OR strpos(replace(definition, ' ON ONLY ', ' ON '),
                                 format(' ON %s USING ', rel)) > 0;

    IF is_index THEN
        definition := _timeid.retyped_index(m, definition, moved);
    END IF;
    definition := regexp_replace(
        definition, format('(THEN %s\s+ELSE NULL)::(character varying|\w+)', moved), '\1', 'g');
    IF NOT m.keeps_values THEN
        -- The casts between two varchars would compare two uuids as text, which no index serves.
        definition := regexp_replace(
            definition, format('\(%1$s\)::text (=|<>|IS DISTINCT FROM) \(%1$s\)::text', moved),
            '\1 \2 \3', 'g');
        IF definition ~ '(NULL|''\{\}'')::(smallint|integer|bigint|text|bpchar|character varying)' THEN
            definition := format('CALL _timeid.create_with_nulls_retyped(%s)',
                                 _timeid.quote(definition));
        END IF;
    END IF;
    action.statements[1] := definition;
END
$$;
COMMENT ON FUNCTION _timeid.retyped IS 'Internal: an action whose definition suits the new type';

