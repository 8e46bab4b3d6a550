package operate

import (
	"time"

	"reseek/dlq"
)

// maxInterval keeps an absurdly low rate from overflowing.
const maxInterval = 24 * time.Hour

// intervalFor returns the [dlq.Pace] interval of a source partition, or 0 for none. Half of the rate is
// shared among the partitions by their numbers of records, and half evenly. Without the even half,
// a partition with few records, and so their keys, would wait as long as the whole redrive takes.
func (c *commandSender) intervalFor(source dlq.Partition) int64 {
	counts := c.plan.pacedCounts
	if c.options.Rate == 0 || counts[source] == 0 {
		return 0
	}
	share := (float64(counts[source])/float64(c.plan.Count) + 1/float64(len(counts))) / 2
	seconds := min(1/(c.options.Rate*share), maxInterval.Seconds())
	return int64(seconds * 1e6)
}

// paceOf returns the pace for a command's record, which the owner keeps to if the record is held up, as by a pause.
func (c *commandSender) paceOf(source dlq.Partition, stored dlq.Time) *dlq.Pace {
	interval := c.intervalFor(source)
	switch {
	case interval == 0:
		return nil
	case !c.result.Running: // so the commands are stored as fast as Kafka takes them
		return &dlq.Pace{Interval: interval}
	}
	return &dlq.Pace{Interval: interval, From: stored.Add(dlq.OnTime)}
}

// chargeRateForHeldUp slows the sender by one command for each held-up record that has finished since
// the last call. Owners send those at their own pace, and they share the rate with the new commands.
func (c *commandSender) chargeRateForHeldUp(s *referenceSnapshot) {
	const inFlight = 2 * time.Second // a record that was sent on time may well stay open this long
	heldUp := map[dlq.ID]struct{}{}
	at := now()
	for source := range c.plan.pacedCounts {
		interval := c.intervalFor(source)
		if interval == 0 {
			continue
		}
		for offset, ref := range s.openIn(source) {
			if ref.Pace != nil && ref.Pace.Interval == interval && at.Sub(ref.Pace.From) > inFlight {
				heldUp[source.At(offset)] = struct{}{}
			}
		}
	}
	for id := range c.heldUp {
		if _, open := heldUp[id]; !open {
			c.limiter.Reserve()
		}
	}
	c.heldUp = heldUp
}
