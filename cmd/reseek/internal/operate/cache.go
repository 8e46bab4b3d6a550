package operate

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"reseek/dlq"
)

// cacheLifetime is how long a cache outlasts its last use. It must be far less than
// the time for which Kafka keeps a tombstone, or a reader that came back could miss a tombstone.
const cacheLifetime = 5 * time.Minute

// Cache remembers what has been read of one connector's topics, so that the next question
// reads only what is new. Operators can share one. The zero value is ready for use.
type Cache struct {
	references cacheSlot[referenceLog]
	letters    cacheSlot[letterIndex]
}

// Progress is how far a read has got, in offsets, or a change, in records.
type Progress struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

// StillReading reports that an operator's MaxReadTime ended before the cache
// had caught up. What was read is kept, so asking again gets further.
type StillReading struct{ Progress }

func (e StillReading) Error() string {
	return fmt.Sprintf("still reading the connector's topics, at %d of %d records", e.Done, e.Total)
}

// cacheSlot lends a cached value to one reader at a time, and drops the value once nobody has used it for cacheLifetime.
type cacheSlot[T any] struct {
	setUp    sync.Once
	progress atomic.Pointer[Progress] // of the reader who holds the lock
	lock     chan struct{}            // guards the fields below; a channel, so that a wait for it can end early
	value    *T
	lastUsed dlq.Time
	expiry   *time.Timer
}

// cacheRead is one reader's use of a cacheSlot.
type cacheRead struct {
	Progress
	o        *Operator
	shared   *atomic.Pointer[Progress]
	deadline time.Time // zero if there is none
	reported int64     // Done, as of the last report of progress
}

// borrow waits for the slot's value and passes it to use.
func (s *cacheSlot[T]) borrow(ctx context.Context, o *Operator, use func(*T, *cacheRead) error) error {
	s.setUp.Do(func() {
		s.lock = make(chan struct{}, 1)
		s.progress.Store(&Progress{})
	})
	r := &cacheRead{o: o, shared: &s.progress}
	if o.MaxReadTime > 0 {
		r.deadline = time.Now().Add(o.MaxReadTime)
	}
	for waiting := true; waiting; {
		select {
		case s.lock <- struct{}{}:
			waiting = false
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
			o.reportProgress(*s.progress.Load())
			if r.isPastDeadline() {
				return StillReading{*s.progress.Load()}
			}
		}
	}
	defer func() { <-s.lock }()

	// The timer below is not enough, since a timer stands still while its machine sleeps.
	if s.value == nil || now().Sub(s.lastUsed) > cacheLifetime {
		s.value = new(T)
	}
	err := use(s.value, r)
	s.lastUsed = now()
	if s.expiry != nil {
		s.expiry.Stop()
	}
	s.expiry = time.AfterFunc(cacheLifetime, func() {
		select {
		case s.lock <- struct{}{}:
			s.value = nil
			<-s.lock
		default: // it is in use again
		}
	})
	return err
}

func (r *cacheRead) isPastDeadline() bool {
	return !r.deadline.IsZero() && time.Now().After(r.deadline)
}

// advance counts offsets as read, and reports whether to go on.
func (r *cacheRead) advance(offsets int64) bool {
	r.Done += offsets
	if r.Done-r.reported < reportEvery {
		return true
	}
	r.reported = r.Done
	r.shared.Store(new(r.Progress))
	r.o.reportProgress(r.Progress)
	return !r.isPastDeadline()
}

// catchUp reads each span from its offset in next to its end, and moves next along.
// scan calls passed with each offset that it has dealt with, and stops when that returns false.
func (r *cacheRead) catchUp(spans []dlq.Span, next []int64, scan func(span dlq.Span, passed func(offset int64) bool) error) error {
	for i, span := range spans {
		next[i] = max(next[i], span.From.Offset)
		r.Done += next[i] - span.From.Offset
		r.Total += span.End - span.From.Offset
	}
	r.reported = r.Done
	for i, span := range spans {
		goOn := true
		span.From.Offset = next[i]
		err := scan(span, func(offset int64) bool {
			goOn = r.advance(offset + 1 - next[i])
			next[i] = offset + 1
			return goOn
		})
		switch {
		case err != nil:
			return err
		case !goOn:
			return StillReading{r.Progress}
		}
		r.Done += span.End - next[i]
		next[i] = span.End
	}
	return nil
}

// canResume reports whether spans belong to the topic that was read up to next, and that topic has not been cut back since.
func canResume(topic dlq.TopicID, next []int64, spans []dlq.Span) bool {
	if len(next) != len(spans) {
		return false
	}
	for i, span := range spans {
		if span.From.TopicID != topic || span.End < next[i] {
			return false
		}
	}
	return true
}
