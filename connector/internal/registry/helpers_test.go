package registry

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"reseek/config"
	"reseek/dlq"
)

// serve starts a server, and returns the settings for it and a count of its requests.
func serve(tb testing.TB, handler http.HandlerFunc) (*config.SchemaRegistry, *atomic.Int64) {
	requests := new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler(w, r)
	}))
	tb.Cleanup(server.Close)
	return &config.SchemaRegistry{URL: config.NewSecret(server.URL), Timeout: time.Minute}, requests
}

// holding answers as a registry in which schema n, from 1, is also version 1 of subject "s/n".
func holding(schemas ...sr.Schema) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for i, schema := range schemas {
			if uri := r.URL.RequestURI(); uri == fmt.Sprint("/schemas/ids/", i+1) || uri == fmt.Sprintf("/subjects/s%%2F%d/versions/1?deleted=true", i+1) {
				_ = json.NewEncoder(w).Encode(schema)
				return
			}
		}
		w.WriteHeader(http.StatusNotFound)
		fmt.Fprintf(w, `{"error_code":%d}`, map[bool]int{true: 40403, false: 40401}[strings.HasPrefix(r.URL.Path, "/schemas")])
	}
}

func reference(name string, id int) sr.SchemaReference {
	return sr.SchemaReference{Name: name, Subject: fmt.Sprint("s/", id), Version: 1}
}

func open(tb testing.TB, settings *config.SchemaRegistry) *Decoder {
	d := New(settings)
	tb.Cleanup(d.Close)
	return d
}

func decoderOf(tb testing.TB, schemas ...sr.Schema) *Decoder {
	settings, _ := serve(tb, holding(schemas...))
	return open(tb, settings)
}

func frame(id int, payload string) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), payload...)
}

// long is the zigzag varint of Avro, and of the indexes before a Protobuf message.
func long(n int64) string { return string(binary.AppendVarint(nil, n)) }

func sized(s string) string { return long(int64(len(s))) + s }

// outcome decodes, and returns the JSON, or "invalid: " or "outage: " and the error.
func outcome(tb testing.TB, d *Decoder, data []byte) string {
	return outcomeOf(tb, d, &dlq.Record{Value: data}, config.ValuePart)
}

func outcomeOf(tb testing.TB, d *Decoder, r *dlq.Record, part config.RecordPart) string {
	text, err := d.Decode(tb.Context(), r, part)
	switch failure, ok := errors.AsType[*Error](err); {
	case err == nil:
		return string(text)
	case !ok:
		return "unclassified: " + err.Error()
	case failure.Outage:
		return "outage: " + failure.Cause
	default:
		return "invalid: " + failure.Cause + ": " + failure.Detail
	}
}

// expect takes want as the whole JSON, or as an error's class and a part of its text.
func expect(t *testing.T, name, got, want string) {
	t.Helper()
	if class, part, _ := strings.Cut(want, ": "); class == "invalid" || class == "outage" {
		if strings.HasPrefix(got, class) && strings.Contains(got, part) {
			return
		}
	}
	if got != want {
		t.Errorf("%.200s:\n got %.600s\nwant %s", name, got, want)
	}
}

func numbered(id int) address { return address{id: int64(id)} }

// compiledAt is a schema of one byte, which differs for each ID.
func compiledAt(at address) compiled {
	return compiled{decodeJSON, 1, digest{byte(at.id), byte(at.id >> 8)}}
}
