package connector

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"reseek/connector/internal/logging"
	"reseek/connector/internal/stall"
	"reseek/connector/internal/wait"
)

const (
	stallCheckInterval = 250 * time.Millisecond
	// peerCheckInterval is the time between questions about the group, and the most that one may take.
	peerCheckInterval = 2 * time.Second
)

// Stall is a kind of call to Kafka that has not succeeded for 10 seconds or more.
type Stall struct {
	Operation string // produce, fetch or heartbeat
	Cause     string
	Since     time.Time
}

// Stalls returns the oldest stall of each kind, oldest first. Stalls that made the instance leave its group last until it
// rejoins.
func (c *Connector) Stalls() (oldest []Stall) {
	all := c.stalls.Load()
	if all == nil {
		return nil
	}
	for _, s := range *all {
		if !slices.ContainsFunc(oldest, func(other Stall) bool { return other.Operation == string(s.Operation) }) {
			oldest = append(oldest, Stall{Operation: string(s.Operation), Cause: s.Cause(), Since: s.Since})
		}
	}
	return oldest
}

// reportStalls publishes a session's stalls until ctx ends, and logs when they begin, last and end.
func (c *Connector) reportStalls(ctx context.Context, s *session) {
	var began, nextLog time.Time // zero unless a stall has been logged and has not ended
	for wait.Tick(ctx, stallCheckInterval) {
		now := time.Now()
		stalls := s.stalls.Stalls(now)
		c.stalls.Store(&stalls)
		switch {
		case len(stalls) > 0 && !now.Before(nextLog):
			oldest := &stalls[0]
			began, nextLog = oldest.Since, now.Add(logging.MaxGap)
			c.log.Limited(slog.LevelError, "instance stalled", slog.String("operation", string(oldest.Operation)),
				slog.String("error", oldest.Cause()), slog.String("for", now.Sub(began).Round(time.Second).String()))
		case len(stalls) == 0 && !began.IsZero():
			c.log.Limited(slog.LevelInfo, "instance no longer stalled", slog.String("after", now.Sub(began).Round(time.Millisecond).String()))
			began, nextLog = time.Time{}, time.Time{}
		}
	}
}

// awaitReasonToLeave returns the stalls for which the instance should leave its group, or nil once ctx or the session ends.
//
// It waits as long as the group would wait for a dead instance, and leaves only if another instance shows no trouble. It
// ignores calls that Kafka refuses, since Kafka would refuse the other instance too. It also ignores heartbeats, since the
// group itself removes a member whose heartbeats fail.
func (s *session) awaitReasonToLeave(ctx context.Context, sessionTimeout time.Duration) []stall.Stall {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	longestStall := max(sessionTimeout, stall.After+peerCheckInterval) // by when a peer with the same trouble has said so
	for wait.Tick(ctx, peerCheckInterval) {
		stalls := slices.DeleteFunc(s.stalls.Stalls(time.Now()), func(s stall.Stall) bool {
			return s.Operation == stall.Heartbeat || stall.Refused(s.Err)
		})
		if len(stalls) > 0 && time.Since(stalls[0].Since) >= longestStall && s.hasHealthyPeer(ctx) {
			return stalls
		}
	}
	return nil
}

func (s *session) hasHealthyPeer(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, peerCheckInterval)
	defer cancel()
	able, err := s.member.HasHealthyPeer(ctx)
	return able && err == nil
}
