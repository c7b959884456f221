-- Whether the copies are still good. Whatever changes the form of a row or an index, or could let
-- a write pass the trigger by, changes a fingerprint. The plan then starts over.

CREATE FUNCTION _timeid.is_never_null(a pg_attribute) RETURNS boolean
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN a.attnotnull AND a.attgenerated <> 'v' AND NOT EXISTS (
        SELECT FROM pg_constraint
        WHERE (conrelid, contype, conkey) = (a.attrelid, 'n', ARRAY[a.attnum])
            AND NOT convalidated);
END
$$;
COMMENT ON FUNCTION _timeid.is_never_null IS 'Internal: whether every stored row has a value there';

CREATE FUNCTION _timeid.form_fingerprint(sources regclass[]) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.digest(coalesce(string_agg(concat_ws(' ',
        source.oid, relfilenode, relowner,
        ARRAY(SELECT (attnum, atttypid, atttypmod, attcollation, _timeid.is_never_null(a))
              FROM pg_attribute a WHERE attrelid = source.oid AND attnum > 0 ORDER BY attnum),
        ARRAY(SELECT concat_ws(' ', relam, reltablespace, reloptions,
                         to_jsonb(i) - '{indexrelid, indisclustered, indisreplident, indcheckxmin}'::text[])
              FROM pg_index i JOIN pg_class ON oid = indexrelid
              WHERE indrelid = source.oid ORDER BY 1)
    ), ',' ORDER BY source.oid), ''))
    FROM pg_class source WHERE oid = ANY (sources)
$$;
COMMENT ON FUNCTION _timeid.form_fingerprint IS 'Internal: of the tables and their indexes';

CREATE FUNCTION _timeid.fingerprint(tbl regclass) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.digest(concat(_timeid.form_fingerprint(array_agg(source)),
                                 array_agg(trigger_version ORDER BY source)))
    FROM _timeid.captured_tables() WHERE plan_schema = _timeid.plan_schema(tbl)
$$;
COMMENT ON FUNCTION _timeid.fingerprint IS 'Internal: the same for a plan, with its triggers';

CREATE FUNCTION _timeid.files_of(rels regclass[]) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.digest(ARRAY(SELECT pg_relation_filenode(unnest(rels)) ORDER BY 1)::text)
$$;
COMMENT ON FUNCTION _timeid.files_of IS 'Internal: changes if one is truncated or rebuilt';

CREATE FUNCTION _timeid.files_of_indexes(source regclass) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
    AS $$ SELECT _timeid.files_of(array_agg(indexrelid)) FROM pg_index WHERE indrelid = source $$;
COMMENT ON FUNCTION _timeid.files_of_indexes IS 'Internal: the same for a table''s indexes';

CREATE FUNCTION _timeid.unfilled_sources(tbl regclass) RETURNS regclass[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(SELECT source FROM _timeid.read_copied_tables(tbl)
                 WHERE filled IS DISTINCT FROM _timeid.files_of(copies))
$$;
COMMENT ON FUNCTION _timeid.unfilled_sources IS 'Internal: the tables that are yet to be copied';

CREATE FUNCTION _timeid.reindexed_sources(tbl regclass) RETURNS regclass[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(SELECT source FROM _timeid.read_copied_tables(tbl)
                 WHERE indexed <> _timeid.files_of_indexes(source))
$$;
COMMENT ON FUNCTION _timeid.reindexed_sources IS
    'Internal: the tables with an index that is newer than that of the copy';

CREATE FUNCTION _timeid.is_current(rewrite _timeid.rewrite) RETURNS boolean
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT fingerprint IS NOT DISTINCT FROM _timeid.fingerprint(rewrite.tbl)
        AND request = rewrite.request
        AND ARRAY(SELECT concat(source::oid, conversions) FROM unnest(rewrite.tables) ORDER BY 1)
            = ARRAY(SELECT concat(source::oid, conversions)
                    FROM _timeid.read_copied_tables(rewrite.tbl) ORDER BY 1)
    FROM _timeid.read_state(rewrite.tbl)
$$;
COMMENT ON FUNCTION _timeid.is_current IS 'Internal: whether the plan under way is this rewrite';
