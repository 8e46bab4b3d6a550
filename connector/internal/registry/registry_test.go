package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"reseek/config"
	"reseek/dlq"
)

var anInt = sr.Schema{Schema: `"int"`}

func TestWireFormatAndJSONSchema(t *testing.T) {
	d := decoderOf(t, sr.Schema{Type: sr.TypeJSON, Schema: `{"$ref":"other"}`, References: []sr.SchemaReference{reference("other", 2)}})
	for data, want := range map[string]string{
		string(frame(1, `{"n": 12345678901234567890.10}`)): `{"n": 12345678901234567890.10}`,
		string(frame(1, `{"n":`)):                          "invalid: do not match",
		string(frame(1, "\"\xff\"")):                       "invalid: not UTF-8",
		string(frame(7, `1`)):                              "invalid: has no schema 7",
		"":                                                 "invalid: wire format",
		"\x00\x00":                                         "invalid: wire format",
		`{"plain":1}`:                                      "invalid: wire format",
		"\x00\xff\xff\xff\xff1":                            "invalid: wire format",
	} {
		expect(t, fmt.Sprintf("%q", data), outcome(t, d, []byte(data)), want)
	}
}

func TestOnlyTheRegistrysOwnWordMakesARecordInvalid(t *testing.T) {
	for _, tc := range []struct {
		status     int
		body, want string
	}{
		{404, `{"error_code":40403,"message":"hush"}`, "invalid: has no schema 1"},
		{404, `{"error_code":404,"message":"hush"}`, "outage: 404 Not Found; check schema_registry.url"},
		{404, `<html>hush</html>`, "outage: 404 Not Found"},
		{500, `{"error_code":40403}`, "outage: 500 Internal"},
		{401, `hush`, "outage: check the credentials"},
		{403, `{"error_code":40301}`, "outage: check the credentials"},
		{429, ``, "outage: 429"},
		{302, ``, "outage: 302 Found"},
		{200, `<html>hush</html>`, "outage: not a schema"},
		{200, `{}`, "outage: not a schema"},
		{200, strings.Repeat(" ", maxAnswerBytes+1), "outage: over 8 MiB"},
	} {
		settings, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(tc.status)
			_, _ = io.WriteString(w, tc.body)
		})
		settings.URL = config.NewSecret(strings.Replace(settings.URL.Reveal(), "//", "//hush:hush@", 1) + "/hush")
		got := outcome(t, open(t, settings), frame(1, "\x02"))
		expect(t, fmt.Sprint(tc.status, tc.body), got, tc.want)
		if strings.Contains(got, "hush") {
			t.Errorf("%q has a secret, or the server's words", got)
		}
	}
}

func TestASlowRegistryIsAnOutageAndAStopIsNot(t *testing.T) {
	settings, _ := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := open(t, settings).Decode(ctx, &dlq.Record{Value: frame(1, "")}, config.ValuePart); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a stop gave %v", err)
	}
	hasty := *settings
	hasty.Timeout = 20 * time.Millisecond
	expect(t, "slow", outcome(t, open(t, &hasty), frame(1, "")), "outage: timed out")
}

func TestCredentials(t *testing.T) {
	var issued atomic.Int64
	tokens, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"t%d","expires_in":3600}`, issued.Add(1))
	})
	broken, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	secret := config.NewSecret
	for _, tc := range []struct {
		header, want string
		set          func(*config.SchemaRegistry)
	}{
		{"Basic YTpi", "1", func(s *config.SchemaRegistry) { s.Username, s.Password = secret("a"), secret("b") }},
		{"Basic YTpi", "1", func(s *config.SchemaRegistry) { s.URL = secret(strings.Replace(s.URL.Reveal(), "//", "//a:b@", 1)) }},
		{"Bearer fixed", "1", func(s *config.SchemaRegistry) { s.Token = secret("fixed") }},
		{"Bearer t2", "1", func(s *config.SchemaRegistry) { s.OAuth2 = config.OAuth2{TokenURL: tokens.URL, ClientID: secret("c")} }},
		{"", "outage: token server", func(s *config.SchemaRegistry) { s.OAuth2 = config.OAuth2{TokenURL: broken.URL, ClientID: secret("c")} }},
	} {
		settings, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != tc.header {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			holding(anInt)(w, r)
		})
		tc.set(settings)
		expect(t, tc.header, outcome(t, open(t, settings), frame(1, "\x02")), tc.want)
	}
}

func TestHeadersGoToTheRegistryAlone(t *testing.T) {
	tokens, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Target-Sr-Cluster") != "" {
			t.Error("the token server got the registry's header")
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token":"t"}`)
	})
	settings, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Target-Sr-Cluster") != "lsrc-1" || r.Header.Get("Authorization") != "Bearer t" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		holding(anInt)(w, r)
	})
	settings.OAuth2 = config.OAuth2{TokenURL: tokens.URL, ClientID: config.NewSecret("c")}
	settings.Headers = map[string]config.Secret{"Target-Sr-Cluster": config.NewSecret("lsrc-1")}
	expect(t, "with headers", outcome(t, open(t, settings), frame(1, "\x02")), "1")
}

func TestTypeField(t *testing.T) {
	const created, deleted = `{"type":"record","name":"shop.Created","fields":[]}`, `{"type":"record","name":"Deleted","namespace":"shop","fields":[]}`
	settings, _ := serve(t, holding(
		sr.Schema{Schema: `["shop.Created",` + deleted + `]`, References: []sr.SchemaReference{reference("shop.Created", 2)}},
		sr.Schema{Schema: created},
		sr.Schema{Schema: `{"type":"record","name":"Log","fields":[{"name":"events","type":{"type":"map","values":[` + created + `,` + deleted + `,"Log"]}}]}`},
		sr.Schema{Schema: `{"type":"record","name":"R","fields":[{"name":"kind","type":"null"}]}`},
		sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; package shop; message A {} message B { int32 n = 1; message C { int32 kind = 1; } }`},
		sr.Schema{Type: sr.TypeJSON, Schema: `{}`},
	))
	settings.TypeField = "kind"
	d := open(t, settings)
	for _, tc := range []struct {
		id          int
		bytes, want string
	}{
		{1, "\x00", `{"kind":"shop.Created"}`},
		{1, "\x02", `{"kind":"shop.Deleted"}`},
		{3, "\x04\x02a\x02\x02b\x04\x00\x00", `{"events":{"a":{"kind":"shop.Deleted"},"b":{"events":{},"kind":"Log"}},"kind":"Log"}`},
		{4, "", "invalid: schema_registry.type_field"},
		{5, indexes(0), `{"kind":"shop.A"}`},
		{5, indexes(1), `{"kind":"shop.B","n":0}`},
		{5, indexes(1, 0), "invalid: schema_registry.type_field"},
		{6, `{}`, `{}`},
	} {
		expect(t, fmt.Sprintf("%d %q", tc.id, tc.bytes), outcome(t, d, frame(tc.id, tc.bytes)), tc.want)
	}
	expect(t, "a key", outcomeOf(t, d, &dlq.Record{Key: frame(2, "")}, config.KeyPart), `{}`)
}

func TestTopicsThatShareASchemaShareItsPlaceInTheCache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lookups int
		c := newCache(func(_ context.Context, at address) (compiled, error) {
			lookups++
			return compiledAt(at), nil
		})
		defer c.close()
		const topics = 2 * maxCached
		for i := range 2 * topics {
			_, _ = c.get(t.Context(), address{id: 1, topic: fmt.Sprint(i % topics)})
		}
		if lookups != topics || c.bytes != 1 {
			t.Errorf("%d lookups, and %d bytes", lookups, c.bytes)
		}
	})
}

func TestProxy(t *testing.T) {
	settings, direct := serve(t, http.NotFound)
	proxy, _ := serve(t, holding(anInt))
	settings.Proxy = proxy.URL
	expect(t, "proxied", outcome(t, open(t, settings), frame(1, "\x02")), "1")
	if direct.Load() != 0 {
		t.Error("a request went round the proxy")
	}
}

func TestLimitsOnReferences(t *testing.T) {
	refer := func(ids ...int) sr.Schema {
		schema := anInt
		for _, id := range ids {
			schema.References = append(schema.References, reference("n", id))
		}
		return schema
	}
	var chain []sr.Schema
	for id := range maxReferenceDepth + 2 {
		chain = append(chain, refer(id+2))
	}
	var many []int
	for id := range maxReferences + 1 {
		many = append(many, id+2)
	}
	large := sr.Schema{Schema: `"int"` + strings.Repeat(" ", maxSchemaBytes/2)}
	for name, tc := range map[string]struct {
		schemas []sr.Schema
		want    string
	}{
		"a cycle": {[]sr.Schema{refer(2), refer(1)}, "1"},
		"missing": {[]sr.Schema{refer(9)}, `invalid: version 1 of subject "s/9"`},
		"deep":    {chain, "invalid: references beyond"},
		"many":    {append([]sr.Schema{refer(many...)}, slices.Repeat([]sr.Schema{anInt}, len(many))...), "invalid: references beyond"},
		"large":   {[]sr.Schema{refer(2, 3), large, large}, "invalid: over 4 MiB"},
	} {
		expect(t, name, outcome(t, decoderOf(t, tc.schemas...), frame(1, "\x02")), tc.want)
	}
}

func TestCacheSparesTheRegistry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lookups int
		var failure error
		c := newCache(func(_ context.Context, at address) (compiled, error) {
			lookups++
			if failure != nil {
				return compiled{}, failure
			}
			return compiledAt(at), nil
		})
		defer c.close()
		costs := func(what string, want int, ids ...int) {
			t.Helper()
			lookups = 0
			for _, id := range ids {
				_, _ = c.get(t.Context(), numbered(id))
			}
			if lookups != want {
				t.Errorf("%s took %d lookups, want %d", what, lookups, want)
			}
		}
		costs("a schema", 1, 1, 1, 1)
		failure = &Error{Outage: true}
		costs("an outage", 1, 2, 2, 2)
		time.Sleep(retryEvery)
		failure = &Error{}
		costs("a missing schema", 1, 2, 2, 2)
		time.Sleep(refusalLasts)
		costs("the same, later", 1, 2)

		var ids []int
		for id := range 2 * maxCached {
			ids = append(ids, id+10)
		}
		start := time.Now()
		costs("garbage", len(ids), ids...)
		if took := time.Since(start); took < 90*time.Second {
			t.Errorf("%d lookups took only %s", len(ids), took)
		}
		costs("the schema, after garbage", 0, 1)
		time.Sleep(refusalLasts)
		failure = nil
		costs("many schemas", len(ids), ids...)
		if len(c.schemas) > maxCached || len(c.refusals) > maxCached || c.bytes != len(c.schemas) {
			t.Errorf("kept %d schemas in %d bytes, and %d refusals", len(c.schemas), c.bytes, len(c.refusals))
		}
	})
}

func FuzzDecode(f *testing.F) {
	d := decoderOf(f, append(slices.Clone(shop), sr.Schema{Type: sr.TypeJSON, Schema: "{}"}, sr.Schema{Schema: `
		{"type":"record","name":"R","fields":[{"name":"items","type":{"type":"array","items":["null","R","string","double",
			{"type":"map","values":"R"}, {"type":"long","logicalType":"timestamp-micros"}, {"type":"int","logicalType":"date"},
			{"type":"bytes","logicalType":"big-decimal"}, {"type":"fixed","name":"U","size":16,"logicalType":"uuid"},
			{"type":"fixed","name":"M","size":3,"logicalType":"decimal","precision":6,"scale":4}]}}]}`})...)
	f.Add(byte(0), indexes(2)+field(1, field(1, "\x80")+"\x18\x02")+field(3, "\x08\x07"))
	f.Add(byte(0), indexes(4)+field(1, field(2, field(1, "/shop.Price")+field(2, field(1, "")))))
	f.Add(byte(1), `{"a":[1]}`)
	f.Add(byte(2), "\x06\x02\x00\x04\x02x\x0e"+sized(sized("\x01")+"\x02")+"\x00")
	f.Fuzz(func(t *testing.T, kind byte, payload string) {
		got := outcome(t, d, frame([]int{1, 6, 7}[kind%3], payload))
		if !json.Valid([]byte(got)) && !strings.HasPrefix(got, "invalid: the bytes do not match") && !strings.HasPrefix(got, "invalid: too large") ||
			strings.HasPrefix(got, "invalid") && strings.Contains(got, "broke down") {
			t.Errorf("got %s", got)
		}
	})
}
