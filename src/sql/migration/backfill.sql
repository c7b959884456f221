-- One pass over each table, in committed batches, and then one over the doubts.
--
-- By page, which needs no index. A row that moves meanwhile was written, and so filled.

-- A pass shows that the twins are right only while the triggers have done their work ever since. A
-- trigger's xmin tells even if it was switched off and on again.
CREATE FUNCTION _timeid.proof(m _timeid.migration, rel regclass) RETURNS text
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN _timeid.digest(ARRAY(
        SELECT concat_ws(' ', m.blind_writes, relfilenode, ARRAY(
            SELECT xmin FROM pg_trigger
            WHERE oid IN (SELECT ours.oid FROM _timeid.sync_triggers(m, member) ours) ORDER BY oid))
        FROM unnest(ARRAY[rel, m.tbl, to_regclass(m.doubts)]) WITH ORDINALITY members (member, place)
        JOIN pg_class ON oid = member
        ORDER BY place)::text);
END
$$;
COMMENT ON FUNCTION _timeid.proof IS 'Internal: a hash of all that a finished pass relies on';

CREATE FUNCTION _timeid.backfill_actions(m _timeid.migration) RETURNS SETOF _timeid.action
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    WITH renewed AS MATERIALIZED (
        SELECT rel FROM _timeid.sync_actions(m) WHERE stage = 'prepare'
    ), unproven AS (
        SELECT rel FROM _timeid.moved(m) WHERE has_rows GROUP BY rel, host
        HAVING m.recorded IS NULL OR host IN (TABLE renewed) OR m.tbl IN (TABLE renewed)
            OR m.recorded ->> ('filled ' || rel::oid) IS DISTINCT FROM _timeid.proof(m, rel)
    )
    SELECT 'backfill'::_timeid.stage, (rel <> m.tbl)::integer, rel::text, rel, format('backfill %s', rel),
           ARRAY[format('CALL _timeid.backfill(%L, %L)', m.tbl, rel)]
    FROM unproven
    UNION ALL
    SELECT 'settle', 0, NULL, NULL, 'look up again the links that were written before their rows',
           ARRAY[format('CALL _timeid.settle(%L)', m.tbl)]
    WHERE NOT m.keeps_values AND cardinality(m.columns) > 1
        AND (EXISTS (TABLE unproven) OR NOT m.recorded ? 'settled')
$$;
COMMENT ON FUNCTION _timeid.backfill_actions IS 'Internal: the passes that remain';

CREATE FUNCTION _timeid.begin_pass(tbl regclass, rel regclass, label text) RETURNS _timeid.pass
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    m constant _timeid.migration := _timeid.resume(tbl);
    twins constant text := (SELECT string_agg(quote_ident(twin), ', ') FROM _timeid.moved(m) c
                            WHERE c.rel = begin_pass.rel HAVING bool_and(has_twin));
    proof text;
BEGIN
    IF twins IS NULL THEN
        PERFORM _timeid.refuse_step(format('%s is not ready for its backfill', rel));
    END IF;
    -- Before the size, which a rewrite of the table would change.
    proof := _timeid.proof(m, rel);
    RETURN (
        label, ARRAY[tbl, rel], m.recorded, _timeid.fill_sql(m, rel),
        format('ANALYZE %s (%s); DELETE FROM %s WHERE (kind, rel) = (''filled'', %1$L::regclass) OR kind = ''settled''; %4$s',
               rel, twins, m.manifest, _timeid.record_sql(m, 'filled', rel, NULL, proof)),
        pg_relation_size(rel) / current_setting('block_size')::integer,
        0, 0, 4, 0, 0, clock_timestamp(), clock_timestamp(), clock_timestamp(), false)::_timeid.pass;
END
$$;
COMMENT ON FUNCTION _timeid.begin_pass IS 'Internal: the start of a backfill';

-- The rows of a page take turns. The first share has to move out, and makes room for most of the
-- others to be rewritten in place, which costs no index entries.
CREATE FUNCTION _timeid.fill_batch(pass _timeid.pass, OUT filled bigint, OUT is_last_round boolean)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off
    SET enable_seqscan = off SET lock_timeout = '100ms'
AS $$
DECLARE
    rounds constant integer := 3;
    schema text;
    twin text;
BEGIN
    PERFORM _timeid.load_index_expressions(rel) FROM unnest(pass.tables) rel;
    -- PostgreSQL 13 cannot scan a range of ctids, only a list, and then frees no room.
    IF current_setting('server_version_num')::integer < 140000 THEN
        is_last_round := true;
        EXECUTE format(pass.fill, 't.ctid = ANY ($1)') INTO filled USING ARRAY(
            SELECT format('(%s,%s)', page, item)::tid
            FROM generate_series(pass.done, pass.done + pass.pages - 1) page,
                 generate_series(1, current_setting('block_size')::integer / 28) item);
    ELSE
        is_last_round := pass.round = rounds - 1;
        EXECUTE format(pass.fill, 't.ctid >= $1 AND t.ctid < $2 AND (hashtid(t.ctid) & 1023) % $3 = $4')
            INTO filled USING format('(%s,0)', pass.done)::tid,
                              format('(%s,0)', pass.done + pass.pages)::tid, rounds, pass.round;
    END IF;
EXCEPTION
    WHEN lock_not_available OR deadlock_detected THEN
        filled := NULL;
    WHEN unique_violation THEN
        -- After writes with the triggers off, another row may still hold this one's value.
        GET STACKED DIAGNOSTICS schema = SCHEMA_NAME, twin = CONSTRAINT_NAME;
        IF NOT pass.recorded ? ('index ' || twin) THEN
            RAISE;
        END IF;
        EXECUTE format('DROP INDEX %I.%I', schema, twin);
        RAISE WARNING 'dropped %, which the next plan builds again', twin;
END
$$;
COMMENT ON FUNCTION _timeid.fill_batch IS 'Internal: one transaction of a backfill; NULL if it gave way';

CREATE FUNCTION _timeid.continue_pass(INOUT pass _timeid.pass)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    began constant timestamptz := clock_timestamp();
    batch record;
    took interval;
BEGIN
    IF pass.done >= pass.total THEN
        PERFORM _timeid.load_index_expressions(rel) FROM unnest(pass.tables) rel;
        EXECUTE pass.ending;
        pass.is_over := true;
        RETURN;
    END IF;

    batch := _timeid.fill_batch(pass);
    took := clock_timestamp() - began;
    IF batch.filled IS NULL AND began > pass.progressed + interval '1 min' THEN
        RAISE lock_not_available USING
            MESSAGE = format('could not get on with the backfill of %s for a minute', pass.label),
            HINT = 'Look for a long transaction in pg_stat_activity, and plan again.';
    ELSIF batch.filled IS NULL THEN
        pass.pages := greatest(pass.pages / 2, 1);
        PERFORM pg_sleep_for(took);
    ELSE
        pass.progressed := began;
        pass.filled := pass.filled + batch.filled;
        pass.round := CASE WHEN batch.is_last_round THEN 0 ELSE pass.round + 1 END;
        IF batch.is_last_round THEN
            pass.done := least(pass.done + pass.pages, pass.total);
            pass.idle := CASE pass.filled WHEN 0 THEN pass.done ELSE pass.idle END;
        END IF;
        -- A writer may wait for a whole batch. Pages with nothing to fill are no reason to grow.
        IF took > interval '150 ms' THEN
            pass.pages := greatest(pass.pages / 2, 1);
        ELSIF batch.is_last_round AND took < interval '25 ms' AND batch.filled > 0 THEN
            pass.pages := least(pass.pages * 2, 128);
        END IF;
    END IF;

    IF began > pass.reported + interval '5 s' OR pass.done = pass.total THEN
        RAISE NOTICE '%: % done, % rows filled, % remaining%',
            pass.label, 100 * pass.done / pass.total || '%', pass.filled,
            coalesce('about ' || date_trunc('second', (began - pass.started)
                * (pass.total - pass.done) / nullif(pass.done - pass.idle, 0)), 'unknown time'),
            CASE WHEN batch.filled IS NULL THEN '; waiting for a lock' ELSE '' END;
        pass.reported := began;
    END IF;
    -- A batch that a crash takes back is done again. The pass's end waits for the disk.
    PERFORM set_config('synchronous_commit', 'off', true);
END
$$;
COMMENT ON FUNCTION _timeid.continue_pass IS 'Internal: one batch, its pace and its report';

CREATE FUNCTION _timeid.settle_batch(m _timeid.migration, INOUT doubts_left bigint)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms'
AS $$
BEGIN
    IF doubts_left IS NULL THEN
        EXECUTE format('SELECT count(*) FROM %s WHERE NOT is_dormant', m.doubts) INTO doubts_left;
    END IF;
    BEGIN
        PERFORM _timeid.settle_doubts(m, 1000);
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
        NULL;  -- They are left to the swap.
    END;
    doubts_left := nullif(greatest(doubts_left - 1000, 0), 0);
    IF doubts_left IS NULL THEN
        EXECUTE _timeid.record_sql(m, 'settled', m.tbl, NULL);
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.settle_batch IS 'Internal: settles some doubts; NULL after the last';

-- A procedure that commits cannot fix its search_path. So these qualify every name, and use no
-- operator.

CREATE PROCEDURE _timeid.backfill(tbl regclass, rel regclass) LANGUAGE plpgsql
AS $$
DECLARE
    pass _timeid.pass := _timeid.begin_pass(tbl, rel, rel::pg_catalog.text);
BEGIN
    WHILE NOT pass.is_over LOOP
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
        pass := _timeid.continue_pass(pass);
    END LOOP;
END
$$;
COMMENT ON PROCEDURE _timeid.backfill IS 'Internal: fills the twins of one table, reporting progress';

CREATE PROCEDURE _timeid.settle(tbl regclass) LANGUAGE plpgsql
AS $$
DECLARE
    m constant _timeid.migration := _timeid.resume(tbl);
    doubts_left pg_catalog.int8;
BEGIN
    LOOP
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
        doubts_left := _timeid.settle_batch(m, doubts_left);
        EXIT WHEN doubts_left IS NULL;
    END LOOP;
END
$$;
COMMENT ON PROCEDURE _timeid.settle IS 'Internal: settles the doubts so far, to keep the swap short';

