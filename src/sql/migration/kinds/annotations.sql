-- Comments and security labels, of whatever another kind drops and makes again.

-- These name no object, so that they claim none.
CREATE FUNCTION _timeid.annotation_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'annotate'::_timeid.stage, 1, NULL, NULL::regclass, NULL, statements
    FROM unnest(m.dependents), _timeid.annotations_sql(catalog, oid, part) statements
    WHERE statements <> '{}'
$$;
COMMENT ON FUNCTION _timeid.annotation_actions IS 'Internal: a kind';

