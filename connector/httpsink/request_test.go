package httpsink

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reseek/config"
	"reseek/connector/sink"
	"reseek/dlq"
)

type received struct {
	Method, Host, URI, Body string
	Header                  http.Header
}

// send delivers record with settings that change has adjusted, and returns what the target saw.
func send(t *testing.T, record *dlq.Record, change func(*config.Connector)) received {
	t.Helper()
	requests := make(chan received, 1)
	target := newTarget(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- received{r.Method, r.Host, r.RequestURI, string(body), r.Header}
	})
	settings := settingsFor(target.URL + "/orders?v=1")
	if change != nil {
		change(settings)
	}
	if got := deliver(t, newSink(t, settings), record); got != delivered {
		t.Fatalf("got %+v, want it delivered", got)
	}
	got := <-requests
	got.Host = strings.TrimPrefix(got.Host, target.Listener.Addr().String())
	return got
}

func withUser(settings *config.Connector, user string) {
	settings.HTTP.URL = config.NewSecret(strings.Replace(settings.HTTP.URL.Reveal(), "//", "//"+user+"@", 1))
}

func headers(pairs ...string) []dlq.Header {
	var all []dlq.Header
	for i := 0; i+1 < len(pairs); i += 2 {
		all = append(all, dlq.Header{Key: pairs[i], Value: []byte(pairs[i+1])})
	}
	return all
}

func TestRequest(t *testing.T) {
	tombstone := func(want *received) {
		want.Body = ""
		want.Header.Set("Content-Length", "0")
		want.Header.Set("Kafka-Tombstone", "true")
	}
	forwardAll := func(s *config.Connector) { s.HTTP.ForwardHeaders = []string{"*"} }
	for _, tc := range []struct {
		name     string
		settings func(*config.Connector)
		record   func(*dlq.Record)
		want     func(*received)
	}{
		{name: "an ordinary record"},
		{
			name:   "a null key is absent",
			record: func(r *dlq.Record) { r.Key = nil },
			want:   func(w *received) { w.Header.Del("Kafka-Key") },
		},
		{
			name:   "an empty key is empty",
			record: func(r *dlq.Record) { r.Key = []byte{} },
			want:   func(w *received) { w.Header.Set("Kafka-Key", "") },
		},
		{
			name:     "an empty value is no tombstone",
			settings: func(s *config.Connector) { s.OnNull = config.NullDelete },
			record:   func(r *dlq.Record) { r.Value = []byte{} },
			want:     func(w *received) { w.Body = ""; w.Header.Set("Content-Length", "0") },
		},
		{name: "on_null send", record: func(r *dlq.Record) { r.Value = nil }, want: tombstone},
		{
			name:     "on_null delete",
			settings: func(s *config.Connector) { s.OnNull = config.NullDelete },
			record:   func(r *dlq.Record) { r.Value = nil },
			want:     func(w *received) { tombstone(w); w.Method = "DELETE"; w.Header.Del("Content-Length") },
		},
		{
			name:     "the URL's user becomes basic auth",
			settings: func(s *config.Connector) { withUser(s, "ada:p%40ss") },
			want:     func(w *received) { w.Header.Set("Authorization", "Basic YWRhOnBAc3M=") },
		},
		{
			name: "configured headers win over implied ones",
			settings: func(s *config.Connector) {
				withUser(s, "ada:pass")
				s.HTTP.Method = "PUT"
				s.HTTP.Headers = map[string]config.Secret{
					"host": config.NewSecret("shop.example"), "content-type": config.NewSecret("text/csv"),
					"authorization": config.NewSecret("Bearer token\n"), "User-Agent": config.NewSecret("shop"),
				}
			},
			want: func(w *received) {
				w.Method, w.Host = "PUT", "shop.example"
				w.Header.Set("Content-Type", "text/csv")
				w.Header.Set("Authorization", "Bearer token")
				w.Header.Set("User-Agent", "shop")
			},
		},
		{
			name:     "only listed headers are forwarded, ignoring case",
			settings: func(s *config.Connector) { s.HTTP.ForwardHeaders = []string{"TraceParent", "x-*"} },
			record: func(r *dlq.Record) {
				r.Headers = append(headers("TRACEPARENT", "00", "X-Tag", "a", "other", "no", "x-tag", "b"), dlq.Header{Key: "x-null"})
			},
			want: func(w *received) {
				w.Header["Traceparent"], w.Header["X-Tag"], w.Header["X-Null"] = []string{"00"}, []string{"a", "b"}, []string{""}
			},
		},
		{
			name:     "a forwarded value is encoded only if it must be",
			settings: forwardAll,
			record: func(r *dlq.Record) {
				r.Headers = headers("v", "50% + é\t\xff", "v", "a\r\nB: c", "v", " a", "v", "\x00\x7f")
			},
			want: func(w *received) { w.Header["V"] = []string{"50% + é\t\xff", "a%0D%0AB%3A%20c", "%20a", "%00%7F"} },
		},
		{
			name:     "a name that HTTP cannot carry is dropped",
			settings: forwardAll,
			record: func(r *dlq.Record) {
				r.Headers = headers("", "x", "a b", "x", "é", "x", ":path", "x", "a\n", "x", "\u212Aey", "x")
			},
		},
		{
			name: "a record cannot set reseek's, the config's or the protocol's headers",
			settings: func(s *config.Connector) {
				forwardAll(s)
				withUser(s, "ada:p%40ss")
				s.HTTP.Headers = map[string]config.Secret{"X-Tenant": config.NewSecret("ours")}
			},
			record: func(r *dlq.Record) {
				r.Key = nil
				for name := range strings.FieldsSeq(`kafka-key kafka-tombstone KAFKA-OFFSET kafka_offset idempotency-key
					reseek-attempt content-type user-agent x-tenant authorization host expect connection content-length
					transfer-encoding te trailer upgrade keep-alive proxy-authorization proxy-connection`) {
					r.Headers = append(r.Headers, headers(name, "theirs")...)
				}
			},
			want: func(w *received) {
				w.Header.Del("Kafka-Key")
				w.Header.Set("X-Tenant", "ours")
				w.Header.Set("Authorization", "Basic YWRhOnBAc3M=")
			},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			record := order()
			want := received{Method: "POST", URI: "/orders?v=1", Body: `{"order":1}`, Header: http.Header{
				"Content-Length": {"11"}, "Content-Type": {"application/json"}, "User-Agent": {"reseek"},
				"Kafka-Topic": {"orders"}, "Kafka-Partition": {"1"}, "Kafka-Offset": {"51"}, "Kafka-Key": {"ada"},
				"Kafka-Timestamp": {"1772359200000"}, "Reseek-Attempt": {"3"}, "Idempotency-Key": {"idem"},
			}}
			if tc.record != nil {
				tc.record(record)
			}
			if tc.want != nil {
				tc.want(&want)
			}
			if diff := cmp.Diff(want, send(t, record, tc.settings)); diff != "" {
				t.Errorf("request (-want +got):\n%s", diff)
			}
		})
	}
}

func TestAnyBytesArriveWhole(t *testing.T) {
	var everyByte []byte
	for b := range 256 {
		everyByte = append(everyByte, byte(b))
	}
	raw := bytes.Repeat(everyByte, 400)
	record := order()
	record.Key, record.Value, record.Headers = raw, raw, []dlq.Header{{Key: "raw", Value: raw}}
	got := send(t, record, func(s *config.Connector) { s.HTTP.ForwardHeaders = []string{"raw"} })
	if got.Body != string(raw) {
		t.Error("the body differs from the value")
	}
	for style, decode := range map[string]func(string) (string, error){"path": url.PathUnescape, "query": url.QueryUnescape} {
		for _, name := range []string{"Kafka-Key", "Raw"} {
			if decoded, err := decode(got.Header.Get(name)); decoded != string(raw) {
				t.Errorf("a %s decoder does not give back the bytes of %s (error: %v)", style, name, err)
			}
		}
	}
}

func TestKeyOverTheTargetsLimitIsRejectedWithItsSize(t *testing.T) {
	target := unstartedTarget(t, accept)
	target.Config.MaxHeaderBytes = 8 << 10
	target.Start()
	record := order()
	record.Key = make([]byte, 10<<10)
	got := deliver(t, newSink(t, settingsFor(target.URL)), record)
	if got.Result != sink.Rejected || got.Status != 431 || !strings.Contains(got.Cause, "the key and headers take 30 KiB") {
		t.Errorf("got %+v", got)
	}
}

func TestNewRefusesWhatCannotBeSent(t *testing.T) {
	header := func(name, value string) func(*config.HTTP) {
		return func(h *config.HTTP) { h.Headers = map[string]config.Secret{name: config.NewSecret(value)} }
	}
	for want, change := range map[string]func(*config.HTTP){
		"http.url is":                func(h *config.HTTP) { h.URL = config.NewSecret("http://ada:hunter2@127.0.0.1:port") },
		"not an HTTP URL":            func(h *config.HTTP) { h.URL = config.NewSecret("ftp://127.0.0.1/hunter2") },
		"not an HTTP method":         func(h *config.HTTP) { h.Method = "PO ST" },
		"not a header name":          header("a b", "hunter2"),
		"X-Key header has a line":    header("x-key", "hunter2\nmore"),
		"reseek sets Kafka-Offset":   header("kafka-offset", "hunter2"),
		"reseek sets Content-Length": header("content-length", "1"),
		"Host is not a host":         header("host", "hunter2/path"),
	} {
		settings := settingsFor("http://127.0.0.1")
		change(&settings.HTTP)
		if _, err := New(settings); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want an error with %q and no secret", err, want)
		}
	}
}
