package config

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var revealed = cmp.Options{cmp.Transformer("Reveal", Secret.Reveal), cmpopts.IgnoreUnexported(Config{}, Destinations{}, TLS{})}

const orders = "RESEEK_CONNECTORS__ORDERS__"

// minimal is the smallest valid file. A line added to it falls in the connector's http
// section with six spaces before it, and in the connector with four.
const minimal = `kafka:
  brokers: [localhost:9092]
connectors:
  orders:
    topics: [orders]
    http:
      url: http://localhost:8080/orders
`

// load writes content to a file called name, which errors then show without its directory.
func load(t *testing.T, name, content string, environ ...string) (*Config, error) {
	t.Helper()
	if name != "" {
		t.Chdir(t.TempDir())
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(name, environ)
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func expect(t *testing.T, want *Config, name, content string, environ ...string) {
	t.Helper()
	got, err := load(t, name, content, environ...)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got, revealed); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func defaults(name string) *Config {
	own := "reseek." + name
	return &Config{
		Kafka: defaultKafka(),
		Admin: defaultAdmin(),
		Log:   Log{LogInfo, LogAuto},
		Connectors: []Connector{{
			Name: name, Topics: []string{"orders"}, Group: own,
			SessionTimeout: 45 * time.Second, DrainTimeout: 20 * time.Second,
			Ordering: OrderKey, Concurrency: 64, MaxBufferBytes: 32 << 20, OnNull: NullSend,
			Mapping: defaultMapping(), HTTP: defaultHTTP(), Kafka: defaultKafkaTarget(), Destinations: Destinations{OnUnknown: UnknownWait},
			Retry: Retry{
				MaxAttempts: 20, Backoff: time.Second, MaxBackoff: 10 * time.Minute, MaxRetryAfter: time.Hour,
				OnExhausted: DeadLetter, OnRejected: DeadLetter, MaxReferences: 200_000, MaxRescueBytes: 1 << 30,
			},
			Storage: Storage{ReferenceTopic: own + ".refs", DeadLetterTopic: own + ".dlq", CopyTopic: own + ".copies"},
		}},
	}
}

func TestDefaults(t *testing.T) {
	t.Run("spelled out", func(t *testing.T) { expect(t, defaults("orders"), "c.yaml", read(t, "testdata/defaults.yaml")) })
	t.Run("left out", func(t *testing.T) { expect(t, defaults("orders"), "c.yml", minimal) })
	for _, emptyFile := range []string{"", "c.yaml", "c.json", "c.toml"} {
		t.Run("environment and "+emptyFile, func(t *testing.T) {
			expect(t, defaults("my_sink"), emptyFile, "\n", "RESEEK_KAFKA__BROKERS=localhost",
				"RESEEK_CONNECTORS__MY_SINK__TOPICS=orders", "RESEEK_CONNECTORS__my-sink__HTTP__URL=http://localhost:8080/orders")
		})
	}
}

func TestEveryFormatAndEncoding(t *testing.T) {
	kafka, admin, http := defaultKafka(), defaultAdmin(), defaultHTTP()
	kafka.Brokers, kafka.MetadataRefresh, admin.Listen = []string{"kafka-1:9092", "kafka-2:9093"}, 30*time.Second, ""
	http.URL, http.Method, http.ContentType = NewSecret("https://example.com/orders?token=abc"), "PUT", "text/plain; charset=utf-8"
	http.Timeout, http.ForwardHeaders, http.Batch.Format = 1500*time.Millisecond, []string{"x-*"}, NDJSON
	http.Headers = map[string]Secret{"Authorization": NewSecret("Bearer abc"), "X.version": NewSecret("1.10")}
	want := &Config{
		Kafka: kafka, Admin: admin,
		Log: Log{LogDebug, LogJSON},
		Connectors: []Connector{{
			Name: "orders.v2", Topics: []string{"orders", "returns-*"}, Start: Start{Time: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)},
			Group: "billing", InstanceID: "billing-0", SessionTimeout: time.Minute, DrainTimeout: 5 * time.Second,
			Ordering: OrderPartition, Concurrency: 8, RateLimit: 0.5, SharedRateLimit: true, NoPacing: true, MaxBufferBytes: 1 << 20, TTL: 36 * time.Hour, OnNull: NullDelete,
			Mapping: defaultMapping(), HTTP: http, Kafka: defaultKafkaTarget(), Destinations: Destinations{OnUnknown: UnknownWait},
			Retry: Retry{
				Backoff: 2 * time.Second, MaxBackoff: time.Minute, MaxRetryAfter: 5 * time.Minute, MaxAge: 7 * 24 * time.Hour,
				OnExhausted: Hold, OnRejected: Discard, MaxReferences: 50_000,
			},
			Storage: Storage{"billing-refs", "billing-dlq", "billing-copies", 6, 2, 30 * 24 * time.Hour, false, false, false},
		}},
	}
	wide := func(order binary.AppendByteOrder, text string) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			data = order.AppendUint16(data, unit)
		}
		return string(data)
	}
	for _, name := range []string{"full.yaml", "full.json", "full.toml"} {
		text := read(t, filepath.Join("testdata", name))
		for encoding, content := range map[string]string{
			"UTF-8":     text,
			"BOM":       "\ufeff" + text,
			"CRLF":      strings.ReplaceAll(text, "\n", "\r\n"),
			"UTF-16LE":  wide(binary.LittleEndian, "\ufeff"+text),
			"UTF-16BE":  wide(binary.BigEndian, "\ufeff"+text),
			"two marks": "\ufeff\ufeff" + text,
		} {
			t.Run(name+" in "+encoding, func(t *testing.T) { expect(t, want, name, content) })
		}
		t.Run(name+" in upper case", func(t *testing.T) { expect(t, want, strings.ToUpper(name), text) })
	}
}

func TestAccepted(t *testing.T) {
	sends := func(pairs ...string) func(*Config, *Connector) {
		return func(_ *Config, c *Connector) {
			c.HTTP.Headers = map[string]Secret{}
			for i := 0; i < len(pairs); i += 2 {
				c.HTTP.Headers[pairs[i]] = NewSecret(pairs[i+1])
			}
		}
	}
	adminOff := func(c *Config, _ *Connector) { c.Admin.Listen = "" }
	unchanged := func(*Config, *Connector) {}
	for _, tc := range []struct {
		name, added string
		environ     []string
		change      func(*Config, *Connector)
	}{
		{"off without quotes", "admin: {listen: off}", nil, adminOff},
		{"false for off", "admin: {listen: false}", nil, adminOff},
		{"off in a variable", "", []string{"RESEEK_ADMIN__LISTEN=OFF"}, adminOff},
		{"empty sections", "      headers:\n    retry:\nlog: {}", nil, unchanged},
		{"an empty second document", "---\n# nothing\n", nil, unchanged},
		{"latest", "    start: latest", nil, func(_ *Config, c *Connector) { c.Start.Latest = true }},
		{"a date", "    start: 2026-03-01", nil, func(_ *Config, c *Connector) { c.Start.Time = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC) }},
		{"a method in lower case", "      method: put", nil, func(_ *Config, c *Connector) { c.HTTP.Method = "PUT" }},
		{"text that YAML would retype", "      headers: {A: 0123, B: 1.10, C: true, D: 2026-03-01, E: ''}", nil,
			sends("A", "0123", "B", "1.10", "C", "true", "D", "2026-03-01", "E", "")},
		{"Host and Content-Type", "      headers: {host: a.example, content-type: text/csv}", nil, sends("Host", "a.example", "Content-Type", "text/csv")},
		{"a variable overrides a header", "      headers: {x-api-key: old, X.b: old, X-C: kept}",
			[]string{orders + "HTTP__HEADERS__X_API_KEY=new=\n", orders + "HTTP__HEADERS__X_B=new"}, sends("X-Api-Key", "new=", "X.b", "new", "X-C", "kept")},
		{"a header that looks like a service link", "", []string{orders + "HTTP__HEADERS__X_FORWARDED_PORT=443"}, sends("X-Forwarded-Port", "443")},
		{"variables fill blanks", "      timeout:\n      headers: {Authorization: }",
			[]string{orders + "HTTP__TIMEOUT=30s", orders + "HTTP__HEADERS__AUTHORIZATION=a"}, sends("Authorization", "a")},
		{"a comma list in a file", "      forward_headers: a, b ,a,", nil, func(_ *Config, c *Connector) { c.HTTP.ForwardHeaders = []string{"a", "b"} }},
		{"a comma list in a variable", "", []string{"RESEEK_KAFKA__BROKERS=a:1, PLAINTEXT://b\r"},
			func(c *Config, _ *Connector) { c.Kafka.Brokers = []string{"a:1", "b:9092"} }},
		{"an empty list in a file", "      forward_headers: []", nil, func(_ *Config, c *Connector) { c.HTTP.ForwardHeaders = nil }},
		{"an empty list in a variable", "", []string{orders + "HTTP__FORWARD_HEADERS=[]"}, func(_ *Config, c *Connector) { c.HTTP.ForwardHeaders = nil }},
		{"a variable clears instance_id", "    instance_id: a", []string{orders + "INSTANCE_ID="}, unchanged},
		{"the last of a repeated variable", "", []string{orders + "CONCURRENCY=9", orders + "CONCURRENCY=64"}, unchanged},
		{"backoff raises the default maximum", "    retry: {backoff: 1h}", nil,
			func(_ *Config, c *Connector) { c.Retry.Backoff, c.Retry.MaxBackoff = time.Hour, time.Hour }},
		{"the maximum lowers the default backoff", "    retry: {max_backoff: 1ms}", nil,
			func(_ *Config, c *Connector) {
				c.Retry.Backoff, c.Retry.MaxBackoff = time.Millisecond, time.Millisecond
			}},
		{"variables meant for others", "", []string{
			"PATH=/bin", "RESEEKER=1", "RESEEK_TEST_BROKERS=a", "RESEEK_SERVICE_HOST=10.0.0.1", "RESEEK_SERVICE_PORT=8480",
			"RESEEK_SERVICE_PORT_ADMIN=8480", "RESEEK_PORT=tcp://10.0.0.1:8480", "RESEEK_PORT_8480_TCP=tcp://10.0.0.1:8480",
			"RESEEK_PORT_8480_TCP_ADDR=10.0.0.1", "RESEEK_PORT_8480_TCP_PORT=8480", "RESEEK_PORT_53_UDP_PROTO=udp",
			"RESEEK_ADMIN_PORT=tcp://10.0.0.1:8480", "RESEEK_KAFKA_SERVICE_HOST=10.0.0.2", "RESEEK_A__B_SERVICE_PORT_HTTP_ALT=80",
		}, unchanged},
	} {
		t.Run(tc.name, func(t *testing.T) {
			want := defaults("orders")
			tc.change(want, &want.Connectors[0])
			expect(t, want, "c.yaml", minimal+tc.added, tc.environ...)
		})
	}
}

func TestVariablesFindTheFilesConnector(t *testing.T) {
	for name, spelling := range map[string]string{"My-Sink": "MY_SINK", "orders.v2": "ORDERS_V2", "a--b": "A__B", "a_": "A_"} {
		t.Run(name, func(t *testing.T) {
			want := defaults(name)
			want.Connectors[0].Concurrency = 3
			expect(t, want, "c.yaml", strings.Replace(minimal, "  orders:", "  "+name+":", 1),
				"RESEEK_CONNECTORS__"+spelling+"__CONCURRENCY=3")
		})
	}
}

func TestConnectorsShareAnAnchorAndADeadLetterTopic(t *testing.T) {
	want := defaults("audit")
	want.Connectors[0].Topics = []string{"reseek.orders.dlq"}
	want.Connectors = append(want.Connectors, defaults("orders").Connectors...)
	expect(t, want, "c.yaml", strings.Replace(minimal, "  orders:", "  orders: &base", 1)+
		"  audit:\n    <<: *base\n    topics: [reseek.orders.dlq]\n")
}
