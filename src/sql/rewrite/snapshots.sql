-- A snapshot from before the copies were complete would miss rows after the swap. So, like
-- CREATE INDEX CONCURRENTLY, a rewrite waits until there is none.

CREATE FUNCTION _timeid.older_snapshots(tbl regclass) RETURNS TABLE (holder text, description text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    unseen constant xid := (_timeid.read_state(tbl)).unseen_xid::xid8::xid;
BEGIN
    PERFORM pg_stat_clear_snapshot();
    RETURN QUERY
    SELECT virtualxid, format('process %s', pid)
    FROM pg_stat_activity JOIN pg_locks USING (pid)
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND usesysid IS NOT NULL
        AND virtualxid = virtualtransaction AND age(backend_xmin) >= age(unseen)
    -- A standby's are known only under hot_standby_feedback.
    UNION ALL
    SELECT pid::text, format('the standby of process %s', pid)
    FROM pg_stat_replication WHERE age(backend_xmin) >= age(unseen)
    UNION ALL
    SELECT slot_name::text, format('the standby of slot %I', slot_name)
    FROM pg_replication_slots WHERE active AND slot_type = 'physical' AND age(xmin) >= age(unseen);
END
$$;
COMMENT ON FUNCTION _timeid.older_snapshots IS
    'Internal: those that may not see the last change to the copies';

-- A snapshot that is taken later sees the change, though a long transaction may keep its xmin old.
CREATE FUNCTION _timeid.remaining_holders(tbl regclass, holders text[], round integer)
    RETURNS text[]
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    descriptions text;
BEGIN
    SELECT array_agg(holder), string_agg(description, ', ') INTO holders, descriptions
    FROM _timeid.older_snapshots(tbl) WHERE round = 0 OR holder = ANY (holders);
    IF holders IS NOT NULL THEN
        IF round % 600 = 40 THEN
            RAISE NOTICE 'waiting for the older snapshots of %', descriptions;
        END IF;
        PERFORM pg_sleep(0.05);
    END IF;
    RETURN holders;
END
$$;
COMMENT ON FUNCTION _timeid.remaining_holders IS
    'Internal: waits a moment; NULL once all have gone';

CREATE FUNCTION _timeid.mark_seen(tbl regclass, xid text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    state _timeid.rewrite_state := _timeid.lock_state(tbl);
BEGIN
    IF state.unseen_xid = xid THEN
        state.unseen_xid := NULL;
        PERFORM _timeid.write_state(state);
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.mark_seen IS 'Internal: unless the copies have been changed again';

CREATE PROCEDURE _timeid.wait_for_older_snapshots(tbl regclass) LANGUAGE plpgsql
AS $$
DECLARE
    xid constant pg_catalog.text := (_timeid.read_state(tbl)).unseen_xid;
    holders pg_catalog.text[];
BEGIN
    FOR round IN 0 .. 2147483646 LOOP
        holders := _timeid.remaining_holders(tbl, holders, round);
        EXIT WHEN holders IS NULL;
        -- So that another rewrite need not wait for ours.
        COMMIT AND CHAIN;
    END LOOP;
    PERFORM _timeid.mark_seen(tbl, xid);
END
$$;
COMMENT ON PROCEDURE _timeid.wait_for_older_snapshots IS 'Internal: ends the step that follows';

