-- Locks that stop writers. A step waits for them only briefly, within deadlock_timeout, and then
-- lets the application through and tries again.

CREATE FUNCTION _timeid.try_locks(rels regclass[], patience interval) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = 1
AS $$
DECLARE
    -- Writers queue behind a waiting lock, so all share one deadline.
    deadline constant timestamptz := clock_timestamp() + patience;
    -- A fixed order could always lose to the application's.
    direction constant integer := sign(random() - 0.5);
    command text;
BEGIN
    FOR command IN
        -- LOCK would take all the tables under a view, and does not take a materialized one.
        SELECT CASE WHEN relkind IN ('v', 'm') THEN format('ALTER TABLE %s OWNER TO %s', rel, relowner::regrole)
                    ELSE format('LOCK ONLY %s IN ACCESS EXCLUSIVE MODE', rel) END
        FROM unnest(rels) WITH ORDINALITY listed (rel, place) JOIN pg_class ON oid = rel
        ORDER BY relkind IN ('r', 'p'), place * direction
    LOOP
        PERFORM set_config('lock_timeout', greatest(
            ceil(1000 * date_part('epoch', deadline - clock_timestamp())), 1)::text, true);
        EXECUTE command;
    END LOOP;
    RETURN true;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
    RETURN false;
END
$$;
COMMENT ON FUNCTION _timeid.try_locks IS 'Internal: takes all the exclusive locks, or none';

CREATE FUNCTION _timeid.take_locks(rels regclass[]) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '10s'
AS $$
DECLARE
    give_up_at timestamptz;
BEGIN
    -- This lock stops no writer. Waiting for it makes autovacuum yield.
    EXECUTE coalesce((SELECT 'LOCK ' || string_agg('ONLY ' || oid::regclass, ', ') || ' IN SHARE UPDATE EXCLUSIVE MODE'
                      FROM pg_class WHERE oid = ANY (rels) AND relkind IN ('r', 'p')), '');
    give_up_at := clock_timestamp() + interval '15 s';
    WHILE NOT _timeid.try_locks(rels, interval '1 ms' * (30 + 370 * random() ^ 2)) LOOP
        IF clock_timestamp() > give_up_at THEN
            RAISE lock_not_available USING
                MESSAGE = format('could not lock %s', array_to_string(rels, ', ')),
                DETAIL = 'Nothing was changed.',
                HINT = 'Look for a long transaction in pg_stat_activity, and plan again.';
        END IF;
        PERFORM pg_sleep(0.05 + 0.1 * random());
    END LOOP;
END
$$;
COMMENT ON FUNCTION _timeid.take_locks IS 'Internal: locks relations, and holds up nobody for long';

