-- Comments and security labels, of whatever another kind drops and makes again.

CREATE FUNCTION _timeid.annotations_sql(catalog regclass, object oid, part integer) RETURNS text[]
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN ARRAY(
        SELECT format('%s ON %s %s IS %L', command,
                      upper(regexp_replace(type, '^.* (column|constraint)$|^(statistics) object$', '\1\2')),
                      identity, value)
        FROM (SELECT 'COMMENT', description FROM pg_description
              WHERE (classoid, objoid, objsubid) = (catalog, object, part)
              UNION ALL
              SELECT format('SECURITY LABEL FOR %I', provider), label FROM pg_seclabel
              WHERE (classoid, objoid, objsubid) = (catalog, object, part)) notes (command, value),
             pg_identify_object(catalog, object, part)
        ORDER BY 1);
END
$$;
COMMENT ON FUNCTION _timeid.annotations_sql IS 'Internal: statements for the comment and the labels';

-- These name no object, so that they claim none.
CREATE FUNCTION _timeid.annotation_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'annotate'::_timeid.stage, 1, NULL, NULL::regclass, NULL, statements
    FROM unnest(m.dependents), _timeid.annotations_sql(catalog, oid, part) statements
    WHERE statements <> '{}'
$$;
COMMENT ON FUNCTION _timeid.annotation_actions IS 'Internal: a kind';

