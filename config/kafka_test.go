package config

import (
	"strings"
	"testing"
	"time"
)

func defaultConnection(brokers ...string) Connection {
	return Connection{Brokers: brokers, ClientID: "reseek"}
}

func defaultKafka() Kafka {
	return Kafka{
		Connection: defaultConnection("localhost:9092"), MetadataRefresh: 10 * time.Second,
		Fetch: Fetch{MaxBytes: 4 << 20, MinBytes: 1, MaxWait: 500 * time.Millisecond, MaxBatchBytes: 96 << 20},
	}
}

// kafkaVariables turns SASL__MECHANISM=PLAIN into a variable of the kafka section.
func kafkaVariables(settings string) (environ []string) {
	for setting := range strings.FieldsSeq(settings) {
		environ = append(environ, "RESEEK_KAFKA__"+setting)
	}
	return environ
}

func TestWhatTurnsKafkasTLSOn(t *testing.T) {
	const login = " SASL__MECHANISM=plain SASL__USERNAME=u SASL__PASSWORD=p"
	for settings, want := range map[string]bool{
		"":                                   false,
		"TLS__ENABLED=true":                  true,
		"TLS__ENABLED=false":                 false,
		"TLS__SERVER_NAME=kafka":             true,
		"BROKERS=ssl://a,b":                  true,
		"BROKERS=SASL_SSL://a" + login:       true,
		"BROKERS=SASL_PLAINTEXT://a" + login: false,
	} {
		got, err := load(t, "c.yaml", minimal, kafkaVariables(settings)...)
		if err != nil {
			t.Errorf("%s: %v", settings, err)
		} else if got.Kafka.UseTLS != want || strings.Contains(got.Kafka.Brokers[0], "/") {
			t.Errorf("%s: TLS is %t for %v", settings, got.Kafka.UseTLS, got.Kafka.Brokers)
		}
	}
}

func TestSASLExtensionsKeepTheirCase(t *testing.T) {
	want := defaults("orders")
	want.Kafka.SASL = SASL{Mechanism: SASLOAuthBearer, Token: NewSecret("t"), Extensions: map[string]Secret{
		"logicalCluster": NewSecret("lkc-1"), "identityPoolId": NewSecret("pool-2"),
	}}
	expect(t, want, "c.yaml", minimal,
		kafkaVariables("SASL__MECHANISM=oauthbearer SASL__TOKEN=t SASL__EXTENSIONS=logicalCluster=lkc-1,identityPoolId=pool-2")...)
}

func TestKafkaSettingsThatDoNotFitAreRefused(t *testing.T) {
	const (
		plain  = "SASL__MECHANISM=PLAIN SASL__USERNAME=u SASL__PASSWORD=hunter2 "
		bearer = "SASL__MECHANISM=OAUTHBEARER "
		oauth2 = "SASL__OAUTH2__TOKEN_URL=https://a SASL__OAUTH2__CLIENT_ID=c SASL__OAUTH2__CLIENT_SECRET=hunter2 "
	)
	for settings, want := range map[string]string{
		"BROKERS=SSL://a,PLAINTEXT://b":                        "mixes security protocols",
		"BROKERS=SSL://a TLS__ENABLED=false":                   "the brokers are written SSL://",
		"BROKERS=PLAINTEXT://a TLS__ENABLED=true":              "but tls is set",
		"BROKERS=SASL_SSL://a":                                 "needs a login; set kafka.sasl.mechanism",
		"BROKERS=u:hunter2@a":                                  "put them in sasl.username",
		"TLS__ENABLED=off TLS__SERVER_NAME=a":                  "would have no effect",
		"SASL__PASSWORD=hunter2":                               "no effect without a mechanism",
		"SASL__MECHANISM=GSSAPI SASL__USERNAME=u":              "is not one of PLAIN",
		"SASL__MECHANISM=SCRAM-SHA-256 SASL__USERNAME=u":       "needs a password",
		plain + "BROKERS=SSL://a":                              "has no login",
		plain + oauth2:                                         "no effect with mechanism PLAIN",
		bearer:                                                 "needs a token",
		bearer + oauth2 + "SASL__TOKEN=hunter2":                "as well as oauth2",
		bearer + oauth2 + "SASL__USERNAME=u":                   "no effect with mechanism OAUTHBEARER",
		bearer + "SASL__OAUTH2__CLIENT_ID=c":                   "without a token server",
		bearer + "SASL__TOKEN=t SASL__EXTENSIONS=auth=hunter2": "is not an extension",
		"PROXY=https://u:hunter2@proxy":                        "does not start with socks5://",
		"PROXY=http://u:hunter2/x@proxy":                       "percent-encode",
		"PROXY=socks5://u:1#hunter2@proxy":                     "percent-encode",
		"FETCH__MIN_BYTES=5MiB":                                "above fetch.max_bytes",
		"FETCH__MIN_BYTES=0":                                   "too small",
		"FETCH__MAX_BYTES=1GiB":                                "at most 64MiB",
	} {
		t.Run(want, func(t *testing.T) {
			lines := refusal(t, "c.yaml", minimal, kafkaVariables(settings)...)
			expectOnly(t, lines, want)
			if strings.Contains(lines[0], "hunter2") {
				t.Errorf("a secret shows: %s", lines[0])
			}
		})
	}
}

func TestAHeartbeatMustFitThriceInASession(t *testing.T) {
	want := defaults("orders")
	want.Connectors[0].HeartbeatInterval = 15 * time.Second
	expect(t, want, "c.yaml", minimal+"    heartbeat_interval: 15s\n")
	expectOnly(t, refusal(t, "c.yaml", minimal+"    heartbeat_interval: 16s\n"), "above a third of session_timeout (45s)")
}
