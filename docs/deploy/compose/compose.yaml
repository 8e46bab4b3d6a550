# Kafka, three orders from kcat, reseek, and a receiver that fails one order twice.
name: reseek-example

services:
  reseek:
    build: ../../..
    command: [run, -c, /etc/reseek/reseek.yaml]
    volumes:
      - ./reseek.yaml:/etc/reseek/reseek.yaml:ro
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: 256m
    restart: on-failure
    # drain_timeout and 10 s. Docker's own 10 s would cut the drain short.
    stop_grace_period: 30s
    # Compose stops reseek before these, so the drain has its target and its broker.
    depends_on:
      kafka: {condition: service_healthy}
      orders: {condition: service_completed_successfully}
      receiver: {condition: service_started}

  receiver:
    image: python:3.13-alpine
    command: [python, -u, /receiver.py, "0.0.0.0", "8080"]
    init: true
    volumes:
      - ./receiver.py:/receiver.py:ro

  kafka:
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "localhost:9092", --list]
      interval: 10s
      timeout: 30s
      retries: 12

  # docker compose run --rm kcat -L
  kcat:
    profiles: [tools]
    build: &kcat
      dockerfile_inline: |
        FROM debian:bookworm-slim
        RUN apt-get update && apt-get install -y --no-install-recommends kcat
    entrypoint: [kcat, -b, "kafka:9092"]

  orders:
    build: *kcat
    command: [kcat, -b, "kafka:9092", -P, -t, orders, -K, "=", -l, /orders.txt]
    volumes:
      - ./orders.txt:/orders.txt:ro
    depends_on:
      kafka: {condition: service_healthy}
