package config

import (
	"reseek/config/internal/parse"
)

// Admin configures the admin server.
type Admin struct {
	Listen     string // empty when the server is off
	Token      Secret // empty when there is none
	ReadToken  Secret // like Token, but allows no changes
	TLS        TLS    // only Cert and Key, which are empty for plain HTTP
	NoPayloads bool   // no route shows the content of records or of the target's answers
	Profiling  bool
}

func (a *Admin) settings() []setting {
	return []setting{
		scalar("admin.listen", "127.0.0.1:8480", &a.Listen, parse.Listen).
			means("Address of the admin server, or `off`."),
		secret("admin.token", "", &a.Token, parse.Token).
			means("Token of at least 16 characters, which every route needs except the health probes and the metrics. If the server listens beyond loopback, those routes are refused until a token is set. See [monitoring](monitoring.md#access)."),
		secret("admin.read_token", "", &a.ReadToken, parse.Token).
			means("A second token, which can look at everything and change nothing."),
		secret("admin.tls.cert", "", &a.TLS.Cert, parse.Certificates).
			means("The server's certificate and its chain, as PEM. If it is set, every route is served over HTTPS only."),
		secret("admin.tls.key", "", &a.TLS.Key, parse.PrivateKey).
			means("The certificate's private key, as PEM."),
		secret("admin.tls.key_password", "", &a.TLS.stores.keyPassword, parse.Credential).
			means("Password of the private key, if it is encrypted."),
		scalar("admin.payloads", "true", &a.NoPayloads, parse.Off).
			means("Whether the [console](console.md#access) and the API show keys, values, headers and the target's answers. With `false`, they also refuse to search that data or to edit a record."),
		scalar("admin.profiling", "false", &a.Profiling, parse.On).
			means("Serves Go's CPU, heap and goroutine profiles under `/debug/pprof/`. Reading them needs a token."),
	}
}

// checkAdmin applies the rules that involve more than one of the admin server's settings.
func (l *loader) checkAdmin(a *Admin) {
	l.checkTLS(&a.TLS, []string{"admin", "tls"})
	if a.ReadToken.IsSet() && a.ReadToken.Reveal() == a.Token.Reveal() {
		path := []string{"admin", "read_token"}
		if !l.isGiven(path) {
			path[1] += "_file"
		}
		l.problems.add(l.origin(path), "is the same as admin.token, so nobody could change anything; give each its own")
	}
}
