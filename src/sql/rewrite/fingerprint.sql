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

CREATE FUNCTION _timeid.form_fingerprint(rewrite _timeid.rewrite) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.digest(coalesce(string_agg(concat_ws(' ',
        oid, relfilenode, relowner, _timeid.options_sql(oid), columns, routing,
        ARRAY(SELECT (attnum, atttypid, atttypmod, attcollation, _timeid.is_never_null(a))
              FROM pg_attribute a WHERE attrelid = source AND attnum > 0 ORDER BY attnum),
        ARRAY(SELECT concat_ws(' ', relam, reltablespace, reloptions,
                         to_jsonb(i) - '{indexrelid, indisclustered, indisreplident, indcheckxmin}'::text[])
              FROM pg_index i JOIN pg_class ON oid = indexrelid WHERE indrelid = source ORDER BY 1)
    ), ',' ORDER BY oid), ''))
    FROM unnest(rewrite.tables) JOIN pg_class ON oid = source
$$;
COMMENT ON FUNCTION _timeid.form_fingerprint IS
    'Internal: of the tables, and what their rows become';

CREATE FUNCTION _timeid.fingerprint(rewrite _timeid.rewrite, prefix text) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.digest(concat_ws(' ',
        _timeid.form_fingerprint(rewrite),
        ARRAY(SELECT (oid, relrewrite, relnatts) FROM _timeid.added_relations(prefix) ORDER BY oid),
        -- xmin tells of a trigger that was disabled for a while.
        ARRAY(SELECT (oid, xmin, tgenabled) FROM pg_trigger
              WHERE tgrelid = ANY (_timeid.sources(rewrite))
                  AND (starts_with(tgname, prefix) OR tgfoid = '_timeid.capture_change'::regproc)
              ORDER BY oid)))
$$;
COMMENT ON FUNCTION _timeid.fingerprint IS 'Internal: the same, with all that was added';

CREATE FUNCTION _timeid.files_of_copies(prefix text, source regclass) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.digest(array_agg(pg_relation_filenode(copy))::text)
    FROM unnest(_timeid.added_for(prefix, 'copy', source)) copy
$$;
COMMENT ON FUNCTION _timeid.files_of_copies IS 'Internal: changes if one is truncated';

CREATE FUNCTION _timeid.has_logged(prefix text, rewrite _timeid.rewrite, condition text)
    RETURNS boolean
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
    log regclass;
    is_found boolean := false;
BEGIN
    FOR log IN SELECT unnest(_timeid.added_for(prefix, 'log', source))
        FROM unnest(rewrite.tables) LOOP
        EXECUTE format('SELECT EXISTS (SELECT FROM ONLY %s WHERE %s)', log, condition)
            INTO is_found;
        EXIT WHEN is_found;
    END LOOP;
    RETURN is_found;
END
$$;
COMMENT ON FUNCTION _timeid.has_logged IS 'Internal: whether any log has such a change';

CREATE FUNCTION _timeid.is_current(state _timeid.rewrite_state, rewrite _timeid.rewrite)
    RETURNS boolean LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF state.fingerprint IS DISTINCT FROM _timeid.fingerprint(rewrite, state.prefix) THEN
        RETURN false;
    END IF;
    RETURN NOT _timeid.has_logged(state.prefix, rewrite, 'sign = 0') AND NOT EXISTS (
        SELECT FROM jsonb_each_text(state.filled)
        WHERE value IS DISTINCT FROM _timeid.files_of_copies(state.prefix, key::oid));
END
$$;
COMMENT ON FUNCTION _timeid.is_current IS 'Internal: whether copies and logs add up to the tables';

CREATE FUNCTION _timeid.resume(tbl regclass, state _timeid.rewrite_state) RETURNS _timeid.rewrite
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    rewrite _timeid.rewrite;
BEGIN
    IF state.fingerprint IS NULL THEN
        PERFORM _timeid.refuse_step(format('no migration of %s is under way', tbl));
    END IF;
    rewrite := _timeid.describe_rewrite(tbl, state.request);
    IF NOT _timeid.is_current(state, rewrite) THEN
        PERFORM _timeid.refuse_step(
            format('%s or what depends on it has changed since it was copied', tbl));
    END IF;
    RETURN rewrite;
END
$$;
COMMENT ON FUNCTION _timeid.resume IS
    'Internal: the rewrite under way, or an error if it is outdated';

