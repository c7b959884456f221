# The series of snowflake_metrics() and timeid_metrics(), for postgres_exporter's --extend.query-path.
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

timeid_sequence:
  master: true
  query: |
    SELECT found[1] AS datname, found[2] AS schemaname, found[3] AS relname, found[4] AS attname,
           found[5]::float8 AS unreadable
    FROM regexp_matches(timeid_metrics(), '^timeid_sequence_unreadable.datname="(.*)",'
         'schemaname="(.*)",relname="(.*)",attname="(.*)". (.*)', 'gn') AS found
  metrics:
    - datname: {usage: LABEL, description: Database}
    - schemaname: {usage: LABEL, description: Schema}
    - relname: {usage: LABEL, description: Table}
    - attname: {usage: LABEL, description: Column}
    - unreadable: {usage: GAUGE, description: A counter that this role could not read}

timeid_sequence_used:
  master: true
  query: |
    SELECT found[1] AS datname, found[2] AS schemaname, found[3] AS relname, found[4] AS attname,
           found[5]::float8 AS ratio
    FROM regexp_matches(timeid_metrics(), '^timeid_sequence_used_ratio.datname="(.*)",'
         'schemaname="(.*)",relname="(.*)",attname="(.*)". (.*)', 'gn') AS found
  metrics:
    - datname: {usage: LABEL, description: Database}
    - schemaname: {usage: LABEL, description: Schema}
    - relname: {usage: LABEL, description: Table}
    - attname: {usage: LABEL, description: Column}
    - ratio: {usage: GAUGE, description: The share of its range that a counter has used}

timeid_partitions_left:
  master: true
  query: |
    SELECT found[1] AS datname, found[2] AS schemaname, found[3] AS relname, found[4] AS attname,
           found[5]::float8 AS seconds
    FROM regexp_matches(timeid_metrics(), '^timeid_partitions_left_seconds.datname="(.*)",'
         'schemaname="(.*)",relname="(.*)",attname="(.*)". (.*)', 'gn') AS found
  metrics:
    - datname: {usage: LABEL, description: Database}
    - schemaname: {usage: LABEL, description: Schema}
    - relname: {usage: LABEL, description: Table}
    - attname: {usage: LABEL, description: Column}
    - seconds: {usage: GAUGE, description: The time until a new row finds no partition}

timeid_partitions_step:
  master: true
  query: |
    SELECT found[1] AS datname, found[2] AS schemaname, found[3] AS relname, found[4] AS attname,
           found[5]::float8 AS seconds
    FROM regexp_matches(timeid_metrics(), '^timeid_partitions_step_seconds.datname="(.*)",'
         'schemaname="(.*)",relname="(.*)",attname="(.*)". (.*)', 'gn') AS found
  metrics:
    - datname: {usage: LABEL, description: Database}
    - schemaname: {usage: LABEL, description: Schema}
    - relname: {usage: LABEL, description: Table}
    - attname: {usage: LABEL, description: Column}
    - seconds: {usage: GAUGE, description: The time that the last partition covers}

timeid_plan:
  master: true
  query: |
    SELECT current_database() AS datname, nspname AS schemaname, relname,
           round(date_part('epoch', now() - started)) AS age_seconds,
           copy_bytes + log_bytes AS bytes,
           (NOT is_running AND step <> 'swap')::integer AS interrupted
    FROM timeid_progress() JOIN pg_class ON pg_class.oid = relation
    JOIN pg_namespace ON pg_namespace.oid = relnamespace
  metrics:
    - datname: {usage: LABEL, description: Database}
    - schemaname: {usage: LABEL, description: Schema}
    - relname: {usage: LABEL, description: Table}
    - age_seconds: {usage: GAUGE, description: The time since an unfinished plan began}
    - bytes: {usage: GAUGE, description: The disk that its copies and logs take}
    - interrupted: {usage: GAUGE, description: Neither running nor waiting for its swap}
