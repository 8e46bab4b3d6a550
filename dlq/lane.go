package dlq

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// lane holds the fetches that can share a request.
type lane struct {
	broker int32
	manner manner
}

// theLeader stands for whichever broker leads a partition.
const theLeader int32 = -1

// manner is what a fetch's request says besides its partitions.
type manner int

const (
	atOnce    manner = iota
	locating         // at once, naming the rack, so that the leader may prefer a follower
	polling          // until there is anything
	gathering        // polling a source by the user's min_bytes and max_wait, which must not slow reseek's own topics
	manners
)

func (m manner) polls() bool { return m == polling || m == gathering }

// patience says how the requests of one manner wait. Each kind of poll has a client of its own,
// because a connection answers in order and a poll would hold up everything behind it.
type patience struct {
	client   *kgo.Client
	minBytes int32
	max      time.Duration
}
