package test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"reseek/test/internal/kafka"
	"reseek/test/internal/pki"
	"reseek/test/internal/scenario"
	"reseek/test/internal/tunnel"
)

// Every password and token that these scenarios give reseek has this in it.
const kafkaSecret = "s3cret"

// setKafka adds settings to the kafka section.
func setKafka(s *scenario.Scenario, all ...scenario.Settings) {
	for _, settings := range all {
		for key, value := range settings {
			s.Global["kafka."+key] = strconv.Quote(value)
		}
	}
	s.Global["log.level"] = "debug"
}

func requireNoKafkaSecret(t *testing.T, output string) {
	t.Helper()
	for _, secret := range []string{kafkaSecret, "pr0xy", "PRIVATE KEY", "eyJ"} { // the last starts a JWT
		if strings.Contains(output, secret) {
			t.Errorf("%q shows in:\n%s", secret, output)
		}
	}
}

// useEveryKafkaClient has the group, both kinds of fetch, the producers, an operator's command and check do their work.
func useEveryKafkaClient(t *testing.T, s *scenario.Scenario, reached string) {
	t.Helper()
	s.Target.Answer("retried", http.StatusInternalServerError)
	s.Target.Answer("rejected", http.StatusBadRequest)
	s.Sidecar.Start()
	s.Produce("retried", "rejected")
	s.AwaitRequests("retried", 2)
	s.Target.Answer("retried", http.StatusOK)
	s.AwaitAccepted("retried")
	s.AwaitDeadLetter("rejected")
	letOthersPass(s.Connector, "last")

	listed, checked := s.Operate(0, "dlq", "list"), runCheck(t, s)
	if !strings.Contains(listed.Stdout, s.ID("rejected").String()) {
		t.Errorf("the dead letter is not listed:\n%s", listed.Stdout)
	}
	expectFindings(t, checked, 0, "OK brokers reached 1 broker"+reached+":", "OK group .* has 1 member")
	requireNoKafkaSecret(t, fmt.Sprint(listed, checked, s.Sidecar.Log()))
}

// expectKafkaToBar requires run, check and the operator's commands to give a cause and a remedy, and no secret.
func expectKafkaToBar(t *testing.T, s *scenario.Scenario, want, checkWants string) {
	t.Helper()
	s.Sidecar.Start()
	checked := runCheck(t, s)
	expectFindings(t, checked, 1, "FAIL brokers .*"+checkWants)
	outputs := []string{s.Sidecar.AwaitErrors("cannot start", 1).String()}
	for _, command := range []string{"status", "pause", "refs list", "dlq list", "offsets show"} {
		result := s.Operate(1, strings.Fields(command)...)
		outputs = append(outputs, result.Stdout+result.Stderr)
	}
	for _, output := range outputs {
		if !regexp.MustCompile(want).MatchString(output) {
			t.Errorf("no %q in:\n%s", want, output)
		}
	}
	requireNoKafkaSecret(t, fmt.Sprint(outputs, checked, s.Sidecar.Log()))
}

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

func saslLogin(mechanism, password string) scenario.Settings {
	return scenario.Settings{"sasl.mechanism": mechanism, "sasl.username": "sink", "sasl.password": password}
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
	authority, stranger := pki.NewAuthority("ours"), pki.NewAuthority("theirs")
	k := securedKafka{authority: authority, Broker: launchForCheck(t, kafka.Options{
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
		{"token server down", kafka.SASL, saslOAuth2("http://" + unusedPort(t).Addr), "needs a token.*token server.*; correct kafka.sasl.oauth2"},
		{"needless login", kafka.TLS, saslLogin("PLAIN", password), "expects no login; remove kafka.sasl"},
		{"untrusted broker", kafka.TLS, scenario.Settings{"tls.ca": stranger.Cert}, "not trusted .*CN=ours.*; put .* in kafka.tls.ca_file"},
		{"another name", kafka.TLS, scenario.Settings{"tls.server_name": "other"}, "not for .*other.*kafka.tls.server_name"},
		{"untrusted client", kafka.MutualTLS, kafkaCertificate(stranger), "refuses the TLS connection .*; give kafka.tls.cert a certificate"},
		{"no client certificate", kafka.MutualTLS, nil, "refuses the TLS connection .*set kafka.tls.cert_file"},
		{"needless TLS", kafka.TLS, scenario.Settings{"brokers": k.Addr()}, "does not complete a TLS handshake .*turn kafka.tls off"},
	} {
		t.Run(tc.name, func(t *testing.T) { expectKafkaToBar(t, k.scenario(t, tc.listener, tc.settings), tc.want, tc.want) })
	}
	t.Run("no login", func(t *testing.T) {
		expectKafkaToBar(t, k.scenario(t, kafka.SASL), "needs kafka.sasl", `wants a login \(SASL .*SCRAM-SHA-512.*; set kafka.sasl.mechanism`)
	})
	t.Run("no TLS", func(t *testing.T) {
		s := k.scenario(t, kafka.TLS)
		delete(s.Global, "kafka.tls.ca")
		expectKafkaToBar(t, s, "kafka.tls", "wants TLS; set kafka.tls.enabled")
	})
	t.Run("rotated secrets", k.rotatedSecretsNeedNoRestart)
	t.Run("renewed tokens", k.tokensAreRenewed)
}

func (k securedKafka) rotatedSecretsNeedNoRestart(t *testing.T) {
	dir, stranger := t.TempDir(), pki.NewAuthority("theirs")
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
	letOthersPass(s.Connector, "before")

	_, err := s.Admin.AlterUserSCRAMs(s.Context(), nil,
		[]kadm.UpsertSCRAM{{User: "rotating", Mechanism: kadm.ScramSha512, Iterations: 4096, Password: "next-" + kafkaSecret}})
	s.Must(err)
	s.Sidecar.AwaitErrors("refuses the SCRAM-SHA-512 login", 1)
	s.Target.Answer("meanwhile", http.StatusBadRequest)
	s.Produce("meanwhile")
	files(scenario.Settings{"sasl.password": "next-" + kafkaSecret})
	s.AwaitDeadLetter("meanwhile")
	letOthersPass(s.Connector, "after")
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
	letOthersPass(s.Connector, "first")
	before := issued.Load()
	s.Await("a new token for a re-authentication", func() bool { return issued.Load() > before })
	letOthersPass(s.Connector, "second")
	requireNoKafkaSecret(t, s.Sidecar.Log().String())
}
