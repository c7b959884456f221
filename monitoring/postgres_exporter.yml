# The series of snowflake_metrics(), as queries for postgres_exporter's --extend.query-path.
# It names a metric for its entry and column. `master` keeps a query to the database of the
# connection string, which must have the extension on its search path.
snowflake:
  master: true
  query: |
    SELECT ids_generated AS ids_generated_total, sequence_overflows AS sequence_overflows_total,
           clock_skew_errors AS clock_skew_errors_total
    FROM snowflake_stats
  metrics:
    - ids_generated_total: {usage: COUNTER, description: Snowflakes generated}
    - sequence_overflows_total: {usage: COUNTER, description: Sleeps in a full millisecond}
    - clock_skew_errors_total: {usage: COUNTER, description: Calls refused for a backward clock}

# These two read the text, so that they too have no rows on a standby.
snowflake_horizon:
  master: true
  query: |
    SELECT found[1]::bigint AS age_seconds
    FROM regexp_matches(snowflake_metrics(), '\nsnowflake_horizon_age_seconds (\S+)') AS found
  metrics:
    - age_seconds: {usage: GAUGE, description: How far the horizon is held back}

snowflake_worker:
  master: true
  query: |
    SELECT found[1] AS region_id, found[2] AS worker_id, 1 AS info
    FROM regexp_matches(snowflake_metrics(), 'region_id="(\d+)",worker_id="(\d+)"', 'g') AS found
  metrics:
    - region_id: {usage: LABEL, description: Region}
    - worker_id: {usage: LABEL, description: Worker id}
    - info: {usage: GAUGE, description: A worker id that this server owns}
