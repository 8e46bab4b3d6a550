package auth

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"reseek/test/internal/kafka"
	"reseek/test/internal/pki"
	"reseek/test/internal/port"
	"reseek/test/internal/scenario"
	"reseek/test/internal/tunnel"
)

// securedKafka is one broker with every kind of listener. Logins to it lapse within seconds.
type securedKafka struct {
	*kafka.Broker
	authority pki.Authority
}

func (k securedKafka) scenario(t *testing.T, l kafka.Listener, settings ...scenario.Settings) *scenario.Scenario {
	t.Helper()
	s := scenario.New(t, scenario.Brokers(k.Addr()))
	setKafka(s, scenario.Settings{"brokers": k.SecuredAddr(l), "tls.ca": k.authority.Cert})
	setKafka(s, settings...)
	return s
}

func saslToken(expires time.Duration) scenario.Settings {
	return scenario.Settings{
		"sasl.mechanism": "OAUTHBEARER", "sasl.token": kafka.Token("sink", time.Now().Add(expires)), "sasl.extensions": "logicalCluster=lkc-1",
	}
}

func saslOAuth2(url string) scenario.Settings {
	return scenario.Settings{
		"sasl.mechanism": "OAUTHBEARER", "sasl.oauth2.token_url": url, "sasl.oauth2.client_id": "sink", "sasl.oauth2.client_secret": kafkaSecret,
	}
}

func kafkaCertificate(from pki.Authority) scenario.Settings {
	pair := from.Issue("sink")
	return scenario.Settings{"tls.cert": pair.Cert, "tls.key": pair.Key}
}

func TestSecuredListenersOfApacheKafka(t *testing.T) {
	const password = "right-" + kafkaSecret
	authority := pki.NewAuthority("ours")
	stranger := pki.NewAuthority("theirs")
	k := securedKafka{authority: authority, Broker: scenario.LaunchKafka(t, kafka.Options{
		Security:   &kafka.Security{Authority: authority, Users: map[string]string{"sink": password, "rotating": password}},
		Properties: map[string]string{"connections.max.reauth.ms": "5000"},
	}).Brokers[0]}
	proxy := tunnel.New(t)
	proxied := saslLogin("SCRAM-SHA-512", password)
	proxied["proxy"] = "http://" + tunnel.Login + "@" + proxy.Addr
	maps.Copy(proxied, kafkaCertificate(authority))

	for _, tc := range []struct {
		name     string
		listener kafka.Listener
		settings scenario.Settings
		reached  string
	}{
		{"TLS", kafka.TLS, nil, " over TLS"},
		{"mutual TLS", kafka.MutualTLS, kafkaCertificate(authority), " over TLS"},
		{"PLAIN", kafka.SASL, saslLogin("PLAIN", password), " over TLS with PLAIN"},
		{"SCRAM-SHA-256", kafka.SASL, saslLogin("SCRAM-SHA-256", password), " over TLS with SCRAM-SHA-256"},
		{"SCRAM-SHA-512", kafka.SASL, saslLogin("SCRAM-SHA-512", password), " over TLS with SCRAM-SHA-512"},
		{"OAUTHBEARER", kafka.SASL, saslToken(time.Hour), " over TLS with OAUTHBEARER"},
		{"all at once", kafka.SASLMutualTLS, proxied, " through the proxy over TLS with SCRAM-SHA-512"},
	} {
		t.Run(tc.name, func(t *testing.T) { useEveryKafkaClient(t, k.scenario(t, tc.listener, tc.settings), tc.reached) })
	}

	const wrongPassword = "refuses the .* login; correct kafka.sasl.username and kafka.sasl.password"
	for _, tc := range []struct {
		name     string
		listener kafka.Listener
		settings scenario.Settings
		want     string
	}{
		{"wrong PLAIN password", kafka.SASL, saslLogin("PLAIN", "wrong-"+kafkaSecret), wrongPassword},
		{"wrong SCRAM password", kafka.SASL, saslLogin("SCRAM-SHA-256", "wrong-"+kafkaSecret), wrongPassword},
		{"expired token", kafka.SASL, saslToken(-time.Hour), "refuses the OAUTHBEARER token; correct kafka.sasl.token"},
		{"token server down", kafka.SASL, saslOAuth2("http://" + port.Unused(t).Addr), "needs a token.*token server.*; correct kafka.sasl.oauth2"},
		{"needless login", kafka.TLS, saslLogin("PLAIN", password), "expects no login; remove kafka.sasl"},
		{"untrusted broker", kafka.TLS, scenario.Settings{"tls.ca": stranger.Cert}, "not trusted .*CN=ours.*; put .* in kafka.tls.ca_file"},
		{"another name", kafka.TLS, scenario.Settings{"tls.server_name": "other"}, "not for .*other.*kafka.tls.server_name"},
		{"untrusted client", kafka.MutualTLS, kafkaCertificate(stranger), "refuses the TLS connection .*; give kafka.tls.cert a certificate"},
		{"no client certificate", kafka.MutualTLS, nil, "refuses the TLS connection .*set kafka.tls.cert_file"},
		{"needless TLS", kafka.TLS, scenario.Settings{"brokers": k.Addr()}, "does not complete a TLS handshake .*turn kafka.tls off"},
	} {
		t.Run(tc.name, func(t *testing.T) { expectKafkaToRefuse(t, k.scenario(t, tc.listener, tc.settings), tc.want, tc.want) })
	}
	t.Run("no login", func(t *testing.T) {
		expectKafkaToRefuse(t, k.scenario(t, kafka.SASL), "needs kafka.sasl", `wants a login \(SASL .*SCRAM-SHA-512.*; set kafka.sasl.mechanism`)
	})
	t.Run("no TLS", func(t *testing.T) {
		s := k.scenario(t, kafka.TLS)
		delete(s.Global, "kafka.tls.ca")
		expectKafkaToRefuse(t, s, "kafka.tls", "wants TLS; set kafka.tls.enabled")
	})
	t.Run("rotated secrets", k.rotatedSecretsNeedNoRestart)
	t.Run("renewed tokens", k.tokensAreRenewed)
}

func (k securedKafka) rotatedSecretsNeedNoRestart(t *testing.T) {
	dir := t.TempDir()
	stranger := pki.NewAuthority("theirs")
	files := func(settings scenario.Settings) scenario.Settings {
		paths := scenario.Settings{}
		for key, text := range settings {
			paths[key+"_file"] = filepath.Join(dir, key)
			if err := os.WriteFile(paths[key+"_file"], []byte(text+"\r\n"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		return paths
	}
	s := k.scenario(t, kafka.SASLMutualTLS, scenario.Settings{"sasl.mechanism": "SCRAM-SHA-512", "sasl.username": "rotating"},
		files(scenario.Settings{"tls.ca": stranger.Cert, "sasl.password": "right-" + kafkaSecret}), files(kafkaCertificate(stranger)))
	delete(s.Global, "kafka.tls.ca")
	s.Sidecar.Start()
	s.Sidecar.AwaitErrors("not trusted", 1)
	files(scenario.Settings{"tls.ca": k.authority.Cert})
	s.Sidecar.AwaitErrors("refuses the TLS connection", 1)
	files(kafkaCertificate(k.authority))
	s.LetOthersPass("before")

	_, err := s.Admin.AlterUserSCRAMs(s.Context(), nil,
		[]kadm.UpsertSCRAM{{User: "rotating", Mechanism: kadm.ScramSha512, Iterations: 4096, Password: "next-" + kafkaSecret}})
	s.Must(err)
	s.Sidecar.AwaitErrors("refuses the SCRAM-SHA-512 login", 1)
	s.Target.Answer("meanwhile", http.StatusBadRequest)
	s.Produce("meanwhile")
	files(scenario.Settings{"sasl.password": "next-" + kafkaSecret})
	s.AwaitDeadLetter("meanwhile")
	s.LetOthersPass("after")
	requireNoKafkaSecret(t, s.Sidecar.Log().String())
}

func (k securedKafka) tokensAreRenewed(t *testing.T) {
	var issued atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		told, lasts := 2, time.Hour
		if issued.Add(1) == 1 { // only the broker's refusal can make reseek ask again
			told, lasts = 3600, -time.Hour
		}
		fmt.Fprintf(w, `{"access_token":%q,"expires_in":%d}`, kafka.Token("sink", time.Now().Add(lasts)), told)
	}))
	t.Cleanup(server.Close)
	s := k.scenario(t, kafka.SASL, saslOAuth2(server.URL))
	s.Sidecar.Start()
	s.LetOthersPass("first")
	before := issued.Load()
	s.Await("a new token for a re-authentication", func() bool { return issued.Load() > before })
	s.LetOthersPass("second")
	requireNoKafkaSecret(t, s.Sidecar.Log().String())
}
