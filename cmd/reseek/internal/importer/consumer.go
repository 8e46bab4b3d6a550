package importer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const overridePrefix = "consumer.override."

func (d *draft) carryConsumer() {
	if d.text(overridePrefix+"bootstrap.servers") == "" {
		d.askUser("kafka.brokers", "the cluster's bootstrap.servers")
	}
	d.carry("kafka.brokers", overridePrefix+"bootstrap.servers")
	d.carry("kafka.client_id", overridePrefix+"client.id")
	d.carry("kafka.rack", overridePrefix+"client.rack")
	d.carryNumber("kafka.fetch.max_bytes", overridePrefix+"fetch.max.bytes", "", 1<<10, 64<<20)
	d.carryNumber("kafka.fetch.min_bytes", overridePrefix+"fetch.min.bytes", "", 1, 1<<20)
	d.carryNumber("kafka.fetch.max_wait", overridePrefix+"fetch.max.wait.ms", "ms", 10, 5000)
	d.carryNumber("session_timeout", overridePrefix+"session.timeout.ms", "ms", 100, 86_400_000)
	if d.kind.cloud {
		d.carryCloudLogin()
	} else {
		d.carryKafkaLogin()
	}

	if key := overridePrefix + "auto.offset.reset"; d.text(key) == "earliest" || d.text(key) == "latest" {
		d.set("start", d.text(key), key)
		d.note(differs, "start applies only to partitions that have no offset at the first run. Later ones are read from their beginning.", key)
	}
	if key := overridePrefix + "isolation.level"; d.text(key) == "read_committed" {
		d.note(notNeeded, "reseek always reads committed records only.", key)
	} else {
		d.note(differs, "reseek reads committed records only. By default Connect also sends those of aborted transactions.", key)
	}
	d.noteIfGiven(differs, "reseek has a group of its own, and takes over this one's offsets in the steps below.", overridePrefix+"group.id")
	d.noteIfGiven(notNeeded, "reseek paces its own reading and heartbeats.",
		overridePrefix+"max.poll.records", overridePrefix+"max.poll.interval.ms", overridePrefix+"max.partition.fetch.bytes", overridePrefix+"heartbeat.interval.ms")
}

// group returns the consumer group that Connect used.
func (d *draft) group() string {
	if group := d.text(overridePrefix + "group.id"); isFromProvider(group) {
		return "GROUP"
	} else if group != "" {
		return group
	}
	if d.kind.cloud {
		return "connect-CONNECTOR_ID"
	}
	return "connect-" + cmp.Or(d.source.name, "NAME")
}

func (d *draft) carryKafkaLogin() {
	const protocolKey, mechanismKey, jaasKey = overridePrefix + "security.protocol", overridePrefix + "sasl.mechanism", overridePrefix + "sasl.jaas.config"
	protocol := d.readChoice(protocolKey, "", "plaintext", "ssl", "sasl_plaintext", "sasl_ssl")
	if protocol == "" {
		d.note(differs, "The worker's own config is not read. If it has TLS or a login for Kafka, add kafka.tls or kafka.sasl.")
	} else {
		d.set("kafka.tls.enabled", strconv.FormatBool(strings.HasSuffix(protocol, "ssl")), protocolKey)
	}
	if !strings.HasSuffix(protocol, "plaintext") {
		d.carryTrustStore("kafka.tls", overridePrefix+"ssl.")
		d.carryKeyStore("kafka.tls", overridePrefix+"ssl.")
	}

	jaas, mechanism := d.text(jaasKey), strings.ToUpper(d.text(mechanismKey))
	if !strings.HasPrefix(protocol, "sasl") && (protocol != "" || jaas+mechanism == "") {
		return
	}
	if d.usesIAM(mechanism) {
		d.carryIAMLogin(mechanismKey, jaasKey)
		return
	}
	if mechanism == "" && strings.Contains(jaas, "PlainLoginModule") {
		mechanism = "PLAIN"
	}
	if slices.Contains([]string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"}, mechanism) {
		d.set("kafka.sasl.mechanism", mechanism, mechanismKey)
	} else {
		d.askUser("kafka.sasl.mechanism", "PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512, since the input names no mechanism that reseek has", mechanismKey)
	}
	if mechanism != "OAUTHBEARER" {
		d.askUser("kafka.sasl.username", "the user in the JAAS line", jaasKey)
		d.askUser("kafka.sasl.password", "the password in the JAAS line", jaasKey)
		return
	}
	d.carryURL("kafka.sasl.oauth2.token_url", overridePrefix+"sasl.oauthbearer.token.endpoint.url")
	d.askUser("kafka.sasl.oauth2.client_id", "the client's ID in the JAAS line", jaasKey)
	d.askUser("kafka.sasl.oauth2.client_secret", "the client's secret in the JAAS line", jaasKey)
	if key := overridePrefix + "sasl.oauthbearer.header.urlencode"; d.readChoice(key, "false", "true") == "true" {
		d.note(notNeeded, "The same in reseek.", key)
	} else {
		d.set("kafka.sasl.oauth2.client_auth", "basic_unencoded", key)
	}
	d.note(differs, "If the JAAS line has a scope or extensions, add kafka.sasl.oauth2.scopes or kafka.sasl.extensions.",
		jaasKey, overridePrefix+"sasl.login.callback.handler.class")
}

// clusterSettings returns every value that the draft's kafka section depends on, so that two drafts can be compared. The
// result includes secrets, and must not be printed.
func (d *draft) clusterSettings() (settings []string) {
	for _, e := range d.entries {
		if e.path[0] == "kafka" {
			settings = append(settings, e.variable(), e.value)
			for _, key := range e.from {
				settings = append(settings, d.settings[key])
			}
		}
	}
	return settings
}
