# promtool test rules alerts_test.yml
# Each alert is silent at first, and then fires for what is bad and not for what is good.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'tsalps_group_members{job="a",instance="s1",pipeline="@bad",state="troubled"}', values: 700x9}
      - {series: 'tsalps_group_members{job="a",instance="s1",pipeline="@bad",state="failed"}', values: 2x9}
      - {series: 'tsalps_group_members{job="a",instance="s1",pipeline="@good",state="troubled"}', values: 0x9}
      - {series: 'tsalps_group_members{job="a",instance="s1",pipeline="@good",state="stopped"}', values: 9x9}
    alert_rule_test:
      - {alertname: TsalpsGroupMembersSick, eval_time: 4m}
      - alertname: TsalpsGroupMembersSick
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: a, severity: warning, pipeline: "@bad"}
            exp_annotations: {summary: "702 of the pipelines in @bad are sick. See tsalps top for which."}
  - interval: 1m
    input_series:
      - {series: 'tsalps_pipeline_state{job="a",instance="s1",pipeline="bad",state="failed"}', values: _ 1x5}
      - {series: 'tsalps_pipeline_state{job="a",instance="s1",pipeline="good",state="running"}', values: 1x5}
    alert_rule_test:
      - {alertname: TsalpsPipelineFailed, eval_time: 0m}
      - alertname: TsalpsPipelineFailed
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: a, severity: critical, pipeline: bad}
            exp_annotations: {summary: "bad has failed. See tsalps status, mend the cause, and tsalps start it."}
  - interval: 1m
    input_series:
      - {series: 'tsalps_pipeline_state{job="a",instance="s1",pipeline="bad",state="recovering"}', values: 1x2 stale}
      - {series: 'tsalps_pipeline_state{job="a",instance="s1",pipeline="bad",state="pending"}', values: _x3 1x9}
      - {series: 'tsalps_pipeline_state{job="a",instance="s1",pipeline="good",state="recovering"}', values: 1 1 stale}
    alert_rule_test:
      - {alertname: TsalpsPipelineNotRunning, eval_time: 4m}
      - alertname: TsalpsPipelineNotRunning
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: a, severity: critical, pipeline: bad}
            exp_annotations: {summary: "bad cannot start or recover. See tsalps status for what it lacks."}
  - interval: 1m
    input_series:
      - {series: 'tsalps_pipeline_lag_seconds{job="a",instance="s1",pipeline="bad"}', values: 20x9}
      - {series: 'tsalps_latency_goal_seconds{job="a",instance="s1",pipeline="bad"}', values: 1x9}
      - {series: 'tsalps_pipeline_lag_seconds{job="a",instance="s1",pipeline="good"}', values: 20x9}
      - {series: 'tsalps_latency_goal_seconds{job="a",instance="s1",pipeline="good"}', values: 30x9}
    alert_rule_test:
      - {alertname: TsalpsPipelineBehind, eval_time: 4m}
      - alertname: TsalpsPipelineBehind
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: a, severity: critical, pipeline: bad}
            exp_annotations: {summary: "bad is 20s behind. See tsalps explain for the limit."}
  - interval: 1m
    input_series:
      - {series: 'tsalps_latency_records_total{job="a",instance="s1",pipeline="bad",goal="met"}', values: 0+750x20}
      - {series: 'tsalps_latency_records_total{job="a",instance="s1",pipeline="bad",goal="missed"}', values: 0+250x20}
      - {series: 'tsalps_latency_records_total{job="a",instance="s1",pipeline="good",goal="met"}', values: 0+1000x20}
      - {series: 'tsalps_latency_records_total{job="a",instance="s1",pipeline="good",goal="missed"}', values: 0 900x19}
      - {series: 'tsalps_latency_records_total{job="a",instance="s1",pipeline="batch",goal="missed"}', values: 0+1000x20}
      - {series: 'tsalps_pipeline_endless{job="a",instance="s1",pipeline="bad"}', values: 1x20}
      - {series: 'tsalps_pipeline_endless{job="a",instance="s1",pipeline="good"}', values: 1x20}
      - {series: 'tsalps_pipeline_endless{job="a",instance="s1",pipeline="batch"}', values: 0x20}
    alert_rule_test:
      - {alertname: TsalpsLatencyGoalMissed, eval_time: 9m}
      - alertname: TsalpsLatencyGoalMissed
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: a, severity: warning, pipeline: bad}
            exp_annotations: {summary: "bad misses its goal for 25% of its records. See tsalps explain."}
  - interval: 1m
    input_series:
      - {series: 'tsalps_pipeline_troubles{job="a",instance="s1",pipeline="bad"}', values: 1x9}
      - {series: 'tsalps_pipeline_troubles{job="a",instance="s1",pipeline="good"}', values: 1 1 0x7}
    alert_rule_test:
      - {alertname: TsalpsConnectorDown, eval_time: 4m}
      - alertname: TsalpsConnectorDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: a, severity: critical, pipeline: bad}
            exp_annotations: {summary: "A source or a sink of bad is down. See tsalps status for which."}
  - interval: 1m
    input_series:
      - {series: 'tsalps_pipeline_checkpoint_age_seconds{job="a",instance="s1",pipeline="bad"}', values: 1+60x9}
      - {series: 'tsalps_pipeline_checkpoint_age_seconds{job="a",instance="s1",pipeline="good"}', values: 1x9}
      - {series: 'tsalps_pipeline_checkpoint_age_seconds{job="a",instance="s1",pipeline="quiet"}', values: 1+60x9}
      - {series: 'tsalps_records_total{job="a",instance="s1",pipeline="bad",outcome="read"}', values: 0+10x9}
      - {series: 'tsalps_records_total{job="a",instance="s1",pipeline="good",outcome="read"}', values: 0+10x9}
      - {series: 'tsalps_records_total{job="a",instance="s1",pipeline="quiet",outcome="read"}', values: 10x9}
      - {series: 'tsalps_pipeline_checkpoint_age_seconds{job="a",instance="s1",pipeline="sparse"}', values: 1+60x9}
      - {series: 'tsalps_checkpoint_interval_seconds{job="a",instance="s1",pipeline="sparse"}', values: 600x9}
      - {series: 'tsalps_checkpoint_interval_seconds{job="a",instance="s1",pipeline="bad"}', values: 60x9}
      - {series: 'tsalps_records_total{job="a",instance="s1",pipeline="sparse",outcome="read"}', values: 0+10x9}
    alert_rule_test:
      - {alertname: TsalpsCheckpointsStalled, eval_time: 4m}
      - alertname: TsalpsCheckpointsStalled
        eval_time: 7m
        exp_alerts:
          - exp_labels: {job: a, severity: critical, pipeline: bad}
            exp_annotations: {summary: "bad takes no checkpoints, so its exactly-once output waits. See tsalps status."}
  - interval: 1m
    input_series:
      - {series: 'tsalps_recovery_goal_unmet{job="a",instance="s1",pipeline="bad"}', values: 1x20}
      - {series: 'tsalps_recovery_goal_unmet{job="a",instance="s1",pipeline="brief"}', values: 1x5 0x14}
      - {series: 'tsalps_workers{job="a",instance="s1",state="ready"}', values: 3x20}
      - {series: 'tsalps_recovery_goal_unmet{job="small",instance="s1",pipeline="alone"}', values: 1x20}
      - {series: 'tsalps_workers{job="small",instance="s1",state="ready"}', values: 1x20}
    alert_rule_test:
      - {alertname: TsalpsRecoveryGoalUnmet, eval_time: 14m}
      - alertname: TsalpsRecoveryGoalUnmet
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: a, severity: warning, pipeline: bad}
            exp_annotations: {summary: "bad would miss its recovery goal if a worker died. See tsalps status for why."}
  - interval: 1m
    input_series:
      - {series: 'tsalps_records_total{job="a",instance="s1",pipeline="bad",outcome="read"}', values: 0+1000x20}
      - {series: 'tsalps_records_total{job="a",instance="s1",pipeline="bad",outcome="rejected"}', values: 0+500x20}
      - {series: 'tsalps_records_total{job="a",instance="s1",pipeline="good",outcome="read"}', values: 0+1000x20}
      - {series: 'tsalps_records_total{job="a",instance="s1",pipeline="good",outcome="rejected"}', values: 0+1x20}
    alert_rule_test:
      - {alertname: TsalpsRecordsRejected, eval_time: 9m}
      - alertname: TsalpsRecordsRejected
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: a, severity: warning, pipeline: bad}
            exp_annotations: {summary: "bad rejects 50% of its records. See tsalps rejects."}
  - interval: 1m
    input_series:
      - {series: 'tsalps_leader{job="a",instance="s1"}', values: 1 0x9}
      - {series: 'tsalps_leader{job="a",instance="s2"}', values: 0 1 1 0x7}
      - {series: 'tsalps_leader{job="down",instance="s1"}', values: 1 1 1 stale}
      - {series: 'tsalps_leader{job="retired",instance="s1"}', values: 1 stale}
      - {series: 'up{job="a",instance="s1"}', values: 1x9}
      - {series: 'up{job="down",instance="s1"}', values: 1 1 1 0x7}
      - {series: 'up{job="run",instance="r"}', values: 1x9}
    alert_rule_test:
      - {alertname: TsalpsNoLeader, eval_time: 2m}
      - alertname: TsalpsNoLeader
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: a, severity: critical}
            exp_annotations: {summary: "The servers have no leader, so nothing is scaled, recovered or committed. Start those that are down."}
          - exp_labels: {job: down, severity: critical}
            exp_annotations: {summary: "The servers have no leader, so nothing is scaled, recovered or committed. Start those that are down."}
  - interval: 1m
    input_series:
      - {series: 'up{job="a",instance="s1"}', values: 1 0x9}
      - {series: 'tsalps_leader{job="a",instance="s1"}', values: 0 stale}
      - {series: 'up{job="a",instance="w1"}', values: 1 0x9}
      - {series: 'tsalps_worker_slots{job="a",instance="w1"}', values: 64 stale}
      - {series: 'up{job="run",instance="stream"}', values: 1 0x9}
      - {series: 'tsalps_pipeline_endless{job="run",instance="stream",pipeline="p"}', values: 1 stale}
      - {series: 'up{job="run",instance="batch"}', values: 1 0x9}
      - {series: 'tsalps_pipeline_endless{job="run",instance="batch",pipeline="p"}', values: 0 stale}
      - {series: 'up{job="other",instance="db"}', values: 0x9}
    alert_rule_test:
      - {alertname: TsalpsProcessDown, eval_time: 4m}
      - alertname: TsalpsProcessDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: {job: a, severity: warning, instance: s1}
            exp_annotations: {summary: "s1 does not answer. Start it again, or stop scraping it."}
          - exp_labels: {job: a, severity: warning, instance: w1}
            exp_annotations: {summary: "w1 does not answer. Start it again, or stop scraping it."}
          - exp_labels: {job: run, severity: warning, instance: stream}
            exp_annotations: {summary: "stream does not answer. Start it again, or stop scraping it."}
  - interval: 1m
    input_series:
      - {series: 'tsalps_workers{job="a",instance="s1",state="lost"}', values: 0 1x15}
    alert_rule_test:
      - {alertname: TsalpsWorkerLost, eval_time: 9m}
      - alertname: TsalpsWorkerLost
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: a, severity: warning}
            exp_annotations: {summary: "A worker is lost. See tsalps cluster members, and start it again or remove it."}
  - interval: 1m
    input_series:
      - {series: 'tsalps_workers_wanted{job="a",instance="s1"}', values: 5x20}
      - {series: 'tsalps_workers{job="a",instance="s1",state="ready"}', values: 5 3x19}
      - {series: 'tsalps_workers_wanted{job="one",instance="s1"}', values: 2x20}
      - {series: 'tsalps_workers{job="one",instance="s1",state="ready"}', values: 1x20}
    alert_rule_test:
      - {alertname: TsalpsWorkersLacking, eval_time: 14m}
      - alertname: TsalpsWorkersLacking
        eval_time: 17m
        exp_alerts:
          - exp_labels: {job: a, severity: warning}
            exp_annotations: {summary: "The cluster wants 2 more workers. See tsalps cluster members for why."}
  - interval: 1m
    input_series:
      - {series: 'tsalps_pipeline_frozen{job="a",instance="s1",pipeline="bad"}', values: 1x1500}
    alert_rule_test:
      - {alertname: TsalpsScalingFrozen, eval_time: 23h}
      - alertname: TsalpsScalingFrozen
        eval_time: 1d1m
        exp_alerts:
          - exp_labels: {job: a, severity: warning}
            exp_annotations: {summary: "Scaling has been frozen for a day. Use tsalps unfreeze."}
