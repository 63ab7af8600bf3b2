# Prometheus alert rules. Each compares a pipeline with its own goal, so none needs a threshold of yours.
# They go by "job" to tell clusters apart: give each cluster a scrape job of its own.
groups:
  - name: tsalps-pipelines
    rules:
      - alert: TsalpsPipelineFailed
        expr: max by (job, pipeline) (tsalps_pipeline_state{state="failed"})
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pipeline }} has failed. See tsalps status, mend the cause, and tsalps start it."
      - alert: TsalpsPipelineNotRunning
        expr: max by (job, pipeline) (tsalps_pipeline_state{state=~"pending|recovering"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pipeline }} cannot start or recover. See tsalps status for what it lacks."
      - alert: TsalpsPipelineBehind
        expr: max by (job, pipeline) (tsalps_pipeline_lag_seconds > tsalps_latency_goal_seconds)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pipeline }} is {{ $value | humanizeDuration }} behind. See tsalps explain for the limit."
      - alert: TsalpsLatencyGoalMissed
        # The goal allows 1%. The short window ends the alert soon after a burst.
        expr: |
          sum by (job, pipeline) (rate(tsalps_latency_records_total{goal="missed"}[1h]))
            / sum by (job, pipeline) (rate(tsalps_latency_records_total[1h])) > 0.01
          and
          sum by (job, pipeline) (rate(tsalps_latency_records_total{goal="missed"}[5m]))
            / sum by (job, pipeline) (rate(tsalps_latency_records_total[5m])) > 0.01
          and on (job, pipeline) tsalps_pipeline_endless == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pipeline }} misses its goal for {{ $value | humanizePercentage }} of its records. See tsalps explain."
      - alert: TsalpsConnectorDown
        expr: max by (job, pipeline) (tsalps_pipeline_troubles) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A source or a sink of {{ $labels.pipeline }} is down. See tsalps status for which."
      - alert: TsalpsGroupMembersSick
        # Only some of them have series, by which the rules above name them.
        expr: sum by (job, pipeline) (tsalps_group_members{state=~"troubled|failed"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} of the pipelines in {{ $labels.pipeline }} are sick. See tsalps top for which."
      - alert: TsalpsCheckpointsStalled
        # A pipeline that has read nothing new takes none, and a file may ask for an interval of up to an hour.
        expr: |
          max by (job, pipeline) (tsalps_pipeline_checkpoint_age_seconds) > 300
          and on (job, pipeline) rate(tsalps_records_total{outcome="read"}[4m]) > 0
          unless on (job, pipeline) tsalps_pipeline_checkpoint_age_seconds < 1.25 * tsalps_checkpoint_interval_seconds
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pipeline }} takes no checkpoints, so its exactly-once output waits. See tsalps status."
      - alert: TsalpsRecoveryGoalUnmet
        # Whoever runs a single worker knows that no other would take over.
        expr: max by (job, pipeline) (tsalps_recovery_goal_unmet) > 0 unless on (job) sum by (job) (tsalps_workers) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pipeline }} would miss its recovery goal if a worker died. See tsalps status for why."
      - alert: TsalpsRecordsRejected
        expr: |
          sum by (job, pipeline) (rate(tsalps_records_total{outcome="rejected"}[5m]))
            / sum by (job, pipeline) (rate(tsalps_records_total{outcome="read"}[5m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pipeline }} rejects {{ $value | humanizePercentage }} of its records. See tsalps rejects."

  - name: tsalps-cluster
    rules:
      - alert: TsalpsNoLeader
        # Servers that are all down say nothing, so this goes by the jobs that have had any.
        expr: group by (job) (up) and on (job) last_over_time(tsalps_leader[1d]) unless on (job) tsalps_leader == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The servers have no leader, so nothing is scaled, recovered or committed. Start those that are down.
      - alert: TsalpsProcessDown
        # A server, a worker, or a run whose input does not end.
        expr: |
          max by (job, instance) (up) == 0 and on (job, instance) (
            last_over_time(tsalps_leader[1d])
            or last_over_time(tsalps_worker_slots[1d])
            or last_over_time(tsalps_pipeline_endless[1d]) == 1
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer. Start it again, or stop scraping it."
      - alert: TsalpsWorkerLost
        expr: max by (job) (tsalps_workers{state="lost"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A worker is lost. See tsalps cluster members, and start it again or remove it.
      - alert: TsalpsWorkersLacking
        # A cluster of one always wants a second worker, to spread its tasks.
        expr: max by (job) (tsalps_workers_wanted > 2) - max by (job) (tsalps_workers{state="ready"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The cluster wants {{ $value }} more workers. See tsalps cluster members for why."
      - alert: TsalpsScalingFrozen
        expr: max by (job) (tsalps_pipeline_frozen) == 1
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: Scaling has been frozen for a day. Use tsalps unfreeze.
