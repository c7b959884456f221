-- Creating partitions.

CREATE FUNCTION _timeid.lock_partitions(parent regclass, mode text) RETURNS void
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    EXECUTE format('LOCK TABLE ONLY %s IN %s MODE', parent, mode);
    -- pg_partition_tree sees the present, whatever the transaction's snapshot.
    IF NOT _timeid.is_read_committed() THEN
        IF ARRAY(SELECT relid::oid FROM pg_partition_tree(parent) WHERE level = 1 ORDER BY 1) <>
           ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = parent ORDER BY 1) THEN
            RAISE serialization_failure USING
                MESSAGE = format('the partitions of %s changed during this transaction', parent),
                HINT = 'Run the transaction again.';
        END IF;
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.lock_partitions IS 'Internal: keeps the set of partitions as it is seen';

CREATE FUNCTION _timeid.partition_name(parent pg_class, starts timestamptz)
    RETURNS text
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    stamp CONSTANT text := regexp_replace(
        to_char(starts AT TIME ZONE 'UTC', '"_p"YYYYMMDD_HH24MISS_MS'), '(_000000)?_000$', '');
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
         WHERE (SELECT relkind FROM pg_class WHERE oid = partition) = 'r' ORDER BY starts DESC LIMIT 1),
        (SELECT format(' TABLESPACE %I', spcname) FROM pg_tablespace WHERE oid = reltablespace))
    FROM pg_class WHERE oid = parent
$$;
COMMENT ON FUNCTION _timeid.partition_storage_sql IS 'Internal: how a new partition is stored';

-- Read directly, a partition goes by its own grants and row security, not by its parent's.
CREATE FUNCTION _timeid.hide_like_parent(parent pg_class, child regclass) RETURNS void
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
COMMENT ON FUNCTION _timeid.hide_like_parent IS 'Internal: closes what default privileges opened';

CREATE FUNCTION _timeid.add_partition(parent pg_class, storage text, child text, low text, high text)
    RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    -- In two statements, because PARTITION OF would lock everyone out of the parent.
    EXECUTE format('CREATE TABLE %s (LIKE %s INCLUDING ALL EXCLUDING INDEXES EXCLUDING IDENTITY '
                   'EXCLUDING STATISTICS EXCLUDING COMMENTS)%s', child, parent.oid::regclass, storage);
    -- Or the parent's owner could not drop what a superuser's job made.
    IF pg_get_userbyid(parent.relowner) <> current_user THEN
        EXECUTE format('ALTER TABLE %s OWNER TO %s', child, parent.relowner::regrole);
    END IF;
    PERFORM _timeid.hide_like_parent(parent, child::regclass);
    EXECUTE format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%L) TO (%s)',
                   parent.oid::regclass, child, low,
                   CASE high WHEN 'MAXVALUE' THEN high ELSE quote_literal(high) END);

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

CREATE FUNCTION @extschema@.timeid_create_partitions(
    parent regclass, step interval, since timestamptz, until timestamptz) RETURNS SETOF text
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    key_type CONSTANT regtype := _timeid.partition_key_type(parent);
    model pg_class;
    storage text;
    missing record;
    child text;
BEGIN
    PERFORM _timeid.check_step(step);
    -- These refuse a time that the key cannot hold.
    PERFORM _timeid.bound_at(key_type, since), _timeid.bound_at(key_type, until);
    IF until < since THEN
        RAISE invalid_parameter_value USING MESSAGE = 'until must not be earlier than since';
    ELSIF until = since THEN
        RETURN;
    END IF;

    -- Other callers wait here; readers and writers do not.
    PERFORM _timeid.lock_partitions(parent, 'SHARE UPDATE EXCLUSIVE');
    SELECT * INTO STRICT model FROM pg_class WHERE oid = parent;
    storage := _timeid.partition_storage_sql(parent);

    FOR missing IN
        SELECT * FROM _timeid.missing_partitions(
            parent, key_type, _timeid.partition_origin(parent, key_type, step, since, until), step,
            since, until)
    LOOP
        child := _timeid.partition_name(model, missing.starts);
        -- Each subtransaction makes all later ones slower, so only where there can be a need.
        IF _timeid.default_partition(parent) IS NULL THEN
            PERFORM _timeid.add_partition(model, storage, child, missing.low, missing.high);
            RETURN NEXT child;
            CONTINUE;
        END IF;
        BEGIN
            PERFORM _timeid.add_partition(model, storage, child, missing.low, missing.high);
            RETURN NEXT child;
        EXCEPTION WHEN check_violation THEN
            -- An error would stop a daily job for good, and moving the rows locks everyone out.
            RAISE WARNING check_violation USING
                MESSAGE = format('skipping partition %s', child),
                DETAIL = format('The default partition of %s has rows with keys from %s to %s.',
                                parent, missing.low, missing.high),
                HINT = 'timeid_drain_default_partition() moves them.';
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION
    @extschema@.timeid_create_partitions(regclass, interval, timestamptz, timestamptz) IS
    'Creates the missing range partitions on a UUIDv7 or Snowflake key, and returns their names';

