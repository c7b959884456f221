-- Keeping a table's partitions still while they are changed.

CREATE FUNCTION _timeid.lock_partitions(parent regclass) RETURNS void
    LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    -- Other callers wait here; readers and writers do not.
    EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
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
COMMENT ON FUNCTION _timeid.lock_partitions IS
    'Internal: keeps the set of partitions as it is seen';

CREATE FUNCTION _timeid.tables_to_lock(parent regclass, partitions regclass[]) RETURNS regclass[]
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    WITH changed (oid) AS (
        SELECT parent
        UNION
        SELECT relid FROM unnest(partitions || _timeid.default_partition(parent)) partition,
                          pg_partition_tree(partition)
    ), tied (oid) AS (
        SELECT confrelid FROM pg_constraint JOIN changed ON changed.oid = conrelid
        WHERE contype = 'f'
        UNION
        SELECT conrelid FROM pg_constraint JOIN changed ON changed.oid = confrelid
        EXCEPT
        SELECT inhrelid FROM pg_inherits WHERE inhparent = parent
    )
    SELECT ARRAY(TABLE changed UNION TABLE tied)
$$;
COMMENT ON FUNCTION _timeid.tables_to_lock IS
    'Internal: a table, some partitions, the default one, and what foreign keys tie to them';

-- DDL would take these one by one, and hold each while it waits for the next.
CREATE FUNCTION _timeid.lock_out_clients(parent regclass, partitions regclass[], patience interval)
    RETURNS void LANGUAGE sql SET search_path = pg_catalog, pg_temp
    AS $$ SELECT _timeid.take_locks(_timeid.tables_to_lock(parent, partitions), patience) $$;
COMMENT ON FUNCTION _timeid.lock_out_clients IS 'Internal: takes all of those locks at once';

CREATE FUNCTION _timeid.callers_patience() RETURNS interval
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
    AS $$ SELECT coalesce(nullif(current_setting('lock_timeout'), '0')::interval, '1 year') $$;
COMMENT ON FUNCTION _timeid.callers_patience IS
    'Internal: lock_timeout, as a limit on all attempts';
