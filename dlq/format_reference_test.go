package dlq

import (
	"bytes"
	"encoding/json"
	"math"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const storedReference = `{"v":1,"state":"retrying","attempts":2,"next":"2026-03-01T10:00:04Z","status":503,"error":"<b>busy</b>",` +
	`"failures":3,"first_failed":"2026-03-01T10:00:00.25Z","opened":"2026-03-01T10:00:00Z","generation":0,` +
	`"topic_id":"AQIAAAAAAAAAAAAAAAAAAA","leader_epoch":4,"timestamp":1772359199000,"key_hash":"00000000000000ff"}`

func TestReferenceFormat(t *testing.T) {
	want := Reference{
		State: Retrying, Attempts: 2, Next: 1772359204000, Status: 503, Error: "<b>busy</b>", Failures: 3,
		FirstFailed: 1772359200250, Opened: 1772359200000, TopicID: TopicID{1, 2}, LeaderEpoch: 4, Timestamp: 1772359199000, KeyHash: 255,
	}
	if got := string(want.Encode()); got != storedReference {
		t.Errorf("\n got %s\nwant %s", got, storedReference)
	}
	got, err := DecodeReference([]byte(storedReference))
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestUnknownFieldsSurviveARewrite(t *testing.T) {
	ref, err := DecodeReference([]byte(`{"later": {"n": 12345678901234567890},` + "\n" + storedReference[1:]))
	if err != nil {
		t.Fatal(err)
	}
	ref.Attempts++
	if got := string(ref.Encode()); !strings.Contains(got, `"attempts":3`) || !strings.HasSuffix(got, `,"later":{"n":12345678901234567890}}`) {
		t.Error(got)
	}
}

func TestAnUnreadableReferenceIsKeptAsItIs(t *testing.T) {
	for value, problem := range map[string]string{
		`secret payload`:      "not the JSON",
		``:                    "not the JSON",
		storedReference + "x": "not the JSON",
		`{"v":2,"state":7}`:   "version 2",
		`{"v":1}`:             "lacks",
		strings.Replace(storedReference, "retrying", "secret", 1):            "not the JSON",
		strings.Replace(storedReference, `"attempts":2`, `"attempts":-2`, 1): "negative",
	} {
		ref, err := DecodeReference([]byte(value))
		if err == nil || !strings.Contains(err.Error(), problem) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q", value, err, problem)
		}
		if ref.State != Unreadable || string(ref.Encode()) != value {
			t.Errorf("%s became %s", value, ref.Encode())
		}
	}
}

func FuzzAReferenceIsOneLineUnder1KiB(f *testing.F) {
	for _, text := range []string{"Service Unavailable", `"`, "\x00\n", "\xff", "\u2028", "é"} {
		f.Add(strings.Repeat(text, 600))
	}
	f.Fuzz(func(t *testing.T, answer string) {
		const late = 253402300799999
		ref := Reference{
			State: Retrying, Reason: Exhausted, Attempts: math.MaxInt32, Failures: math.MaxInt32, Status: 599, Null: true, LastTryBelow: math.MaxInt64,
			Next: late, Opened: late, FirstFailed: late, Timestamp: math.MinInt64, Generation: math.MaxInt64, Place: math.MaxInt64,
			LeaderEpoch: math.MaxInt32, KeyHash: 1, DestinationBy: math.MaxUint32, Copy: &Copy{math.MaxInt32, math.MaxInt64, math.MinInt64, math.MaxInt64},
		}
		ref.Error = ErrorLine(answer)
		if line := ref.Encode(); len(line) >= 1024 || bytes.ContainsAny(line, "\r\n") || !json.Valid(line) {
			t.Errorf("%d bytes: %s", len(line), line)
		}
	})
}

// referenceSeeds returns storedReference, and variations on it that parsers may disagree about.
func referenceSeeds() [][]byte {
	seeds := [][]byte{[]byte(storedReference)}
	for _, edit := range [][2]string{
		{`<b>`, `\"é\\`}, {`"attempts":2`, `"attempts":02`}, {`"attempts":2`, `"attempts":+2`}, {`:503`, `:99999`}, {`:4,`, `:-1,`},
		{`"generation":0`, `"generation":-0,"place":7`}, {`,"failures"`, `,"reason":"lost","last_try_below":9,"failures"`},
		{`"}`, `","null_value":true,"copy":{"offset":3}}`}, {`"}`, `","null_value":true}`}, {`"v":1`, `"v":2`}, {`"state":"retrying",`, ``},
		{`,"attempts"`, `,"destination":"acme","attempts"`}, {`,"attempts"`, `,"destination":"a/\"\u0000é\u2028<","attempts"`},
		{`,"attempts"`, `,"destination":"","attempts"`}, {`,"attempts"`, ",\"destination\":\"\xff\",\"attempts\""},
		{`"}`, `","destination_by":4294967295}`}, {`"}`, `","destination_by":4294967296}`}, {`"}`, `","destination_by":-1}`},
		{`"}`, `","pace":{"interval_us":5000,"from":"2026-03-01T10:00:00.25Z"}}`},
		{`"generation":0`, `"generation":25000000000000000000`}, {`"generation":0`, `"generation":-9223372036854775808`},
		{`"state"`, `"STATE"`}, {`"}`, `","state":null}`}, {`"}`, `","copy":{"offset":3,"later":1}}`}, {`<b>`, `\ud800`},
	} {
		seeds = append(seeds, []byte(strings.Replace(storedReference, edit[0], edit[1], 1)))
	}
	return seeds
}

func TestADeeplyNestedValueIsUnreadable(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(64 << 20)) // a parser that recursed this deep would end the process
	if ref, err := DecodeReference([]byte(`{"v":` + strings.Repeat("[", 4<<20))); err == nil || ref.State != Unreadable {
		t.Errorf("got state %s and %v", ref.State, err)
	}
}

func FuzzALineIsWhatEncodingJSONMakesOfIt(f *testing.F) {
	for _, seed := range referenceSeeds() {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		var quick, standard referenceJSON
		if quick.parseUsual(value) {
			err := json.Unmarshal(value, &standard)
			if diff := cmp.Diff(standard, quick); err != nil || diff != "" {
				t.Errorf("encoding/json reads it otherwise: %v\n%s", err, diff)
			}
		}
		r, err := DecodeReference(value)
		if err != nil {
			return
		}
		line := r.knownMembers().end()
		if want := marshal(referenceJSON{
			V: version, State: &r.State, Attempts: r.Attempts, Next: r.Next, Status: r.Status, Error: r.Error,
			Reason: r.Reason, LastTryBelow: r.LastTryBelow, Failures: r.Failures, FirstFailed: r.FirstFailed, Opened: r.Opened,
			Generation: r.Generation, Place: r.Place, TopicID: r.TopicID, LeaderEpoch: r.LeaderEpoch, Timestamp: int64(r.Timestamp),
			KeyHash: keyHash(r.KeyHash), Null: r.Null, Copy: r.Copy, Pace: r.Pace, Destination: r.Destination, DestinationBy: r.DestinationBy,
		}); !bytes.Equal(line, want) {
			t.Errorf("\n got %s\nwant %s", line, want)
		}
		if !new(referenceJSON).parseUsual(line) && isSafeForFastParser(line) {
			t.Errorf("%s takes the slow way", line)
		}
	})
}

func BenchmarkDecodeReference(b *testing.B) {
	for value := []byte(storedReference); b.Loop(); {
		if _, err := DecodeReference(value); err != nil {
			b.Fatal(err)
		}
	}
}

func FuzzDecodeReference(f *testing.F) {
	f.Add([]byte(storedReference))
	f.Add([]byte(`{"x":[1],"STATE":"held","copy":{"offset":3},` + storedReference[1:]))
	f.Add([]byte(strings.Replace(storedReference, "2026-03-01T10:00:04Z", "0000-01-01T00:00:00+10:00", 1)))
	f.Fuzz(func(t *testing.T, value []byte) {
		first, err := DecodeReference(value)
		second, errAgain := DecodeReference(first.Encode())
		if (err == nil) != (errAgain == nil) || !bytes.Equal(first.Encode(), second.Encode()) {
			t.Errorf("%s (%v) became %s (%v)", first.Encode(), err, second.Encode(), errAgain)
		}
	})
}
