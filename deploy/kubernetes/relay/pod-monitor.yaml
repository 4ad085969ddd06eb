apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: bloomtally-relay
spec:
  jobLabel: app.kubernetes.io/name  # The alerts look for jobs that start with bloomtally.
  selector:
    matchLabels: {app.kubernetes.io/name: bloomtally-relay}
  podMetricsEndpoints:
    - {port: http, path: /metrics}
