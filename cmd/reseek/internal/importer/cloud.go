package importer

import "strings"

var cloudV1 = inCloud(confluent.variant("Confluent Cloud's HTTP Sink V1", map[string]string{
	"behavior.on.error": "ignore", "max.retries": "3", backoffPolicyKey: exponential,
}))

var cloudV2 = inCloud(confluentV2.variant("Confluent Cloud's HTTP Sink V2", nil))

func inCloud(k kind) kind {
	k.cloud = true
	return k.variant(k.title, map[string]string{
		toleranceKey:   "all",
		valueConverter: "JsonConverter", valueConverter + ".schemas.enable": "false",
		keyConverter: "ByteArrayConverter", keyConverter + ".schemas.enable": "false",
	})
}

const dataFormatKey, apiKeyKey, authModeKey = "input.data.format", "kafka.api.key", "kafka.auth.mode"

func (s source) isFromCloud() bool {
	return s.settings[dataFormatKey] != "" || s.settings[apiKeyKey] != "" || s.settings[authModeKey] != ""
}

var convertersByFormat = map[string]string{
	"JSON": "JsonConverter", "STRING": "StringConverter", "BYTES": "ByteArrayConverter",
	"AVRO": "AvroConverter", "PROTOBUF": "ProtobufConverter", "JSON_SR": "JsonSchemaConverter",
}

func withCloudKeysRenamed(s source) source {
	s = s.clone()
	for format, converter := range map[string]string{dataFormatKey: valueConverter, "input.key.format": keyConverter} {
		if s.settings[format] == "" {
			continue
		}
		s.rename(format, converter)
		if class, known := convertersByFormat[strings.ToUpper(s.settings[converter])]; known {
			s.settings[converter] = class
		}
	}
	for cloud, own := range map[string]string{
		"kafka.endpoint":           overridePrefix + "bootstrap.servers",
		"https.ssl.keystorefile":   "https.ssl.keystore.location",
		"https.ssl.truststorefile": "https.ssl.truststore.location",
	} {
		if s.settings[cloud] != "" {
			s.rename(cloud, own)
		}
	}
	return s
}

// carryCloudLogin carries over the way to Confluent Cloud's brokers.
func (d *draft) carryCloudLogin() {
	if !d.hasAny(apiKeyKey) {
		d.note(differs, "The connector's service account is not reseek's. Add kafka.tls.enabled: true, and kafka.sasl with an API key or OAuth2 (docs/kafka.md).",
			authModeKey, "kafka.service.account.id")
		return
	}
	d.set("kafka.tls.enabled", "true")
	d.set("kafka.sasl.mechanism", "PLAIN", authModeKey)
	d.askUser("kafka.sasl.username", "the Kafka API key", apiKeyKey)
	d.askUser("kafka.sasl.password", "its secret", "kafka.api.secret")
}

// noteCloudSettings accounts for what Confluent Cloud does around a connector.
func (d *draft) noteCloudSettings() {
	d.note(differs, "The connector's group is named after its ID, such as lcc-abc123, which confluent connect cluster list shows. "+
		"Put that in place of CONNECTOR_ID below.")
	if context := d.text("schema.context.name"); context != "" && context != "default" {
		d.note(differs, "End schema_registry.url in /contexts/ and this context's name.", "schema.context.name")
	}
	if strings.EqualFold(d.text("csfle.enabled"), "true") {
		d.note(notCarried, "reseek decrypts no fields, so a record with an encrypted one is invalid.", d.unhandledKeys("csfle.")...)
	}
	d.noteIfGiven(notNeeded, "These concern only Confluent Cloud.", d.unhandledKeys("schema.context.name", "csfle.", "sr.service.account.id", "cloud.",
		"kafka.region", "kafka.service.account.id", "auto.restart.on.user.error", "max.poll.")...)
}
