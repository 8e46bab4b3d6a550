package operate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"reseek/config"
	"reseek/dlq"
)

var orders = dlq.Partition{Topic: "orders"}

func TestQueuesAreRebuiltAsTheOwnerKeepsThem(t *testing.T) {
	ledger := dlq.NewLedger()
	ledger.Open = map[int64]*dlq.Reference{
		1: {KeyHash: 7, Place: 9}, // redriven when the reader was at 9
		5: {KeyHash: 7},
		6: {}, // null keys
		7: {},
		9: {KeyHash: 7},
	}
	for ordering, want := range map[config.Ordering]string{
		config.OrderKey:       "5<5+2 6<6+0 7<7+0 1<5+1 9<5+0",
		config.OrderPartition: "5<5+4 6<5+3 7<5+2 1<5+1 9<5+0",
		config.OrderNone:      "5<5+0 6<6+0 7<7+0 1<1+0 9<9+0",
	} {
		var got []string
		s := referenceSnapshot{ledgers: map[dlq.Partition]*dlq.Ledger{orders: ledger}}
		for _, r := range s.pickReferences(&Filter{}, ordering) {
			got = append(got, fmt.Sprintf("%d<%d+%d", r.ID.Offset, r.Head, r.Blocks))
		}
		for offset := range ledger.Open {
			r := s.pickReferences(&Filter{IDs: map[dlq.ID]bool{orders.At(offset): true}}, ordering)[0]
			if alone := fmt.Sprintf("%d<%d+%d", offset, r.Head, r.Blocks); !slices.Contains(got, alone) || len(s.waitingBehind(r, 9, ordering)) != r.Blocks {
				t.Errorf("ordering %s gives %s for a record that is picked alone, and %v for all", ordering, alone, got)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("ordering %s gives offset<head+blocked %v, want %s", ordering, got, want)
		}
	}
}

func TestCausesAreGroupedAndBounded(t *testing.T) {
	var causes Causes
	add := func(text string) { causes.add("rejected", orders.At(0), &dlq.Reference{Status: 422, Error: text}) }
	for _, text := range []string{`{"id":"a1-b2"} is gone`, `{"id":"77"} is gone`, `{"id":"9f"} is gone`, "over 10 items", "over 10 items"} {
		add(text)
	}
	for i := range maxCauses + 2 {
		add(strings.Repeat("x", i/50) + strings.Repeat("y", i%50))
	}
	sorted := causes.Sorted()
	var got []string
	for _, c := range sorted[:3] {
		got = append(got, fmt.Sprint(c.Count, " ", c.Error))
	}
	if want := []string{"4 (various)", `3 {"id":"#"} is gone`, "2 over 10 items"}; !slices.Equal(got, want) || len(sorted) != maxCauses+1 {
		t.Errorf("got %d groups, the largest %q; want %q", len(sorted), got, want)
	}
}

func TestLetterMapAgreesWithAMap(t *testing.T) {
	var letters letterMap[int]
	model, random := map[int64]int{}, rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		letter, value := random.Int64N(40_000)-20_000, random.IntN(3)
		had, found := letters.get(letter)
		if had != model[letter] || found != (had != 0) || value != 0 && letters.put(letter, value) == found {
			t.Fatalf("the map is wrong about %d", letter)
		}
		model[letter] = value
		if value == 0 {
			letters.remove(letter)
		}
	}
}

func TestStateIsTheOneThatMostNeedsAnOperator(t *testing.T) {
	in := func(states ...dlq.RunState) (offsets []Offset) {
		for _, state := range states {
			offsets = append(offsets, Offset{commit: dlq.Commit{Condition: dlq.Condition{State: state}}})
		}
		return offsets
	}
	notice := &dlq.Notice{}
	for _, tc := range []struct {
		name string
		stateInputs
		want State
	}{
		{"all is well", stateInputs{running: true, offsets: in(dlq.Running)}, Running},
		{"an outage explains the cap", stateInputs{running: true, offsets: in(dlq.AtCap, dlq.TargetDown)}, TargetDown},
		{"one blocked partition shows", stateInputs{running: true, offsets: in(dlq.Running, dlq.Blocked)}, Blocked},
		{"no source topic", stateInputs{}, Blocked},
		{"a condition outlives its owner", stateInputs{offsets: in(dlq.TargetDown)}, Stopped},
		{"a pause holds with no instance", stateInputs{pause: notice}, Paused},
		{"a failure comes before a pause", stateInputs{pause: notice, failure: notice}, Failed},
		{"others outlive a failed instance", stateInputs{running: true, offsets: in(dlq.Running), failure: notice}, Running},
		{"no topics", stateInputs{storeErr: ErrNeverRan, offsets: in(dlq.Running)}, NotStarted},
		{"no topics any more", stateInputs{storeErr: ErrNeverRan, offsets: []Offset{{commit: dlq.Commit{ReferenceTopicID: dlq.TopicID{1}}}}}, Failed},
	} {
		if got, _, _ := tc.state(); got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.name, got, tc.want)
		}
	}
}

func TestErrorsThatWereCutShortAreGrouped(t *testing.T) {
	var causes Causes
	for _, order := range []string{"7", "1234567"} {
		ref := dlq.Reference{Status: 422}
		ref.Error = dlq.ErrorLine("order " + order + " is invalid: " + strings.Repeat("and so on ", 30))
		causes.AddReference(Reference{Reference: &ref})
	}
	if groups := causes.Sorted(); len(groups) != 1 {
		t.Errorf("got %+v", groups)
	}
}

func TestParseMoment(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"90m": "2026-03-10T10:30:00Z", "2d": "2026-03-08T12:00:00Z", "1d12h": "2026-03-09T00:00:00Z",
		"2026-03-01": "2026-03-01T00:00:00Z", "2026-03-01T10:00+01:00": "2026-03-01T09:00:00Z",
		"0": "", "-1h": "", "d": "", "1969-01-01": "", "": "",
	} {
		got, err := ParseTime(text, now)
		if (err != nil) != (want == "") || err == nil && got.UTC().Format(time.RFC3339) != want {
			t.Errorf("%q gives %s, %v; want %q", text, got, err, want)
		}
	}
}
