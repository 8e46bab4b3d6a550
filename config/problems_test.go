package config

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// refusal returns the lines of the error for a config that must be refused.
func refusal(t *testing.T, name, content string, environ ...string) []string {
	t.Helper()
	config, err := load(t, name, content, environ...)
	if err == nil {
		t.Fatalf("loaded %+v, want an error", config)
	}
	return strings.Split(err.Error(), "\n")
}

func expectOnly(t *testing.T, lines []string, want string) {
	t.Helper()
	if len(lines) != 1 || !strings.Contains(lines[0], want) {
		t.Errorf("got %q, want one line with %q", lines, want)
	}
}

func TestAllProblemsAtOnce(t *testing.T) {
	got := refusal(t, "c.yaml", `connectors:
  orders:
    topics: [orders, a b]
    concurency: 8
    http:
      timeout: 30
`, "RESEEK_LOG__LEVEL=inof")
	want := []string{
		`c.yaml:2: connectors.orders.http.url: is required; add it, or set RESEEK_CONNECTORS__ORDERS__HTTP__URL`,
		`c.yaml:3: connectors.orders.topics: "a b" is not a valid topic name; use the letters a-z and A-Z, digits, '.', '_' and '-'`,
		`c.yaml:4: connectors.orders.concurency: unknown key; did you mean "concurrency"?`,
		`c.yaml:6: connectors.orders.http.timeout: "30" has no unit; add ms, s, m, h or d, as in 30s`,
		`c.yaml: kafka.brokers: is required; add it, or set RESEEK_KAFKA__BROKERS`,
		`RESEEK_LOG__LEVEL: "inof" is not one of debug, info, warn, error; did you mean "info"?`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestNothingConfigured(t *testing.T) {
	want := []string{
		"RESEEK_KAFKA__BROKERS: is required; set it, or give kafka.brokers in a config file",
		"RESEEK_CONNECTORS: no connector is configured; add one to a config file, " +
			"or set RESEEK_CONNECTORS__<NAME>__TOPICS and RESEEK_CONNECTORS__<NAME>__HTTP__URL",
	}
	if diff := cmp.Diff(want, refusal(t, "", "")); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestRefusedInAFile(t *testing.T) {
	const other = "  other:\n    http: {url: 'http://a'}\n"
	for _, tc := range []struct{ added, want string }{
		{"Log: {}", `c.yaml:8: Log: unknown key; did you mean "log"?`},
		{"    retry: {maxAttempts: 3}", `did you mean "max_attempts"?`},
		{"      timeout_ms: 3", `did you mean "timeout"?`},
		{"    max_attempts: 3", "at this level; did you mean connectors.orders.retry.max_attempts?"},
		{"    retry: {timeout: 3s}", "did you mean connectors.orders.http.timeout?"},
		{"      format: ndjson", "did you mean connectors.orders.http.batch.format?"},
		{"    brokers: a", "did you mean kafka.brokers?"},
		{"retry: {}", "did you mean connectors.<name>.retry?"},
		{"log.level: info", "did you mean log.level, with each level nested"},
		{"zebra: 1", "unknown key; remove it or use one of kafka, admin, log, connectors"},
		{"  concurrency: 3", "did you mean connectors.<name>.concurrency?"},
		{"admin: off", "admin: must be a section, not a list or a single value; give it keys from listen"},
		{"      headers: [a]", "http.headers: must be a map by name"},
		{"    group: [a]", "group: must be a single value"},
		{"      forward_headers: [[a]]", "must be a list of plain values"},
		{"    group:", "group: is empty; give a value, or remove it to get the default, reseek.orders"},
		{"      forward_headers:", "is empty; write [] for none"},
		{other + "    topics: []", "other.topics: is empty, but required"},
		{"    topics: [b]", "c.yaml:8: connectors.orders.topics: is a duplicate of the key on line 5"},
		{"---\nlog: {}", "c.yaml:8: a second YAML document"},
		{"    concurrency: 1.9", `"1.9" is not a whole number`},
		{"    concurrency: 010", `"010" starts with 0`},
		{"    concurrency: 10001", "from 1 to 10000"},
		{"    max_buffer_bytes: 65535", "at least 64KiB"},
		{"    ttl: 0s", `or write "unlimited"`},
		{"    retry: {max_attempts: 0}", `"0" is not allowed; write "unlimited"`},
		{"    storage: {partitions: -1}", `write "auto"`},
		{"    retry: {on_rejected: dead-letter}", `did you mean "dead_letter"?`},
		{"    start: earlest", `did you mean "earliest"?`},
		{"    start: 01/03/2026", "is not earliest, latest or a time; write a time like"},
		{"    start: 2026-03-01 10:00:00", "has no time zone"},
		{"      batch: {max_records: 0}", "max_records"},
		{"      headers: {kafka-key: a}", "headers.kafka-key: is reserved"},
		{"      headers: {A: a, a: b}", "headers.a: is a duplicate"},
		{"      headers: {A: }", "headers.A: has no value"},
		{"      headers: {A: \"a\\nb\"}", "headers.A: the value has a line break"},
		{"  a/b: {topics: a, http: {url: 'http://a'}}", "connectors.a/b: is not a valid connector name"},
		{"    retry: {backoff: 2m, max_backoff: 1m}", "retry.backoff: 2m0s is above the maximum of 1m0s"},
		{"    group: reseek.other\n" + other + "    topics: a", `orders.group: "reseek.other" collides with connectors.other.group`},
		{other + "    topics: a\n    storage: {copy_topic: reseek_orders_dlq}", "collides with connectors.orders.storage.dead_letter_topic"},
		{"    storage: {copy_topic: a, reference_topic: a}", `copy_topic: "a" collides with connectors.orders.storage.reference_topic`},
		{"    storage: {dead_letter_topic: orders}", `topics: "orders" is this connector's own storage.dead_letter_topic`},
		{other + "    topics: reseek.orders.refs", "which holds reseek's state"},
	} {
		t.Run(tc.want, func(t *testing.T) { expectOnly(t, refusal(t, "c.yaml", minimal+tc.added), tc.want) })
	}
}

func TestRefusedInAVariable(t *testing.T) {
	for _, tc := range []struct{ variable, want string }{
		{"RESEEK_KAFKA_BROKERS=a", "did you mean RESEEK_KAFKA__BROKERS?"},
		{"RESEEK_KAFAK__BROKERS=a", "did you mean RESEEK_KAFKA__BROKERS?"},
		{"RESEEK_BROKERS=a", "did you mean RESEEK_KAFKA__BROKERS?"},
		{"RESEEK_KAFKA__BROKERS__0=a", "did you mean RESEEK_KAFKA__BROKERS?"},
		{"RESEEK_CONNECTORS_MY_SINK_HTTP_URL=a", "did you mean RESEEK_CONNECTORS__MY_SINK__HTTP__URL?"},
		{"RESEEK_CONNECTORS__ORDERS_TOPICS=a", "did you mean " + orders + "TOPICS?"},
		{orders + "HTTP_URL=a", "did you mean " + orders + "HTTP__URL?"},
		{orders + "URL=a", "did you mean " + orders + "HTTP__URL?"},
		{orders + "RETRY__TTL=1s", "did you mean " + orders + "TTL?"},
		{orders + "RETRY__MAX__AGE=1s", "did you mean " + orders + "RETRY__MAX_AGE?"},
		{orders + "HTTP__HEADERS_X_A=a", "did you mean " + orders + "HTTP__HEADERS__X_A?"},
		{"RESEEK_ADMIN__PORT=1", "replace PORT with one of LISTEN"},
		{"RESEEK_LOG=debug", "add __ and one of LEVEL, FORMAT"},
		{orders + "CONCURRENCY=", "is empty"},
		{orders + "HTTP__URL=", "is empty, but required"},
		{orders + "HTTP__HEADERS__AUTHORIZATION=", "is empty"},
		{orders + "HTTP__HEADERS__IDEMPOTENCY_KEY=a", "is reserved"},
		{"RESEEK_KAFKA__METADATA_REFRESH=99ms", "at least 100ms"},
	} {
		t.Run(tc.variable, func(t *testing.T) {
			lines := refusal(t, "c.yaml", minimal, tc.variable)
			expectOnly(t, lines, tc.want)
			if name, _, _ := strings.Cut(tc.variable, "="); !strings.HasPrefix(lines[0], name+": ") {
				t.Errorf("%q does not start with the variable's name", lines[0])
			}
		})
	}
}

func TestVariablesThatAreUnclear(t *testing.T) {
	t.Run("two set one key", func(t *testing.T) {
		expectOnly(t, refusal(t, "c.yaml", minimal, "RESEEK_LOG__LEVEL=info", "RESEEK_log__level=warn"), "same key as RESEEK_LOG__LEVEL")
	})
	t.Run("one fits two connectors", func(t *testing.T) {
		file := strings.Replace(minimal, "  orders:", "  a-b: &a", 1) + "  a_b: *a"
		expectOnly(t, refusal(t, "c.yaml", file, "RESEEK_CONNECTORS__A_B__TTL=1s"), "could mean a-b or a_b")
	})
	t.Run("a connector is misspelled", func(t *testing.T) {
		expectOnly(t, refusal(t, "c.yaml", minimal, "RESEEK_CONNECTORS__ORDER__TOPICS=a"), `did you mean "orders"?`)
	})
}

func TestRefusedFiles(t *testing.T) {
	const brokers = "RESEEK_KAFKA__BROKERS=a"
	for _, tc := range []struct{ name, content, want string }{
		{"c.conf", minimal, "c.conf: the name does not tell the format"},
		{"c.yaml", minimal + strings.Repeat("#", 1<<20), "larger than 1 MiB"},
		{"c.yaml", minimal + "# caf\xe9", "c.yaml:8: is not UTF-8"},
		{"c.yaml", "\ufeff" + minimal + "# caf\xe9", "c.yaml:8: is not UTF-8"},
		{"c.yaml", "\xff\xfea\x00b", "c.yaml:1: is not UTF-8 text, nor UTF-16"},
		{"c.yaml", "\xff\xfea\x00\n\x00\x00\xd8b\x00", "c.yaml:2: is not UTF-8 text, nor UTF-16"},
		{"c.yaml", "a\x00:\x00", "nor UTF-16 with a byte order mark; save the file as UTF-8"},
		{"c.yaml", "log:\n\tlevel: info", "c.yaml:2: is not valid YAML"},
		{"c.toml", "[log]\nlevel =\u00a0'info'", "line 2 has a no-break space"},
		{"c.yaml", "- a", "c.yaml: must be a section"},
		{"c.yaml", "log: &a {level: *a}", "alias of itself"},
		{"c.yaml", "log: {<<: a}", "merges maps only"},
		{"c.yaml", "a: &a [" + strings.Repeat("x,", 99) + "]\nb: &b [" + strings.Repeat("*a,", 99) + "]\nc: [" + strings.Repeat("*b,", 99) + "]", "too many values"},
		{"c.json", "{\n\"log\": {},\n}", "c.json:3: is not valid JSON"},
		{"c.json", "{} {}", "is not valid JSON"},
		{"c.json", `{"connectors": {"a": {"topics": "a", "http": {"url": "http://a"}},` + "\n" + `"a": {}}}`, "c.json:2: connectors.a: is a duplicate"},
		{"c.toml", "[log]\nlevel = 'info'\nlevel = 'warn'", "c.toml:3: is not valid TOML"},
		{"c.toml", "\n[[connectors]]\nname = 'a'\n[connectors.http]\nurl = 'b'", "c.toml:2: connectors: must be a map by name"},
	} {
		t.Run(tc.want, func(t *testing.T) { expectOnly(t, refusal(t, tc.name, tc.content, brokers), tc.want) })
	}
	t.Run("missing, with a bad variable", func(t *testing.T) {
		_, err := Load("testdata/missing.yaml", []string{"RESEEK_LOG__LEVEL=x"})
		if err == nil || !strings.HasPrefix(err.Error(), "testdata/missing.yaml: cannot be read") ||
			!strings.Contains(err.Error(), "\nRESEEK_LOG__LEVEL: ") {
			t.Errorf("got %v, want both problems", err)
		}
	})
}

func TestErrorsKeepSecrets(t *testing.T) {
	for _, tc := range []struct{ name, content, variable string }{
		{"c.yaml", minimal, orders + "HTTP__URL=http://user:Zq9@host:port/"},
		{"c.yaml", minimal, orders + "HTTP__URL=Zq9"},
		{"c.yaml", minimal, orders + "HTTP__HEADERS__A=Zq9\x01"},
		{"c.yaml", minimal, "RESEEK_PASSWORD=Zq9"},
		{"c.yaml", minimal, "RESEEK_KAFKA__BROKERS=user:Zq9@host:9092"},
		{"c.yaml", minimal, orders + "HTTP__METHOD=https://host/Zq9"},
		{"c.yaml", minimal + "      token: Zq9", ""},
		{"c.yaml", minimal + "      headers: Zq9", ""},
		{"c.yaml", minimal + "      headers: {A: *Zq9}", ""},
		{"c.yaml", minimal + "      headers: {A: !Zq9 a}", ""},
		{"c.yaml", minimal + "      headers: {A: [Zq9]}", ""},
		{"c.yaml", minimal + "      headers: {A: {{Zq9}}}", ""},
		{"c.yaml", minimal + "      headers: {Authorization:Bearer Zq9}", ""},
		{"c.yaml", minimal + "      method: POST\n        token:Zq9", ""},
		{"c.json", `{"a": Zq9}`, ""},
		{"c.json", `{"a": "\Zq9"}`, ""},
		{"c.toml", `a = Zq9`, ""},
		{"c.toml", `a = 1Zq9`, ""},
		{"c.toml", `a = "\Zq9"`, ""},
		{"c.toml", `a = 9e9999`, ""},
	} {
		t.Run("", func(t *testing.T) {
			got := strings.Join(refusal(t, tc.name, tc.content, tc.variable), "\n")
			for _, leak := range []string{"Zq9", "'Z'", "U+005A", "9e9999"} {
				if strings.Contains(got, leak) {
					t.Errorf("%q shows %s", got, leak)
				}
			}
		})
	}
}
