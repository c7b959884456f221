-- Monitoring.

CREATE FUNCTION @extschema@.snowflake_read_stats(
    OUT ids_generated bigint, OUT sequence_overflows bigint, OUT clock_skew_errors bigint,
    OUT since timestamptz)
    LANGUAGE c VOLATILE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'timeid_snowflake_stats';
COMMENT ON FUNCTION @extschema@.snowflake_read_stats() IS
    'The row behind the view snowflake_stats';

CREATE VIEW @extschema@.snowflake_stats AS SELECT * FROM @extschema@.snowflake_read_stats();
COMMENT ON VIEW @extschema@.snowflake_stats IS 'Server-wide counters of the Snowflake generator';

CREATE FUNCTION @extschema@.snowflake_metrics() RETURNS text
    LANGUAGE c VOLATILE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'timeid_snowflake_metrics';
COMMENT ON FUNCTION @extschema@.snowflake_metrics() IS
    'The Snowflake counters and worker ids, in the Prometheus text format';

