package kafka

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"reseek/test/internal/pki"
	"reseek/test/internal/port"
)

// Security opens every secured [Listener] beside a broker's plain one.
type Security struct {
	Authority pki.Authority     // issues the broker's certificate, and is the one that it trusts
	Users     map[string]string // passwords by name, for PLAIN and both SCRAMs; keep them to letters, digits and dashes
}

// Listener names a secured listener. Those with SASL take PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 and OAUTHBEARER.
type Listener string

// The secured listeners.
const (
	TLS           Listener = "TLS"
	MutualTLS     Listener = "MTLS"
	SASL          Listener = "LOGIN"  // over TLS
	SASLMutualTLS Listener = "MLOGIN" // wants both a login and a client certificate
)

var securedListeners = []Listener{TLS, MutualTLS, SASL, SASLMutualTLS}

// SecuredAddr returns the address of one of the listeners that [Options.Security] opens.
func (b *Broker) SecuredAddr(l Listener) string { return b.secured[l].Addr }

// Token returns an unsigned JWT that the brokers accept for OAUTHBEARER until it expires.
func Token(subject string, expires time.Time) string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"none"}`)) + "." + encode(fmt.Appendf(nil, `{"sub":%q,"exp":%.3f}`, subject, float64(expires.UnixMilli())/1000)) + "."
}

func (c *Cluster) reserveSecured(b *Broker) (err error) {
	b.secured = map[Listener]*port.Port{}
	for _, l := range securedListeners {
		b.secured[l], err = c.reserve()
		if err != nil {
			return err
		}
	}
	return nil
}

// addListeners adds the secured listeners to p, which holds b's properties.
func (s *Security) addListeners(b *Broker, p map[string]string) {
	pair := s.Authority.Issue("broker")
	oneLine := strings.NewReplacer("\n", `\n`).Replace
	p["ssl.keystore.type"], p["ssl.truststore.type"] = "PEM", "PEM"
	p["ssl.keystore.key"], p["ssl.keystore.certificate.chain"] = oneLine(pair.Key), oneLine(pair.Cert)
	p["ssl.truststore.certificates"] = oneLine(s.Authority.Cert)
	p["num.network.threads"] = "1" // for each listener

	var users strings.Builder
	for name, password := range s.Users {
		fmt.Fprintf(&users, " user_%s=%q", name, password)
	}
	const modules = "org.apache.kafka.common.security."
	for _, l := range securedListeners {
		own, protocol := "listener.name."+strings.ToLower(string(l))+".", "SSL"
		if l == MutualTLS || l == SASLMutualTLS {
			p[own+"ssl.client.auth"] = "required"
		}
		if l == SASL || l == SASLMutualTLS {
			protocol = "SASL_SSL"
			p[own+"sasl.enabled.mechanisms"] = "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER"
			p[own+"plain.sasl.jaas.config"] = modules + "plain.PlainLoginModule required" + users.String() + ";"
			p[own+"scram-sha-256.sasl.jaas.config"] = modules + "scram.ScramLoginModule required;"
			p[own+"scram-sha-512.sasl.jaas.config"] = modules + "scram.ScramLoginModule required;"
			p[own+"oauthbearer.sasl.jaas.config"] = modules + `oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";`
		}
		p["listeners"] += fmt.Sprintf(",%s://%s", l, b.SecuredAddr(l))
		p["advertised.listeners"] += fmt.Sprintf(",%s://%s", l, b.SecuredAddr(l))
		p["listener.security.protocol.map"] += fmt.Sprintf(",%s:%s", l, protocol)
	}
}

// formatArgs stores the SCRAM users along with the cluster's first metadata.
func (s *Security) formatArgs() (args []string) {
	if s == nil {
		return nil
	}
	for name, password := range s.Users {
		for _, mechanism := range []string{"SCRAM-SHA-256", "SCRAM-SHA-512"} {
			args = append(args, "--add-scram", fmt.Sprintf("%s=[name=%s,password=%s]", mechanism, name, password))
		}
	}
	return args
}
