# The relay sees plain orders, so it belongs in the owner's cluster, beside the Strimzi cluster `shop`.
# docs/deploying.md says which secrets to make first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - orders-user.yaml
  - pod-monitor.yaml
configMapGenerator:
  - name: bloomtally-relay
    files: [relay.yaml, orders.yaml]
images:
  - name: bloomtally
    newTag: 0.1.0
