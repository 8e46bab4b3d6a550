# Records that are CloudEvents keep their attributes. Other records get the attributes below.
kafka:
  brokers: [localhost:9092]
connectors:
  events:
    topics: [orders]
    http:
      url: http://localhost:8080/events
      cloudevents:
        mode: structured
        type: "com.example.order.{value.state|changed}"
        source: "/shop/{topic}"
        subject: "{key|}"
