package parse

import (
	"strconv"
	"strings"
	"testing"
	"time"
)

// table checks the value of each accepted text, and a phrase in the error for each refused one.
func table[T comparable](t *testing.T, parse Func[T], accepted map[string]T, refused map[string]string) {
	t.Helper()
	for text, want := range accepted {
		if got, err := parse(text); err != nil || got != want {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range refused {
		if got, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want an error with %q", text, got, err, want)
		}
	}
}

func TestInt(t *testing.T) {
	table(t, Unlimited(Int(1, 10_000)),
		map[string]int{"1": 1, "+2": 2, "10_000": 10_000, "Unlimited": 0},
		map[string]string{
			"0": `write "unlimited"`, "-1": `write "unlimited"`, "unlimted": "did you mean", "010": "octal", "0x10": "whole", "1.9": "whole",
			"1.000": "whole", "1,000": "whole", "true": "whole", "10001": "range", "99999999999999999999": "range",
		})
}

func TestRate(t *testing.T) {
	table(t, Rate,
		map[string]float64{"100": 100, "0.5": 0.5, ".5": 0.5, "1e3": 1000, "1_000": 1000},
		map[string]string{"0": "range", "1e999": "range", "NaN": "not a number", "Inf": "not a number", "0,5": "not a number", "010": "octal"})
}

func TestSize(t *testing.T) {
	table(t, Size(1),
		map[string]int64{"1024": 1024, "2KB": 2000, "2KiB": 2048, "32 mib": 32 << 20, "1MB": 1e6, "1.5GiB": 3 << 29, "3GB": 3e9},
		map[string]string{"1KB": "at least 1KiB", "32M": "not a size", "-1": "not a size", "1.0001KB": "whole", "010MB": "octal", "9999999999GiB": "too large"})
}

func TestDuration(t *testing.T) {
	table(t, Duration(time.Millisecond, Forever),
		map[string]time.Duration{"1ms": time.Millisecond, "1h30m": 90 * time.Minute, "7d": 7 * day, "1.5d": 36 * time.Hour, "1d12h": 36 * time.Hour, "36500d": Forever},
		map[string]string{
			"30": "no unit", "0": "no unit", "1.5": "no unit", "0s": "at least 1ms", "-1s": "too short", "30 s": "not a duration",
			"1d5": "not a duration", "1d-1h": "not a duration", "36501d": "at most 36500d", "213504d": "too long",
		})
}

func TestTime(t *testing.T) {
	ten := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	table(t, Time,
		map[string]time.Time{
			"2026-03-01T10:00:00Z": ten, "2026-03-01t11:00:00+01:00": ten, "2026-03-01 11:00:00 +01:00": ten, "2026-03-01T10:00Z": ten,
			"2026-03-01T10:00:00.5Z": ten.Add(time.Second / 2), "2026-03-01": ten.Add(-10 * time.Hour), "2026-03-01T11:00:00+0100": ten,
		},
		map[string]string{"2026-03-01T10:00:00": "no time zone", "1969-12-31": "before 1970", "2026-02-30": "not a time", "1772359200": "not a time"})
}

func TestAddresses(t *testing.T) {
	table(t, Broker,
		map[string]string{"a": "a:9092", "kafka_1.example:1": "kafka_1.example:1", "10.0.0.1": "10.0.0.1:9092", "[::1]": "[::1]:9092", "plaintext://a:1": "a:1"},
		map[string]string{
			"SASL_SSL://a:1": "TLS or SASL", "http://a": "remove the scheme", "u:p@a": "credentials", "::1": "not host:port", ":9092": "not host:port",
			"9092": "not host:port", "a:1 b:2": "commas", "a:0": "bad port", "a:65536": "bad port", "a:": "bad port",
		})
	table(t, Listen,
		map[string]string{"off": "", "False": "", ":8480": ":8480", "[::1]:0": "[::1]:0"},
		map[string]string{"8480": "not host:port", "true": "not host:port", "http://a": "not host:port", "a:http": "bad port"})
}

func TestKafkaNames(t *testing.T) {
	table(t, TopicPattern,
		map[string]string{"a_B-1.c": "a_B-1.c", "*": "*", "orders.*": "orders.*"},
		map[string]string{
			".*": "regular expression", "orders-.*": "regular expression", "^a$": "regular expression", "a|b": "regular expression",
			"..": "not a valid", "é": "not a valid", strings.Repeat("a", 250): "at most 249",
		})
	table(t, Topic, map[string]string{"a": "a"}, map[string]string{"a*": "not a valid topic"})
	table(t, ConnectorName, map[string]string{"A.b": "A.b"}, map[string]string{"": "not a valid", strings.Repeat("a", 201): "at most 200"})
	table(t, Group, map[string]string{"team/a b": "team/a b"}, map[string]string{"a\nb": "printable"})
}

func TestHTTP(t *testing.T) {
	table(t, URL,
		map[string]string{"HTTPS://u:p@[::1]:8/a?b": "HTTPS://u:p@[::1]:8/a?b"},
		map[string]string{
			"localhost:8080": "http://", "ftp://a": "http://", "http:///a": "no host", "http://:80": "no host", "http://a/b c": "percent-encode",
			"http://a:99999": "bad port", "http://a/?token=b#c": "%23",
		})
	table(t, ContentType, map[string]string{"a/b; c=d": "a/b; c=d"}, map[string]string{"json": "media type", "a/b;\nc=d": "media type"})
	table(t, HeaderName,
		map[string]string{"x-api-key": "X-Api-Key", "kafkaesque": "Kafkaesque"},
		map[string]string{
			"a b": "not a valid", "KAFKA-A": "reserved", "reseek-a": "reserved", "idempotency-key": "reserved",
			"content-length": "reserved", "transfer-encoding": "reserved",
		})
	table(t, func(text string) (string, error) { return HeaderValue("Host", text) },
		map[string]string{"a:1": "a:1"}, map[string]string{"a/b": "not a host", "": "not a host", "a\r\nb": "line break", "a\u00a0b": "no-break space"})
}

// holds checks that an accepted value is valid and parses back from its printed form.
func holds[T comparable](t *testing.T, text string, parse Func[T], format func(T) string, valid func(T) bool) {
	t.Helper()
	value, err := parse(text)
	if err != nil {
		if strings.Contains(err.Error(), "\n") {
			t.Errorf("%q: the error %q has several lines", text, err)
		}
		return
	}
	if again, err := parse(format(value)); err != nil || again != value || !valid(value) {
		t.Errorf("%q gave %v, which read again gives %v, %v", text, value, again, err)
	}
}

func FuzzValues(f *testing.F) {
	for _, seed := range []string{"1_000", "0.5", "1.5GiB", "1d12h", "213504d", "2026-03-01T10:00:00Z", "PLAINTEXT://[::1]", "http://a/b", "a-*"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		holds(t, text, Int(1, 10_000), strconv.Itoa, func(n int) bool { return n >= 1 && n <= 10_000 })
		holds(t, text, Rate, func(r float64) string { return strconv.FormatFloat(r, 'g', -1, 64) }, func(r float64) bool { return r > 0 })
		holds(t, text, Size(1), func(n int64) string { return strconv.FormatInt(n, 10) }, func(n int64) bool { return n >= 1024 })
		holds(t, text, Duration(1, Forever), time.Duration.String, func(d time.Duration) bool { return d > 0 && d <= Forever })
		// An offset can carry the last day of 9999 into a year that cannot be written.
		if at, err := Time(text); err == nil && at.Year() <= 9999 {
			holds(t, text, Time, func(at time.Time) string { return at.Format(time.RFC3339Nano) }, func(at time.Time) bool { return at.UnixMilli() >= 0 })
		}
		for _, parse := range []Func[string]{Broker, URL, ContentType, HeaderName, TopicPattern, ConnectorName} {
			holds(t, text, parse, strings.Clone, func(s string) bool { return s != "" && !strings.ContainsAny(s, "\r\n") })
		}
	})
}
