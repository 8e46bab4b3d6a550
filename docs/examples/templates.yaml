# Each record is a file, stored under the name in its header. A tombstone deletes the file.
kafka:
  brokers: [localhost:9092]
connectors:
  files:
    topics: [files]
    on_null: delete
    http:
      url: "http://localhost:8080/files/{header.name}"
      method: PUT
      headers:
        Content-Type: "{header.content-type|application/octet-stream}"
