# For `promtool test rules`. Each case has a series that must fire beside one that must not.
rule_files: [../../deploy/prometheus/alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="bloomtally", instance="dead"}', values: 0+0x10}
      - {series: 'up{job="bloomtally", instance="restarted"}', values: 1x6 0+0x3}
      - {series: 'up{job="other", instance="dead"}', values: 0+0x10}
    alert_rule_test:
      - alertname: BloomtallyDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: bloomtally, instance: dead}
            exp_annotations: {summary: dead does not answer.}
      - alertname: BloomtallyNoLeader  # With no worker at all.
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No worker answers questions or publishes releases.}

  - interval: 1m
    input_series:
      - {series: 'bloomtally_ready{instance="worker"}', values: 0+0x15}
      - {series: 'bloomtally_ready{instance="started"}', values: 0+0x5 1x9}
      - {series: 'bloomtally_relay_ready{instance="relay"}', values: 0+0x15}
    alert_rule_test:
      - alertname: BloomtallyNotReady
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: worker}
            exp_annotations: {summary: worker is not ready; its /readyz says why.}
          - exp_labels: {severity: warning, instance: relay}
            exp_annotations: {summary: relay is not ready; its /readyz says why.}

  - interval: 1m
    input_series:
      - {series: 'bloomtally_leader{namespace="led", instance="a"}', values: 1x10}
      - {series: 'bloomtally_leader{namespace="led", instance="b"}', values: 0+0x10}
      - {series: 'bloomtally_leader{namespace="leaderless", instance="c"}', values: 0+0x10}
    alert_rule_test:
      - alertname: BloomtallyNoLeader
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: leaderless}
            exp_annotations: {summary: No worker answers questions or publishes releases.}

  - interval: 1m
    input_series:
      - {series: 'bloomtally_gap{partition="0"}', values: 0 0}
      - {series: 'bloomtally_gap{partition="1"}', values: 0 1}
    alert_rule_test:
      - alertname: BloomtallyGap
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, partition: "1"}
            exp_annotations: {summary: Partition 1 is missing baskets that Kafka no longer has.}

  - interval: 1m
    input_series:
      - {series: 'bloomtally_lag_records{partition="0"}', values: 0+50x20}
      - {series: 'bloomtally_lag_records{partition="1"}', values: 3x14 900x5}
      - {series: 'bloomtally_relay_lag_records{instance="slow"}', values: 20000x20}
      - {series: 'bloomtally_relay_lag_records{instance="busy"}', values: 500x20}
    alert_rule_test:
      - alertname: BloomtallyLagging
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, partition: "0"}
            exp_annotations: {summary: Partition 0 is 1000 frames behind.}
      - alertname: BloomtallyRelayLagging
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: slow}
            exp_annotations: {summary: The relay is 20000 orders behind.}

  - interval: 1m
    input_series:
      - {series: 'bloomtally_baskets_total{job="busy", instance="follower"}', values: 0+100x150}
      - {series: 'bloomtally_release_age_seconds{job="busy", job_name="stuck"}', values: 0+60x150}
      - {series: 'bloomtally_release_age_seconds{job="busy", job_name="fresh"}', values: 30x150}
      - {series: 'bloomtally_release_age_seconds{job="busy", job_name="held"}', values: 0+60x150}
      - {series: 'bloomtally_job_held{job="busy", job_name="held"}', values: 1x150}
      - {series: 'bloomtally_job_held{job="busy", job_name="stuck"}', values: 0+0x150}
      - {series: 'bloomtally_baskets_total{job="closed"}', values: 5000x150}
      - {series: 'bloomtally_release_age_seconds{job="closed", job_name="idle"}', values: 0+60x150}
    alert_rule_test:
      - alertname: BloomtallyReleaseStale
        eval_time: 150m
        exp_alerts:
          - exp_labels: {severity: warning, job: busy, job_name: stuck}
            exp_annotations: {summary: "Baskets arrive, but the job stuck has not released for over 2 hours."}
      - alertname: BloomtallyJobHeld
        eval_time: 150m
        exp_alerts:
          - exp_labels: {severity: warning, job: busy, job_name: held}
            exp_annotations: {summary: An audit or a limit holds the job held.}

  - interval: 1m
    input_series:
      - {series: 'bloomtally_rejects_total{reason="seal"}', values: 0+0x50 1x9}
      - {series: 'bloomtally_rejects_total{reason="size"}', values: 0 7x59}
      - {series: 'bloomtally_relay_rejects_total{reason="time"}', values: 0+0x50 1x9}
      - {series: 'bloomtally_relay_rejects_total{reason="items"}', values: 0 7x59}
      - {series: 'bloomtally_audit_failures_total{audit="small_cells", kind="timeout"}', values: _x50 1 2x9}
      - {series: 'bloomtally_audit_failures_total{audit="small_cells", kind="crash"}', values: 1 2x59}
    alert_rule_test:
      - alertname: BloomtallyRejects
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, reason: seal}
            exp_annotations: {summary: "Records are being set aside: seal. `bloomtally rejects` lists them."}
      - alertname: BloomtallyRelayRejects
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, reason: time}
            exp_annotations: {summary: "The relay is skipping orders: time."}
      - alertname: BloomtallyAuditFailing
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, audit: small_cells, kind: timeout}
            exp_annotations: {summary: "The audit small_cells gave no verdict: timeout."}

  - interval: 1m
    input_series:
      - {series: 'bloomtally_disk_free_bytes{instance="low"}', values: 500000000x60}
      - {series: 'bloomtally_disk_free_bytes{instance="fast"}', values: 20000000000-50000000x60}
      - {series: 'bloomtally_disk_free_bytes{instance="slow"}', values: 20000000000-1000000x60}
    alert_rule_test:
      - alertname: BloomtallyDiskFilling
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, instance: low}
            exp_annotations: {summary: "low has under 1 GiB of disk left, or will run out within a day."}
          - exp_labels: {severity: warning, instance: fast}
            exp_annotations: {summary: "fast has under 1 GiB of disk left, or will run out within a day."}
