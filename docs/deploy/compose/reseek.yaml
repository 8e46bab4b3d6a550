kafka:
  brokers: [kafka:9092]
connectors:
  orders:
    topics: [orders]
    drain_timeout: 20s
    http:
      url: http://receiver:8080/orders
