-- Following a table by its Snowflakes.

CREATE FUNCTION @extschema@.snowflake_horizon() RETURNS bigint
    LANGUAGE c STABLE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'timeid_snowflake_horizon';
COMMENT ON FUNCTION @extschema@.snowflake_horizon() IS
    'Every row with a smaller Snowflake that will ever commit is visible to this statement';

CREATE FUNCTION @extschema@.snowflake_horizon_holders()
    RETURNS TABLE (pid integer, prepared xid, since timestamptz)
    LANGUAGE c VOLATILE PARALLEL UNSAFE ROWS 10
    AS 'MODULE_PATHNAME', 'timeid_snowflake_horizon_holders';
COMMENT ON FUNCTION @extschema@.snowflake_horizon_holders() IS
    'The open transactions of this database that have drawn a Snowflake, and since when';

