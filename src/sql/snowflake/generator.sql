-- Snowflakes.

COMMENT ON SEQUENCE _timeid.snowflake_fence IS 'Internal: the fence; only timeid may change it';

CREATE VIEW @extschema@.snowflake_fence AS
    SELECT last_value, log_cnt, is_called FROM _timeid.snowflake_fence;
COMMENT ON VIEW @extschema@.snowflake_fence IS
    'The time up to which this database has reserved Snowflakes';

CREATE FUNCTION @extschema@.snowflake_next() RETURNS bigint
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'timeid_snowflake_next_0_2';
COMMENT ON FUNCTION @extschema@.snowflake_next() IS
    'A new Snowflake';

CREATE FUNCTION @extschema@.snowflake_lastval() RETURNS bigint
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'timeid_snowflake_lastval';
COMMENT ON FUNCTION @extschema@.snowflake_lastval() IS
    'The last Snowflake issued to this connection';

CREATE FUNCTION @extschema@.snowflake_make(
    t timestamptz, region_id integer, worker_id integer, sequence integer) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_snowflake_make';
COMMENT ON FUNCTION @extschema@.snowflake_make(timestamptz, integer, integer, integer) IS
    'A Snowflake from its parts';

CREATE FUNCTION @extschema@.snowflake_min(t timestamptz) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_snowflake_min';
COMMENT ON FUNCTION @extschema@.snowflake_min(timestamptz) IS
    'The least Snowflake of a millisecond';

CREATE FUNCTION @extschema@.snowflake_max(t timestamptz) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'timeid_snowflake_max';
COMMENT ON FUNCTION @extschema@.snowflake_max(timestamptz) IS
    'The greatest Snowflake of a millisecond';

CREATE FUNCTION @extschema@.snowflake_config(
    OUT region_id integer, OUT worker_id integer, OUT worker_count integer, OUT source text)
    LANGUAGE c STABLE PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'timeid_snowflake_config';
COMMENT ON FUNCTION @extschema@.snowflake_config() IS
    'The region and worker ids in force, and where the worker id came from';

CREATE FUNCTION @extschema@.snowflake_advance(id bigint) RETURNS void
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME', 'timeid_snowflake_advance_0_2';
COMMENT ON FUNCTION @extschema@.snowflake_advance(bigint) IS
    'Makes every later Snowflake greater than this one';

CREATE FUNCTION @extschema@.snowflake_reset_clock() RETURNS timestamptz
    LANGUAGE c VOLATILE STRICT PARALLEL UNSAFE AS 'MODULE_PATHNAME',
        'timeid_snowflake_reset_clock_0_2';
COMMENT ON FUNCTION @extschema@.snowflake_reset_clock() IS
    'Abandons the time reached while the clock was ahead; ids of that time may be issued again';

