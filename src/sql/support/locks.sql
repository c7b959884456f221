-- Locks that stop clients. Those queue behind a lock that is waited for, so an attempt is brief,
-- and then lets them through. Only where no brief one can succeed does it last longer.

CREATE FUNCTION _timeid.lock_relation(rel regclass, stops_clients boolean) RETURNS void
    LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_lock_relation';
COMMENT ON FUNCTION _timeid.lock_relation IS 'Internal: locks a relation of any kind, and no other';

CREATE FUNCTION _timeid.lock_out_writers(rel regclass) RETURNS void
    LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_lock_out_writers';
COMMENT ON FUNCTION _timeid.lock_out_writers IS 'Internal: the same, but its readers carry on';

CREATE FUNCTION _timeid.is_tied_to_own_table(rel regclass) RETURNS boolean
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT EXISTS (
        SELECT FROM pg_constraint JOIN pg_class ON pg_class.oid IN (conrelid, confrelid)
        WHERE contype = 'f' AND rel IN (conrelid, confrelid) AND pg_has_role(relowner, 'USAGE'))
$$;
COMMENT ON FUNCTION _timeid.is_tied_to_own_table IS 'Internal: by a foreign key';

CREATE FUNCTION _timeid.holders_of(rels regclass[], spares_readers boolean)
    RETURNS TABLE (rel regclass, holder text, pid integer)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT relation::regclass, virtualtransaction, pid
    FROM pg_locks JOIN pg_database ON oid = database
    WHERE datname = current_database() AND relation = ANY (rels) AND granted
        AND pid IS DISTINCT FROM pg_backend_pid() AND mode <> 'SIReadLock'
        AND NOT (spares_readers AND mode IN ('AccessShareLock', 'RowShareLock'))
$$;
COMMENT ON FUNCTION _timeid.holders_of IS 'Internal: the transactions that are in the way';

CREATE FUNCTION _timeid.try_locks(rels regclass[], patience interval,
                                  spares_readers boolean DEFAULT false) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = 1
AS $$
DECLARE
    deadline constant timestamptz := clock_timestamp() + patience;
    -- A client that we wait for, and that comes to wait for us, is cancelled after this long.
    safe_wait constant interval := 0.7 * current_setting('deadlock_timeout')::interval;
    -- A fixed order could always lose to the application's.
    direction constant integer := sign(random() - 0.5);
    busiest regclass;
    checked_at timestamptz := clock_timestamp();
    wait interval := patience;
BEGIN
    -- A long wait is safe only for the first lock, when we hold nothing that a client could want.
    IF patience > safe_wait THEN
        SELECT rel INTO busiest
        FROM _timeid.holders_of(rels, spares_readers) JOIN pg_class ON oid = rel
        GROUP BY rel, relkind, relispartition
        ORDER BY count(DISTINCT holder) DESC, relkind <> 'v', relispartition LIMIT 1;
    END IF;
    rels := ARRAY(
        SELECT oid FROM pg_class WHERE oid = ANY (rels)
            AND (pg_has_role(relowner, 'USAGE') OR _timeid.is_tied_to_own_table(oid))
        -- As a statement does: views, then parents, then tables, then what those lead to.
        ORDER BY oid IS DISTINCT FROM busiest, relkind = 'S' OR relrewrite <> 0, relkind <> 'v',
                 relispartition, oid::bigint * direction);

    FOR place IN 1 .. cardinality(rels) LOOP
        IF clock_timestamp() - checked_at > safe_wait / 7 THEN
            checked_at := clock_timestamp();
            PERFORM FROM _timeid.holders_of(rels[place:], spares_readers)
            WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid));
            IF FOUND THEN
                RAISE deadlock_detected;
            END IF;
        END IF;
        PERFORM set_config('lock_timeout', greatest(ceil(1000 * date_part(
            'epoch', least(wait, deadline - clock_timestamp()))), 1)::text, true);
        IF spares_readers THEN
            PERFORM _timeid.lock_out_writers(rels[place]);
        ELSE
            PERFORM _timeid.lock_relation(rels[place], stops_clients => true);
        END IF;
        wait := safe_wait;
    END LOOP;
    RETURN true;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
    RETURN false;
END
$$;
COMMENT ON FUNCTION _timeid.try_locks IS 'Internal: takes all of them, or none';

CREATE FUNCTION _timeid.report_blockers(rels regclass[], blockers text[], spares_readers boolean)
    RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    found record;
BEGIN
    SELECT string_agg(DISTINCT coalesce('process ' || pid, 'a prepared transaction'), ', ') AS who,
           string_agg(DISTINCT rel::text, ', ') AS what
    INTO found FROM _timeid.holders_of(rels, spares_readers) WHERE holder = ANY (blockers);
    RAISE lock_not_available USING
        MESSAGE = coalesce('could not lock ' || found.what || ', held by ' || found.who,
                           'could not lock ' || rels[1]),
        DETAIL = 'What needed the locks was not done.',
        HINT = CASE WHEN found.who IS NULL THEN 'Queries keep overlapping. Try at a quieter time.'
                    ELSE 'Wait for that transaction, or end it, and try again.' END;
END
$$;
COMMENT ON FUNCTION _timeid.report_blockers IS 'Internal: raises an error that names them';

CREATE FUNCTION _timeid.take_locks(rels regclass[], patience interval DEFAULT '15 s',
                                   spares_readers boolean DEFAULT false) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '10s'
AS $$
DECLARE
    give_up_at timestamptz;
    wait interval;
    long_wait interval := '0';
    blockers text[];  -- those that are left of all that were in the way at some time
    since timestamptz;
BEGIN
    -- This lock stops no writer. Waiting for it makes autovacuum yield.
    PERFORM _timeid.lock_relation(oid, stops_clients => false)
    FROM pg_class
    WHERE oid = ANY (rels) AND relkind IN ('r', 'p', 'm') AND pg_has_role(relowner, 'USAGE');

    give_up_at := clock_timestamp() + patience;
    WHILE NOT _timeid.try_locks(
        rels, coalesce(wait, interval '1 ms' * (30 + 270 * random() ^ 2)), spares_readers)
    LOOP
        wait := NULL;
        IF blockers IS NOT NULL THEN
            SELECT array_agg(holder) INTO blockers FROM _timeid.holders_of(rels, spares_readers)
            WHERE holder = ANY (blockers);
            -- All have ended, so their successors will too, and in about as long.
            IF blockers IS NULL AND clock_timestamp() - since < '5 s' THEN
                long_wait := least(greatest(1.5 * long_wait, 1.2 * (clock_timestamp() - since)),
                                   '4 s');
                wait := least(long_wait, give_up_at - clock_timestamp());
            END IF;
        END IF;
        IF clock_timestamp() > give_up_at THEN
            -- One that has only just come is not to blame.
            PERFORM _timeid.report_blockers(rels, CASE WHEN long_wait = '0'
                OR clock_timestamp() - since > '5 s' THEN blockers END, spares_readers);
        END IF;
        PERFORM pg_sleep(0.05 + 0.1 * random());
        IF blockers IS NULL THEN
            since := clock_timestamp();
            SELECT array_agg(holder) INTO blockers FROM _timeid.holders_of(rels, spares_readers);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION _timeid.take_locks IS 'Internal: locks relations, and holds up nobody for long';

CREATE FUNCTION _timeid.check_lock_count(count numeric, hint text) RETURNS void
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    room constant bigint := current_setting('max_locks_per_transaction')::bigint * (
        current_setting('max_connections')::bigint + current_setting('max_prepared_transactions')::bigint);
BEGIN
    IF count > room THEN
        RAISE program_limit_exceeded USING
            MESSAGE = 'too many partitions for one transaction',
            DETAIL = format('It would need about %s locks, and the server has room for %s.',
                            count, room),
            HINT = hint || ', or raise max_locks_per_transaction.';
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.check_lock_count IS
    'Internal: an error if others would run out of locks';

