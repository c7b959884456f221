-- Leases on worker ids, for applications that generate Snowflakes themselves.

COMMENT ON TABLE _timeid.snowflake_worker_leases IS 'Internal: the latest lease on each worker id';

CREATE VIEW @extschema@.snowflake_worker_leases AS
    SELECT worker_id, holder, expires_at FROM _timeid.snowflake_worker_leases;
COMMENT ON VIEW @extschema@.snowflake_worker_leases IS 'The latest lease on each worker id';

CREATE TRIGGER read_only INSTEAD OF INSERT OR UPDATE OR DELETE
    ON @extschema@.snowflake_worker_leases FOR EACH ROW EXECUTE FUNCTION _timeid.refuse_write();

CREATE FUNCTION @extschema@.snowflake_worker_acquire(holder text, ttl interval) RETURNS integer
    LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_snowflake_worker_acquire_0_2';
COMMENT ON FUNCTION @extschema@.snowflake_worker_acquire(text, interval) IS
    'Leases a worker id that neither the server nor another holder has';

CREATE FUNCTION @extschema@.snowflake_worker_renew(worker_id integer, holder text, ttl interval)
    RETURNS timestamptz
    LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_snowflake_worker_renew_0_2';
COMMENT ON FUNCTION @extschema@.snowflake_worker_renew(integer, text, interval) IS
    'Extends a lease that is still held, and returns its expiry';

CREATE FUNCTION @extschema@.snowflake_worker_release(worker_id integer, holder text) RETURNS boolean
    LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'timeid_snowflake_worker_release_0_2';
COMMENT ON FUNCTION @extschema@.snowflake_worker_release(integer, text) IS
    'Ends a lease now; false if it was not held';

