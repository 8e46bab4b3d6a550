package group

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"reseek/connector/internal/retry"
	"reseek/dlq"
)

var (
	errUnanswered = errors.New("the group's coordinator has not answered a heartbeat; " +
		"check that broker and the network to it, or raise session_timeout")
	errNotMember = errors.New("the group no longer counts this instance as a member; " +
		"it joins again by itself, and if this recurs, raise session_timeout")
)

// lease is what the heartbeats have shown so far.
type lease struct {
	mu sync.Mutex
	// until is when the lease ends: from then on, the group may have given the partitions away. Before any heartbeat
	// has succeeded, it is the time by which the first should have. It is zero until one is sent.
	until   time.Time
	sentAt  time.Time // of the heartbeat under way, or zero
	failure error     // of the last heartbeat that ended
}

// withClockMargin shortens one of the broker's time-outs by a tenth, since the broker's clock may run faster than this one.
func withClockMargin(timeout time.Duration) time.Duration { return timeout * 9 / 10 }

func (m *Member) renewLease(until time.Time) {
	m.lease.recordSuccess(until)
	m.handlers.RenewLease(until)
}

// explainHeartbeat adds the remedy to a heartbeat's error.
func (m *Member) explainHeartbeat(err error) error {
	err = dlq.Explain(m.opts.Kafka.Connection, err)
	switch {
	case errors.As(err, new(*dlq.ConnectionError)): // the error already names a remedy
		return fmt.Errorf("a heartbeat failed: %w", err)
	case errors.Is(err, context.DeadlineExceeded):
		return errUnanswered
	case errors.Is(err, kerr.UnknownMemberID), errors.Is(err, kerr.IllegalGeneration), errors.Is(err, kerr.FencedMemberEpoch):
		return errNotMember
	case errors.Is(err, kerr.UnreleasedInstanceID):
		return fmt.Errorf("the group still has a member with instance_id %q; if that one crashed, its session will end, "+
			"and otherwise give each instance its own", m.opts.Settings.InstanceID)
	case errors.Is(err, kerr.GroupAuthorizationFailed):
		return fmt.Errorf("a heartbeat was refused (%w); reseek needs Read on the group", err)
	}
	return fmt.Errorf("a heartbeat failed (%w); check the group's coordinator and the network to it", err)
}

// HeartbeatFailure returns why the lease is not being renewed, with the remedy, or nil if heartbeats succeed.
// The lease outlasts the first failures, so sending may still go on. Any goroutine may ask.
func (m *Member) HeartbeatFailure() error {
	_, failure := m.lease.read(time.Now(), m.heartbeatInterval)
	return failure
}

// read returns when the lease ends, and why it is not being renewed. A heartbeat times out only once the lease has
// ended, which is too late to report. So a heartbeat that has been under way for longer than overdue counts as failed.
func (l *lease) read(now time.Time, overdue time.Duration) (until time.Time, failure error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure == nil && !l.sentAt.IsZero() && now.Sub(l.sentAt) > overdue {
		return l.until, errUnanswered
	}
	return l.until, l.failure
}

func (l *lease) recordSent(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sentAt = now
	if l.until.IsZero() {
		l.until = now.Add(retry.QuietFor)
	}
}

func (l *lease) recordSuccess(until time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.until = until
	l.sentAt = time.Time{}
	l.failure = nil
}

func (l *lease) recordFailure(failure error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sentAt = time.Time{}
	l.failure = failure
}

// recordNoMembership notes that the client has no member ID to send. That is no failure before the first join. It also
// does not replace an earlier failure, which says why the membership was lost.
func (l *lease) recordNoMembership() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.until.IsZero() && l.failure == nil {
		l.failure = errNotMember
	}
}
