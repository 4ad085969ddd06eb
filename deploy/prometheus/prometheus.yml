# For compose.yaml. Elsewhere, change the targets and keep the jobs' names.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: bloomtally
    static_configs:
      - targets: ["worker:9464"]
  - job_name: bloomtally-relay
    static_configs:
      - targets: []  # A relay listens on port 9465.
