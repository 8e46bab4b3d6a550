apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaTopic
metadata:
  name: payments
spec:
  config:
    retention.ms: 604800000
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaConnector
metadata:
  name: payments
  labels:
    strimzi.io/cluster: connect
spec:
  class: io.aiven.kafka.connect.http.HttpSinkConnector
  tasksMax: 2
  autoRestart:
    enabled: true
  config:
    topics.regex: payments\.(eu|us)\..*
    http.url: https://pay.example.com/events
    http.authorization.type: oauth2
    oauth2.access.token.url: https://login.example.com/oauth2/token
    oauth2.client.id: ${secrets:kafka/SECRET1:id}
    oauth2.client.secret: ${secrets:kafka/SECRET2:secret}
    oauth2.client.scope: payments.write audit
    oauth2.client.authorization.mode: URL
    oauth2.response.token.property: id_token
    http.proxy.host: proxy.example.com
    http.proxy.port: 3128
    http.ssl.trust.all.certs: true
    max.retries: 9
    retry.backoff.ms: 1000000
    errors.tolerance: all
    errors.deadletterqueue.topic.name: payments-dlq
    errors.deadletterqueue.topic.replication.factor: 3
    errors.deadletterqueue.context.headers.enable: true
    value.converter: io.confluent.connect.avro.AvroConverter
    value.converter.schema.registry.url: https://registry.example.com
    value.converter.basic.auth.credentials.source: USER_INFO
    value.converter.basic.auth.user.info: SECRET3:SECRET4
    consumer.override.bootstrap.servers: kafka-1:9093,kafka-2:9093
    consumer.override.security.protocol: SASL_SSL
    consumer.override.sasl.mechanism: SCRAM-SHA-512
    consumer.override.sasl.jaas.config: >-
      org.apache.kafka.common.security.scram.ScramLoginModule required
      username="SECRET5" password="SECRET6";
    consumer.override.auto.offset.reset: latest
    consumer.override.max.poll.records: 100
    consumer.override.fetch.max.wait.ms: 30000
