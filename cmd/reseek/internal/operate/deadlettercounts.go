package operate

import (
	"context"

	"reseek/dlq"
)

// maxLetterDestinations bounds the counts, since each dead letter can name another destination.
const maxLetterDestinations = 100_000

// DeadLetterCounts counts dead letters by destination. The zero value is ready for use.
type DeadLetterCounts struct {
	byName     map[string]*letterCount
	incomplete bool
}

type letterCount struct {
	count int
	// These describe the newest dead letter.
	written dlq.Time
	status  int16
	text    string
}

// Add counts a dead letter.
func (c *DeadLetterCounts) Add(l DeadLetter) {
	name := l.Reference.Destination
	if name == "" {
		return
	}
	if c.byName == nil {
		c.byName = map[string]*letterCount{}
	}
	letters := c.byName[name]
	if letters == nil && len(c.byName) == maxLetterDestinations {
		c.incomplete = true
		return
	}
	if letters == nil {
		letters = &letterCount{}
		c.byName[name] = letters
	}
	letters.count++
	if l.Written >= letters.written {
		letters.written, letters.status, letters.text = l.Written, l.Reference.Status, dlq.ErrorLine(l.Reference.Error)
	}
}

// CountDeadLettersByDestination reads the whole dead-letter topic, and counts the unresolved ones.
func (o *Operator) CountDeadLettersByDestination(ctx context.Context) (*DeadLetterCounts, error) {
	counts := &DeadLetterCounts{}
	_, err := o.DeadLetters(ctx, Filter{}, false, func(l DeadLetter) error {
		counts.Add(l)
		return nil
	})
	return counts, err
}
