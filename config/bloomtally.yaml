# Every setting, with its default. Give this file to any command with --config; flags override it.
# Paths may use environment variables, such as $CREDENTIALS_DIRECTORY.

kafka:
  bootstrap: localhost:9092  # No default. Several brokers: a list, or commas.
  prefix: bloomtally         # One prefix has one key.
  timeout: 10s               # To connect, and for one request. A write is given up after three times this,
                             # not counting the time that a quota holds it back.

  # With this section, even empty, connections use TLS and check the broker's certificate and host name.
  # tls:
  #   ca_file: /etc/bloomtally/ca.pem        # The system's authorities unless given.
  #   cert_file: /etc/bloomtally/client.pem  # For mutual TLS.
  #   key_file: /etc/bloomtally/client.key
  #   key_password: {env: CLIENT_KEY_PASSWORD}

  # sasl:
  #   mechanism: SCRAM-SHA-512  # Or SCRAM-SHA-256, or PLAIN.
  #   username: bloomtally-worker
  #   password: {file: /etc/bloomtally/password}  # A secret comes from a file, or from {env: NAME}.
  #   without_tls: false        # SASL over an unencrypted connection is refused unless this is true.
  #
  # Or, for OAuth and for Amazon MSK, `sasl` is one of these. docs/kafka.md explains them.
  #   {mechanism: OAUTHBEARER, token_url: "https://login.example.com/token", client_id: worker, client_secret: {env: SECRET}}
  #   (OAuth also takes `scope: null`, `ca_file: null` and `extensions: {}`.)
  #   {mechanism: AWS_MSK_IAM, region: eu-west-1}

  client: {}  # Further options for kafka-python, such as proxy_url or session_timeout_ms.

worker:
  state_dir: null         # No default. One folder for each worker.
  listen: 127.0.0.1:9464  # For /metrics, /healthz and /readyz.
  name: null              # Its name in the consumer group. Unless given, from the host's name and the folder.
  retention: null         # Such as 90d, to delete older baskets. By default nothing is deleted.

audits:
  disabled: []  # Names from `bloomtally plugins`.
  budget: 20s   # How long one audit may search.
  timeout: 2m   # When one is killed, which holds the release.

limits:
  items: 1000000        # Announced on the prefix.
  jobs: 100
  candidates: 10000000  # Of one search, beyond items and pairs.
  pairs: 50000000       # Of frequent items, that some basket holds.
  itemsets: 4000000
  rules: 5000000
  memory_mb: 2000       # For the counters of one question, and again for those of all jobs together.
