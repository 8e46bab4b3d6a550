package health

import "time"

// Thresholds are the figures that this package's decisions turn on. The simulation shrinks them.
type Thresholds struct {
	// FewKeys that are refused together show that the target is refusing, and not one record.
	FewKeys int
	// ManyKeys that fail with no success between are an outage, whatever the status. If as many first tries are accepted
	// after a failure, that failure was not part of an outage.
	ManyKeys int
	// RefusalRun is how many refusals in a row stop all but probes.
	RefusalRun int
	// LongRun is how many records may get a reference during what looks like an outage
	// before the target counts as down. A shorter run of bad records passes at full speed.
	LongRun int
	// DownAfter is how long a target may refuse everything, beyond what it
	// first asked for, before it counts as down. It outlasts a quota's usual window.
	DownAfter time.Duration
	// LongestWindow is the longest Retry-After that is taken for the rest of a quota's window, and not for an outage.
	LongestWindow time.Duration
	// ExhaustionGrace is the least time between a record's last attempt and giving up on it, so that an outage can show.
	ExhaustionGrace time.Duration
	// InheritedFor is how long an outage that an earlier owner saw is believed without new evidence. Without an end, a bad
	// record on a topic where nothing else is sent would hold up its key for ever.
	InheritedFor time.Duration
	// Recently is how long refusals are remembered.
	Recently time.Duration

	// Probes come at an eighth of the outage's length so far, within these bounds.
	MinProbeInterval      time.Duration
	MaxRetryProbeInterval time.Duration
	MaxNewProbeInterval   time.Duration // longer, since each new record that fails leaves a reference

	// Round is how long the pace is measured for. It equals a quota's usual window, so that its phase does not matter.
	Round time.Duration
	// ShortRound is how long latency is measured for, and a pace that is being searched for.
	ShortRound time.Duration
	// FewRefusals in a round are enough to measure by. ManyRefusals end it early.
	FewRefusals, ManyRefusals int
	// Samples is how many latencies make a round.
	Samples int
	// QueueDelay is the wait in the target's queue that is never worth cutting, however fast it can answer.
	QueueDelay time.Duration
}

// Defaults returns the thresholds that reseek runs with.
func Defaults() Thresholds {
	return Thresholds{
		FewKeys: 3, ManyKeys: 16, RefusalRun: 16, LongRun: 1000,
		DownAfter: 2 * time.Second, LongestWindow: time.Minute, Recently: 10 * time.Second,
		ExhaustionGrace: 250 * time.Millisecond, InheritedFor: time.Hour,
		MinProbeInterval: 10 * time.Millisecond, MaxRetryProbeInterval: 10 * time.Second, MaxNewProbeInterval: 30 * time.Second,
		Round: time.Second, ShortRound: 100 * time.Millisecond, FewRefusals: 8, ManyRefusals: 24,
		Samples: 16, QueueDelay: 50 * time.Millisecond,
	}
}
