package operate

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"reseek/dlq"
)

// mirrorLifetime is how long a mirror outlasts its last use. It must be far
// less than Kafka keeps a tombstone, or a reader that came back could miss one.
const mirrorLifetime = 5 * time.Minute

// Mirror remembers what has been read of one connector's topics, so that the next question
// reads only what is new. Operators can share one. The zero value is ready for use.
type Mirror struct {
	references shelf[referenceLog]
	letters    shelf[letterIndex]
}

// Progress is how far a read has got, in offsets, or a change, in records.
type Progress struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

// StillReading reports that an operator's patience ended before the mirror
// had caught up. What was read is kept, so asking again gets further.
type StillReading struct{ Progress }

func (e StillReading) Error() string {
	return fmt.Sprintf("still reading the connector's topics, at %d of %d records", e.Done, e.Total)
}

// shelf lends a value to one reader at a time, and forgets it once nobody has come for a while.
type shelf[T any] struct {
	setUp    sync.Once
	progress atomic.Pointer[Progress] // of the reader who has it
	slot     chan struct{}            // whoever fills it may use the rest
	value    *T
	returned dlq.Time
	sweeper  *time.Timer
}

// reading is one reader's turn at a shelf.
type reading struct {
	Progress
	o        *Operator
	shared   *atomic.Pointer[Progress]
	deadline time.Time // zero if there is none
	reported int64
}

// borrow waits for the shelf's value and passes it to use.
func (s *shelf[T]) borrow(ctx context.Context, o *Operator, use func(*T, *reading) error) error {
	s.setUp.Do(func() {
		s.slot = make(chan struct{}, 1)
		s.progress.Store(&Progress{})
	})
	r := &reading{o: o, shared: &s.progress}
	if o.Patience > 0 {
		r.deadline = time.Now().Add(o.Patience)
	}
	for waiting := true; waiting; {
		select {
		case s.slot <- struct{}{}:
			waiting = false
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
			if o.report(*s.progress.Load()); r.late() {
				return StillReading{*s.progress.Load()}
			}
		}
	}
	defer func() { <-s.slot }()

	// By the wall clock, since a timer stands still while its machine sleeps.
	if s.value == nil || now().Sub(s.returned) > mirrorLifetime {
		s.value = new(T)
	}
	err := use(s.value, r)
	if s.returned = now(); s.sweeper != nil {
		s.sweeper.Stop()
	}
	s.sweeper = time.AfterFunc(mirrorLifetime, func() {
		select {
		case s.slot <- struct{}{}:
			s.value = nil
			<-s.slot
		default: // it is in use again
		}
	})
	return err
}

func (r *reading) late() bool { return !r.deadline.IsZero() && time.Now().After(r.deadline) }

// advance counts offsets as read, and reports whether to go on.
func (r *reading) advance(offsets int64) bool {
	if r.Done += offsets; r.Done-r.reported < reportEvery {
		return true
	}
	r.reported = r.Done
	r.shared.Store(new(r.Progress))
	r.o.report(r.Progress)
	return !r.late()
}

// readOn moves each of next to the end of its span. scan calls passed with each offset
// that it has dealt with, and stops when that returns false.
func (r *reading) readOn(spans []dlq.Span, next []int64, scan func(span dlq.Span, passed func(offset int64) bool) error) error {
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
			goOn, next[i] = r.advance(offset+1-next[i]), offset+1
			return goOn
		})
		switch {
		case err != nil:
			return err
		case !goOn:
			return StillReading{r.Progress}
		}
		r.Done, next[i] = r.Done+span.End-next[i], span.End
	}
	return nil
}

// continues reports whether spans are of the topic that was read up to next, and it has lost none of that.
func continues(topic dlq.TopicID, next []int64, spans []dlq.Span) bool {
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
