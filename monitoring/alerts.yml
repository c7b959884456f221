# Prometheus alert rules for the output of snowflake_metrics() and timeid_metrics().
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

      - alert: TimeidCounterRunningOut
        expr: timeid_sequence_used_ratio > 0.75
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.relname }}.{{ $labels.attname }} has used {{ $value | humanizePercentage }}
            of its range
          description: Inserts fail when it is used up. timeid_advise() says how to widen it.

      # `for` lets a lock pass.
      - alert: TimeidCountersUnreadable
        expr: count by (instance, datname) (timeid_sequence_unreadable)
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: '{{ $value }} counters of {{ $labels.datname }} are not watched'
          description: Call timeid_advise() as the scraper's role. It lists the grants that it needs.

      # Within one step, or three days if that is less.
      - alert: TimeidPartitionsRunningOut
        expr: timeid_partitions_left_seconds <= clamp_max(timeid_partitions_step_seconds, 259200)
        labels:
          severity: critical
        annotations:
          summary: 'The partitions of {{ $labels.relname }} end in {{ $value | humanizeDuration }}'
          description: Call timeid_maintain_partitions(), and see why its job has not run.

      # Until it runs on, the log of its tables' changes grows.
      - alert: TimeidPlanInterrupted
        expr: timeid_plan_interrupted == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: 'The plan for {{ $labels.relname }} was interrupted'
          description: Repeat its call, or undo it. timeid_progress() shows its step and its size.

      - alert: TimeidPlanLeft
        expr: timeid_plan_age_seconds > 7 * 86400
        labels:
          severity: warning
        annotations:
          summary: 'The plan for {{ $labels.relname }} began over a week ago'
          description: Until its swap, each write is made twice. Finish it, or undo it.
