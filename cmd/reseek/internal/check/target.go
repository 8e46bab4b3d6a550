package check

import (
	"context"
	"strings"
	"time"

	"reseek/config"
	"reseek/connector/httpsink"
)

const renewalNotice = 14 * 24 * time.Hour

func checkTarget(ctx context.Context, settings *config.Connector) []Finding {
	target, err := httpsink.New(settings)
	if err != nil {
		return one(Fail, "%v", err)
	}
	defer target.Close()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := target.Probe(ctx)
	return []Finding{judgeConnection(conn, err, time.Now())}
}

func judgeConnection(conn httpsink.Connection, err error, now time.Time) Finding {
	where := conn.Address
	if conn.Proxied {
		where += " through the proxy that the environment names"
	}
	expiry := conn.Expires.UTC().Format(time.DateOnly)
	switch {
	case err != nil:
		return finding(Fail, "cannot use %s: %v%s", where, err, targetRemedy(err.Error()))
	case conn.Proxied && !conn.TLS:
		return finding(Warn, "reached the proxy that the environment names; only a request could show that it reaches %s; "+
			"list the target in NO_PROXY if it needs none", conn.Address)
	case !conn.TLS:
		return finding(OK, "connected to %s, without TLS; no request was sent", where)
	case conn.WantsClientCert:
		return finding(Warn, "%s asks for a client certificate, which this release cannot present; "+
			"if it insists on one, deliver through a proxy that has it", where)
	case conn.Expires.Sub(now) < renewalNotice:
		return finding(Warn, "the certificate of %s expires on %s; have it renewed", where, expiry)
	}
	return finding(OK, "connected to %s, whose certificate is valid until %s; no request was sent", where, expiry)
}

func targetRemedy(cause string) string {
	switch {
	case strings.Contains(cause, "http.url"): // it has its own
		return ""
	case strings.Contains(cause, "unknown authority"):
		return "; name the authority's certificate in the variable SSL_CERT_FILE, or have the target send its whole chain"
	case strings.Contains(cause, "another host"):
		return "; use a name from the certificate in http.url"
	case strings.Contains(cause, "certificate has expired"):
		return "; have it renewed, or correct this machine's clock"
	case strings.HasPrefix(cause, "TLS"):
		return "; the target must offer TLS 1.2 or later with a valid certificate, and require none of its clients"
	}
	return "; correct http.url, or see that the target runs and no firewall is in the way"
}
