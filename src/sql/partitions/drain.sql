-- Draining the default partition.

CREATE FUNCTION _timeid.hold_horizon_back(since timestamptz) RETURNS void
    LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_hold_horizon_back';
COMMENT ON FUNCTION _timeid.hold_horizon_back IS
    'Internal: for snapshots that miss this transaction';

CREATE FUNCTION _timeid.drain(parent regclass, step interval, until timestamptz, most integer,
                              patience interval)
    RETURNS SETOF text LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    key_type constant regtype := _timeid.partition_key_type(parent);
    key constant name := _timeid.partition_key(parent);
    source constant regclass := _timeid.default_partition(parent);
    parent_class pg_class;
    columns text;
    storage text;
    staging text;
    links record;
    missing record;
    child text;
BEGIN
    IF source IS NULL THEN
        RETURN;
    ELSIF (SELECT relkind = 'r' FROM pg_class WHERE oid = source)
        AND NOT row_security_active(source)
        AND NOT EXISTS (
            SELECT FROM _timeid.partitions_for_rows(parent, source, key, key_type, step, until)) THEN
        RETURN;
    END IF;
    PERFORM _timeid.check_can_drain(parent, source);

    PERFORM _timeid.lock_out_clients(parent, '{}', patience);
    SELECT * INTO STRICT parent_class FROM pg_class WHERE oid = parent;
    SELECT string_agg(quote_ident(attname), ', ') INTO columns FROM pg_attribute
    WHERE attrelid = parent AND attnum > 0 AND NOT attisdropped AND attgenerated = '';
    storage := _timeid.partition_storage_sql(parent);

    -- A foreign key that leads here would take the rows for deleted.
    SELECT string_agg(format('ALTER TABLE %s DROP CONSTRAINT %I;',
                             conrelid::regclass, conname), '') AS off,
           string_agg(array_to_string(
               format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname,
                      pg_get_constraintdef(oid))
               || _timeid.annotations_sql(tableoid, oid, 0), ';') || ';', '' ORDER BY oid) AS back
    INTO links FROM pg_constraint WHERE (confrelid, contype, conparentid) = (parent, 'f', 0);
    EXECUTE coalesce(links.off, '');

    -- Unlogged, so that no publication takes it in.
    staging := _timeid.name_in_schema_of(parent, 'timeid_drained_' || parent::oid);
    EXECUTE format('CREATE UNLOGGED TABLE %s AS SELECT %s FROM ONLY %s WITH NO DATA', staging,
                   columns, source);
    FOR missing IN
        SELECT * FROM _timeid.partitions_for_rows(parent, source, key, key_type, step, until)
        LIMIT most
    LOOP
        -- An older snapshot prunes the default partition, and sees no row in the new one.
        PERFORM _timeid.hold_horizon_back(missing.starts);
        PERFORM _timeid.run_without_triggers(source, format(
            'WITH taken AS (DELETE FROM ONLY %1$s '
            'WHERE %2$I::%3$s OPERATOR(pg_catalog.>=) %4$L%5$s RETURNING %6$s) '
            'INSERT INTO %7$s TABLE taken', source, key, key_type, missing.low,
            CASE WHEN missing.high <> 'MAXVALUE'
                 THEN format(' AND %I::%s OPERATOR(pg_catalog.<) %L',
                             key, key_type, missing.high) END,
            columns, staging));
        child := _timeid.partition_name(parent_class, missing.starts);
        PERFORM _timeid.add_partition(parent_class, storage, child, missing.low, missing.high);
        PERFORM _timeid.run_without_triggers(child::regclass, format(
            'INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE TABLE %s; TRUNCATE %3$s', child, columns,
            staging));
        RETURN NEXT child;
    END LOOP;
    EXECUTE format('DROP TABLE %s; %s', staging, links.back);
END
$$;
COMMENT ON FUNCTION _timeid.drain IS
    'Internal: into new partitions; NULL for until or most sets no limit';
