package dlq

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Span is a range of offsets in one partition. Its end is fixed, so a second read of it finds nothing new.
type Span struct {
	From Position
	End  int64 // the offset after its last
}

// spans returns all that topic holds now, by partition.
func (c *Cluster) spans(ctx context.Context, topic Topic) ([]Span, error) {
	spans := make([]Span, topic.Partitions)
	for number := range topic.Partitions {
		var err error
		spans[number], err = c.span(ctx, topic, number)
		if err != nil {
			return nil, err
		}
	}
	return spans, nil
}

// span returns all that one of topic's partitions holds now.
func (c *Cluster) span(ctx context.Context, topic Topic, number int32) (Span, error) {
	p := Partition{Topic: topic.Name, Number: number}
	start, end, err := c.Bounds(ctx, p)
	return Span{From: Position{Partition: p, TopicID: topic.ID, Offset: start}, End: end}, err
}

// ScanRecords visits the committed records of span that Kafka still holds, until visit returns false.
func (c *Cluster) ScanRecords(ctx context.Context, span Span, visit func(*Record) bool) error {
	return c.scanSpan(ctx, span, func(r *kgo.Record) bool { return visit(copyRecord(r, span.From.TopicID)) })
}

// scanSpan is scan for a reader that may take hours, during which leaders move and retention deletes records.
// It gives up after several failures without progress, since an operator is waiting for the result.
func (c *Cluster) scanSpan(ctx context.Context, span Span, visit func(*kgo.Record) bool) error {
	const maxFailures = 16 // whose pauses add up to five seconds or more
	at := span.From
	failures := 0
	try := func() error {
		from := at.Offset
		err := c.scanPastDeleted(ctx, &at, span.End, visit)
		if at.Offset > from {
			failures = 0
		}
		failures++
		return err
	}
	return KeepTrying(ctx, try, func(err error) bool {
		return failures < maxFailures && (kerr.IsRetriable(err) || kgo.IsRetryableBrokerErr(err))
	})
}

// scanPastDeleted is scan, but goes on at the start of the log if Kafka has deleted the records before it.
func (c *Cluster) scanPastDeleted(ctx context.Context, at *Position, end int64, visit func(*kgo.Record) bool) error {
	for {
		err := c.scan(ctx, at, end, visit)
		if !errors.Is(err, ErrOutOfRange) {
			return err
		}
		start, _, boundsErr := c.Bounds(ctx, at.Partition)
		if boundsErr != nil || start <= at.Offset {
			return err
		}
		at.Offset = start
	}
}

// scanPartition visits the records that one of topic's partitions holds now, until visit returns false.
func (c *Cluster) scanPartition(ctx context.Context, topic Topic, partition int32, visit func(*kgo.Record) bool) error {
	span, err := c.span(ctx, topic, partition)
	if err != nil {
		return err
	}
	return c.scan(ctx, &span.From, span.End, visit)
}

// scan visits the records from at up to end. It moves at along, so that a failed scan can be continued. It compares end with
// the fetch position and not with a record's offset, since the log may end in a transaction marker or an empty batch.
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

// awaitCommitted is poll for records that are known to exist. It gives up after a while, so that the cause of the wait is
// reported.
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
		records, err := p.nextBatch(at.Offset, nil)
		if err != nil {
			return false, err
		}
		for _, r := range records {
			if r.Offset >= end {
				at.Offset = r.Offset
				return false, nil
			}
			at.Offset = r.Offset + 1
			if wantsMore := visit(r); !wantsMore {
				return false, nil
			}
		}
		*at = p.Next
	}
	return true, nil
}
