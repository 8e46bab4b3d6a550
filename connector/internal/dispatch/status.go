package dispatch

import (
	"slices"
	"time"

	"reseek/connector/internal/health"
	"reseek/dlq"
)

// Wait says why no further request is being sent. Where partitions differ, the later in this list stands for all.
type Wait uint8

// The reasons not to send.
const (
	Idle         Wait = iota // there is nothing to send
	Order                    // each record that was read is in flight, or behind an earlier one of its key
	Backoff                  // the failed records are not yet due
	Batch                    // a batch is filling
	Seek                     // the payloads of due records are on the way
	Destinations             // the records that were read are for destinations that are down, slow, paused or at their own limits
	Draining                 // the partitions are being given up
	Paused                   // by an operator
	OldLog                   // the references of a deleted or truncated log must finish first
	Commit                   // Kafka has yet to take a commit or some writes, or a slow key holds the commit back
	AtCap                    // retry.max_references is reached
	Concurrency              // concurrency is reached, or the part of it that retries may use
	RateLimit                // rate_limit is reached
	TargetSlow               // the target queues requests or has just come back, so fewer than concurrency are sent at once
	Pace                     // the target has a quota
	Throttled                // the target is refusing one request after another, and gets only probes
	TargetDown               // the target has refused requests for too long, or cannot be reached
	Membership               // the group has not confirmed that this instance is still a member
	Waits                    // how many reasons there are
)

var waitNames = [Waits]string{
	"idle", "order", "backoff", "batch", "seek", "destinations", "draining", "paused", "old_log", "commit", "at_cap",
	"concurrency", "rate_limit", "target_slow", "pace", "throttled", "target_down", "membership",
}

// String returns the name that metrics and the log use.
func (w Wait) String() string { return waitNames[w] }

// waitClock adds up the time spent on each reason.
type waitClock struct {
	current Wait
	total   [Waits]time.Duration

	// The reason changes from one millisecond to the next, so what is reported is the main one of the last second.
	main        Wait
	periodEnds  dlq.Time
	periodStart [Waits]time.Duration
}

func (c *waitClock) advance(from, to dlq.Time) {
	c.total[c.current] += max(to.Sub(from), 0)
	if left := c.periodEnds.Sub(to); left > 0 && left <= time.Second {
		return
	}
	c.main = c.current
	for w := range Waits {
		if c.total[w]-c.periodStart[w] > c.total[c.main]-c.periodStart[c.main] {
			c.main = w
		}
	}
	c.periodStart, c.periodEnds = c.total, to.Add(time.Second)
}

// Status is how the instance's sending is going.
type Status struct {
	Wait   Wait                 // the main reason of the last second
	Waited [Waits]time.Duration // in all
	Limit  int                  // requests that may be in flight
	Rate   float64              // requests that may start each second; infinite if there is no bound
	Parts  []health.Outage      // of the scopes that only some records need, oldest first
}

// Status returns how the instance's sending is going.
func (d *Dispatcher) Status() Status {
	status := Status{Wait: d.waits.main, Waited: d.waits.total, Limit: d.settings.Concurrency, Rate: d.ownPartOf(d.settings.RateLimit)}
	if d.soleDestination != nil {
		status.Limit, status.Rate = d.soleDestination.health.Limit(), min(d.soleDestination.health.Pace(), status.Rate)
	}
	status.Parts = slices.Grow(status.Parts, len(d.parts.down))
	for _, p := range d.parts.down {
		status.Parts = append(status.Parts, p.Outage)
	}
	return status
}
