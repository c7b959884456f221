# Prometheus alert rules for the output of snowflake_metrics().
#
# The label `instance` must name the PostgreSQL server: one value for all of its databases and
# scrape jobs, and another for each other server. Relabel if your exporters do not give that.
# The counters are server-wide, so the rules take the greatest of a server's copies, not their sum.
groups:
  - name: timeid
    rules:
      - alert: SnowflakeClockSkewErrors
        expr: max by (instance) (increase(snowflake_clock_skew_errors_total[5m])) > 0
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instance }} refuses Snowflakes because its clock is behind'
          description: >-
            Correct the clock or wait. If it was ahead by mistake, see snowflake_reset_clock().

      # An overflow is a sleep of up to a millisecond, so 100 a second cost up to a tenth of one
      # connection's time. `for` is longer than the window, so that a short load stays quiet.
      - alert: SnowflakeSustainedOverflow
        expr: max by (instance) (rate(snowflake_sequence_overflows_total[5m])) > 100
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} keeps waiting for the next millisecond'
          description: >-
            Each worker id gives 1,024 Snowflakes a millisecond. Raise timeid.worker_count, into
            ids that no other server owns.

      # `for` lets a failover pass, where the old primary is seen until its next scrape. If one
      # Prometheus watches systems whose ids never meet, add their label to both `by` lists.
      - alert: SnowflakeWorkerIdShared
        expr: >-
          count by (region_id, worker_id) (
            group by (region_id, worker_id, instance) (snowflake_worker_info)
          ) > 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $value }} servers are worker {{ $labels.worker_id }} of region {{ $labels.region_id }}
          description: >-
            They can issue the same Snowflake. Find them in snowflake_worker_info, and give each a
            timeid.worker_id of its own.

      - alert: SnowflakeHorizonHeldBack
        expr: max by (instance) (snowflake_horizon_age_seconds) > 300
        labels:
          severity: warning
        annotations:
          summary: 'The horizon is held back on {{ $labels.instance }}'
          description: >-
            Readers that follow it see no newer row. Look in snowflake_horizon_holders(); if that
            is empty, the clock has gone back.
