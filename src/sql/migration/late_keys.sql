-- The notes that keep a derived key the same, and the repair of links that came before their row.

CREATE FUNCTION _timeid.keep_key_time() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'timeid_keep_key_time';
COMMENT ON FUNCTION _timeid.keep_key_time IS
    'Internal: notes the time of a key before it can change';

CREATE PROCEDURE _timeid.start_notes(tbl regclass, key smallint, lookup_type regtype,
                                     time_column smallint)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    prefix constant text := _timeid.new_prefix(tbl);
    name constant text := _timeid.added_name(prefix, 'notes', tbl, 1);
    notes constant text := _timeid.name_in_schema_of(tbl, name);
    owner constant regrole := (SELECT relowner FROM pg_class WHERE oid = tbl);
BEGIN
    EXECUTE format('CREATE TABLE %s (key %s, time timestamptz, kind "char")', notes,
                   format_type(lookup_type, -1));
    EXECUTE array_to_string(_timeid.private_table_sql(notes, owner, tbl), ';');
    EXECUTE format($sql$CREATE INDEX %I ON %s (key); CREATE INDEX %I ON %2$s (key) WHERE kind = 'w'$sql$,
                   name || '_key', notes, name || '_watched');
    EXECUTE format(
        'CREATE TRIGGER %1$I AFTER INSERT OR UPDATE OR DELETE ON %2$s FOR EACH ROW '
        'EXECUTE FUNCTION _timeid.keep_key_time(%3$L, %4$L, %5$L, %6$L); '
        'ALTER TABLE %2$s ENABLE ALWAYS TRIGGER %1$I',
        prefix || '_notes', tbl, notes::regclass::oid, key, coalesce(time_column, 0),
        floor(1000 * date_part('epoch', now()))::bigint);
END
$$;
COMMENT ON PROCEDURE _timeid.start_notes IS 'Internal: makes the table of notes, and its trigger';

CREATE FUNCTION _timeid.watched_keys_sql(m _timeid.migration, prefix text) RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format($sql$
        WITH watched AS MATERIALIZED (
            SELECT key, _timeid.link_time(%L, key, '') AS time
            FROM (SELECT DISTINCT key FROM ONLY %s WHERE kind = 'w') keys) $sql$,
        m.tbl::oid, (_timeid.added_for(prefix, 'notes', m.tbl))[1])
$$;
COMMENT ON FUNCTION _timeid.watched_keys_sql IS
    'Internal: a WITH clause; time is NULL while there is no row';

CREATE FUNCTION _timeid.repair_links(tbl regclass, is_locked boolean) RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
    state constant _timeid.rewrite_state := _timeid.read_state(tbl);
    m constant _timeid.migration := _timeid.find_columns(tbl, state.request);
    watched constant text := _timeid.watched_keys_sql(m, state.prefix);
    has_come boolean;
    link record;
    changed bigint;
    total bigint := 0;
BEGIN
    EXECUTE watched || 'SELECT EXISTS (SELECT FROM watched WHERE time IS NOT NULL)' INTO has_come;
    IF NOT has_come THEN
        RETURN 0;
    END IF;

    FOR link IN
        SELECT copy, attname
        FROM _timeid.moved(m) c, unnest(_timeid.added_for(state.prefix, 'copy', rel)) copy
        JOIN pg_attribute ON attrelid = copy WHERE pg_attribute.attnum = c.attnum AND NOT is_key
    LOOP
        PERFORM _timeid.load_index_expressions(link.copy);
        EXECUTE watched || format(
            'UPDATE ONLY %1$s t SET %2$I = %3$s FROM watched w WHERE w.time IS NOT NULL AND t.%2$I = %4$s',
            link.copy, link.attname, _timeid.derived_sql(m, 'w.time', 'w.key'),
            _timeid.dangling_sql(m, 'w.key'));
        GET DIAGNOSTICS changed = ROW_COUNT;
        total := total + changed;
    END LOOP;

    -- Until writers are locked out, one may be about to commit another such link.
    IF is_locked THEN
        EXECUTE watched || format(
            $sql$DELETE FROM ONLY %s WHERE kind = 'w'
                 AND key IN (SELECT key FROM watched WHERE time IS NOT NULL)$sql$,
            (_timeid.added_for(state.prefix, 'notes', tbl))[1]);
    END IF;
    RETURN total;
END
$$;
COMMENT ON FUNCTION _timeid.repair_links IS 'Internal: points links at rows that came after them';

CREATE PROCEDURE _timeid.require_linked_rows(tbl regclass)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
    state constant _timeid.rewrite_state := _timeid.read_state(tbl);
    m constant _timeid.migration := _timeid.find_columns(tbl, state.request);
    watched constant text := _timeid.watched_keys_sql(m, state.prefix);
    link _timeid.linked_column;
    missing text;
BEGIN
    EXECUTE watched || 'SELECT key FROM watched LIMIT 1' INTO missing;
    FOR link IN SELECT * FROM _timeid.moved(m) c
        WHERE missing IS NOT NULL AND _timeid.must_find_row(m, c) LOOP
        PERFORM _timeid.load_index_expressions(link.rel);
        EXECUTE watched || format('SELECT w.key FROM watched w JOIN ONLY %s t ON t.%I = w.key LIMIT 1',
                                  link.rel, link.name) INTO missing;
        IF missing IS NOT NULL THEN
            RAISE foreign_key_violation USING
                MESSAGE = format('%s.%I points at %I = %s, but %s has no such row',
                                 link.rel, link.name, (m.key).name, missing, tbl),
                DETAIL = 'It was written while its foreign key was not enforced. Nothing was changed.',
                HINT = 'Insert the missing row, or delete the one that points at it. '
                       'Then run this step again.';
        END IF;
    END LOOP;
END
$$;
COMMENT ON PROCEDURE _timeid.require_linked_rows IS
    'Internal: refuses the swap while a link lacks its row';

CREATE FUNCTION _timeid.late_key_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.new_action(stage::_timeid.stage, 'table ' || m.tbl, ARRAY[statement])
    FROM (VALUES
        ('capture', format('CALL _timeid.start_notes(%L, %L, %L, %L)',
                           m.tbl, (m.key).attnum, m.lookup_type, m.time_column)),
        ('repair', format('SELECT _timeid.repair_links(%L, $1)', m.tbl)),
        ('check', format('CALL _timeid.require_linked_rows(%L)', m.tbl))) actions (stage, statement)
    WHERE m.derives_keys
$$;
COMMENT ON FUNCTION _timeid.late_key_actions IS 'Internal: has the rewrite call these';

