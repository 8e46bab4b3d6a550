package httpsink

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"reseek/config"
	"reseek/connector/sink"
)

// configured loads a connector whose http section has the URL and the given YAML lines.
func configured(tb testing.TB, url string, lines ...string) *config.Connector {
	tb.Helper()
	return &loadHTTP(tb, tb.TempDir(), append(lines, "url: '"+url+"'")...).Connectors[0]
}

func loadHTTP(tb testing.TB, dir string, lines ...string) *config.Config {
	tb.Helper()
	path := filepath.Join(dir, "reseek.yaml")
	text := "kafka: {brokers: [localhost:9092]}\nconnectors:\n  orders:\n    topics: [orders]\n    http:\n      " + strings.Join(lines, "\n      ")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	loaded, err := config.Load(path, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return loaded
}

// deliveriesOf returns records with the given values, at offsets from 0. "<null>" is a null value.
func deliveriesOf(values ...string) []sink.Delivery {
	batch := make([]sink.Delivery, len(values))
	for i, value := range values {
		record := order()
		record.ID.Offset, record.Value = int64(i), []byte(value)
		if value == "<null>" {
			record.Value = nil
		}
		batch[i] = sink.Delivery{Record: record, Attempt: 1, IdempotencyKey: "idem" + strconv.Itoa(i)}
	}
	return batch
}

// recorder is a target that accepts and keeps every request.
type recorder struct {
	*target
	mu   sync.Mutex
	seen []received
}

func newRecorder(tb testing.TB) *recorder {
	r := new(recorder)
	r.target = newTarget(tb, func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.seen = append(r.seen, received{Method: request.Method, URI: request.RequestURI, Header: request.Header, Body: string(body)})
	})
	return r
}

// take returns the requests since it was last called.
func (r *recorder) take() (seen []received) {
	r.mu.Lock()
	defer r.mu.Unlock()
	seen, r.seen = r.seen, nil
	return seen
}

// lines returns the method, URI and body of each request, sorted.
func lines(requests []received) (all []string) {
	for _, r := range requests {
		all = append(all, r.Method+" "+r.URI+" "+r.Body)
	}
	slices.Sort(all)
	return all
}

// spellOutcomes spells each outcome as its result, any action, and any count of records that share it.
func spellOutcomes(outcomes []sink.Outcome) string {
	names := map[sink.Result]string{
		sink.Failed: "failed", sink.Unavailable: "unavailable", sink.Unreachable: "unreachable",
		sink.Rejected: "rejected", sink.Delivered: "delivered", sink.Invalid: "invalid",
		sink.Filtered: "filtered", sink.NotSent: "not_sent",
	}
	words := make([]string, len(outcomes))
	for i, o := range outcomes {
		words[i] = names[o.Result]
		if o.Action != "" {
			words[i] += ":" + string(o.Action)
		}
		if o.Shared > 0 {
			words[i] += "/" + strconv.Itoa(o.Shared)
		}
	}
	return strings.Join(words, " ")
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}
