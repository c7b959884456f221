-- Proves that what was made again from its text means the same. The text cannot name the schema of
-- the operator in USING, NULLIF or IS DISTINCT FROM; and an event trigger can add anything.

CREATE FUNCTION _timeid.stored_expressions(catalog regclass, object oid)
    RETURNS TABLE (tree pg_node_tree, rel oid, stored_in regclass, field text, stored_for oid)
    LANGUAGE plpgsql STABLE ROWS 2 SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    CASE catalog
    WHEN 'pg_class'::regclass THEN
        RETURN QUERY
        SELECT ev_action, ev_class, tableoid::regclass, 'ev_action', oid FROM pg_rewrite
        WHERE (ev_class, rulename) = (object, '_RETURN')
        UNION ALL
        SELECT part, indrelid, tableoid, name, object
        FROM pg_index, LATERAL (VALUES (indexprs, 'indexprs'), (indpred, 'indpred')) p (part, name)
        WHERE indexrelid = object AND part IS NOT NULL;
    WHEN 'pg_rewrite'::regclass THEN
        RETURN QUERY SELECT part, ev_class, catalog, name, object
        FROM pg_rewrite,
             LATERAL (VALUES (ev_action, 'ev_action'), (ev_qual, 'ev_qual')) p (part, name)
        WHERE oid = object;
    WHEN 'pg_policy'::regclass THEN
        RETURN QUERY SELECT part, polrelid, catalog, name, object
        FROM pg_policy,
             LATERAL (VALUES (polqual, 'polqual'), (polwithcheck, 'polwithcheck')) p (part, name)
        WHERE oid = object AND part IS NOT NULL;
    WHEN 'pg_trigger'::regclass THEN
        RETURN QUERY SELECT tgqual, tgrelid, catalog, 'tgqual', object FROM pg_trigger
        WHERE oid = object AND tgqual IS NOT NULL;
    WHEN 'pg_constraint'::regclass THEN
        RETURN QUERY SELECT conbin, conrelid, catalog, 'conbin', object FROM pg_constraint
        WHERE oid = object AND conbin IS NOT NULL;
    ELSE
        -- Only from 14 on can a function depend on a column, and have such a body.
        IF catalog = 'pg_proc'::regclass
            AND current_setting('server_version_num')::integer >= 140000 THEN
            RETURN QUERY SELECT prosqlbody, 0::oid, catalog, 'prosqlbody', object FROM pg_proc
            WHERE oid = object AND prosqlbody IS NOT NULL;
        END IF;
    END CASE;
END
$$;
COMMENT ON FUNCTION _timeid.stored_expressions IS 'Internal: the parsed parts of a definition';

CREATE FUNCTION _timeid.meaning_of(tree pg_node_tree, OUT parts text[], OUT operators oid[])
    LANGUAGE c STABLE STRICT SET search_path = pg_catalog, pg_temp
    SET DateStyle = 'ISO' SET IntervalStyle = 'postgres' SET TimeZone = 'UTC'
    SET bytea_output = 'hex' SET extra_float_digits = 3 SET quote_all_identifiers = off
    AS 'MODULE_PATHNAME', 'timeid_meaning_of';
COMMENT ON FUNCTION _timeid.meaning_of IS 'Internal: what an expression is made of';

CREATE FUNCTION _timeid.operator_schemas(catalog regclass, object oid) RETURNS text
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (SELECT string_agg(DISTINCT oprnamespace::regnamespace::text, ', ')
            FROM _timeid.stored_expressions(catalog, object), _timeid.meaning_of(tree)
            JOIN pg_operator ON oid = ANY (operators));
END
$$;
COMMENT ON FUNCTION _timeid.operator_schemas IS 'Internal: those that a definition needs searched';

CREATE FUNCTION _timeid.parts_of(catalog regclass, object oid) RETURNS SETOF text
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN QUERY
    SELECT unnest(parts) FROM _timeid.stored_expressions(catalog, object), _timeid.meaning_of(tree);

    IF catalog <> 'pg_class'::regclass THEN
        RETURN;
    END IF;
    RETURN QUERY
    SELECT part FROM pg_class, LATERAL (
        SELECT 'row security' WHERE relrowsecurity
        UNION ALL SELECT 'forced row security' WHERE relforcerowsecurity
        UNION ALL SELECT 'the owner ' || relowner::regrole
        UNION ALL SELECT 'the privilege ' || unnest(relacl)::text
        UNION ALL SELECT format('column %I', attname) FROM pg_attribute
            WHERE attrelid = object AND attnum > 0 AND NOT attisdropped
        UNION ALL SELECT format('trigger %I', tgname) FROM pg_trigger
            WHERE tgrelid = object AND NOT tgisinternal AND tgenabled <> 'D'
        UNION ALL SELECT format('policy %I', polname) FROM pg_policy WHERE polrelid = object
        UNION ALL SELECT format('rule %I', rulename) FROM pg_rewrite WHERE ev_class = object
        UNION ALL SELECT format('check %I', conname) FROM pg_constraint
            WHERE (conrelid, contype) = (object, 'c')
    ) parts (part)
    WHERE oid = object AND relkind IN ('r', 'p', 'v', 'm');
END
$$;
COMMENT ON FUNCTION _timeid.parts_of IS 'Internal: what decides how an object behaves, in words';

CREATE PROCEDURE _timeid.verify(kind text, names text[], arguments text[], wanted text[])
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    parts constant text[] := ARRAY(
        SELECT _timeid.parts_of(classid, objid) FROM pg_get_object_address(kind, names, arguments));
    gained constant text := (
        SELECT string_agg(DISTINCT part, ', ')
        FROM (SELECT unnest(parts) EXCEPT ALL SELECT unnest(wanted)) p (part));
    lost constant text := (
        SELECT string_agg(DISTINCT part, ', ')
        FROM (SELECT unnest(wanted) EXCEPT ALL SELECT unnest(parts)) p (part));
BEGIN
    IF gained IS NOT NULL OR lost IS NOT NULL THEN
        RAISE feature_not_supported USING
            MESSAGE = 'it would ' || concat_ws(', and ', 'gain ' || gained, 'lose ' || lost);
    END IF;
END
$$;
COMMENT ON PROCEDURE _timeid.verify IS 'Internal: raises an error unless it has just these parts';

CREATE FUNCTION _timeid.verification(catalog regclass, object oid, added text[] DEFAULT NULL)
    RETURNS SETOF _timeid.action LANGUAGE plpgsql STABLE ROWS 1
    SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    parts constant text[] := ARRAY(SELECT _timeid.parts_of(catalog, object)) || added;
BEGIN
    RETURN QUERY
    SELECT action.* FROM pg_identify_object_as_address(catalog, object, 0),
    _timeid.new_action('verify', pg_describe_object(catalog, object, 0), ARRAY[
        format('CALL _timeid.verify(%L, %L, %L, %L)', type, object_names, object_args, parts)
    ]) action
    WHERE parts <> '{}';
END
$$;
COMMENT ON FUNCTION _timeid.verification IS 'Internal: the action that checks it after the swap';
