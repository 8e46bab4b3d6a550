package partition

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"reseek/connector/internal/core"
	"reseek/connector/internal/group"
	"reseek/connector/internal/retry"
	"reseek/connector/internal/stall"
	"reseek/connector/internal/wait"
	"reseek/dlq"
)

// Owner does the I/O of one partition, from a takeover until it is released.
type Owner struct {
	opts      *Options
	partition dlq.Partition
	topicID   dlq.TopicID
	journal   *dlq.Journal
	seeker    dlq.Seeker
	lender    *lender // the server's

	ctx             context.Context // ends with the owner
	cancel          context.CancelFunc
	requests        context.Context // ends when its requests are to be cut short
	abandonRequests context.CancelFunc
	reading         context.Context // ends when its source is deleted
	stopReading     context.CancelFunc

	reads         chan core.Read // the core asks for one at a time
	logEnd        atomic.Int64   // the end of the source at the last read
	intactAt      atomic.Int64   // the cluster's count of connections when the reader last found the log intact; see mayBeCut
	sizeRiskBelow atomic.Int64   // see core.Source
	unfinished    atomic.Bool    // it has references or backlogs, or is waiting, so that retention matters
	watchingSize  atomic.Bool    // watchLogSize is running
	outdated      wait.Signal    // raised when the partition must be loaded afresh
	drained       wait.Signal

	// These belong to the one seek under way.
	seeks       *stall.Call
	seekRetries retry.State

	// These belong to the one scan under way.
	scans       *stall.Call
	scanRetries retry.State
	scanSlots   chan struct{} // the server's

	// These belong to the loop.
	core     *core.Partition
	draining bool
	deleted  bool
}

func (s *Server) startOwner(a group.Assignment, journal *dlq.Journal, takeover core.Takeover, began time.Time) *Owner {
	o := &Owner{
		opts:      &s.opts,
		partition: a.Partition,
		topicID:   takeover.Commit.TopicID,
		journal:   journal,
		seeker:    dlq.Seeker{Store: s.opts.Store},
		scanSlots: s.scanSlots,
		lender:    s.lender,
		reads:     make(chan core.Read, 1),
		outdated:  wait.NewSignal(),
		drained:   wait.NewSignal(),
	}
	o.ctx, o.cancel = context.WithCancel(a.Owned)
	o.requests, o.abandonRequests = context.WithCancel(o.ctx)
	o.reading, o.stopReading = context.WithCancel(o.ctx)
	o.seeks = s.opts.Stalls.Call(o.ctx, stall.Fetch, o.partition)
	o.scans = s.opts.Stalls.Call(o.reading, stall.Fetch, o.partition)
	if takeover.Ledger.Epoch > journal.Epoch() {
		o.stopAsFenced()
		return o
	}
	inUse := takeover.Ledger.CopiesInUse()
	s.opts.Loop.Add(o, takeover)
	s.opts.Tasks.Go(o.readSource)
	s.opts.Tasks.Go(o.followReferences)
	s.opts.Tasks.Go(func() { o.removeUnusedCopies(inUse, began, &s.readingCopies) })
	s.opts.Tasks.Go(o.removeOutlivedResolutions)
	return o
}

// drain lets the requests in flight finish, and reports whether the commit then covers all that was sent.
func (o *Owner) drain(timeout time.Duration) bool {
	o.onLoop(func() {
		o.draining = true
		o.core.Drain()
	})
	// Requests are cut short in time to write and commit what the others achieved.
	cutShort := time.AfterFunc(timeout-min(timeout/4, 2*time.Second), o.abandonRequests)
	defer cutShort.Stop()
	select {
	case <-o.drained:
		return true
	case <-o.ctx.Done():
	case <-time.After(timeout):
	}
	return false
}

// end stops all of the owner's work. A write that Kafka has been given may still land, and is fenced.
func (o *Owner) end() {
	o.cancel()
	o.opts.Loop.Remove(o)
}

// onLoop runs f on the loop, unless the owner has ended by then.
func (o *Owner) onLoop(f func()) {
	o.opts.Loop.Do(func() {
		if !o.Ended() {
			f()
		}
	})
}

// refreshIfTopicChanged has the sources looked up if err suggests that a topic was deleted. It returns err.
func (o *Owner) refreshIfTopicChanged(err error) error {
	if errors.Is(err, kerr.UnknownTopicID) || errors.Is(err, kerr.UnknownTopicOrPartition) || errors.Is(err, kerr.InconsistentTopicID) {
		o.opts.Sources.RefreshSoon()
	}
	return err
}
