# One topic, two receivers. Each connector has its own group, references and
# dead letters, so one can fail and retry while the other goes on.
kafka:
  brokers: [localhost:9092]
connectors:
  billing:
    topics: [orders]
    http:
      url: http://localhost:8081/orders
    retry:
      on_exhausted: hold # an order that keeps failing waits for an operator
  search:
    topics: [orders]
    http:
      url: http://localhost:8082/index
    retry:
      max_attempts: 5
