# In from Prometheus; out to Kafka and DNS. Workers talk to each other only through Kafka.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: bloomtally
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: bloomtally}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports:
        - {port: 9464}
  egress:
    - to:
        - podSelector:
            matchLabels: {strimzi.io/cluster: my-cluster}
      ports:
        - {port: 9093}
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
      ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
