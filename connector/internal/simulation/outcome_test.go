package simulation

import (
	"bytes"

	"reseek/config"
	"reseek/dlq"
)

// writeRound lands a round's outcomes in pieces, as write does its references, and then those.
func (o *owner) writeRound(outcomes []*dlq.Outcome, writes []dlq.Write) {
	switch {
	case len(outcomes) > 0:
		landing := 1 + o.w.IntN(len(outcomes))
		o.ask(func() {
			for _, outcome := range outcomes[:landing] {
				o.partition.checkOutcome(outcome)
			}
		}, func() { o.writeRound(outcomes[landing:], writes) })
	case len(writes) > 0:
		o.write(writes)
	default:
		o.core.WritesDone()
	}
}

// checkOutcome is promise 9, for each outcome that lands.
func (p *partition) checkOutcome(o *dlq.Outcome) {
	w := p.w
	w.logf("outcome %s", o.Encode())
	w.tally["outcome "+string(o.Kind)]++
	selector := dlq.Selector{Destination: o.Destination, KeyHash: o.KeyHash}
	picksAll := selector == dlq.Selector{}
	truthful := o.Range
	for _, r := range p.history {
		if r.TopicID != o.TopicID || r.ID.Offset < o.ID.Offset || r.ID.Offset > o.LastOffset {
			continue
		}
		if o.Range {
			r.fates[0].hasOutcome = r.fates[0].hasOutcome || p.done(r) && (picksAll || w.picks(selector, r))
			continue
		}
		// After a truncation two records have had this offset, and an outcome does not say which it means.
		if f := r.fates[o.Generation]; f != nil && p.mayEndAs(r, f, o.Kind) && (o.Key == nil || bytes.Equal(o.Key, r.Key)) {
			f.hasOutcome, truthful = true, true
		}
	}
	if !truthful {
		w.broke("9/true-outcome", "%s is not what happened", o.Encode())
	}
}

func (p *partition) mayEndAs(r *record, f *fate, kind dlq.OutcomeKind) bool {
	switch kind {
	case dlq.OutcomeDelivered:
		return f.delivered
	case dlq.OutcomeFiltered:
		return f.filtered || f.value == nil && p.w.settings.OnNull == config.NullSkip
	case dlq.OutcomeSuperseded:
		return f.unsent && r.compacted
	default:
		return f.unsent
	}
}

// checkOutcomesStored holds that Kafka always has a record's outcome, or else what will lead to one.
func (p *partition) checkOutcomesStored() {
	if !p.w.settings.Outcomes.Enabled || p.stateLost {
		return
	}
	for _, r := range p.history {
		if r.passed && r.fates[0].lacksOutcome() && p.original(r) == nil && !p.vanished(r) && !p.mayBeInBacklog(r) {
			p.w.broke("9/outcome-stored", "%v has no outcome, and the commit has passed it with no reference", r)
		}
		for generation, f := range r.fates {
			if f.owed && f.lacksOutcome() && p.reference(r) == nil && !p.doubted {
				p.w.broke("9/outcome-stored", "generation %d of %v has neither an outcome nor a reference", generation, r)
			}
		}
	}
}

// mayBeInBacklog also spares what a recreated topic took from a backlog, since nobody can tell where that range ended.
func (p *partition) mayBeInBacklog(r *record) bool {
	for _, b := range p.openBacklogs {
		if b.TopicID == r.TopicID && b.From <= r.ID.Offset && p.w.picks(b.Selector, r) {
			return true
		}
	}
	return r.namedLost && r.TopicID != p.topicID
}

// lacksOutcome spares a generation that an edit replaced: the record goes on, and its outcome is the edit's.
func (f *fate) lacksOutcome() bool { return !f.hasOutcome && !f.edited }
