package fetch

import (
	"cmp"
	"fmt"
	"time"

	"reseek/config"
)

// Route says which broker a fetch goes to, and in what kind of request. A route has one request under way at a time.
type Route struct {
	Broker int32 // or Leader
	Mode   Mode
	// NamesRack lets a leader redirect the reader to a follower. Redpanda's followers serve no request without it.
	NamesRack bool
	byName    bool // as in Position
}

// Leader stands for whichever broker leads a partition.
const Leader int32 = -1

// Redirect is a leader's answer that the broker with this ID is nearer to the reader.
type Redirect int32

func (r Redirect) Error() string { return fmt.Sprintf("broker %d is preferred", int32(r)) }

// Mode says how long a request waits, and for what.
type Mode int

// The modes.
const (
	Read      Mode = iota // does not wait for new records
	Seek                  // is Read for single records, which must not queue behind bulk reads
	Poll                  // waits until there is any new record
	tunedPoll             // waits by the user's min_bytes and max_wait, which must not slow reseek's own topics
	ReadAlone             // is Read with no other partition in the request, as remote storage needs
	pollAlone             // is ReadAlone, but waits as long as one Poll request does
	modeCount
)

func (m Mode) isPoll() bool { return m == Poll || m == tunedPoll }

func (m Mode) isAlone() bool { return m == ReadAlone || m == pollAlone }

// isBulk reports whether the mode's fetches could take all of a quota.
func (m Mode) isBulk() bool { return m == Read || m == ReadAlone }

const (
	// MaxPollWait is how long a broker holds a poll that has nothing to return.
	MaxPollWait = 500 * time.Millisecond
	minPollWait = 2 * time.Millisecond
	// rejoinWait follows a poll that has a min_bytes, so that the readers it answered
	// can join the next. Keeping that poll short instead would defeat min_bytes.
	rejoinWait = 10 * time.Millisecond
)

// waitPolicy says how the requests of one mode wait, and on which client.
type waitPolicy struct {
	client   clientUse
	minBytes int32
	maxWait  time.Duration
}

func waitPolicies(settings config.Fetch) [modeCount]waitPolicy {
	// With no minimum of bytes, a broker waits only for a read from remote storage. That read must be given time: Kafka 3.7
	// interrupts a late one, which can close the segment's transaction index and so fail every later read of the segment.
	return [modeCount]waitPolicy{
		Read:      {forReads, 0, RemoteWait},
		Seek:      {forSeeks, 0, RemoteWait},
		Poll:      {forPolls, 1, MaxPollWait},
		tunedPoll: {forTunedPolls, int32(max(settings.MinBytes, 1)), cmp.Or(settings.MaxWait, MaxPollWait)},
		ReadAlone: {forOnePartition, 0, RemoteWait},
		pollAlone: {forOnePartition, 1, MaxPollWait},
	}
}

func (f *Fetcher) policyOf(route Route) waitPolicy {
	policy := f.policies[route.Mode]
	if route.NamesRack && route.Mode.isPoll() {
		policy.client = forFollowerPolls
	}
	return policy
}

// SourcePoll returns the mode in which to poll a source topic.
func (f *Fetcher) SourcePoll() Mode {
	if tuned := f.policies[tunedPoll]; tuned.minBytes > 1 || tuned.maxWait != MaxPollWait {
		return tunedPoll
	}
	return Poll
}

// MaxWait returns how long a broker may hold a request of a mode.
func (f *Fetcher) MaxWait(mode Mode) time.Duration { return f.policies[mode].maxWait }

// SetMaxWait is for tests. Call it before the first fetch.
func (f *Fetcher) SetMaxWait(mode Mode, wait time.Duration) { f.policies[mode].maxWait = wait }
