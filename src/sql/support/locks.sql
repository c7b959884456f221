-- Locks that stop writers. A step waits for them only briefly, within deadlock_timeout, and then
-- lets the application through and tries again.

CREATE FUNCTION _timeid.lock_relation(rel regclass, is_exclusive boolean) RETURNS void
    LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_lock_relation';
COMMENT ON FUNCTION _timeid.lock_relation IS 'Internal: locks a relation of any kind, and no other';

CREATE FUNCTION _timeid.try_locks(rels regclass[], patience interval) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = 1
AS $$
DECLARE
    -- Writers queue behind a waiting lock, so all share one deadline.
    deadline constant timestamptz := clock_timestamp() + patience;
    -- A fixed order could always lose to the application's.
    direction constant integer := sign(random() - 0.5);
    rel regclass;
BEGIN
    FOR rel IN
        -- As a statement does: views, then parents, then tables, then what those lead to.
        SELECT oid FROM pg_class WHERE oid = ANY (rels) AND pg_has_role(relowner, 'USAGE')
        ORDER BY relkind = 'S' OR relrewrite <> 0, relkind <> 'v', relispartition,
                 oid::bigint * direction
    LOOP
        PERFORM set_config('lock_timeout', greatest(
            ceil(1000 * date_part('epoch', deadline - clock_timestamp())), 1)::text, true);
        PERFORM _timeid.lock_relation(rel, is_exclusive => true);
    END LOOP;
    RETURN true;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
    RETURN false;
END
$$;
COMMENT ON FUNCTION _timeid.try_locks IS 'Internal: takes all the exclusive locks, or none';

CREATE FUNCTION _timeid.take_locks(rels regclass[], patience interval DEFAULT '15 s') RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '10s'
AS $$
DECLARE
    give_up_at timestamptz;
BEGIN
    -- This lock stops no writer. Waiting for it makes autovacuum yield.
    PERFORM _timeid.lock_relation(oid, is_exclusive => false)
    FROM pg_class
    WHERE oid = ANY (rels) AND relkind IN ('r', 'p', 'm') AND pg_has_role(relowner, 'USAGE');

    give_up_at := clock_timestamp() + patience;
    WHILE NOT _timeid.try_locks(rels, interval '1 ms' * (30 + 270 * random() ^ 2)) LOOP
        IF clock_timestamp() > give_up_at THEN
            RAISE lock_not_available USING
                MESSAGE = 'could not lock ' || (
                    SELECT string_agg(oid::regclass::text, ', ') FROM pg_class
                    WHERE oid = ANY (rels) AND relrewrite = 0),
                DETAIL = 'What needed the locks was not done.',
                HINT = 'Look for a long transaction in pg_stat_activity, and try again.';
        END IF;
        PERFORM pg_sleep(0.05 + 0.1 * random());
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

-- A procedure that commits cannot fix its search_path. So each of those qualifies every name, and
-- uses no operator.
CREATE PROCEDURE _timeid.use_read_committed() LANGUAGE plpgsql
AS $$
BEGIN
    IF NOT _timeid.is_read_committed() THEN
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    END IF;
END
$$;
COMMENT ON PROCEDURE _timeid.use_read_committed IS
    'Internal: for a step that must see what its locks waited for';

