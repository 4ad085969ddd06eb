# What `bloomtally topics create` makes. Each takes the brokers' default.replication.factor and min.insync.replicas:
# on three brokers or more set those to 3 and 2, which `bloomtally doctor` checks.
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata:
  name: bloomtally.transactions
spec:
  partitions: 6  # Fixed for the prefix's life.
  config:
    cleanup.policy: delete
    max.message.bytes: 1048588
    retention.bytes: -1
    retention.ms: -1
    segment.ms: 86400000
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata:
  name: bloomtally.control
spec:
  partitions: 1
  config:
    cleanup.policy: compact
    max.message.bytes: 1048588
    retention.bytes: -1
    retention.ms: -1
    segment.ms: 86400000
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata:
  name: bloomtally.replies
spec:
  partitions: 1
  config:
    cleanup.policy: delete
    max.message.bytes: 1048588
    retention.bytes: -1
    retention.ms: 86400000
    segment.ms: 86400000
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata:
  name: bloomtally.results
spec:
  partitions: 1
  config:
    cleanup.policy: delete
    max.message.bytes: 1048588
    retention.bytes: -1
    retention.ms: 604800000
    segment.ms: 86400000
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata:
  name: bloomtally.rejects
spec:
  partitions: 1
  config:
    cleanup.policy: delete
    max.message.bytes: 1048588
    retention.bytes: -1
    retention.ms: 604800000
    segment.ms: 86400000
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata:
  name: bloomtally.ledger
spec:
  partitions: 1
  config:
    cleanup.policy: compact
    max.message.bytes: 1048588
    retention.bytes: -1
    retention.ms: -1
    segment.ms: 86400000
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata:
  name: bloomtally.exchange
spec:
  partitions: 1
  config:
    cleanup.policy: delete
    max.message.bytes: 1048588
    retention.bytes: -1
    retention.ms: 3600000
    segment.ms: 3600000
