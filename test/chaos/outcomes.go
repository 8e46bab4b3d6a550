package main

import (
	"bytes"
	"net/http"

	"reseek/test/internal/stored"
)

// checkOutcomes requires that every finished record has an outcome, and that each outcome tells what
// the target or the dead-letter topic saw. After a crash, a record can have two outcomes, even of different kinds.
func (c *checker) checkOutcomes() {
	byID := make(map[string]*trackedRecord, len(c.tracked))
	for i := range c.tracked {
		byID[c.tracked[i].place().String()] = &c.tracked[i]
	}
	for i := range c.outcomes {
		o := &c.outcomes[i]
		f := byID[o.ID]
		if f == nil {
			c.untrue.add("%s is about no record", o.Raw.Value)
			continue
		}
		f.hasOutcome = true
		if mistake := mistakeIn(o, f); mistake != "" {
			c.untrue.add("%s %s", o.Raw.Value, mistake)
		}
	}
	for i := range c.tracked {
		if f := &c.tracked[i]; !f.finished.IsZero() && !f.hasOutcome {
			c.unreported.add("%s is finished", f.place())
		}
	}
	c.reported = len(c.outcomes)
}

// mistakeIn returns what is wrong with o as an outcome of f, or "".
func mistakeIn(o *stored.Outcome, f *trackedRecord) string {
	switch {
	case !bytes.Equal(o.Raw.Key, f.Key):
		return "does not have its record's key"
	case o.Attempts > f.requests:
		return "counts more attempts than the target saw"
	case o.Outcome == "delivered" && (f.accepted == nil || o.Status != http.StatusOK || o.Attempts < 1):
		return "is not what the target answered"
	case o.Outcome == "dead_letter" && !f.deadLettered:
		return "has no dead letter"
	case o.Outcome != "delivered" && o.Outcome != "dead_letter":
		return "is of a kind that this run has no cause for"
	}
	return ""
}
