-- Creating partitions.

CREATE FUNCTION _timeid.partition_name(schema name, parent name, starts timestamptz)
    RETURNS text
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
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
        stem := parent;
        suffix := stamp || CASE WHEN attempt > 1 THEN '_' || attempt ELSE '' END;
        IF octet_length(stem || suffix) > room THEN
            -- Tables whose names begin alike cannot see each other's uncommitted partitions.
            suffix := '_' || left(_timeid.digest(stem), 6) || suffix;
            stem := _timeid.clip(stem, room - octet_length(suffix));
        END IF;
        qualified := format('%I.%I', schema, stem || suffix);
        IF to_regclass(qualified) IS NULL AND to_regtype(qualified) IS NULL THEN
            RETURN qualified;
        END IF;
        attempt := attempt + 1;
    END LOOP;
END
$$;
COMMENT ON FUNCTION _timeid.partition_name(name, name, timestamptz) IS
    'Internal: a free, qualified and quoted name for a partition';

CREATE FUNCTION @extschema@.timeid_create_partitions(
    parent regclass, step interval, since timestamptz, until timestamptz) RETURNS SETOF text
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    key_type CONSTANT regtype := _timeid.partition_key_type(parent);
    model record;
    missing record;
    child text;
BEGIN
    PERFORM _timeid.check_step(step);
    -- These refuse a time that the key cannot hold.
    PERFORM _timeid.bound_at(key_type, since),
            _timeid.bound_at(key_type, until);
    IF until < since THEN
        RAISE invalid_parameter_value USING MESSAGE = 'until must not be earlier than since';
    ELSIF until = since THEN
        RETURN;
    END IF;

    -- Other callers wait here; readers and writers do not.
    EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
    -- pg_partition_tree sees the present, whatever the transaction's snapshot.
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        IF ARRAY(SELECT relid::oid FROM pg_partition_tree(parent) WHERE level = 1 ORDER BY 1) <>
           ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = parent ORDER BY 1) THEN
            RAISE serialization_failure USING
                MESSAGE = format('the partitions of %s changed during this transaction', parent),
                HINT = 'Run the transaction again.';
        END IF;
    END IF;

    SELECT nspname, relname, pg_get_userbyid(relowner) AS owner,
           concat((SELECT format(' USING %I', amname) FROM pg_am WHERE oid = relam),
                  (SELECT format(' TABLESPACE %I', spcname) FROM pg_tablespace
                   WHERE oid = reltablespace)) AS storage
    INTO STRICT model
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE pg_class.oid = parent;

    FOR missing IN
        SELECT * FROM _timeid.missing_partitions(parent, key_type, step, since, until)
    LOOP
        child := _timeid.partition_name(model.nspname, model.relname, missing.starts);
        BEGIN
            -- In two statements, because PARTITION OF would lock everyone out of the parent.
            EXECUTE format('CREATE TABLE %s (LIKE %s INCLUDING ALL EXCLUDING INDEXES '
                           'EXCLUDING IDENTITY EXCLUDING STATISTICS EXCLUDING COMMENTS)%s',
                           child, parent, model.storage);
            -- Or the parent's owner could not drop what a superuser's job made.
            IF model.owner <> current_user THEN
                EXECUTE format('ALTER TABLE %s OWNER TO %I', child, model.owner);
            END IF;
            EXECUTE format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%L) TO (%s)',
                           parent, child, missing.low,
                           CASE missing.high WHEN 'MAXVALUE' THEN missing.high
                                             ELSE quote_literal(missing.high) END);
            RETURN NEXT child;
        EXCEPTION WHEN check_violation THEN
            -- An error would stop a daily job for good, and moving the rows would fire their
            -- triggers and ON DELETE actions.
            RAISE WARNING check_violation USING
                MESSAGE = format('skipping partition %s', child),
                DETAIL = format('The default partition of %s has rows with keys from %s to %s.',
                                parent, missing.low, missing.high),
                HINT = 'Move them out of the table, call this again, and put them back.';
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION
    @extschema@.timeid_create_partitions(regclass, interval, timestamptz, timestamptz) IS
    'Creates the missing range partitions on a UUIDv7 or Snowflake key, and returns their names';

