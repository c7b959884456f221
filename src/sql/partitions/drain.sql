-- Moving rows out of the default partition. They are deleted and inserted, so that logical
-- replication follows, but with everything that would react to that switched off.

CREATE FUNCTION _timeid.refuse_to_drain(parent regclass, source regclass) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    reason constant text := (
        SELECT 'it is not a plain table' FROM pg_class WHERE oid = source AND relkind <> 'r'
        UNION ALL
        SELECT 'row security hides rows from you'
        WHERE row_security_active(parent) OR row_security_active(source)
        UNION ALL
        SELECT format('%s would take its rows for deleted', pg_describe_object(fk.tableoid, fk.oid, 0))
        FROM pg_constraint fk JOIN pg_class ON pg_class.oid = conrelid
        WHERE contype = 'f' AND conparentid = 0
            AND confrelid IN (SELECT relid FROM pg_partition_ancestors(source))
            AND (confrelid <> parent OR NOT pg_has_role(relowner, 'USAGE'))
        UNION ALL
        SELECT format('publication %I would pass on only half of the move', pubname)
        FROM pg_publication JOIN pg_publication_tables USING (pubname)
        WHERE format('%I.%I', schemaname, tablename) IN (SELECT relid::text FROM pg_partition_ancestors(source))
            AND (pubinsert <> pubdelete OR pg_publication.oid IN (
                SELECT prpubid FROM pg_publication_rel WHERE prrelid = source))
        LIMIT 1);
BEGIN
    IF reason IS NOT NULL THEN
        RAISE feature_not_supported USING MESSAGE = format('cannot drain %s: %s', source, reason);
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.refuse_to_drain IS 'Internal: raises an error unless a move would go unnoticed';

CREATE FUNCTION _timeid.run_unnoticed(rel regclass, statement text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
    switches record;
BEGIN
    SELECT string_agg(_timeid.firing_sql(rel, kind, name, 'D') || ';', '') AS off,
           string_agg(_timeid.firing_sql(rel, kind, name, state) || ';', '') AS back
    INTO switches
    FROM (SELECT 'TRIGGER', tgname, tgenabled FROM pg_trigger WHERE tgrelid = rel AND tgconstrindid = 0
          UNION ALL
          SELECT 'RULE', rulename, ev_enabled FROM pg_rewrite WHERE ev_class = rel) reactions (kind, name, state)
    WHERE state <> 'D';

    EXECUTE coalesce(switches.off, '');
    -- The table's own constraints and generated columns run, and may count on it.
    CALL _timeid.run_in_default_path(statement);
    -- A table with a deferred check pending cannot be altered.
    IF EXISTS (SELECT FROM pg_trigger WHERE tgrelid = rel AND tgdeferrable AND tgconstrindid <> 0) THEN
        SET CONSTRAINTS ALL IMMEDIATE;
    END IF;
    EXECUTE coalesce(switches.back, '');
END
$$;
COMMENT ON FUNCTION _timeid.run_unnoticed IS 'Internal: writes a table without its triggers and rules';

CREATE FUNCTION _timeid.partitions_for_rows(parent regclass, source regclass, key name, step interval)
    RETURNS TABLE (low text, high text, starts timestamptz)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    key_type CONSTANT regtype := _timeid.partition_key_type(parent);
    -- No round time, which would start a rhythm of its own.
    origin CONSTANT timestamptz :=
        _timeid.partition_origin(parent, key_type, step, 'epoch'::timestamptz + '1 ms', now());
    covered_until timestamptz := '-infinity';
    t timestamptz;
    found integer := 0;
BEGIN
    PERFORM _timeid.load_index_expressions(source);
    FOR t IN EXECUTE format('SELECT DISTINCT _timeid.extract_timestamp(%1$I) FROM ONLY %2$s WHERE %3$s ORDER BY 1',
        key, source, format(CASE key_type WHEN 'uuid'::regtype THEN '_timeid.is_uuidv7(%I)' ELSE '%I >= 0' END, key))
    LOOP
        CONTINUE WHEN t < covered_until;
        FOR low, high, starts, covered_until IN
            SELECT * FROM _timeid.missing_partitions(parent, key_type, origin, step, t, t + '1 ms')
        LOOP
            found := found + 1;
            PERFORM _timeid.check_partition_count(found);
            RETURN NEXT;
        END LOOP;
    END LOOP;
END
$$;
COMMENT ON FUNCTION _timeid.partitions_for_rows IS
    'Internal: the partitions that the time-ordered rows of the default one belong in';

CREATE FUNCTION @extschema@.timeid_drain_default_partition(parent regclass, step interval)
    RETURNS SETOF text
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    key_type CONSTANT regtype := _timeid.partition_key_type(parent);
    source regclass;
    model pg_class;
    key name;
    columns text;
    storage text;
    stash text;
    links record;
    missing record;
    child text;
BEGIN
    PERFORM _timeid.check_step(step);
    PERFORM _timeid.lock_partitions(parent, 'SHARE UPDATE EXCLUSIVE');
    source := _timeid.default_partition(parent);
    SELECT attname INTO key FROM pg_partitioned_table
    JOIN pg_attribute ON (attrelid, attnum) = (partrelid, partattrs[0]) WHERE partrelid = parent;
    IF source IS NULL THEN
        RETURN;
    END IF;
    PERFORM _timeid.refuse_to_drain(parent, source);
    IF NOT EXISTS (SELECT FROM _timeid.partitions_for_rows(parent, source, key, step)) THEN
        RETURN;
    END IF;

    PERFORM _timeid.lock_partitions(parent, 'ACCESS EXCLUSIVE');
    EXECUTE format('LOCK ONLY %s IN ACCESS EXCLUSIVE MODE', source);
    SELECT * INTO STRICT model FROM pg_class WHERE oid = parent;
    SELECT string_agg(quote_ident(attname), ', ') INTO columns FROM pg_attribute
    WHERE attrelid = parent AND attnum > 0 AND NOT attisdropped AND attgenerated = '';
    storage := _timeid.partition_storage_sql(parent);

    -- The same rows are there afterwards, so a foreign key that leads here needs no new scan.
    SELECT string_agg(format('ALTER TABLE %s DROP CONSTRAINT %I;', conrelid::regclass, conname), '') AS off,
           string_agg(array_to_string(
               format('SELECT _timeid.add_proven_foreign_key(%L)', format('ALTER TABLE %s ADD CONSTRAINT %I %s',
                      conrelid::regclass, conname, pg_get_constraintdef(oid)))
               || _timeid.annotations_sql(tableoid, oid, 0), ';') || ';', '' ORDER BY oid) AS back
    INTO links FROM pg_constraint WHERE (confrelid, contype, conparentid) = (parent, 'f', 0);
    EXECUTE coalesce(links.off, '');

    -- Unlogged, so that no publication takes it in.
    stash := _timeid.beside(parent, 'timeid_drained_' || parent::oid);
    EXECUTE format('CREATE UNLOGGED TABLE %s AS SELECT %s FROM ONLY %s WITH NO DATA', stash, columns, source);
    FOR missing IN SELECT * FROM _timeid.partitions_for_rows(parent, source, key, step) LOOP
        PERFORM _timeid.run_unnoticed(source, format(
            'WITH taken AS (DELETE FROM ONLY %1$s WHERE %2$I::%3$s OPERATOR(pg_catalog.>=) %4$L%5$s RETURNING %6$s) '
            'INSERT INTO %7$s TABLE taken', source, key, key_type, missing.low,
            CASE WHEN missing.high <> 'MAXVALUE'
                 THEN format(' AND %I::%s OPERATOR(pg_catalog.<) %L', key, key_type, missing.high) END,
            columns, stash));
        child := _timeid.partition_name(model, missing.starts);
        PERFORM _timeid.add_partition(model, storage, child, missing.low, missing.high);
        PERFORM _timeid.run_unnoticed(child::regclass, format(
            'INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE TABLE %s; TRUNCATE %3$s', child, columns, stash));
        RETURN NEXT child;
    END LOOP;
    EXECUTE format('DROP TABLE %s; %s', stash, links.back);
END
$$;
COMMENT ON FUNCTION @extschema@.timeid_drain_default_partition(regclass, interval) IS
    'Moves the time-ordered rows of the default partition into new partitions, and returns their names';

