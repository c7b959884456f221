-- The steps that remain of a rewrite.

CREATE FUNCTION _timeid.remaining_later_steps(tbl regclass, steps jsonb)
    RETURNS TABLE (purpose text, statement text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT value ->> 'purpose',
           format('CALL _timeid.finish(%L, %s)', tbl, _timeid.quote(value ->> 'purpose'))
    FROM jsonb_array_elements(steps)
$$;
COMMENT ON FUNCTION _timeid.remaining_later_steps IS 'Internal: the steps after the swap';

-- Asking for a plan must not wait. Its first step rehearses in any case.
CREATE FUNCTION _timeid.rehearse_if_free(rewrite _timeid.rewrite) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF NOT current_setting('transaction_read_only')::boolean THEN
        PERFORM _timeid.rehearse(rewrite, _timeid.new_prefix(rewrite.tbl), waits => false);
    END IF;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
    RETURN;
END
$$;
COMMENT ON FUNCTION _timeid.rehearse_if_free IS 'Internal: refuses now what the first step would';

CREATE FUNCTION _timeid.remaining_steps(tbl regclass, request jsonb, rewrite _timeid.rewrite)
    RETURNS TABLE (purpose text, statement text)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    state _timeid.rewrite_state := _timeid.read_state(tbl);
BEGIN
    IF state.view IS NOT NULL
        AND (state.request <> request OR NOT _timeid.is_current(state, rewrite)) THEN
        RETURN QUERY SELECT 'remove the copies, which a change has made out of date',
                            format('CALL _timeid.undo(%L)', tbl);
        state := NULL;
    END IF;

    RETURN QUERY
    SELECT 'add empty copies, and triggers that log changes',
           format('CALL _timeid.prepare(%L, %L)', tbl, request)
    WHERE state.view IS NULL
    UNION ALL
    SELECT format('copy %s, and build its indexes', source),
           format('CALL _timeid.copy(%L, %L)', tbl, source)
    FROM unnest(rewrite.tables) WHERE (state.filled ? source::oid::text) IS NOT TRUE
    UNION ALL
    SELECT 'catch up, have writers keep the copies current, and wait for older snapshots',
           format('CALL _timeid.follow(%L)', tbl)
    WHERE rewrite.tables <> '{}' AND (state.follows IS NOT TRUE OR state.unseen_xid IS NOT NULL)
    UNION ALL
    SELECT 'swap: ' || rewrite.summary,
           format('CALL _timeid.swap(%L, %s)', tbl,
                  _timeid.quote(_timeid.script(rewrite, 'drop', 'finish')))
    UNION ALL
    SELECT * FROM _timeid.remaining_later_steps(tbl, _timeid.later_steps(rewrite));
END
$$;
COMMENT ON FUNCTION _timeid.remaining_steps IS 'Internal: statements that each run on their own';

