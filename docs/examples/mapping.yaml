# Decode Avro, Protobuf or JSON Schema records, keep the paid orders, and send a few of their fields.
kafka:
  brokers: [localhost:9092]
connectors:
  orders:
    topics: [orders]
    schema_registry:
      url: https://registry.example.com
      decode: [key, value]
      username: reseek
      password_file: registry-password.txt
    mapping:
      filter: .status == "PAID"
      value: |
        {id: $key, total, skus: [.items[].sku]}
    http:
      url: http://localhost:8080/orders
