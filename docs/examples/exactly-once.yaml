# Exactly-once effects. A crash or a lost answer repeats a request, with the same
# Idempotency-Key. The receiver stores that key in the transaction that has the effect:
#
#   BEGIN;
#   INSERT INTO seen (key) VALUES ($1);  -- the primary key; if it is taken, roll back and answer 409
#   UPDATE accounts SET ...;
#   COMMIT;
#
# In batches, turn on http.batch.envelope and store each item's idempotency_key.
kafka:
  brokers: [localhost:9092]
connectors:
  payments:
    topics: [payments]
    http:
      url: http://localhost:8080/payments
      rules:
        seen_before:
          status: [409]
          action: delivered
