# The prefix `bloomtally` on the Strimzi cluster my-cluster, which needs simple authorization and a TLS listener.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - topics.yaml
  - users.yaml
labels:
  - pairs: {strimzi.io/cluster: my-cluster}
