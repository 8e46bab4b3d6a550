package check

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strconv"

	"reseek/cmd/reseek/internal/display"
	"reseek/config"
	"reseek/dlq"
)

// checkBrokers tries each configured address and then each advertised one. usable holds the advertised addresses, and is
// nil if reseek cannot use the cluster.
func checkBrokers(ctx context.Context, cluster *dlq.Cluster, settings config.Connection) (findings []Finding, usable []string) {
	in := inspector{cluster, settings}
	listeners := in.inspectAll(ctx, settings.Brokers)
	first := slices.IndexFunc(listeners, func(l listener) bool { return l.metadata != nil })
	level := Warn // one address is enough to start from
	if first < 0 {
		level = Fail
	}
	for _, l := range listeners {
		if l.metadata == nil {
			findings = append(findings, finding(level, "%s %s; %s", l.address, l.problem,
				cmp.Or(l.remedy, "correct kafka.brokers, or see that the broker runs and no firewall is in the way")))
		}
	}
	if first < 0 {
		return findings, nil
	}

	seed := listeners[first]
	reached := true
	fail := func(format string, args ...any) {
		findings = append(findings, finding(Fail, format, args...))
		reached = false
	}
	for _, l := range listeners {
		if l.metadata != nil && l.clusterID() != seed.clusterID() {
			fail("%s and %s belong to different clusters; list the brokers of one in kafka.brokers", seed.address, l.address)
		}
	}
	var advertised []string
	for _, b := range seed.metadata.Brokers {
		advertised = append(advertised, net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port))))
	}
	const advertise = "set that broker's advertised.listeners to an address by which it can be reached from here"
	for i, l := range in.inspectAll(ctx, advertised) {
		switch id := seed.metadata.Brokers[i].NodeID; {
		case l.metadata == nil:
			fail("%s answers, but broker %d advertises %s, which %s; %s", seed.address, id, l.address, l.problem, cmp.Or(l.remedy, advertise))
		case l.clusterID() != seed.clusterID():
			fail("broker %d advertises %s, which from here is another cluster; %s", id, l.address, advertise)
		}
	}
	if len(advertised) == 0 {
		fail("%s lists no broker; check again when the cluster has started", seed.address)
	}
	if !reached {
		return findings, nil
	}
	findings = append(findings, finding(OK, "reached %s%s: %s", display.Count(len(advertised), "broker"), describeConnection(settings), listSome(advertised)))
	return append(findings, assessExposure(settings)...), advertised
}

// describeConnection names the proxy, TLS and login with which the brokers are reached. It is empty if there are none.
func describeConnection(settings config.Connection) (text string) {
	if settings.Proxy.IsSet() {
		text += " through the proxy"
	}
	if settings.UseTLS {
		text += " over TLS"
	}
	if settings.SASL.Mechanism != "" {
		text += " with " + string(settings.SASL.Mechanism)
	}
	return text
}

// assessExposure warns of settings that work, but give a secret or the records away.
func assessExposure(settings config.Connection) []Finding {
	switch mechanism := settings.SASL.Mechanism; {
	case settings.TLS.InsecureSkipVerify:
		return oneFinding(Warn, "the brokers' certificates are not verified, so anyone on the way can pose as one; "+
			"replace kafka.tls.insecure_skip_verify with kafka.tls.ca_file")
	case !settings.UseTLS && (mechanism == config.SASLPlain || mechanism == config.SASLOAuthBearer):
		return oneFinding(Warn, "%s sends its secret unencrypted; use a SASL_SSL listener, and set kafka.tls.enabled", mechanism)
	}
	return nil
}

func (l listener) clusterID() string {
	if l.metadata.ClusterID == nil {
		return ""
	}
	return *l.metadata.ClusterID
}
