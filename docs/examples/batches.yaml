# A bulk endpoint that answers 207 with {"results": [{"code": 201}, {"code": 422, "message": "..."}]}.
kafka:
  brokers: [localhost:9092]
connectors:
  orders:
    topics: [orders]
    http:
      url: http://localhost:8080/orders/bulk
      compression: gzip
      batch:
        max_records: 100
        envelope: true
        results: ".results | map({status: .code, error: .message})"
      rules:
        already_there:
          status: 409
          action: delivered
        validation:
          status: 5xx
          body: "(?i)validation"
          action: dead_letter
