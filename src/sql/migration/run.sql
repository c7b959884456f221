-- Online migration: the two procedures that a plan calls. Both give way to the application: for a
-- lock that stops writers they wait only briefly, within deadlock_timeout, and then try again.

CREATE PROCEDURE _timeid.alter(tables regclass[], script text, guard text DEFAULT NULL)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
    SET lock_timeout = '10s' SET client_min_messages = warning
AS $$
DECLARE
    give_up_at timestamptz;
    deadline timestamptz;
    direction integer;
    rel regclass;
BEGIN
    -- This lock stops no writer. Waiting for it makes autovacuum yield, and holding it keeps other
    -- DDL from spoiling what the guard has checked.
    EXECUTE format('LOCK %s IN SHARE UPDATE EXCLUSIVE MODE', array_to_string(tables, ', '));
    IF guard IS NOT NULL THEN
        EXECUTE guard;
    END IF;

    give_up_at := clock_timestamp() + interval '15 s';
    LOOP
        BEGIN
            -- Writers queue behind a waiting lock, so all the tables share one short deadline. It
            -- varies, as does their order: a fixed choice could always lose to the application's.
            deadline := clock_timestamp() + interval '1 ms' * (30 + 420 * random() ^ 2);
            direction := sign(random() - 0.5);
            FOR rel IN
                SELECT t FROM unnest(tables) WITH ORDINALITY u (t, n) ORDER BY n * direction
            LOOP
                PERFORM set_config('lock_timeout', greatest(
                    ceil(1000 * date_part('epoch', deadline - clock_timestamp())), 1)::text, true);
                EXECUTE format('LOCK %s IN ACCESS EXCLUSIVE MODE', rel);
            END LOOP;
            EXECUTE script;
            RETURN;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            IF clock_timestamp() > give_up_at THEN
                RAISE lock_not_available USING
                    MESSAGE = format('could not lock %s', array_to_string(tables, ', ')),
                    DETAIL = 'Nothing was changed.',
                    HINT = 'Look for a long transaction in pg_stat_activity, and plan again.';
            END IF;
        END;
        PERFORM pg_sleep(0.05 + 0.1 * random());
    END LOOP;
END
$$;
COMMENT ON PROCEDURE _timeid.alter(regclass[], text, text) IS
    'Internal: runs a script in one transaction, with the tables locked for as short as can be';

-- This one and the next keep the caller's search_path, which the table's own constraints may need.
CREATE FUNCTION _timeid.backfill_pages(rel regclass, assignments text, unfilled text,
                                                   first_page bigint, pages bigint,
                                                   OUT filled bigint, OUT held_the_table boolean)
    LANGUAGE plpgsql STRICT SET lock_timeout = '10s' SET enable_seqscan = off SET jit = off
AS $$
DECLARE
    disable text;
    enable text;
BEGIN
    EXECUTE format('LOCK %s IN SHARE UPDATE EXCLUSIVE MODE', rel);

    -- The rows do not change for the application, so its triggers must not stamp or audit them.
    -- They are back before the commit: no other transaction ever sees them off.
    SELECT string_agg(format('DISABLE TRIGGER %I', tgname), ', '),
           string_agg(format('ENABLE %s TRIGGER %I',
                             CASE tgenabled WHEN 'A' THEN 'ALWAYS' END, tgname), ', ')
    INTO disable, enable
    FROM pg_catalog.pg_trigger
    WHERE tgrelid = rel AND NOT tgisinternal AND tgenabled IN ('O', 'A')
        AND tgname !~ '^[!~]timeid_'
        AND tgtype & 16 <> 0 AND tgattr::text = '';  -- on UPDATE of any column
    held_the_table := disable IS NOT NULL;
    IF held_the_table THEN
        PERFORM set_config('lock_timeout', '500', true);
        EXECUTE format('ALTER TABLE %s %s', rel, disable);
    END IF;
    PERFORM set_config('lock_timeout', '100', true);

    -- PostgreSQL 13 cannot scan a range of ctids, only a list.
    EXECUTE format('UPDATE ONLY %s t SET %s WHERE (%s) AND %s', rel, assignments, unfilled, CASE
        WHEN current_setting('server_version_num')::integer >= 140000
            THEN format('t.ctid >= ''(%s,0)'' AND t.ctid < ''(%s,0)''',
                        first_page, first_page + pages)
        ELSE format('t.ctid = ANY (ARRAY(SELECT format(''(%%s,%%s)'', page, item)::tid '
                    'FROM generate_series(%s, %s) page, generate_series(1, %s) item))',
                    first_page, first_page + pages - 1, current_setting('block_size')::integer / 28)
        END);
    GET DIAGNOSTICS filled = ROW_COUNT;

    IF held_the_table THEN
        SET CONSTRAINTS ALL IMMEDIATE;
        EXECUTE format('ALTER TABLE %s %s', rel, enable);
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.backfill_pages(regclass, text, text, bigint, bigint) IS
    'Internal: one batch of a backfill';

-- By page, which needs no index and reads the table once. A row that moves meanwhile was updated,
-- and so filled by the trigger.
CREATE PROCEDURE _timeid.backfill(rel regclass, columns name[], assignments text,
                                              unfilled text)
    LANGUAGE plpgsql
AS $$
DECLARE
    total constant bigint := pg_relation_size(rel) / current_setting('block_size')::integer;
    started constant timestamptz := clock_timestamp();
    batch_started timestamptz;
    report_at timestamptz := started;
    done bigint := 0;
    pages bigint := 4;
    filled bigint := 0;
    filled_now bigint;
    held_the_table boolean;
    last_progress timestamptz := started;
    already_done bigint := 0;  -- pages that an earlier run filled, which say nothing of the pace
BEGIN
    WHILE done < total LOOP
        batch_started := clock_timestamp();
        BEGIN
            SELECT * INTO filled_now, held_the_table
            FROM _timeid.backfill_pages(rel, assignments, unfilled, done, pages);
        EXCEPTION WHEN lock_not_available OR deadlock_detected OR serialization_failure THEN
            filled_now := NULL;
        END;
        COMMIT;

        IF filled_now IS NULL AND clock_timestamp() > last_progress + interval '1 min' THEN
            RAISE lock_not_available USING
                MESSAGE = format('could not get on with the backfill of %s for a minute', rel),
                HINT = 'Look for a long transaction in pg_stat_activity, and plan again.';
        ELSIF filled_now IS NULL THEN
            pages := greatest(pages / 2, 1);
            PERFORM pg_sleep_for(clock_timestamp() - batch_started);
        ELSE
            done := least(done + pages, total);
            filled := filled + filled_now;
            already_done := CASE filled WHEN 0 THEN done ELSE already_done END;
            -- A writer may wait for a whole batch, so keep one near a tenth of a second. Pages with
            -- nothing to fill are quick, and no reason to grow.
            IF clock_timestamp() - batch_started > interval '150 ms' THEN
                pages := greatest(pages / 2, 1);
            ELSIF clock_timestamp() - batch_started < interval '50 ms' AND filled_now > 0 THEN
                pages := least(pages * 2, 64);
            END IF;
            IF held_the_table THEN
                PERFORM pg_sleep_for(clock_timestamp() - batch_started);  -- the writers' turn
            END IF;
            last_progress := clock_timestamp();
        END IF;

        IF clock_timestamp() >= report_at OR done = total THEN
            RAISE NOTICE '%: % done, % rows filled, % remaining%',
                rel, 100 * done / total || '%', filled,
                coalesce('about ' || date_trunc('second', (clock_timestamp() - started)
                    * (total - done) / nullif(done - already_done, 0)), 'unknown time'),
                CASE WHEN filled_now IS NULL THEN '; waiting for a lock' ELSE '' END;
            report_at := clock_timestamp() + interval '5 s';
        END IF;
    END LOOP;

    -- Here, not as a step that could be run without this one: it is the proof of a whole pass.
    EXECUTE (SELECT format('ANALYZE %s (%s); ALTER TABLE %1$s %3$s', rel,
                           string_agg(quote_ident(c), ', '),
                           string_agg(format('VALIDATE CONSTRAINT %I', c), ', '))
             FROM unnest(columns) c);
END
$$;
COMMENT ON PROCEDURE _timeid.backfill(regclass, name[], text, text) IS
    'Internal: fills the new columns of a table in committed batches, reporting its progress';

