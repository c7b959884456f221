-- The rehearsal runs the real statements, with no scan and no index build, and rolls them back. It
-- is PostgreSQL that knows whether `id < 10` suits a uuid, or the caller may drop a view.

CREATE FUNCTION _timeid.rehearse_index(statement text) RETURNS void
    LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_rehearse_index';
COMMENT ON FUNCTION _timeid.rehearse_index IS 'Internal: CREATE INDEX, for a transaction that rolls back';

CREATE FUNCTION _timeid.failures(actions _timeid.action[]) RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET check_function_bodies = off
    SET standard_conforming_strings = on SET client_min_messages = error SET lock_timeout = '100ms'
AS $$
DECLARE
    a _timeid.action;
    statement text;
    failures text[] := '{}';
BEGIN
    FOR a IN
        SELECT * FROM unnest(actions) WHERE stage = 'pretend'
        UNION ALL
        SELECT * FROM unnest(actions)
        WHERE stage IN ('index', 'constrain', 'drop', 'switch', 'attach', 'create') AND statements IS NOT NULL
    LOOP
        BEGIN
            FOREACH statement IN ARRAY array_remove(a.statements, NULL) LOOP
                IF a.stage = 'index' THEN
                    PERFORM _timeid.rehearse_index(statement);
                ELSE
                    EXECUTE statement;
                END IF;
            END LOOP;
        EXCEPTION
            WHEN lock_not_available OR deadlock_detected THEN
                RAISE;
            WHEN OTHERS THEN
                -- What is missing now is missing because of an earlier failure.
                IF failures = '{}' OR SQLSTATE NOT IN ('42P01', '42703', '42704', '42830', '2BP01') THEN
                    failures := failures || (_timeid.obstacle(a.object, 'cannot be carried over: ' || SQLERRM)).purpose;
                END IF;
        END;
    END LOOP;
    RETURN nullif(array_to_string(failures, E'\n'), '');
END
$$;
COMMENT ON FUNCTION _timeid.failures IS 'Internal: acts out a migration, and says what failed';

CREATE FUNCTION _timeid.rehearse(m _timeid.migration, actions _timeid.action[], waits boolean) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    locks constant regclass[] := _timeid.locks(actions, 'drop', 'undo');
    failures text;
BEGIN
    BEGIN
        IF waits THEN
            PERFORM _timeid.take_locks(locks);
        ELSIF NOT _timeid.try_locks(locks, '50 ms') THEN
            RETURN;
        END IF;
        IF m.recorded IS NOT NULL THEN
            EXECUTE _timeid.script(actions, 'unsync', 'undo');
            actions := _timeid.actions(_timeid.with_dependents(_timeid.discover(m.tbl, m.created_at, m.scheme)));
        END IF;
        failures := _timeid.failures(actions);
        RAISE SQLSTATE 'TI000';
    EXCEPTION
        WHEN SQLSTATE 'TI000' THEN
            NULL;
        WHEN insufficient_privilege THEN
            failures := format('You lack a right: %s.', SQLERRM);
        WHEN lock_not_available OR deadlock_detected THEN
            IF waits THEN
                RAISE;
            END IF;
    END;
    PERFORM _timeid.refuse(m.tbl, failures);
END
$$;
COMMENT ON FUNCTION _timeid.rehearse IS 'Internal: raises an error if a later step would fail';

-- Asking for a plan should neither wait nor take locks without need. Its first step rehearses in
-- any case.
CREATE FUNCTION _timeid.rehearse_if_free(m _timeid.migration, actions _timeid.action[]) RETURNS void
    LANGUAGE sql SET search_path = pg_catalog, pg_temp
AS $$
    SELECT _timeid.rehearse(m, actions, false)
    WHERE NOT current_setting('transaction_read_only')::boolean
        AND EXISTS (SELECT FROM unnest(actions) WHERE stage = 'prepare')
        AND EXISTS (
            SELECT FROM unnest(m.dependents) d
            WHERE NOT EXISTS (SELECT FROM pg_constraint
                              WHERE (tableoid, oid) = (catalog, d.oid) AND contype <> 'c')
                AND NOT EXISTS (SELECT FROM pg_attrdef
                                WHERE (tableoid, oid, adrelid) = (catalog, d.oid, m.tbl))
                AND NOT EXISTS (SELECT FROM pg_index JOIN pg_class ON oid = indexrelid
                                JOIN pg_am ON pg_am.oid = relam
                                WHERE (pg_class.tableoid, indexrelid, amname) = (catalog, d.oid, 'btree')
                                    AND indexprs IS NULL))
$$;
COMMENT ON FUNCTION _timeid.rehearse_if_free IS 'Internal: rehearses unless all dependents are plain keys';

