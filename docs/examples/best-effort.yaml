# Give each record one attempt, and discard it if that fails. An outage or a quota is not a
# record's failure and spends no attempt, so ttl says how long to wait one out.
kafka:
  brokers: [localhost:9092]
connectors:
  clicks:
    topics: [clicks]
    ordering: none
    ttl: 10m # an older record becomes a dead letter, unsent
    http:
      url: http://localhost:8080/clicks
    retry:
      max_attempts: 1
      on_exhausted: discard
      on_rejected: discard
