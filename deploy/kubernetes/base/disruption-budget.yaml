apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: bloomtally
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow  # A gap keeps a worker unready until someone acts.
  selector:
    matchLabels: {app.kubernetes.io/name: bloomtally}
