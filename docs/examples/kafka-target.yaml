# One topic, routed by a header within its cluster and mirrored to another.
kafka:
  brokers: [kafka-eu:9092]
connectors:
  route:
    topics: [orders]
    kafka:
      topic: "orders.{header.region|other}"
      key: "{value.customer.id}"
      provenance: true
  mirror:
    topics: [orders]
    kafka:
      topic: "{topic}"
      partition: keep
      compression: zstd
      brokers: [kafka-us:9093]
      tls:
        enabled: true
