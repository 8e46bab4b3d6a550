package health

import (
	"time"

	"reseek/dlq"
)

// recentCount counts what happened in the span of time up to the last event.
type recentCount struct {
	slots [20]int
	last  dlq.Time
}

func (c *recentCount) add(now dlq.Time, n int, span time.Duration) {
	const slots = dlq.Time(len(c.slots))
	width := max(dlq.Time(span.Milliseconds())/slots, 1)
	for slot := max(c.last/width+1, now/width-slots+1); slot <= now/width; slot++ {
		c.slots[slot%slots] = 0
	}
	c.slots[now/width%slots] += n
	c.last = now
}

func (c *recentCount) sum() (total int) {
	for _, n := range c.slots {
		total += n
	}
	return total
}
