package partition

import (
	"errors"
	"log/slog"
	"sync"

	"reseek/config"
	"reseek/connector/internal/core"
	"reseek/connector/internal/group"
	"reseek/connector/internal/logging"
	"reseek/connector/internal/naming"
	"reseek/connector/internal/retry"
	"reseek/connector/internal/stall"
	"reseek/dlq"
)

// Options are what a Server needs.
type Options struct {
	Settings  *config.Connector
	Namer     *naming.Namer
	OwnerName string // for people to read, in a partition's claim
	Cluster   *dlq.Cluster
	Store     *dlq.Store
	Group     Group
	Sources   Sources
	Loop      Loop
	Log       *logging.Logger
	Retry     *retry.Retrier
	Stalls    *stall.Watch
	Tasks     *sync.WaitGroup // counts the goroutines that owners start
	Fail      func(error)     // stops the connector
}

// Group is what a takeover needs of the consumer group.
type Group interface {
	AssignedTopics() []string
	Commit([]*group.PendingCommit)
}

// Sources is what an owner needs of the source topics.
type Sources interface {
	Source(topic string) core.Source
	RefreshSoon()
}

// Loop is the one goroutine that touches the core. Its methods return at once, and it does the work later, in order.
type Loop interface {
	Add(*Owner, core.Takeover)
	Remove(*Owner)
	Do(func())
}

// Server serves the partitions that the group assigns to this instance.
type Server struct {
	opts Options

	// Many takeovers happen at once, and share these.
	commits       pooledCall[map[dlq.Partition]dlq.Commit]
	catalog       pooledCall[dlq.Catalog]
	readingCopies sync.Mutex // held while an owner reads the copy topic
	lender        *lender
	scanSlots     chan struct{} // one is filled for each scan under way
}

// NewServer returns a server with no partitions.
func NewServer(opts Options) *Server {
	return &Server{opts: opts, scanSlots: make(chan struct{}, maxScans), lender: newLender(opts.Settings.MaxBufferBytes)}
}

// Serve returns when the assignment has ended. An assignment has one owner
// at a time, and a new one whenever the partition must be loaded afresh.
func (s *Server) Serve(a group.Assignment) {
	for a.Assigned.Err() == nil {
		o, err := s.takeOver(a)
		if err != nil {
			if errors.As(err, new(dlq.NeedsOperator)) {
				s.opts.Fail(err)
			}
			return
		}
		select {
		case <-a.Assigned.Done():
		case <-o.outdated:
		case <-o.ctx.Done():
		}
		drained := o.drain(s.opts.Settings.DrainTimeout)
		o.end()
		level := slog.LevelInfo
		if !drained { // the next owner may repeat the last deliveries
			level = slog.LevelWarn
		}
		s.opts.Log.Limited(level, "partition released", slog.String("partition", a.Partition.String()), slog.Bool("drained", drained))
	}
}
