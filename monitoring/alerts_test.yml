# promtool test rules monitoring/alerts_test.yml
rule_files:
  - alerts.yml
evaluation_interval: 1m

tests:
  - name: one skew error fires once for its server, and then clears
    interval: 1m
    input_series:
      - series: snowflake_clock_skew_errors_total{instance="a",datname="shop"}
        values: 0x9 1x20
      - series: snowflake_clock_skew_errors_total{instance="a",datname="blog"}
        values: 0x9 1x20
      - series: snowflake_clock_skew_errors_total{instance="b"}
        values: 0x30
    alert_rule_test:
      - {alertname: SnowflakeClockSkewErrors, eval_time: 9m, exp_alerts: []}
      - alertname: SnowflakeClockSkewErrors
        eval_time: 10m
        exp_alerts: &skew_on_a
          - exp_labels: {instance: a, severity: critical}
            exp_annotations:
              summary: a refuses Snowflakes because its clock is behind
              description: >-
                Correct the clock or wait. If it was ahead by mistake, see snowflake_reset_clock().
      - {alertname: SnowflakeClockSkewErrors, eval_time: 16m, exp_alerts: []}

  - name: old skew errors and a restart stay quiet, and errors after a restart fire
    interval: 1m
    input_series:
      - series: snowflake_clock_skew_errors_total{instance="a"}
        values: 7x19 2x5
      - series: snowflake_clock_skew_errors_total{instance="b"}
        values: 7x9 0x15
    alert_rule_test:
      - {alertname: SnowflakeClockSkewErrors, eval_time: 5m, exp_alerts: []}
      - {alertname: SnowflakeClockSkewErrors, eval_time: 11m, exp_alerts: []}
      - {alertname: SnowflakeClockSkewErrors, eval_time: 21m, exp_alerts: *skew_on_a}

  - name: overflow fires once it has lasted
    interval: 1m
    input_series:
      - series: snowflake_sequence_overflows_total{instance="a"}
        values: 0+30000x20 600000x10
    alert_rule_test:
      - {alertname: SnowflakeSustainedOverflow, eval_time: 14m, exp_alerts: []}
      - alertname: SnowflakeSustainedOverflow
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: a keeps waiting for the next millisecond
              description: >-
                Each worker id gives 1,024 Snowflakes a millisecond. Raise timeid.worker_count, into
                ids that no other server owns.
      - {alertname: SnowflakeSustainedOverflow, eval_time: 27m, exp_alerts: []}

  - name: a short bulk load, and a trickle seen through two databases, stay quiet
    interval: 1m
    input_series:
      - series: snowflake_sequence_overflows_total{instance="a"}
        values: 0+60000x8 480000x20
      - series: snowflake_sequence_overflows_total{instance="b",datname="shop"}
        values: 0+4200x30
      - series: snowflake_sequence_overflows_total{instance="b",datname="blog"}
        values: 0+4200x30
    alert_rule_test:
      - {alertname: SnowflakeSustainedOverflow, eval_time: 11m, exp_alerts: []}
      - {alertname: SnowflakeSustainedOverflow, eval_time: 17m, exp_alerts: []}
      - {alertname: SnowflakeSustainedOverflow, eval_time: 28m, exp_alerts: []}

  - name: two servers whose ranges overlap fire for the id that they share
    interval: 1m
    input_series:
      - series: snowflake_worker_info{instance="a",region_id="2",worker_id="4"}
        values: 1x5
      - series: snowflake_worker_info{instance="a",region_id="2",worker_id="5"}
        values: 1x5
      - series: snowflake_worker_info{instance="b",job="x",region_id="2",worker_id="5"}
        values: 1x5
      - series: snowflake_worker_info{instance="b",job="y",region_id="2",worker_id="5"}
        values: 1x5
    alert_rule_test:
      - alertname: SnowflakeWorkerIdShared
        eval_time: 2m
        exp_alerts:
          - exp_labels: {region_id: "2", worker_id: "5", severity: critical}
            exp_annotations:
              summary: 2 servers are worker 5 of region 2
              description: >-
                They can issue the same Snowflake. Find them in snowflake_worker_info, and give each a
                timeid.worker_id of its own.

  - name: one server seen through several databases and jobs, or another region, stays quiet
    interval: 1m
    input_series:
      - series: snowflake_worker_info{instance="a",job="x",datname="shop",region_id="0",worker_id="1"}
        values: 1x10
      - series: snowflake_worker_info{instance="a",job="x",datname="blog",region_id="0",worker_id="1"}
        values: 1x10
      - series: snowflake_worker_info{instance="a",job="y",datname="shop",region_id="0",worker_id="1"}
        values: 1x10
      - series: snowflake_worker_info{instance="b",job="x",datname="shop",region_id="1",worker_id="1"}
        values: 1x10
    alert_rule_test:
      - {alertname: SnowflakeWorkerIdShared, eval_time: 10m, exp_alerts: []}

  - name: a failover that hands the worker id over stays quiet
    interval: 1m
    input_series:
      - series: snowflake_worker_info{instance="old",region_id="0",worker_id="1"}
        values: 1x5 stale
      - series: snowflake_worker_info{instance="new",region_id="0",worker_id="1"}
        values: _x5 1x5
    alert_rule_test:
      - {alertname: SnowflakeWorkerIdShared, eval_time: 5m, exp_alerts: []}
      - {alertname: SnowflakeWorkerIdShared, eval_time: 7m, exp_alerts: []}

  - name: a holder fires after five minutes, and clears when it ends
    interval: 1m
    input_series:
      - series: snowflake_horizon_age_seconds{instance="a"}
        values: 0+60x7 0x3
    alert_rule_test:
      - {alertname: SnowflakeHorizonHeldBack, eval_time: 5m, exp_alerts: []}
      - alertname: SnowflakeHorizonHeldBack
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: The horizon is held back on a
              description: >-
                Readers that follow it see no newer row. Look in snowflake_horizon_holders(); if that
                is empty, the clock has gone back.
      - {alertname: SnowflakeHorizonHeldBack, eval_time: 8m, exp_alerts: []}

  - name: a counter fires past three quarters, and an unreadable one after an hour
    interval: 1m
    input_series:
      - series: timeid_sequence_used_ratio{instance="a",relname="orders",attname="id"}
        values: 0.75 0.8
      - series: timeid_sequence_unreadable{instance="a",datname="shop",relname="users"}
        values: 1x70
    alert_rule_test:
      - {alertname: TimeidCounterRunningOut, eval_time: 0m, exp_alerts: []}
      - alertname: TimeidCounterRunningOut
        eval_time: 1m
        exp_alerts:
          - exp_labels: {instance: a, relname: orders, attname: id, severity: warning}
            exp_annotations:
              summary: orders.id has used 80% of its range
              description: Inserts fail when it is used up. timeid_advise() says how to widen it.
      - {alertname: TimeidCountersUnreadable, eval_time: 59m, exp_alerts: []}
      - alertname: TimeidCountersUnreadable
        eval_time: 61m
        exp_alerts:
          - exp_labels: {instance: a, datname: shop, severity: warning}
            exp_annotations:
              summary: 1 counters of shop are not watched
              description: >-
                Call timeid_advise() as the scraper's role. It lists the grants that it needs.

  - name: hourly partitions fire in their last hour, and monthly ones not before three days
    interval: 1m
    input_series:
      - {series: 'timeid_partitions_left_seconds{relname="hours"}', values: 3660 3540}
      - {series: 'timeid_partitions_step_seconds{relname="hours"}', values: 3600x1}
      - {series: 'timeid_partitions_left_seconds{relname="months"}', values: 345600x1}
      - {series: 'timeid_partitions_step_seconds{relname="months"}', values: 2592000x1}
    alert_rule_test:
      - {alertname: TimeidPartitionsRunningOut, eval_time: 0m, exp_alerts: []}
      - alertname: TimeidPartitionsRunningOut
        eval_time: 1m
        exp_alerts:
          - exp_labels: {relname: hours, severity: critical}
            exp_annotations:
              summary: The partitions of hours end in 59m 0s
              description: Call timeid_maintain_partitions(), and see why its job has not run.

  - name: an interrupted plan fires after an hour, and one that waits for its swap after a week
    interval: 1m
    input_series:
      - {series: 'timeid_plan_interrupted{relname="cut"}', values: 1x70}
      - {series: 'timeid_plan_interrupted{relname="ready"}', values: 0x70}
      - {series: 'timeid_plan_age_seconds{relname="ready"}', values: 604700+60x70}
    alert_rule_test:
      - {alertname: TimeidPlanInterrupted, eval_time: 59m, exp_alerts: []}
      - alertname: TimeidPlanInterrupted
        eval_time: 61m
        exp_alerts:
          - exp_labels: {relname: cut, severity: warning}
            exp_annotations:
              summary: The plan for cut was interrupted
              description: >-
                Repeat its call, or undo it. timeid_progress() shows its step and its size.
      - {alertname: TimeidPlanLeft, eval_time: 1m, exp_alerts: []}
      - alertname: TimeidPlanLeft
        eval_time: 2m
        exp_alerts:
          - exp_labels: {relname: ready, severity: warning}
            exp_annotations:
              summary: The plan for ready began over a week ago
              description: Until its swap, each write is made twice. Finish it, or undo it.
