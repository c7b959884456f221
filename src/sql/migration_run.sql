-- Online migration: the two procedures that a plan calls. Both give way to the application: they
-- wait for a lock only briefly, well within deadlock_timeout, and then try again.

CREATE PROCEDURE @extschema@._timeid_alter(tables regclass[], script text, guard text DEFAULT NULL)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
    SET lock_timeout = '10s' SET client_min_messages = warning
AS $$
DECLARE
    give_up_at timestamptz;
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
            -- Writers queue behind a waiting lock. Patience and order vary, because a fixed choice
            -- could lose every time to the application's own order.
            PERFORM set_config(
                'lock_timeout', ceil((10 + 400 * random() ^ 2) / cardinality(tables))::text, true);
            EXECUTE format('LOCK %s IN ACCESS EXCLUSIVE MODE',
                           (SELECT string_agg(rel::text, ', ' ORDER BY random()) FROM unnest(tables) rel));
            EXECUTE script;
            RETURN;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            IF clock_timestamp() > give_up_at THEN
                RAISE lock_not_available USING
                    MESSAGE = format('could not lock %s', array_to_string(tables, ', ')),
                    DETAIL = 'Nothing was changed.',
                    HINT = 'Look for a long transaction in pg_stat_activity, and run the plan again.';
            END IF;
        END;
        PERFORM pg_sleep(0.05 + 0.1 * random());
    END LOOP;
END
$$;
COMMENT ON PROCEDURE @extschema@._timeid_alter(regclass[], text, text) IS
    'Internal: runs a script in one transaction, with the tables locked for as short as can be';

-- This one and the next keep the caller's search_path, which the table's own constraints may need.
CREATE FUNCTION @extschema@._timeid_backfill_pages(rel regclass, assignments text, unfilled text,
                                                   first_page bigint, pages bigint)
    RETURNS bigint LANGUAGE plpgsql STRICT SET lock_timeout = '10s' SET enable_seqscan = off SET jit = off
AS $$
DECLARE
    disable text;
    enable text;
    filled bigint;
BEGIN
    EXECUTE format('LOCK %s IN SHARE UPDATE EXCLUSIVE MODE', rel);
    PERFORM set_config('lock_timeout', '100', true);

    -- The rows do not change for the application, so its triggers must not stamp or audit them.
    -- They are back before the commit: no other transaction ever sees them off.
    SELECT string_agg(format('DISABLE TRIGGER %I', tgname), ', '),
           string_agg(format('ENABLE %s TRIGGER %I', CASE tgenabled WHEN 'A' THEN 'ALWAYS' END, tgname), ', ')
    INTO disable, enable
    FROM pg_catalog.pg_trigger
    WHERE tgrelid = rel AND NOT tgisinternal AND tgenabled IN ('O', 'A') AND tgname !~ '^[!~]timeid_'
        AND tgtype & 16 <> 0 AND tgattr::text = '';  -- on UPDATE of any column
    IF disable IS NOT NULL THEN
        EXECUTE format('ALTER TABLE %s %s', rel, disable);
    END IF;

    -- PostgreSQL 13 cannot scan a range of ctids, only a list.
    EXECUTE format('UPDATE ONLY %s t SET %s WHERE (%s) AND %s', rel, assignments, unfilled, CASE
        WHEN current_setting('server_version_num')::integer >= 140000
            THEN format('t.ctid >= ''(%s,0)'' AND t.ctid < ''(%s,0)''', first_page, first_page + pages)
        ELSE format('t.ctid = ANY (ARRAY(SELECT format(''(%%s,%%s)'', page, item)::tid '
                    'FROM generate_series(%s, %s) page, generate_series(1, %s) item))',
                    first_page, first_page + pages - 1, current_setting('block_size')::integer / 28)
        END);
    GET DIAGNOSTICS filled = ROW_COUNT;

    IF enable IS NOT NULL THEN
        SET CONSTRAINTS ALL IMMEDIATE;
        EXECUTE format('ALTER TABLE %s %s', rel, enable);
    END IF;
    RETURN filled;
END
$$;
COMMENT ON FUNCTION @extschema@._timeid_backfill_pages(regclass, text, text, bigint, bigint) IS
    'Internal: one batch of a backfill';

-- By page, which needs no index and reads the table once. A row that moves meanwhile was updated,
-- and so filled by the trigger.
CREATE PROCEDURE @extschema@._timeid_backfill(rel regclass, assignments text, unfilled text)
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
    already_done bigint := 0;  -- pages that an earlier run filled, which say nothing of the pace
BEGIN
    WHILE done < total LOOP
        batch_started := clock_timestamp();
        BEGIN
            filled_now := @extschema@._timeid_backfill_pages(rel, assignments, unfilled, done, pages);
        EXCEPTION WHEN lock_not_available OR deadlock_detected OR serialization_failure THEN
            filled_now := NULL;
        END;
        COMMIT;

        IF filled_now IS NULL THEN
            pages := greatest(pages / 2, 1);
            PERFORM pg_sleep(0.05);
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
        END IF;

        IF clock_timestamp() >= report_at OR done = total THEN
            RAISE NOTICE '%: % done, % rows filled, % remaining%', rel, 100 * done / total || '%', filled,
                coalesce('about ' || date_trunc('second', (clock_timestamp() - started) * (total - done)
                                                / nullif(done - already_done, 0)), 'unknown time'),
                CASE WHEN filled_now IS NULL THEN '; waiting for a lock' ELSE '' END;
            report_at := clock_timestamp() + interval '5 s';
        END IF;
    END LOOP;
END
$$;
COMMENT ON PROCEDURE @extschema@._timeid_backfill(regclass, text, text) IS
    'Internal: fills the new columns of a table in committed batches, reporting its progress';

