# Inserts JSON records as rows of a ClickHouse table. See ../recipes.md, which has the table.
kafka:
  brokers: [localhost:9092]
connectors:
  clicks:
    topics: [clicks]
    on_null: skip
    mapping:
      value: '. + {kafka_partition: $partition, kafka_offset: $offset}' # the table drops repeats by these
    http:
      url: http://localhost:8123/?query=INSERT%20INTO%20clicks%20FORMAT%20JSONEachRow
      batch:
        max_records: 5000
        wait: 1s
        format: ndjson
        in_order: true
        mix_partitions: true
      rules:
        # ClickHouse 18 answers 500 to a row that it cannot parse (27), or that has an unknown field (117).
        bad_row: {status: 500, body: '^Code: (27|117)\b', action: dead_letter}
