# A worker beside Apache Kafka and Prometheus, for one machine. Kafka takes anyone, so ports stay on loopback.
name: bloomtally

x-bloomtally: &bloomtally
  build: {context: .., dockerfile: deploy/Dockerfile}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  kafka:
    image: apache/kafka:3.9.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,CONTAINERS://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,CONTAINERS://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTAINERS:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      retries: 8

  topics:
    <<: *bloomtally
    command: [topics, create, "--bootstrap=kafka:19092"]
    depends_on:
      kafka: {condition: service_healthy}

  worker:
    <<: *bloomtally
    command:
      - run
      - --key=/run/secrets/worker.key
      - --bootstrap=kafka:19092
      - --state-dir=/var/lib/bloomtally
      - --listen=0.0.0.0:9464
      - --name=worker  # A container's host name changes, so the worker's name cannot come from it.
    secrets: [worker.key]
    init: true
    restart: unless-stopped
    ports: ["127.0.0.1:9464:9464"]
    volumes: ["state:/var/lib/bloomtally"]
    depends_on:
      topics: {condition: service_completed_successfully}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

secrets:
  # Compose mounts the file as it is, so it must belong to the image's user, 10001.
  worker.key: {file: ./worker.key}

volumes:
  kafka:
  prometheus:
  state:
