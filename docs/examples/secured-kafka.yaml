# A cluster with a private authority and SCRAM. Replace either file, and the next connection uses it.
kafka:
  brokers: [kafka-1.example.com:9093, kafka-2.example.com:9093]
  client_id: billing-sink
  tls:
    ca_file: ca.pem
  sasl:
    mechanism: SCRAM-SHA-512
    username: billing
    password_file: kafka-password.txt
connectors:
  orders:
    topics: [orders]
    http:
      url: http://localhost:8080/orders
