# Where the orders come from: the owner's Kafka.
kafka:
  bootstrap: shop-kafka-bootstrap:9093
  tls:
    ca_file: /run/secrets/cluster/ca.crt
    cert_file: /run/secrets/user/user.crt
    key_file: /run/secrets/user/user.key
