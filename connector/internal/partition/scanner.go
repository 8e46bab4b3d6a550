package partition

import (
	"cmp"
	"errors"
	"fmt"

	"reseek/connector/internal/core"
	"reseek/dlq"
)

const (
	// maxScans is how many scans an instance makes at once, so that first deliveries keep their share of the fetches.
	maxScans = 2
	// scanPages bounds a scan, so that every partition's backlogs get a turn.
	scanPages = 16
)

// scan searches the source for the records of backlogs. It does not retry: the core's next scan goes on from where this one
// ended.
func (o *Owner) scan(scan *core.Scan) {
	err := o.scans.TryWhileWanted(func() error { return o.scanAndCheck(scan) })
	if o.ctx.Err() != nil {
		return
	}
	if o.reading.Err() == nil {
		o.scanRetries.Record(o.opts.Log, "cannot read a backlog", o.refreshIfTopicChanged(err))
	}
	if err != nil {
		o.scanRetries.Pause(o.reading)
	}
	o.onLoop(func() { o.core.ScanDone() })
}

// scanAndCheck scans, and then marks the scan as not to be trusted if the log was cut. Only the reader acts on a cut.
func (o *Owner) scanAndCheck(scan *core.Scan) error {
	scanErr := o.scanInTurn(scan)
	if !o.mayBeCut() && !o.topicID.IsStandIn() { // the reader, which notices a recreated topic, may be standing still
		return scanErr
	}
	cut, err := scan.Trail.FindCut(o.opts.Cluster.Log(o.reading, o.partition, o.topicID))
	if cut != nil || err != nil {
		scan.Distrust()
	}
	return cmp.Or(scanErr, err)
}

func (o *Owner) scanInTurn(scan *core.Scan) error {
	if !scan.Urgent {
		select {
		case o.scanSlots <- struct{}{}:
			defer func() { <-o.scanSlots }()
		case <-o.reading.Done():
			return o.reading.Err()
		}
	}
	at := scan.At
	for pages := 0; pages < scanPages && !scan.Done(); pages++ {
		page, err := o.opts.Cluster.Fetch(o.reading, at, dlq.MaxPageBytes)
		if errors.Is(err, dlq.ErrOutOfRange) {
			return o.scanOutOfRange(scan, at)
		}
		if err != nil {
			return err
		}
		if err := o.scanPage(scan, page); err != nil {
			return err
		}
		if page.Next == at && !scan.Done() {
			return fmt.Errorf("%s is %w", at.Partition.At(at.Offset), dlq.ErrNotYet)
		}
		at = page.Next
	}
	return nil
}

func (o *Owner) scanPage(scan *core.Scan, page *dlq.Page) error {
	for page.More() && !scan.Done() {
		records, err := page.Records()
		if err != nil {
			return err
		}
		for _, r := range records {
			name, _ := o.opts.Namer.Name(r) // a record with no destination is invalid, which is reported when its turn comes
			scan.Add(r, name)
		}
		scan.Reach(page.Next.Offset, page.LeaderEpoch)
	}
	return nil
}

// scanOutOfRange leaves a log that was truncated for the reader to find.
func (o *Owner) scanOutOfRange(scan *core.Scan, at dlq.Position) error {
	start, _, err := o.opts.Cluster.Bounds(o.reading, o.partition)
	if err == nil && start > at.Offset {
		scan.NoteLogStart(start)
	}
	return err
}

// writeLosses writes the dead letters of lost ranges. It retries a refusal too: these have no payload, so it is the topic's
// fault.
func (o *Owner) writeLosses(losses []core.Loss) {
	letters := make([]dlq.DeadLetter, len(losses))
	for i := range losses {
		letters[i] = losses[i].Letter
	}
	err := o.retryWrite("cannot write dead letters", func() error {
		return o.refreshIfTopicChanged(errors.Join(o.opts.Store.WriteDeadLetters(o.ctx, letters)...))
	})
	if err != nil {
		return
	}
	o.onLoop(func() {
		for i := range losses {
			o.core.LossWritten(&losses[i])
		}
	})
}
