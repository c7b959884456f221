-- The statements of the swap that put a partitioned table in the place of a plain one.

CREATE PROCEDURE _timeid.move_sequences(old regclass, new regclass)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    own record;
BEGIN
    FOR own IN
        SELECT attname, sequence, tie, relname, relacl, seqtypid::regtype AS type,
               _timeid.annotations_sql(pg_class.tableoid, sequence, 0) AS annotations
        FROM pg_attribute, _timeid.sequences_of(old, attnum)
        JOIN pg_class ON oid = sequence JOIN pg_sequence ON seqrelid = sequence
        WHERE attrelid = old AND attnum > 0 AND tie <> 'default'
    LOOP
        IF own.tie = 'owned' THEN
            EXECUTE format('ALTER SEQUENCE %s OWNED BY %s.%I', own.sequence, new, own.attname);
            CONTINUE;
        END IF;
        -- An identity cannot be handed over, so the new one takes its type, value, name and grants.
        EXECUTE format($sql$
            ALTER SEQUENCE %1$s AS %7$s;
            SELECT setval(%1$L, last_value, is_called) FROM %2$s;
            ALTER TABLE %3$s ALTER COLUMN %4$I DROP IDENTITY;
            ALTER SEQUENCE %1$s RENAME TO %5$I;
            SELECT _timeid.set_table_privileges(%2$L, %8$L);
            %6$s$sql$,
            pg_get_serial_sequence(new::text, own.attname), own.sequence, old, own.attname,
            own.relname,
            array_to_string(own.annotations, ';'), own.type, own.relacl);
    END LOOP;
END
$$;
COMMENT ON PROCEDURE _timeid.move_sequences IS 'Internal: those of serial and identity columns';

CREATE PROCEDURE _timeid.replace_with_partitioned(old regclass, key name)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    name constant text := old;
    class constant pg_class := (SELECT pg_class FROM pg_class WHERE oid = old);
BEGIN
    EXECUTE format('ALTER TABLE %s RENAME TO %I', old, 'timeid_replaced_' || old::oid);
    EXECUTE format(
        'CREATE TABLE %1$s (LIKE %2$s INCLUDING ALL) PARTITION BY RANGE (%3$I)%4$s; '
        'ALTER TABLE %1$s OWNER TO %5$s',
        name, old, key, (SELECT format(' TABLESPACE %I', spcname) FROM pg_tablespace
                         WHERE oid = class.reltablespace),
        class.relowner::regrole);
    CALL _timeid.move_sequences(old, name::regclass);
    EXECUTE format('DROP TABLE %s', old);
END
$$;
COMMENT ON PROCEDURE _timeid.replace_with_partitioned IS
    'Internal: once its dependents are dropped';

CREATE PROCEDURE _timeid.attach_new(parent regclass, storage text, child text, low text, high text)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.add_partition(pg_class, storage, child, low, high, is_locked => true)
    FROM pg_class WHERE oid = parent
$$;
COMMENT ON PROCEDURE _timeid.attach_new IS
    'Internal: one partition; without bounds, the default one';

CREATE FUNCTION _timeid.replacement_sql(tbl regclass, key name) RETURNS text[]
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('CALL _timeid.replace_with_partitioned(%L, %L)', tbl, key)
        || _timeid.ownership_sql('TABLE', tbl::text, relowner, relacl)
        || _timeid.column_tuning_sql(tbl)
        || _timeid.annotations_sql(tableoid, tbl, 0)
        || ARRAY[
            -- Also if it is off, since an event trigger may have turned it on.
            format('%s%s ROW LEVEL SECURITY, %sFORCE ROW LEVEL SECURITY', alter_table,
                   CASE WHEN relrowsecurity THEN 'ENABLE' ELSE 'DISABLE' END,
                   CASE WHEN NOT relforcerowsecurity THEN 'NO ' END),
            alter_table || 'REPLICA IDENTITY '
                || CASE relreplident WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING' END]
    FROM pg_class, format('ALTER TABLE %s ', tbl) alter_table WHERE oid = tbl
$$;
COMMENT ON FUNCTION _timeid.replacement_sql IS
    'Internal: statements for the new table, without partitions';
