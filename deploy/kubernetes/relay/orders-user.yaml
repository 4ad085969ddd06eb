# The relay on the owner's cluster. With --reject-topic, add Write on that topic.
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata:
  name: bloomtally-orders
  labels: {strimzi.io/cluster: shop}
spec:
  authentication: {type: tls}
  authorization:
    type: simple
    acls:
      - {resource: {type: topic, name: orders}, operations: [Read]}
      - {resource: {type: group, name: bloomtally.relay.orders}, operations: [Read]}
