package config

import (
	"slices"
	"strings"

	"reseek/config/internal/parse"
)

// Connection says how to reach a Kafka cluster and log in to it.
type Connection struct {
	Brokers  []string
	ClientID string
	Proxy    Secret // a URL, which can hold a password; empty for none
	UseTLS   bool
	TLS      TLS
	SASL     SASL
}

// settings lists the keys of a connection, relative to its section. brokersDefault is required or "".
func (c *Connection) settings(brokersDefault string) []setting {
	return slices.Concat([]setting{
		list("brokers", brokersDefault, &c.Brokers, parse.Seed).
			means("List of `host:port`; the port defaults to 9092. A prefix of `SSL://` or `SASL_SSL://` turns TLS on."),
		scalar("client_id", "reseek", &c.ClientID, parse.Label).
			means("Name under which the brokers log reseek and apply quotas."),
		secret("proxy", "", &c.Proxy, parse.BrokerProxy).
			means("Proxy for the brokers, such as `socks5h://user:password@host:1080`. The scheme is `socks5`, `socks5h` or `http`, and the login is optional."),
		scalar("tls.enabled", "auto", &c.UseTLS, parse.Auto(parse.On)).
			means("`true`, `false` or `auto`. `auto` turns TLS on if any other `tls` key is set, or if `brokers` has a prefix that asks for TLS."),
	}, c.TLS.clientSettings(), under("sasl", c.SASL.settings()...))
}

// checkConnection applies the rules that involve several settings of the connection at path. It also decides c.UseTLS.
func (l *loader) checkConnection(c *Connection, path []string) {
	l.checkTLS(&c.TLS, extend(path, "tls"))
	l.checkSASL(&c.SASL, extend(path, "sasl"))

	enabled, _ := l.entry(extend(path, "tls", "enabled"))
	off, _ := parse.Off(strings.TrimSpace(strings.Join(enabled.Texts, "")))
	if off && c.TLS.IsSet() {
		l.problems.add(enabled.Origin, "is false, so the other tls settings would have no effect; remove this or them")
	}
	brokers, _ := l.entry(extend(path, "brokers"))
	protocol, mixed := sharedProtocol(brokers)
	c.UseTLS = c.UseTLS || c.TLS.IsSet() || protocol.TLS()
	mechanism := extend(path, "sasl", "mechanism")
	switch {
	case mixed:
		l.problems.add(brokers.Origin, "mixes security protocols; list listeners of one kind")
	case protocol == "":
	case protocol.TLS() && off:
		l.problems.add(enabled.Origin, "is false, but the brokers are written %s://; remove one or the other", protocol)
	case !protocol.TLS() && c.UseTLS:
		l.problems.add(brokers.Origin, "says %s://, but tls is set; remove one or the other", protocol)
	case protocol.SASL() && !l.isGiven(mechanism):
		l.problems.add(brokers.Origin, "says %s://, which needs a login; set %s", protocol, shownPath(mechanism))
	case !protocol.SASL() && c.SASL.Mechanism != "":
		l.problems.add(brokers.Origin, "says %s://, which has no login, but sasl is set; remove one or the other", protocol)
	}
}

// sharedProtocol returns the protocol that brokers are written with, if any.
func sharedProtocol(brokers entry) (shared parse.Protocol, mixed bool) {
	texts, _ := brokers.texts(listShape)
	for _, text := range texts {
		if protocol, _ := parse.CutProtocol(text); protocol != "" {
			mixed = mixed || shared != "" && shared != protocol
			shared = protocol
		}
	}
	return shared, mixed
}
