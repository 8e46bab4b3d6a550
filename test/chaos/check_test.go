package main

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/record"
	"reseek/test/internal/stored"
)

// history builds the evidence of three records with one key. Its events are ten seconds apart.
type history struct {
	evidence
	now time.Time
}

func newHistory() *history {
	h := &history{now: time.Unix(0, 0), evidence: evidence{commits: map[int32]int64{0: 3}}}
	for offset := range int64(3) {
		h.source = append(h.source, &kgo.Record{Offset: offset, Key: []byte("ann"), Value: fmt.Append(nil, healthy, " ", offset)})
	}
	return h
}

func (h *history) next() time.Time {
	h.now = h.now.Add(10 * time.Second)
	return h.now
}

// accept has the target accept records from the first instance, and returns the last request.
func (h *history) accept(offsets ...int64) *request {
	for _, offset := range offsets {
		r := h.source[offset]
		h.requests = append(h.requests, request{
			place: place{offset: offset}, content: digest(r.Key, r.Value), idempotencyKey: uint64(offset),
			status: http.StatusOK, arrived: h.next(), answered: h.now.Add(time.Millisecond),
		})
	}
	return &h.requests[len(h.requests)-1]
}

func (h *history) inject(k kind, victim int, lasts time.Duration) {
	h.injected = append(h.injected, injectedFault{fault: fault{kind: k, victim: victim}, from: h.next(), to: h.now.Add(lasts)})
}

func (h *history) deadLetter(offset int64, reason stored.Reason) {
	r := h.source[offset]
	h.deadLetters = append(h.deadLetters, stored.DeadLetter{
		ID: record.ID{Offset: offset}, Reason: reason, Raw: &kgo.Record{Key: r.Key, Value: r.Value, Timestamp: h.next()},
	})
}

func TestCheck(t *testing.T) {
	for _, tc := range []struct {
		name  string
		story func(*history)
		want  []string
	}{
		{"each record once, in order", func(h *history) { h.accept(0, 1, 2) }, nil},
		{"the commit passed an unsent record", func(h *history) { h.accept(0, 1) }, []string{"lost"}},
		{"the commit passed a failed record", func(h *history) { h.accept(0, 1, 2).status = 500 }, []string{"lost"}},
		{"a lost dead letter", func(h *history) { h.accept(0, 1); h.deadLetter(2, stored.Lost) }, []string{"lost"}},
		{"a record is still unread", func(h *history) { h.accept(0, 1); h.commits[0] = 2 }, []string{"stuck"}},
		{"a reference is still open", func(h *history) {
			h.accept(0, 1)
			h.references = stored.References{{Offset: 2}: {{Raw: &kgo.Record{Value: []byte("{}")}}}}
		}, []string{"stuck"}},
		{"a backlog is still open", func(h *history) {
			h.accept(0)
			h.backlogs = []stored.Backlog{{Selector: stored.Selector{KeyHash: stored.KeyHash([]byte("ann"))}, From: 1}}
		}, []string{"stuck"}},
		{"and a record lies below it", func(h *history) {
			h.accept(0)
			h.backlogs = []stored.Backlog{{Selector: stored.Selector{KeyHash: stored.KeyHash([]byte("ann"))}, From: 2}}
		}, []string{"lost", "stuck"}},
		{"two records change places", func(h *history) { h.accept(0, 2, 1) }, []string{"reordered"}},
		{"a record is sent before the last is answered", func(h *history) {
			h.accept(0).answered = h.now.Add(time.Minute)
			h.accept(1, 2)
		}, []string{"reordered"}},
		{"a crash repeats in order", func(h *history) { h.accept(0, 1); h.inject(kill, 0, 0); h.accept(0, 1, 2) }, nil},
		{"a crash leaves an old record last", func(h *history) { h.accept(0, 1, 2); h.inject(kill, 0, 0); h.accept(1) }, []string{"reordered"}},
		{"a later record hides that", func(h *history) { h.accept(0, 1); h.inject(kill, 0, 0); h.accept(0, 2) }, []string{"reordered"}},
		{"a stalled instance's request is late", func(h *history) { h.accept(0, 1, 2); h.inject(freeze, 0, 10*time.Second); h.accept(0) }, nil},
		{"it arrives while the next owner is catching up", func(h *history) {
			h.overtakeDuringARepeat()
			h.acceptFrom(1, 1, 2)
		}, nil},
		{"and that owner skips the newest", func(h *history) {
			h.overtakeDuringARepeat()
			h.acceptFrom(1, 2)
		}, []string{"reordered"}},
		{"it goes on sending long after", func(h *history) { h.accept(0, 1, 2); h.inject(freeze, 0, time.Second); h.accept(0) }, []string{"reordered"}},
		{"SIGTERM repeats", func(h *history) { h.accept(0, 1, 2); h.inject(terminate, 0, 0); h.accept(2) }, []string{"repeated without a cause"}},
		{"another instance crashed", func(h *history) { h.accept(0, 1, 2); h.inject(kill, 1, 0); h.accept(2) }, []string{"repeated without a cause"}},
		{"a crash repeats what is long past", func(h *history) {
			h.accept(0, 1, 2)
			h.now = h.now.Add(repeatWindow)
			h.inject(kill, 0, 0)
			h.accept(2)
		}, []string{"repeated without a cause"}},
		{"a drain ran out of time", func(h *history) { h.accept(0, 1, 2); h.undrained = []release{{at: h.next()}}; h.accept(2) }, nil},
		{"an invalid record is dead-lettered", func(h *history) {
			h.source[0].Value = []byte(invalid)
			h.deadLetter(0, stored.Rejected)
			h.accept(1, 2)
		}, nil},
		{"a healthy record is dead-lettered", func(h *history) { h.accept(0, 1); h.deadLetter(2, stored.Exhausted) }, []string{"wrongly dead-lettered"}},
		{"another record is sent in one's place", func(h *history) { h.accept(0, 1, 2).content++ }, []string{"corrupt", "lost"}},
		{"a repeat has a new idempotency key", func(h *history) { h.accept(0, 1, 2); h.inject(kill, 0, 0); h.accept(2).idempotencyKey++ }, []string{"corrupt"}},
		{"two records share an idempotency key", func(h *history) { h.accept(0, 1, 2).idempotencyKey = 0 }, []string{"corrupt"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			h := newHistory()
			tc.story(h)
			h.addTrueOutcomes()
			r := check(h.evidence)
			if got := slices.Sorted(maps.Keys(r.breaches())); !slices.Equal(got, tc.want) || (r.err() == nil) != (tc.want == nil) {
				t.Errorf("found %q, want %q: %v", got, tc.want, r.err())
			}
		})
	}
}

func TestARunNeedsBothKindsOfBacklog(t *testing.T) {
	ofKey := stored.Backlog{Selector: stored.Selector{Destination: "tenant-1", KeyHash: stored.KeyHash([]byte(stuckKey))}}
	ofTenant := stored.Backlog{Selector: stored.Selector{Destination: deadTenant}}
	ofTenantsKey := stored.Backlog{Selector: stored.Selector{Destination: deadTenant, KeyHash: stored.KeyHash([]byte("ann"))}}
	for _, tc := range []struct {
		name                 string
		ended, open          []stored.Backlog
		destinations, passes bool
	}{
		{"both", nil, []stored.Backlog{ofKey, ofTenant}, true, true},
		{"only the key's", nil, []stored.Backlog{ofKey}, true, false},
		{"only the tenant's", nil, []stored.Backlog{ofTenant}, true, false},
		{"only the key's, with no destinations", nil, []stored.Backlog{ofKey}, false, true},
		{"the tenant's was passed on to its keys", []stored.Backlog{ofTenant}, []stored.Backlog{ofKey, ofTenantsKey}, true, true},
		{"the tenant's keys alone had any", nil, []stored.Backlog{ofKey, ofTenantsKey}, true, false},
		{"the tenant's ended early", []stored.Backlog{ofTenant}, []stored.Backlog{ofKey}, true, false},
	} {
		backlogs := pileUpBacklogs{written: slices.Concat(tc.ended, tc.open), open: tc.open}
		if err := backlogs.check(tc.destinations); (err == nil) != tc.passes {
			t.Errorf("%s: got %v", tc.name, err)
		}
	}
}

func TestPlanFollowsItsSeedAndHoldsEveryKind(t *testing.T) {
	faults := plan(1, 20)
	if !slices.Equal(faults, plan(1, 20)) || slices.Equal(faults, plan(2, 20)) {
		t.Error("the plan does not follow from the seed")
	}
	for _, k := range []kind{kill, terminate, freeze, brokerRestart, brokerCrash, refuse, unavailable, slow} {
		if !slices.ContainsFunc(faults, func(f fault) bool { return f.kind == k }) {
			t.Errorf("the plan has no %s", k)
		}
	}
}

func (h *history) acceptFrom(instance int, offsets ...int64) {
	h.accept(offsets...)
	for i := range offsets {
		h.requests[len(h.requests)-1-i].instance = instance
	}
}

// overtakeDuringARepeat has a frozen instance's next request arrive after its successor has gone back to the first record.
func (h *history) overtakeDuringARepeat() {
	h.accept(0, 1)
	h.inject(freeze, 0, 20*time.Second)
	h.acceptFrom(1, 0)
	h.accept(2)
}
