# The workers. They expect the Strimzi cluster my-cluster in their namespace, and ../strimzi applied to it.
# docs/deploying.md says how to make the secret bloomtally-worker-key first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - statefulset.yaml
  - service.yaml
  - disruption-budget.yaml
  - network-policy.yaml
  - pod-monitor.yaml
configMapGenerator:
  - name: bloomtally
    files: [worker.yaml]
images:
  - name: bloomtally
    newTag: 0.1.0
