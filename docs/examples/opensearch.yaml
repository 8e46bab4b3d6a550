# Keeps an index in step with a topic whose keys are the documents' IDs. See ../recipes.md.
kafka:
  brokers: [localhost:9092]
connectors:
  products:
    topics: [products]
    on_null: delete
    mapping:
      value: |
        if $key == null or ($key | test("\ufffd")) # jq sees a byte that is not UTF-8 as U+FFFD
        then error("the key is missing, or is not text")
        elif .deleted == true then {delete: {_id: $key}}
        else {index: {_id: $key}}, . end
    http:
      # A tombstone is never mapped, so it is a DELETE of its own.
      url: 'http://localhost:9200/products/{jq: if . == null then ["_doc", $key] else "_bulk" end}'
      batch:
        max_records: 500
        format: ndjson
        mix_partitions: true
        results: '.items | map(.[])' # _bulk answers 200 even if every item failed
      rules:
        already_gone: {status: 404, when: '.result == "not_found"', action: delivered}
