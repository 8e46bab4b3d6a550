package dlq

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"
)

// scanPartition visits the records that one of topic's partitions holds now, until visit returns false.
func (c *Cluster) scanPartition(ctx context.Context, topic Topic, partition int32, visit func(*kgo.Record) bool) error {
	at := Position{Partition: Partition{Topic: topic.Name, Number: partition}, TopicID: topic.ID}
	start, end, err := c.Bounds(ctx, at.Partition)
	if err != nil {
		return err
	}
	at.Offset = start
	return c.scan(ctx, &at, end, visit)
}

// scan visits records from at up to end, and moves at along so that a failed scan can go on.
// It goes by the fetch position, since the log may end in a marker or an emptied batch.
func (c *Cluster) scan(ctx context.Context, at *Position, end int64, visit func(*kgo.Record) bool) error {
	nextPage := c.Fetch
	for at.Offset < end {
		page, err := nextPage(ctx, *at, MaxPageBytes)
		if err != nil {
			return err
		}
		if more, err := page.visit(at, end, visit); !more {
			return err
		}
		nextPage = c.Fetch
		if at.Offset >= page.Stable {
			nextPage = c.awaitCommitted
		}
	}
	return nil
}

// awaitCommitted is poll for records that are known to exist. It gives up, so that the wait is not a silent one.
func (c *Cluster) awaitCommitted(ctx context.Context, at Position, maxBytes int32) (*Page, error) {
	bounded, cancel := context.WithTimeout(ctx, c.commitWait)
	defer cancel()
	page, err := c.poll(bounded, at, maxBytes)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%s is %w; look for an open transaction there, or a leader that lacks replicas", at.Partition.At(at.Offset), ErrNotYet)
	}
	return page, err
}

// visit is scan within one page. It reports whether the visitor wants more.
func (p *Page) visit(at *Position, end int64, visit func(*kgo.Record) bool) (bool, error) {
	for p.More() {
		records, err := p.nextBatch(at.Offset)
		if err != nil {
			return false, err
		}
		for _, r := range records {
			if r.Offset >= end {
				at.Offset = r.Offset
				return false, nil
			}
			if at.Offset = r.Offset + 1; !visit(r) {
				return false, nil
			}
		}
		*at = p.Next
	}
	return true, nil
}
