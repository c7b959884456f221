-- Making one partition.

CREATE FUNCTION _timeid.partition_name(parent pg_class, starts timestamptz)
    RETURNS text
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    stamp CONSTANT text := coalesce(regexp_replace(
        to_char(starts AT TIME ZONE 'UTC', '"_p"YYYYMMDD_HH24MISS_MS'), '(_000000)?_000$', ''),
        '_default');
    room CONSTANT integer := current_setting('max_identifier_length');
    attempt integer := 1;
    stem text;
    suffix text;
    qualified text;
BEGIN
    LOOP
        stem := parent.relname;
        suffix := stamp || CASE WHEN attempt > 1 THEN '_' || attempt ELSE '' END;
        IF octet_length(stem || suffix) > room THEN
            -- Tables whose names begin alike cannot see each other's uncommitted partitions.
            suffix := '_' || left(_timeid.digest(stem), 6) || suffix;
            stem := _timeid.clip(stem, room - octet_length(suffix));
        END IF;
        qualified := format('%s.%I', parent.relnamespace::regnamespace, stem || suffix);
        IF to_regclass(qualified) IS NULL AND to_regtype(qualified) IS NULL THEN
            RETURN qualified;
        END IF;
        attempt := attempt + 1;
    END LOOP;
END
$$;
COMMENT ON FUNCTION _timeid.partition_name IS
    'Internal: a free, qualified and quoted name for a partition';

CREATE FUNCTION _timeid.partition_storage_sql(parent regclass) RETURNS text
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT concat(
        (SELECT format(' USING %I', amname) FROM pg_am WHERE oid = relam),
        -- A partitioned table cannot hold such options itself.
        (SELECT _timeid.options_sql(partition)
         FROM _timeid.partition_ranges(parent, _timeid.partition_key_type(parent))
         WHERE (SELECT relkind FROM pg_class WHERE oid = partition) = 'r'
         ORDER BY starts DESC LIMIT 1),
        (SELECT format(' TABLESPACE %I', spcname) FROM pg_tablespace WHERE oid = reltablespace))
    FROM pg_class WHERE oid = parent
$$;
COMMENT ON FUNCTION _timeid.partition_storage_sql IS 'Internal: how a new partition is stored';

-- Read directly, a partition goes by its own grants and row security, not by its parent's.
CREATE FUNCTION _timeid.restrict_like_parent(parent pg_class, child regclass) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    extra record;
BEGIN
    IF parent.relrowsecurity THEN
        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY%s', child,
                       CASE WHEN parent.relforcerowsecurity THEN ', FORCE ROW LEVEL SECURITY' END);
    END IF;
    FOR extra IN
        SELECT grantee, privilege_type FROM pg_class, aclexplode(relacl)
        WHERE oid = child AND grantee <> relowner
        EXCEPT
        SELECT grantee, privilege_type FROM aclexplode(parent.relacl)
    LOOP
        EXECUTE format('REVOKE %s ON %s FROM %s', extra.privilege_type, child,
                       _timeid.role_name(extra.grantee));
    END LOOP;
END
$$;
COMMENT ON FUNCTION _timeid.restrict_like_parent IS
    'Internal: closes what default privileges opened';

CREATE FUNCTION _timeid.add_partition(parent pg_class, storage text, child text,
                                      low text, high text, is_locked boolean)
    RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    bounds constant text := CASE WHEN low IS NULL THEN 'DEFAULT' ELSE format(
        'FOR VALUES FROM (%L) TO (%s)', low,
        CASE high WHEN 'MAXVALUE' THEN high ELSE quote_literal(high) END) END;
    tuned record;
BEGIN
    -- PARTITION OF locks everyone out of the parent. Unless that is done, it takes two statements.
    EXECUTE format('CREATE %sTABLE %s %s%s', CASE parent.relpersistence WHEN 't' THEN 'TEMP ' END,
        child,
        CASE WHEN is_locked THEN format('PARTITION OF %s %s', parent.oid::regclass, bounds)
             ELSE format('(LIKE %s INCLUDING ALL EXCLUDING INDEXES EXCLUDING IDENTITY '
                         'EXCLUDING STATISTICS EXCLUDING COMMENTS)', parent.oid::regclass) END,
        storage);
    -- Or the parent's owner could not drop what a superuser's job made.
    IF pg_get_userbyid(parent.relowner) <> current_user THEN
        EXECUTE format('ALTER TABLE %s OWNER TO %s', child, parent.relowner::regrole);
    END IF;
    PERFORM _timeid.restrict_like_parent(parent, child::regclass);
    -- Neither way of making it copies these.
    FOR tuned IN
        SELECT attname, attstattarget FROM pg_attribute
        WHERE attrelid = parent.oid AND attnum > 0 AND NOT attisdropped AND attstattarget >= 0
    LOOP
        EXECUTE format('ALTER TABLE %s ALTER COLUMN %I SET STATISTICS %s',
                       child, tuned.attname, tuned.attstattarget);
    END LOOP;
    IF NOT is_locked THEN
        EXECUTE format('ALTER TABLE %s ATTACH PARTITION %s %s', parent.oid::regclass, child, bounds);
    END IF;

    IF parent.relreplident <> 'd' THEN
        EXECUTE format('ALTER TABLE %s REPLICA IDENTITY %s', child, coalesce((
            SELECT format('USING INDEX %I', relname) FROM pg_index own
            JOIN pg_class ON pg_class.oid = own.indexrelid
            JOIN pg_inherits ON inhrelid = own.indexrelid
            JOIN pg_index parents ON parents.indexrelid = inhparent AND parents.indisreplident
            WHERE own.indrelid = child::regclass),
            CASE parent.relreplident WHEN 'f' THEN 'FULL' ELSE 'NOTHING' END));
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.add_partition IS 'Internal: makes one partition after its parent';

