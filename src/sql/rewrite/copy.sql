-- The step that fills a table's copies.

CREATE FUNCTION _timeid.fill_copies(source regclass, label text) RETURNS void
    LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_fill_copies';
COMMENT ON FUNCTION _timeid.fill_copies IS 'Internal: copies the rows, and builds the indexes';

CREATE FUNCTION _timeid.run_copy(tbl regclass, source regclass, label text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    state _timeid.rewrite_state := _timeid.lock_state(tbl);
BEGIN
    IF state.filled ? source::oid::text THEN
        RETURN;
    ELSIF _timeid.added_for(state.prefix, 'copy', source) = '{}' THEN
        PERFORM _timeid.refuse_step(format('%s has no copy to fill', source));
    END IF;

    PERFORM _timeid.fill_copies(source, label);
    CALL _timeid.run_in_path(
        'ANALYZE ' || array_to_string(_timeid.added_for(state.prefix, 'copy', source), ', '),
        _timeid.search_path_for(ARRAY[source]));
    state.filled := state.filled
        || jsonb_build_object(source::oid, _timeid.files_of_copies(state.prefix, source));
    PERFORM _timeid.write_state(state);
END
$$;
COMMENT ON FUNCTION _timeid.run_copy IS 'Internal: fills them, unless that is done';

CREATE PROCEDURE _timeid.copy(tbl regclass, source regclass) LANGUAGE plpgsql
AS $$
BEGIN
    CALL _timeid.use_read_committed();
    -- The notices name the table as the caller would.
    PERFORM _timeid.run_copy(tbl, source, source::pg_catalog.text);
END
$$;
COMMENT ON PROCEDURE _timeid.copy IS 'Internal: a step';

