-- Keeping a table's partitions still while they are changed.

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

