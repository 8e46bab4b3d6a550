package mapping

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reseek/config"
	"reseek/connector/sink"
	"reseek/dlq"
)

// recorder accepts everything, and answers with the record's offset as the status.
type recorder struct{ calls [][]sink.Delivery }

func (r *recorder) Deliver(_ context.Context, batch []sink.Delivery) (outcomes []sink.Outcome) {
	r.calls = append(r.calls, slices.Clone(batch))
	for _, d := range batch {
		outcomes = append(outcomes, sink.Outcome{Result: sink.Delivered, Status: int(d.Record.ID.Offset)})
	}
	return outcomes
}

func mapper(tb testing.TB, settings config.Mapping) *Mapper {
	tb.Helper()
	settings.Timeout, settings.MaxBytes, settings.Registry.Timeout = time.Minute, 1024, time.Minute
	m, err := New(&config.Connector{Mapping: settings})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(m.Close)
	return m
}

const null = "<null>"

func delivery(offset int64, key, value string) sink.Delivery {
	bytesOf := func(text string) []byte {
		if text == null {
			return nil
		}
		return append([]byte{}, text...)
	}
	return sink.Delivery{Record: &dlq.Record{
		ID: dlq.Partition{Topic: "orders", Number: 3}.At(offset), Timestamp: 1700, Key: bytesOf(key), Value: bytesOf(value),
		Headers: []dlq.Header{{Key: "h", Value: []byte("first")}, {Key: "h", Value: []byte("last")}, {Key: "none"}},
	}}
}

// deliverAndDescribe delivers d, and returns the key and value that were passed on, or else the result and its cause.
func deliverAndDescribe(ctx context.Context, t *testing.T, m *Mapper, d sink.Delivery) string {
	t.Helper()
	show := func(r *dlq.Record) string {
		texts := []string{null, null}
		for i, b := range [][]byte{r.Key, r.Value} {
			if b != nil {
				texts[i] = string(b)
			}
		}
		return strings.Join(texts, " ")
	}
	before, next := show(d.Record), &recorder{}
	outcome := m.Before(next).Deliver(ctx, []sink.Delivery{d})[0]
	if show(d.Record) != before || strings.Contains(outcome.Cause, "private") {
		t.Errorf("the record is now %q, and the cause %q", show(d.Record), outcome.Cause)
	}
	if len(next.calls) > 0 {
		return show(next.calls[0][0].Record)
	}
	names := map[sink.Result]string{sink.Invalid: "invalid", sink.Filtered: "filtered", sink.Unreachable: "outage", sink.Unavailable: "later"}
	return names[outcome.Result] + ": " + outcome.Cause
}

func TestExpressions(t *testing.T) {
	type m = config.Mapping
	for _, tc := range []struct {
		settings    m
		value, want string
	}{
		{m{Filter: `.n > 1`}, `{ "z": 1.0, "n": 2 }`, `k { "z": 1.0, "n": 2 }`},
		{m{Filter: `.n > 1`}, `{"n":1}`, "filtered: mapping.filter is not true"},
		{m{Filter: `.missing`}, `{}`, "filtered: mapping.filter is not true"},
		{m{Filter: `empty`}, `{}`, "filtered: mapping.filter is not true"},
		{m{Filter: `.[] > 1`}, `[0,2]`, "invalid: mapping.filter gave several outputs; collect them with [ ], first or any"},
		{m{Filter: `.id == 9007199254740993`}, `{"id":9007199254740992}`, "filtered: mapping.filter is not true"},
		{m{Value: `{n: .id}`}, `{"id":18446744073709551617}`, `k {"n":18446744073709551617}`},
		{m{Value: `[$key, $headers, $topic, $partition, $offset, $timestamp]`}, `1`, `k ["k",{"h":"last","none":null},"orders",3,7,1700]`},
		{m{Value: `false`}, `1`, `k false`},
		{m{Value: `.after | values`}, `{}`, "filtered: mapping.value gave no output"},
		{m{Value: `.after`}, `{}`, "invalid: mapping.value gave null; add | values to leave such records out"},
		{m{Value: `. + 1`}, `"private"`, "invalid: mapping.value failed"},
		{m{Value: `error`}, `"private"`, "invalid: mapping.value failed"},
		{m{Value: `.`}, `private`, "invalid: the value is not JSON, which mapping.input says it is"},
		{m{Value: `.`}, ``, "invalid: the value is not JSON, which mapping.input says it is"},
		{m{Value: `"x" * 1023`}, `1`, "invalid: mapping.value gave more than mapping.max_bytes, 1024 bytes"},
		{m{Value: `"x" * 1025`, TextOutput: true}, `1`, "invalid: mapping.value gave more than mapping.max_bytes, 1024 bytes"},
		{m{Value: `"x" * .`}, `1e9`, "invalid: mapping.value made too large a value"},
		{m{Value: `[range(.)]`}, `1e9`, "invalid: mapping.value took too many steps"},
		{m{Value: `@csv`, TextOutput: true}, `["a",1]`, `k "a",1`},
		{m{Value: `""`, TextOutput: true}, `1`, `k `},
		{m{Value: `{raw: @base64}`, TextInput: true}, "\xff\x00", `k {"raw":"/wA="}`},
		{m{Filter: `$headers.h == "last"`, TextInput: true}, "\xff", "k \xff"},
		{m{Key: `.id`, Value: `.n`}, `{"id":"a","n":1}`, `a 1`},
		{m{Key: `.id`}, `{}`, null + ` {}`},

		{m{Filter: `.n > 1`, Value: `{n}`}, null, "k " + null},
		{m{Value: `{was: .}`, ValueNulls: true}, null, `k {"was":null}`},
		{m{Value: `.after`, ValueNulls: true}, `{"after":null}`, "k " + null},
		{m{Value: `null`, Key: `.id`, ValueNulls: true}, `{}`, "invalid: mapping.key gave no key for a tombstone; add // $key to keep the record's own"},
		{m{Filter: `$key == "other"`, FilterNulls: true}, null, "filtered: mapping.filter is not true"},
		{m{Key: `.id // "p-" + $key`}, null, "p-k " + null},
		{m{Key: `.id`}, null, "invalid: mapping.key gave no key for a tombstone; add // $key to keep the record's own"},
	} {
		if got := deliverAndDescribe(t.Context(), t, mapper(t, tc.settings), delivery(7, "k", tc.value)); got != tc.want {
			t.Errorf("%s %s %s of %q:\n got %s\nwant %s", tc.settings.Filter, tc.settings.Value, tc.settings.Key, tc.value, got, tc.want)
		}
	}
}

// registryOf has a string as schema 1 and a record as schema 2, and is down for any other.
func registryOf(tb testing.TB, parts ...config.RecordPart) config.SchemaRegistry {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		schema, ok := map[string]string{
			"/schemas/ids/1": `["null","string"]`,
			"/schemas/ids/2": `{"type":"record","name":"R","fields":[{"name":"id","type":"long"}]}`,
		}[r.URL.Path]
		if !ok {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprintf(w, `{"schema":%q}`, schema)
	}))
	tb.Cleanup(server.Close)
	return config.SchemaRegistry{URL: config.NewSecret(server.URL), Decode: parts}
}

const (
	avroAnn  = "\x00\x00\x00\x00\x01\x02\x06ann"
	avroNull = "\x00\x00\x00\x00\x01\x00"
	avroID5  = "\x00\x00\x00\x00\x02\x0a"
)

func TestDecoding(t *testing.T) {
	both := registryOf(t, config.KeyPart, config.ValuePart)
	for _, tc := range []struct {
		expression, key, value string
		reopened               bool
		want                   string
	}{
		{"", avroAnn, avroID5, false, `ann {"id":5}`},
		{"", avroID5, avroAnn, true, `{"id":5} "ann"`},
		{"", avroNull, avroNull, false, null + " null"},
		{"", null, null, false, null + " " + null},
		{"", avroAnn, null, false, "ann " + null},
		{"[$key.id, .id]", avroID5, avroID5, false, `{"id":5} [5,5]`},
		{"$key", avroAnn, avroID5, false, `ann "ann"`},
		{"[.id]", avroAnn, "\ufeff{\"id\":6}\r\n", true, `ann [6]`},
		{"", avroAnn, `{"id":6}`, false, "invalid: cannot decode the value: not in the Schema Registry's wire format"},
		{"", "private", avroID5, true, "invalid: cannot decode the key: not in"},
		{"", avroAnn, avroID5 + "private", false, "invalid: cannot decode the value: the bytes do not match schema 2"},
		{"", avroAnn, "\x00\x00\x00\x00\x03", false, "outage: schema registry 127.0.0.1:"},
	} {
		d := delivery(1, tc.key, tc.value)
		d.Reopened = tc.reopened
		got := deliverAndDescribe(t.Context(), t, mapper(t, config.Mapping{Value: tc.expression, Registry: both}), d)
		if isPart := strings.Contains(tc.want, ": "); got != tc.want && (!isPart || !strings.HasPrefix(got, tc.want)) {
			t.Errorf("%q and %q:\n got %s\nwant %s", tc.key, tc.value, got, tc.want)
		}
	}
}

func TestAnIDInAHeader(t *testing.T) {
	m := mapper(t, config.Mapping{Registry: registryOf(t, config.ValuePart)})
	reopened := func(value string) sink.Delivery {
		d := delivery(1, "k", value)
		d.Reopened = true
		d.Record.Headers = []dlq.Header{{Key: "__key_schema_id"}, {Key: "__value_schema_id", Value: []byte(avroID5[:5])}}
		return d
	}
	for value, want := range map[string]string{
		"2":        `k {"id":25}`, // the producer's bytes, which happen to be JSON
		`{"id":6}`: `k {"id":6}`,
		"2\n":      "k 2\n",
	} {
		if got := deliverAndDescribe(t.Context(), t, m, reopened(value)); got != want {
			t.Errorf("%q: got %s, want %s", value, got, want)
		}
	}
}

func TestOnlyAKafkaTargetLosesTheIDHeaderOfWhatWasDecoded(t *testing.T) {
	headers := []dlq.Header{{Key: "__key_schema_id"}, {Key: "__value_schema_id", Value: []byte(avroID5[:5])}}
	topic, err := config.ParseTemplate("out")
	if err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct {
		name   string
		target config.KafkaTarget
		value  string
		want   []dlq.Header
	}{
		{"HTTP", config.KafkaTarget{}, avroID5, headers},
		{"Kafka", config.KafkaTarget{Topic: topic}, avroID5, headers[:1]},
		{"a tombstone for Kafka", config.KafkaTarget{Topic: topic}, null, headers},
	} {
		schemas := registryOf(t, config.ValuePart)
		schemas.Timeout = time.Minute
		m, err := New(&config.Connector{Kafka: tc.target, Mapping: config.Mapping{Registry: schemas}})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(m.Close)
		d := delivery(1, "k", tc.value)
		d.Record.Headers = slices.Clone(headers)
		d, err = m.Map(t.Context(), d)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(tc.want, d.Record.Headers); diff != "" {
			t.Errorf("%s: -want +got:\n%s", tc.name, diff)
		}
		if diff := cmp.Diff(headers, d.Unmapped.Headers); diff != "" {
			t.Errorf("%s, for templates: -want +got:\n%s", tc.name, diff)
		}
	}
}

// miscounter accepts this many records, whatever it is given.
type miscounter int

func (n miscounter) Deliver(context.Context, []sink.Delivery) []sink.Outcome {
	return slices.Repeat([]sink.Outcome{{Result: sink.Delivered}}, int(n))
}

func TestASinksWrongCountOfOutcomesReachesTheConnector(t *testing.T) {
	m := mapper(t, config.Mapping{Filter: `. != 0`})
	batch := []sink.Delivery{delivery(1, "a", "1"), delivery(2, "b", "0"), delivery(3, "c", "1")}
	const filtered = 1
	for _, returned := range []int{0, 1, 3, 4} {
		if got := m.Before(miscounter(returned)).Deliver(t.Context(), batch); len(got) != filtered+returned {
			t.Errorf("the sink returned %d outcomes for 2 records, and the connector got %d for 3", returned, len(got))
		}
	}
}

func TestEachRecordOfABatchHasItsOwnOutcome(t *testing.T) {
	m, next := mapper(t, config.Mapping{Filter: `.id != 0`, Value: `.id + 1`, Registry: registryOf(t, config.ValuePart)}), &recorder{}
	batch := []sink.Delivery{
		delivery(10, "a", "\x00\x00\x00\x00\x02\x00"), delivery(11, "b", avroID5), delivery(12, "c", avroAnn), delivery(13, "d", avroID5),
	}
	want := []sink.Outcome{
		{Result: sink.Filtered, Cause: "mapping.filter is not true"},
		{Result: sink.Delivered, Status: 11},
		{Result: sink.Invalid, Cause: "mapping.filter failed", Answer: `mapping.filter failed: expected an object but got: string ("ann")`},
		{Result: sink.Delivered, Status: 13},
	}
	if diff := cmp.Diff(want, m.Before(next).Deliver(t.Context(), batch)); diff != "" || len(next.calls) != 1 {
		t.Fatalf("%d calls; -want +got:\n%s", len(next.calls), diff)
	}
	if d := next.calls[0][0]; string(d.Record.Value) != "6" || string(d.Unmapped.Value) != `{"id":5}` {
		t.Errorf("passed on %q, unmapped %q", d.Record.Value, d.Unmapped.Value)
	}
	if decoded, err := m.Decode(t.Context(), batch[0].Record); err != nil || string(decoded.Value) != `{"id":0}` {
		t.Errorf("Decode gave %+v, %v", decoded, err)
	}
}

func TestNoRecordIsPassedOnBehindARefusedOneOfItsKey(t *testing.T) {
	m, next := mapper(t, config.Mapping{Filter: `. != 0`, Value: `. + 1`}), &recorder{}
	var batch []sink.Delivery
	var want []sink.Result
	for i, r := range []struct {
		orderKey int
		value    string
		want     sink.Result
	}{
		{1, `0`, sink.Filtered}, {1, `1`, sink.Delivered}, {1, `"text"`, sink.Invalid}, {1, `1`, sink.NotSent}, {1, `0`, sink.NotSent},
		{2, `1`, sink.Delivered},
		{0, `"text"`, sink.Invalid}, {0, `1`, sink.Delivered}, // these have no order
	} {
		d := delivery(int64(i), "k", r.value)
		d.OrderKey = r.orderKey
		batch = append(batch, d)
		want = append(want, r.want)
	}
	var got []sink.Result
	for _, outcome := range m.Before(next).Deliver(t.Context(), batch) {
		got = append(got, outcome.Result)
	}
	if !slices.Equal(got, want) || len(next.calls[0]) != 3 {
		t.Errorf("got %v with %d records passed on, want %v with 3", got, len(next.calls[0]), want)
	}
}

func TestAnUnobtainableSchemaIsTheScopeOfItsRecordsAlone(t *testing.T) {
	const schema3, schema4 = "\x00\x00\x00\x00\x03", "\x00\x00\x00\x00\x04"
	m := mapper(t, config.Mapping{Registry: registryOf(t, config.KeyPart, config.ValuePart)})
	got := m.Before(&recorder{}).Deliver(t.Context(), []sink.Delivery{
		delivery(1, null, schema3), delivery(2, avroAnn, avroID5), delivery(3, null, schema4), delivery(4, avroAnn, schema3),
		delivery(5, schema4, avroID5),
	})
	for _, i := range []int{0, 2, 3, 4} {
		if got[i].Result != sink.Unreachable || got[i].Scope.Kind != sink.SchemaScope {
			t.Errorf("outcome %d is %+v", i, got[i])
		}
	}
	if got[1].Result != sink.Delivered || got[0].Scope == got[2].Scope || got[0].Scope != got[3].Scope {
		t.Errorf("got %+v", got)
	}
}

func TestABatchAsksAHangingRegistryForItsSchemasTogether(t *testing.T) {
	var asked atomic.Int64
	all := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch asked.Add(1) {
		case 1:
			w.WriteHeader(http.StatusTooManyRequests) // fails a lookup in one request
			return
		case 4:
			close(all)
		}
		select {
		case <-all:
			fmt.Fprint(w, `{"schema":"\"null\""}`)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	m := mapper(t, config.Mapping{Registry: config.SchemaRegistry{URL: config.NewSecret(server.URL), Decode: []config.RecordPart{config.ValuePart}}})
	var batch []sink.Delivery
	for id := range byte(4) {
		batch = append(batch, delivery(1, null, string([]byte{0, 0, 0, 0, id + 1})))
	}
	for _, outcome := range m.Before(&recorder{}).Deliver(t.Context(), batch)[1:] {
		if outcome.Result != sink.Delivered {
			t.Errorf("got %+v", outcome)
		}
	}
}

func TestAStopIsNeverInvalid(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	t.Cleanup(hanging.Close)
	for _, settings := range []config.Mapping{
		{Value: `[range(1e9)]`, TextInput: true},
		{Registry: config.SchemaRegistry{URL: config.NewSecret(hanging.URL), Decode: []config.RecordPart{config.ValuePart}}},
	} {
		if got := deliverAndDescribe(ctx, t, mapper(t, settings), delivery(1, "k", avroID5)); got != "later: mapping cancelled" {
			t.Errorf("got %s", got)
		}
	}
}

func TestNoMappingCostsNothing(t *testing.T) {
	if next := new(recorder); mapper(t, config.Mapping{}).Before(next) != sink.Sink(next) {
		t.Error("the sink is wrapped")
	}
}

func BenchmarkMap(b *testing.B) {
	for name, tc := range map[string]struct {
		settings config.Mapping
		value    string
	}{
		"jq":   {config.Mapping{Filter: `.n > 1`, Value: `{id, total: (.n * 2), $key}`}, `{"id":"a","n":2,"note":"` + strings.Repeat("x", 200) + `"}`},
		"avro": {config.Mapping{Registry: registryOf(b, config.ValuePart)}, avroID5},
	} {
		b.Run(name, func(b *testing.B) {
			m, d := mapper(b, tc.settings), delivery(1, "k", tc.value)
			for b.Loop() {
				if _, err := m.Map(b.Context(), d); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestTheDestinationIsPassedOn(t *testing.T) {
	d, next := delivery(0, "k", `{"a":1}`), new(recorder)
	d.Destination = "acme"
	mapper(t, config.Mapping{Value: ".a"}).Before(next).Deliver(t.Context(), []sink.Delivery{d})
	if got := next.calls[0][0].Destination; got != "acme" {
		t.Errorf("got %q", got)
	}
}
