package operate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"reseek/dlq"
)

// firstExpiry returns the earliest time at which retention may remove an unfinished record, or 0. It
// considers the references without a copy, the backlogs, and the first unread record of each partition.
func (o *Operator) firstExpiry(ctx context.Context, offsets []Offset, s *referenceSnapshot) (dlq.Time, error) {
	if len(offsets) == 0 {
		return 0, nil
	}
	type unread struct {
		Offset
		stamp dlq.Time
	}
	var names []string
	var lagging []unread
	for _, p := range offsets {
		names = append(names, p.Topic)
		if p.Lag > 0 {
			lagging = append(lagging, unread{Offset: p})
		}
	}
	settings, settingsErr := o.cluster.Settings(ctx, slices.Compact(names)...) // one unreadable topic must not hide another's expiry
	err := askInParallel(ctx, lagging, func(ctx context.Context, p *unread) error {
		if settings[p.Topic].Retention == 0 {
			return nil
		}
		r, err := o.firstRecord(ctx, &p.Offset, p.next())
		if r != nil {
			p.stamp = r.Timestamp
		}
		return err
	})
	var first dlq.Time
	consider := func(topic string, stamp dlq.Time) {
		// A producer can stamp a record with any time, and a time in the far future cannot be written as a date.
		if retention := settings[topic].Retention; retention > 0 && stamp > 0 && stamp < now().Add(100*365*24*time.Hour) {
			first = earlier(first, stamp.Add(retention))
		}
	}
	for _, p := range lagging {
		consider(p.Topic, p.stamp)
	}
	for _, b := range s.pickBacklogs(&Filter{}) {
		consider(b.source.Topic, b.stored.Timestamp)
	}
	for r := range s.allCandidates(&Filter{}) {
		if r.Copy == nil {
			consider(r.ID.Partition.Topic, r.Timestamp)
		}
	}
	return first, cmp.Or(settingsErr, err)
}

// firstRecord returns the first committed record at or soon after an offset, or nil.
func (o *Operator) firstRecord(ctx context.Context, p *Offset, offset int64) (*dlq.Record, error) {
	page, err := o.cluster.Fetch(ctx, dlq.Position{Partition: p.Partition, TopicID: p.topicID, Offset: offset}, 16<<10)
	for err == nil && page.More() {
		var records []*dlq.Record
		records, err = page.Records()
		if len(records) > 0 {
			return records[0], nil
		}
	}
	if errors.Is(err, dlq.ErrOutOfRange) {
		return nil, nil
	}
	return nil, err
}
