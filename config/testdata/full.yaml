# Every setting, none at its default except max_records.
kafka:
  brokers: [kafka-1:9092, kafka-2:9093]
  metadata_refresh: 30s
admin:
  listen: "off"
log:
  level: debug
  format: json
connectors:
  orders.v2:
    topics: [orders, "returns-*"]
    start: 2026-03-01T10:00:00+01:00
    group: billing
    instance_id: billing-0
    session_timeout: 1m
    drain_timeout: 5s
    ordering: partition
    concurrency: 8
    rate_limit: 0.5
    rate_limit_scope: connector
    pacing: off
    max_buffer_bytes: 1048576
    ttl: 1d12h
    on_null: delete
    http:
      url: https://example.com/orders?token=abc
      method: PUT
      content_type: text/plain; charset=utf-8
      timeout: 1500ms
      headers:
        Authorization: Bearer abc
        X.version: 1.10
      forward_headers: ["x-*"]
      batch:
        max_records: 1
        format: ndjson
    retry:
      max_attempts: unlimited
      backoff: 2s
      max_backoff: 1m
      max_retry_after: 5m
      max_age: 7d
      on_exhausted: hold
      on_rejected: discard
      max_references: 50000
      max_rescue_bytes: 0
    storage:
      reference_topic: billing-refs
      dead_letter_topic: billing-dlq
      copy_topic: billing-copies
      partitions: 6
      replication_factor: 2
      dead_letter_retention: 30d
