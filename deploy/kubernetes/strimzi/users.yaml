# One user for each party. Keys keep the parties apart; these ACLs guard against deletion and flooding.
# In Kafka, Read and Write each imply Describe.
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata:
  name: bloomtally-owner
spec:
  authentication: {type: tls}
  authorization:
    type: simple
    acls:
      - {resource: {type: topic, name: bloomtally.transactions}, operations: [Write]}
      - {resource: {type: topic, name: bloomtally.control}, operations: [Read, Write]}
      - {resource: {type: topic, name: bloomtally.replies}, operations: [Read]}
      - {resource: {type: topic, name: bloomtally.results}, operations: [Read]}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata:
  name: bloomtally-producer
spec:
  authentication: {type: tls}
  authorization:
    type: simple
    acls:
      - {resource: {type: topic, name: bloomtally.transactions}, operations: [Write]}
      - {resource: {type: topic, name: bloomtally.control}, operations: [Read, Write]}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata:
  name: bloomtally-relay
spec:
  authentication: {type: tls}
  authorization:
    type: simple
    acls:
      - {resource: {type: topic, name: bloomtally.transactions}, operations: [Write]}
      - {resource: {type: topic, name: bloomtally.control}, operations: [Read, Write]}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata:
  name: bloomtally-reader
spec:
  authentication: {type: tls}
  authorization:
    type: simple
    acls:
      - {resource: {type: topic, name: bloomtally.results}, operations: [Read]}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata:
  name: bloomtally-worker
spec:
  authentication: {type: tls}
  authorization:
    type: simple
    acls:
      - {resource: {type: topic, name: bloomtally.transactions}, operations: [Read]}
      - {resource: {type: topic, name: bloomtally.control}, operations: [Read, Write]}
      - {resource: {type: topic, name: bloomtally.replies}, operations: [Write]}
      - {resource: {type: topic, name: bloomtally.results}, operations: [Write]}
      - {resource: {type: topic, name: bloomtally.rejects}, operations: [Write]}
      - {resource: {type: topic, name: bloomtally.ledger}, operations: [Read, Write]}
      - {resource: {type: topic, name: bloomtally.exchange}, operations: [Read, Write]}
      - {resource: {type: group, name: bloomtally.workers}, operations: [Read]}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata:
  name: bloomtally-operator
spec:
  authentication: {type: tls}
  authorization:
    type: simple
    acls:
      - {resource: {type: topic, name: bloomtally.control}, operations: [Read, Write]}
      - {resource: {type: topic, name: bloomtally.replies}, operations: [Read]}
      - {resource: {type: topic, name: bloomtally.rejects}, operations: [Read]}
      - {resource: {type: topic, name: bloomtally., patternType: prefix}, operations: [Create, Describe, DescribeConfigs]}
