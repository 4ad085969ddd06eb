# config/bloomtally.yaml shows every setting.
kafka:
  bootstrap: my-cluster-kafka-bootstrap:9093
  prefix: bloomtally
  tls:
    ca_file: /run/secrets/cluster/ca.crt
    cert_file: /run/secrets/user/user.crt
    key_file: /run/secrets/user/user.key
worker:
  state_dir: /var/lib/bloomtally
  listen: 0.0.0.0:9464
