# docs/alerts.md says what to do about each. A prefix's workers are those that share `job` and `namespace`.
groups:
  - name: bloomtally
    rules:
      - alert: BloomtallyDown
        expr: up{job=~"bloomtally.*"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: BloomtallyNotReady
        expr: bloomtally_ready == 0 or bloomtally_relay_ready == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is not ready; its /readyz says why."

      - alert: BloomtallyNoLeader
        expr: max by (job, namespace) (bloomtally_leader) == 0 or absent(bloomtally_leader)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker answers questions or publishes releases.

      - alert: BloomtallyGap
        expr: bloomtally_gap == 1
        labels: {severity: critical}
        annotations:
          summary: Partition {{ $labels.partition }} is missing baskets that Kafka no longer has.

      - alert: BloomtallyLagging
        expr: bloomtally_lag_records > 100
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Partition {{ $labels.partition }} is {{ $value }} frames behind.

      - alert: BloomtallyJobHeld
        expr: bloomtally_job_held == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: An audit or a limit holds the job {{ $labels.job_name }}.

      # Without new baskets there is nothing to release, and a held job has its own alert.
      - alert: BloomtallyReleaseStale
        expr: |
          bloomtally_release_age_seconds > 2 * 3600
            and on (job, namespace) sum by (job, namespace) (increase(bloomtally_baskets_total[2h])) > 1000
            unless bloomtally_job_held == 1
            unless bloomtally_job_waits_for_baskets > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Baskets arrive, but the job {{ $labels.job_name }} has not released for over 2 hours.

      - alert: BloomtallyAuditFailing
        expr: increase(bloomtally_audit_failures_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The audit {{ $labels.audit }} gave no verdict: {{ $labels.kind }}."

      - alert: BloomtallyRejects
        expr: increase(bloomtally_rejects_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Records are being set aside: {{ $labels.reason }}. `bloomtally rejects` lists them."

      - alert: BloomtallyDiskFilling
        expr: bloomtally_disk_free_bytes < 2^30 or predict_linear(bloomtally_disk_free_bytes[6h], 24 * 3600) < 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has under 1 GiB of disk left, or will run out within a day."

      - alert: BloomtallyRelayLagging
        expr: bloomtally_relay_lag_records > 10000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The relay is {{ $value }} orders behind.

      - alert: BloomtallyRelayRejects
        expr: increase(bloomtally_relay_rejects_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The relay is skipping orders: {{ $labels.reason }}."
