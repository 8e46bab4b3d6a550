package check

import (
	"context"
	"strings"
	"time"

	"reseek/config"
	"reseek/config/awsauth"
	"reseek/connector/httpsink"
)

const renewalNotice = 14 * 24 * time.Hour

func checkTarget(ctx context.Context, settings *config.Connector) []Finding {
	target, err := httpsink.New(settings)
	if err != nil {
		return oneFinding(Fail, "%v", err)
	}
	defer target.Close()
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := target.Probe(limited)
	now := time.Now()
	findings := append([]Finding{assessConnection(conn, err, now)}, assessClientCert(conn.ClientExpires, now)...)
	if settings.HTTP.Access.OAuth2.IsSet() {
		findings = append(findings, assessToken(target.ProbeToken(ctx))) // which has a time limit of its own
	}
	if settings.HTTP.Access.SigV4.IsSet() {
		findings = append(findings, checkSigning(ctx, &settings.HTTP))
	}
	return findings
}

// checkSigning gets AWS credentials and says where they came from. If a pod's role is missing, the SDK silently uses the node's.
func checkSigning(ctx context.Context, settings *config.HTTP) Finding {
	source := awsauth.ForTarget(settings)
	defer source.Close()
	credentials, err := source.Token(ctx)
	if err != nil {
		return finding(Fail, "%v", err)
	}
	return finding(OK, "got AWS credentials from %s, to sign for %s in %s; the target was not shown them",
		credentials.Origin, settings.Access.SigV4.Service, credentials.Region)
}

func assessConnection(conn httpsink.Connection, err error, now time.Time) Finding {
	where := conn.Address
	if conn.Proxied {
		where += " through the proxy"
	}
	expiry := conn.Expires.UTC().Format(time.DateOnly)
	hasCert := !conn.ClientExpires.IsZero()
	switch {
	case err != nil:
		return finding(Fail, "cannot use %s: %v%s", where, err, connectionRemedy(err.Error(), "http", "url"))
	case conn.Relayed:
		return finding(Warn, "reached the proxy; only a request could show that it accepts reseek and reaches %s; "+
			"if the target needs none, set http.proxy to none or list the target in NO_PROXY", conn.Address)
	case !conn.TLS:
		return finding(OK, "connected to %s, without TLS; no request was sent", where)
	case conn.WantsClientCert && !hasCert:
		return finding(Warn, "%s asks for a client certificate; if it insists on one, set http.tls.cert_file and http.tls.key_file", where)
	case conn.Expires.Sub(now) < renewalNotice:
		return finding(Warn, "the certificate of %s expires on %s; have it renewed", where, expiry)
	case conn.WantsClientCert:
		return finding(OK, "connected to %s, whose certificate is valid until %s, with the client certificate; no request was sent", where, expiry)
	}
	return finding(OK, "connected to %s, whose certificate is valid until %s; no request was sent", where, expiry)
}

// assessClientCert warns only once the certificate has expired, since client certificates are often made to last a day.
func assessClientCert(expires, now time.Time) []Finding {
	if expires.IsZero() || expires.After(now) {
		return nil
	}
	return oneFinding(Warn, "the client certificate expired at %s; have http.tls.cert renewed", expires.UTC().Format(time.RFC3339))
}

func assessToken(err error) Finding {
	if err == nil {
		return finding(OK, "got a token from the token server; the target was not shown it")
	}
	_, cause, _ := strings.Cut(err.Error(), ": ")
	remedy := connectionRemedy(cause, "http.auth.oauth2", "token_url")
	switch {
	case strings.Contains(cause, "invalid_scope"):
		remedy = "; correct http.auth.oauth2.scopes"
	case strings.Contains(cause, "invalid_client"), strings.HasPrefix(cause, "401"):
		remedy = "; correct client_id and client_secret in http.auth.oauth2, or try another client_auth"
	case strings.HasPrefix(cause, "400"), strings.HasPrefix(cause, "403"):
		remedy = "; see that the client may use this grant, and that http.auth.oauth2.params has what the server needs, such as audience"
	case strings.HasPrefix(cause, "3"):
		remedy = "; redirects are not followed, so give the final address in http.auth.oauth2.token_url"
	}
	return finding(Fail, "%v%s", err, remedy)
}

// connectionRemedy returns the remedy for a failed connection, naming the settings in the given section.
func connectionRemedy(cause, section, urlKey string) string {
	url := section + "." + urlKey
	switch {
	case strings.Contains(cause, "; "): // the cause already ends with a remedy
		return ""
	case strings.Contains(cause, "unknown authority"):
		return "; name the authority's certificate in " + section + ".tls.ca_file or the variable SSL_CERT_FILE, or have the server send its whole chain"
	case strings.HasPrefix(cause, "proxy: "):
		return "; correct " + section + ".proxy or the proxy variables, the user and password too, or have the proxy allow the connection"
	case strings.Contains(cause, "another host"):
		return "; use a name from the certificate in " + url + " or " + section + ".tls.server_name"
	case strings.Contains(cause, "certificate has expired"):
		return "; have it renewed, or correct this machine's clock"
	case strings.Contains(cause, "application protocol"):
		return "; the server does not speak this version of HTTP"
	case strings.Contains(cause, "refused the handshake") && !strings.Contains(cause, "protocol version"):
		return "; if it needs a client certificate, give one that it trusts in " + section + ".tls.cert_file"
	case strings.HasPrefix(cause, "TLS"):
		return "; the server must offer TLS 1.2 or later with a valid certificate"
	}
	return "; correct " + url + ", or see that the server runs and no firewall is in the way"
}
