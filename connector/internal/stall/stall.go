// Package stall notices calls to Kafka that hang or keep failing. Each of those is retried for
// ever, and heartbeats have connections of their own, so nothing else would show that work has stopped.
package stall

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"reseek/dlq"
)

// After is how long a call goes without success before it is a stall. Most changes of leader take less.
const After = 10 * time.Second

// retryWithin is how soon a call that failed is tried again, if it is still wanted.
const retryWithin = 5 * time.Second

// Operation is a kind of call.
type Operation string

// The calls that an instance cannot work without.
const (
	Produce   Operation = "produce"
	Fetch     Operation = "fetch"
	Heartbeat Operation = "heartbeat"
)

// Stall is a call that has not succeeded for some time.
type Stall struct {
	Operation Operation
	Partition dlq.Partition // the source partition that it is made for; zero for a heartbeat
	Since     time.Time
	Err       error // of its last try; nil if none has ended

	abandonedAt time.Time // if no further try has begun by then, the call has been abandoned; zero for never
}

func (s *Stall) isAbandoned(now time.Time) bool {
	return !s.abandonedAt.IsZero() && now.After(s.abandonedAt)
}

// Cause says what is wrong, and what to do.
func (s *Stall) Cause() string {
	if batch, ok := errors.AsType[*dlq.BatchError](s.Err); ok {
		return dlq.ErrorLine(batch.Error())
	}
	problem := "Kafka has not answered"
	if s.Err != nil {
		problem = dlq.ErrorLine(s.Err.Error())
	}
	return fmt.Sprintf("an instance cannot %s: %s; run reseek check there, and check the brokers and the network to them", s.Operation, problem)
}

// Refused reports whether Kafka answered, but with an error or with nothing usable. Any other instance would presumably
// get the same answer.
func Refused(err error) bool {
	return errors.As(err, new(*kerr.Error)) || errors.As(err, new(*dlq.BatchError)) || errors.Is(err, dlq.ErrNotYet)
}

// Watch holds the calls that are waiting for a success. The zero value is ready, and is safe for concurrent use.
type Watch struct {
	mu      sync.Mutex
	waiting map[*Call]Stall
}

// Stalls returns the current stalls, oldest first.
func (w *Watch) Stalls(now time.Time) (stalls []Stall) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for call, stall := range w.waiting {
		if call.ctx.Err() != nil || stall.isAbandoned(now) {
			delete(w.waiting, call) // only frees memory, since an abandoned call is never a stall
		} else if now.Sub(stall.Since) >= After {
			stalls = append(stalls, stall)
		}
	}
	slices.SortFunc(stalls, func(a, b Stall) int { return a.Since.Compare(b.Since) })
	return stalls
}

// Call follows the tries of one call, or of calls that come one after another. It belongs to one goroutine at a time.
type Call struct {
	watch *Watch
	ctx   context.Context
	stall Stall // Since is zero unless the watch holds it
}

// Call starts to follow a call. The watch ignores it once ctx ends.
func (w *Watch) Call(ctx context.Context, operation Operation, partition dlq.Partition) *Call {
	return &Call{watch: w, ctx: ctx, stall: Stall{Operation: operation, Partition: partition}}
}

// Expect starts the stall's clock, before a try that should end promptly. For a try that may rightly take long, such as
// a poll, leave it out: the first failure then starts the clock.
func (c *Call) Expect() {
	if c.stall.Since.IsZero() {
		c.stall.Since = time.Now()
	}
	c.watch.mu.Lock()
	defer c.watch.mu.Unlock()
	if c.watch.waiting == nil {
		c.watch.waiting = map[*Call]Stall{}
	}
	c.watch.waiting[c] = c.stall
}

// Record notes the result of a try, and returns err. A success ends the stall.
func (c *Call) Record(err error) error {
	c.stall.Err = err
	switch {
	case err != nil:
		c.Expect()
	case !c.stall.Since.IsZero():
		c.stall.Since = time.Time{}
		c.watch.mu.Lock()
		defer c.watch.mu.Unlock()
		delete(c.watch.waiting, c)
	}
	return err
}

// Try makes a try that should end promptly.
func (c *Call) Try(try func() error) error {
	c.Expect()
	return c.Record(try())
}

// TryWhileWanted makes one try of a call that may be abandoned after a failure, such as a seek for a record that is
// then discarded. The first failure starts the stall's clock. A success stops the clock, and so does retryWithin
// passing with no further try.
func (c *Call) TryWhileWanted(try func() error) error {
	if c.stall.isAbandoned(time.Now()) {
		_ = c.Record(nil)
	}
	c.stall.abandonedAt = time.Time{}
	if c.stall.Err != nil {
		c.Expect()
	}
	err := try()
	c.stall.abandonedAt = time.Now().Add(retryWithin)
	return c.Record(err)
}
