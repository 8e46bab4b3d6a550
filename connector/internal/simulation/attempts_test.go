package simulation

import (
	"slices"

	"reseek/config"
	"reseek/connector/sink"
	"reseek/dlq"
)

// witness is what one process has been shown of one destination. It decides which failures promise 5 lets it count, and
// is more lenient than the rule: a failure is forbidden only where the process cannot have missed the evidence.
type witness struct {
	outage      int
	failingKeys map[string]bool // that had never failed before this outage of 500s, since the last success
	inherited   bool            // since the last success, it has loaded a reference that shows such an outage
	refusedAt   map[string]dlq.Time
}

func (p *process) witnessOf(r *record) *witness {
	name := p.w.destinationOf(r)
	if p.witnesses[name] == nil {
		p.witnesses[name] = &witness{}
	}
	return p.witnesses[name]
}

func (s *witness) sawSuccess() {
	clear(s.failingKeys)
	s.inherited = false
}

// noteFaults runs as a process is given an answer, and adds the failures that may count to each record's faults.
func (p *process) noteFaults(records []*record, fates []*fate, a *reply) {
	w, s := p.w, p.witnessOf(records[0])
	if slices.ContainsFunc(a.outcomes, func(o sink.Outcome) bool { return o.Result == sink.Delivered || o.Result == sink.Rejected }) {
		s.sawSuccess()
	}
	for i, outcome := range a.outcomes {
		f, key := fates[i], ""
		if outcome.Shared <= 1 && w.settings.Ordering != config.OrderPartition {
			key = string(records[i].Key)
		}
		mayCount := false
		switch why := a.causes[i]; {
		case why == noFailure, outcome.Result == sink.Unreachable && why != theRecord:
		case why == theRecord:
			mayCount = true
		case outcome.Result == sink.Failed:
			mayCount = !s.knowsOfOutage(w, key, a.outage)
			if !mayCount {
				f.uncountedIn = a.outage
				w.tally["outage of 500s recognised"]++
			}
		case outcome.Status == tooMany.Status && s.knowsOfCongestion(w, key):
			w.tally["congestion recognised"]++
		default: // too short an outage or too thin a stream to tell, but never at a record's first refusal
			mayCount = f.refused
		}
		if mayCount {
			f.faults++
		}
		f.refused = f.refused || outcome.Result == sink.Unavailable
		if outcome.Result != sink.Delivered {
			w.failedKeys[string(records[i].Key)] = true
		}
	}
}

func (s *witness) knowsOfOutage(w *world, key string, outage int) bool {
	if outage != w.target.outages || w.now >= w.target.downUntil {
		return false
	}
	if s.outage != outage {
		*s = witness{outage: outage, failingKeys: map[string]bool{}, refusedAt: s.refusedAt}
	}
	if key != "" && !w.failedKeys[key] {
		s.failingKeys[key] = true
	}
	if s.inherited {
		w.tally["outage of 500s inherited"]++
	}
	return s.inherited || len(s.failingKeys) >= w.thresholds.Health.ManyKeys
}

func (s *witness) knowsOfCongestion(w *world, key string) bool {
	if s.refusedAt == nil {
		s.refusedAt = map[string]dlq.Time{}
	}
	if key != "" {
		s.refusedAt[key] = w.now
	}
	keys := 0
	for _, at := range s.refusedAt {
		if w.now.Sub(at) < w.thresholds.Health.Recently {
			keys++
		}
	}
	return keys >= w.thresholds.Health.FewKeys
}

// noteInherited runs as a process loads a partition's references.
func (o *owner) noteInherited(ledger *dlq.Ledger) {
	w := o.w
	if w.now >= w.target.downUntil || len(o.partition.commands) > 0 {
		return
	}
	for offset, ref := range ledger.Open {
		if ref.State != dlq.Retrying || int(ref.Status) != serverError.Status || ref.Attempts > 0 {
			continue
		}
		if r, f := o.partition.fateOf(offset, ref); f.uncountedIn == w.target.outages {
			s := o.process.witnessOf(r)
			if s.outage != w.target.outages {
				*s = witness{outage: w.target.outages, failingKeys: map[string]bool{}, refusedAt: s.refusedAt}
			}
			s.inherited = true
		}
	}
}
