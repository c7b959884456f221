-- Who may hold a snapshot that does not see a transaction. See src/pg/rewrite/snapshots.c.

CREATE FUNCTION _timeid.older_snapshots(unseen xid) RETURNS TABLE (holder text, description text)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT pg_stat_clear_snapshot();
    SELECT virtualxid, format('process %s', pid)
    FROM pg_stat_activity JOIN pg_locks USING (pid)
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND usesysid IS NOT NULL
        AND virtualxid = virtualtransaction AND age(backend_xmin) >= age(unseen)
    -- A standby's are known only under hot_standby_feedback. Otherwise the swap cancels them.
    UNION ALL
    SELECT pid::text, format('the standby of process %s', pid)
    FROM pg_stat_replication WHERE age(backend_xmin) >= age(unseen)
    UNION ALL
    SELECT slot_name::text, format('the standby of slot %I', slot_name)
    FROM pg_replication_slots WHERE slot_type = 'physical' AND age(xmin) >= age(unseen);
$$;
COMMENT ON FUNCTION _timeid.older_snapshots IS 'Internal: those that may not see a transaction';

CREATE FUNCTION _timeid.remaining_holders(unseen xid8, holders text[], round integer) RETURNS text[]
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    descriptions text;
BEGIN
    SELECT array_agg(holder), string_agg(description, ', ') INTO holders, descriptions
    FROM _timeid.older_snapshots(unseen::xid) WHERE holders = '{}' OR holder = ANY (holders);
    IF holders IS NOT NULL AND round % 600 = 40 THEN
        RAISE NOTICE 'waiting for the older snapshots of %', descriptions;
    END IF;
    RETURN holders;
END
$$;
COMMENT ON FUNCTION _timeid.remaining_holders IS
    'Internal: of those, or of all if none is given; NULL once they have gone';
