# Where the filters go: the workers' Kafka.
kafka:
  bootstrap: kafka.example.com:9094
  prefix: bloomtally
  tls:
    ca_file: /run/secrets/relay/ca.crt
    cert_file: /run/secrets/relay/user.crt
    key_file: /run/secrets/relay/user.key
