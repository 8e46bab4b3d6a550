package dlq

import "time"

// lane holds the fetches that go to a broker in the same kind of request, one request at a time.
type lane struct {
	broker int32
	mode   fetchMode
	// namesRack lets a leader prefer a follower. Redpanda's followers serve no request without it.
	namesRack bool
	byName    bool // its topics have stand-ins for IDs
}

// theLeader stands for whichever broker leads a partition.
const theLeader int32 = -1

// fetchMode says how long a request waits, and for what.
type fetchMode int

const (
	atOnce       fetchMode = iota
	seeking                // at once, for single records, which must not wait behind bulk reads
	polling                // until there is anything
	gathering              // polling a source by the user's min_bytes and max_wait, which must not slow reseek's own topics
	alone                  // for one partition, until the broker has looked in remote storage too
	pollingAlone           // for one partition, until there is anything or a poll's time is up
	fetchModes
)

func (m fetchMode) polls() bool { return m == polling || m == gathering }

func (m fetchMode) isAlone() bool { return m == alone || m == pollingAlone }

// isBulk reports whether the mode's fetches could take all of a quota.
func (m fetchMode) isBulk() bool { return m == atOnce || m == alone }

// waitPolicy says how the requests of one mode wait, and on which client.
type waitPolicy struct {
	client   clientUse
	minBytes int32
	max      time.Duration
}
