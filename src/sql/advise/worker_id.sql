-- Snowflakes without a worker id that is theirs alone.

CREATE FUNCTION _timeid.stored_worker_ids() RETURNS SETOF text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE
        WHEN setrole = 0 AND setdatabase = 0 THEN 'ROLE ALL'
        WHEN setrole = 0 THEN format('DATABASE %I', datname)
        WHEN setdatabase = 0 THEN format('ROLE %s', setrole::regrole)
        ELSE format('ROLE %s IN DATABASE %I', setrole::regrole, datname) END
    FROM pg_db_role_setting LEFT JOIN pg_database ON oid = setdatabase, unnest(setconfig) item
    WHERE lower(split_part(item, '=', 1)) = 'timeid.worker_id'
        AND (setdatabase = 0 OR datname = current_database())
$$;
COMMENT ON FUNCTION _timeid.stored_worker_ids IS
    'Internal: what the ALTER command that stored each names';

CREATE FUNCTION _timeid.advise_on_worker_id(columns _timeid.table_column[])
    RETURNS TABLE (relation regclass, column_name name, finding text, advice text)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    hint text;
BEGIN
    BEGIN
        -- The role that writes may have a worker id that the caller lacks.
        IF (_timeid.snowflake_config()).source = 'default'
            AND NOT EXISTS (SELECT FROM _timeid.stored_worker_ids()) THEN
            advice := 'The server has chosen its own, as one other server in 512 would. '
                'Set timeid.worker_id in postgresql.conf to a number that no other server has, '
                'and reload, if several make ids for the same data.';
        END IF;
    EXCEPTION WHEN object_not_in_prerequisite_state THEN
        GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
        advice := format('snowflake_next() fails: %s. %s', SQLERRM, hint);
    END;
    RETURN QUERY SELECT rel, name, 'no worker id', advice FROM unnest(columns)
    WHERE NOT is_in_partition AND 'snowflake' = ANY (calls) AND advice IS NOT NULL;
END
$$;
COMMENT ON FUNCTION _timeid.advise_on_worker_id IS 'Internal: a finding';

