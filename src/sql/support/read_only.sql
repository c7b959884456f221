-- PostgreSQL would write through a view for anyone who was granted all tables of its schema.

CREATE FUNCTION _timeid.refuse_write() RETURNS trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE insufficient_privilege USING
        MESSAGE = format('view %I is read-only', TG_TABLE_NAME),
        HINT = 'Use snowflake_worker_acquire(), _renew() and _release().';
END
$$;
COMMENT ON FUNCTION _timeid.refuse_write IS 'Internal: keeps a view read-only';

