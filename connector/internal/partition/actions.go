package partition

import (
	"context"

	"reseek/connector/internal/core"
	"reseek/dlq"
)

// This file has the methods that the loop calls on an owner. They run on the loop's goroutine, so none of them waits.

// Attach gives the owner the core.Partition that the results of its I/O go to.
func (o *Owner) Attach(p *core.Partition) { o.core = p }

// Core returns what was attached, or nil.
func (o *Owner) Core() *core.Partition { return o.core }

// StartIO starts the I/O that the core asked for. Each action runs on another goroutine, which hands its result back to the
// loop.
func (o *Owner) StartIO(a core.Actions) {
	tasks := o.opts.Tasks
	if a.Read != nil {
		o.reads <- *a.Read
	}
	// Each closure captures only its own field. Capturing a would move all of it to the heap on every call.
	if seek := a.Seek; seek != nil {
		tasks.Go(func() { o.seek(seek) })
	}
	if scan := a.Scan; scan != nil {
		tasks.Go(func() { o.scan(scan) })
	}
	if losses := a.Losses; len(losses) > 0 {
		tasks.Go(func() { o.writeLosses(losses) })
	}
	if outcomes, keyless, writes := a.Outcomes, a.Keyless, a.Writes; len(outcomes)+len(writes) > 0 {
		tasks.Go(func() { o.writeRound(outcomes, keyless, writes) })
	}
	if letters := a.DeadLetters; len(letters) > 0 {
		tasks.Go(func() { o.writeDeadLetters(letters) })
	}
	if copies := a.Copies; len(copies) > 0 {
		tasks.Go(func() { o.writeCopies(copies) })
	}
	if removals := a.Removals; len(removals) > 0 {
		tasks.Go(func() { o.removeFinishedCopies(removals) })
	}
}

// Partition returns the source partition.
func (o *Owner) Partition() dlq.Partition { return o.partition }

// TopicID returns the ID that the source topic had at the takeover.
func (o *Owner) TopicID() dlq.TopicID { return o.topicID }

// LogEnd returns the end of the source at the last read.
func (o *Owner) LogEnd() int64 { return o.logEnd.Load() }

// Context ends with the owner.
func (o *Owner) Context() context.Context { return o.ctx }

// RequestContext ends when the partition's requests are to be cut short.
func (o *Owner) RequestContext() context.Context { return o.requests }

// Ended reports whether nothing more may be done for this owner.
func (o *Owner) Ended() bool { return o.ctx.Err() != nil }

// Draining reports whether the owner waits for FinishDrain.
func (o *Owner) Draining() bool { return o.draining }

// FinishDrain tells the owner that the commit covers all that was sent.
func (o *Owner) FinishDrain() { o.drained.Raise() }

// Reload has the partition drained and loaded afresh, by a new owner.
func (o *Owner) Reload() { o.outdated.Raise() }

// SetUnfinished says whether the partition has references or is waiting, so that retention matters.
func (o *Owner) SetUnfinished(unfinished bool) {
	o.unfinished.Store(unfinished)
	if o.sizeLimit() <= 0 {
		return
	}
	alreadyRunning := o.watchingSize.Swap(true)
	if !alreadyRunning {
		o.opts.Tasks.Go(o.watchLogSize)
	}
}

// UpdateSource tells the core how Kafka now removes the partition's records.
func (o *Owner) UpdateSource() {
	source := o.opts.Sources.Source(o.partition.Topic)
	source.SizeRiskBelow = o.sizeRiskBelow.Load()
	o.core.SetSource(source)
}

// SourceDeleted reports whether MarkSourceDeleted has been called.
func (o *Owner) SourceDeleted() bool { return o.deleted }

// MarkSourceDeleted stops the reading, and tells the core that the topic is gone.
func (o *Owner) MarkSourceDeleted() {
	o.deleted = true
	o.stopReading()
	o.core.Deleted(o.logEnd.Load())
}
