package main

import (
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/stored"
)

// addTrueOutcomes gives the history the outcomes that a correct run would have written.
func (h *history) addTrueOutcomes() {
	report := func(at place, kind string, status, attempts int) {
		h.outcomes = append(h.outcomes, stored.Outcome{
			Raw: &kgo.Record{Key: h.source[at.offset].Key}, ID: at.String(), Outcome: kind, Status: status, Attempts: attempts,
		})
	}
	for _, r := range h.requests {
		if source := h.source[r.offset]; r.status == http.StatusOK && r.content == digest(source.Key, source.Value) {
			report(r.place, "delivered", r.status, 1)
		}
	}
	for _, d := range h.deadLetters {
		if d.Reason != stored.Lost {
			report(placeOf(d.ID), "dead_letter", 0, 0)
		}
	}
}

func TestCheckOutcomes(t *testing.T) {
	missing, untrue := []string{"without an outcome"}, []string{"untrue outcomes"}
	for _, tc := range []struct {
		name  string
		spoil func(*history)
		want  []string
	}{
		{"one is repeated", func(h *history) { h.outcomes = append(h.outcomes, h.outcomes[0]) }, nil},
		{"a delivery has none", func(h *history) { h.outcomes = h.outcomes[1:] }, missing},
		{"a dead letter has none", func(h *history) { h.outcomes = h.outcomes[:2] }, missing},
		{"a dead letter is called delivered", func(h *history) { h.outcomes[2].Outcome, h.outcomes[2].Status = "delivered", 200 }, untrue},
		{"a delivery is called a dead letter", func(h *history) { h.outcomes[0].Outcome = "dead_letter" }, untrue},
		{"a delivery is called discarded", func(h *history) { h.outcomes[0].Outcome = "discarded" }, untrue},
		{"another status", func(h *history) { h.outcomes[0].Status = 201 }, untrue},
		{"too many attempts", func(h *history) { h.outcomes[0].Attempts = 2 }, untrue},
		{"another key", func(h *history) { h.outcomes[0].Raw.Key = nil }, untrue},
		{"another record", func(h *history) { h.outcomes[0].ID = "orders/0/9" }, slices.Concat(untrue, missing)},
	} {
		t.Run(tc.name, func(t *testing.T) {
			h := newHistory()
			h.source[2].Value = []byte(invalid)
			h.accept(0, 1)
			h.deadLetter(2, stored.Rejected)
			h.addTrueOutcomes()
			tc.spoil(h)
			r := check(h.evidence)
			if got := slices.Sorted(maps.Keys(r.breaches())); !slices.Equal(got, tc.want) {
				t.Errorf("found %q, want %q: %v", got, tc.want, r.err())
			}
		})
	}
}
