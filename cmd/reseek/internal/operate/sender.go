package operate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"reseek/dlq"
)

const (
	maxOutstanding = 4000 // commands without a receipt, which running owners hold in memory
	maxBatch       = 500
	maxBatchBytes  = 4 << 20
	writeTimeout   = 30 * time.Second
	minRoomWait    = time.Minute // the least that a sender waits for room to send more, however short ApplyOptions.Wait is
)

// writeContext returns the context for a write to Kafka. An interruption
// does not end it, or nobody would know whether the write was made.
func writeContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
}

// unsentCommand is a command that has yet to be stored.
type unsentCommand struct {
	id        dlq.ID
	command   dlq.Command
	copy      *dlq.Record // if set, it is stored first, as the payload of the reference that the command opens
	thenRetry bool        // follow the command with a retry, which the owner refuses too if it refuses the command
}

// commandSender writes a plan's commands to the reference topic, in order. The owner of each record's
// partition applies the command and answers with a receipt, which the sender counts in its result.
type commandSender struct {
	o       *Operator
	plan    *Plan
	options ApplyOptions
	limiter *rate.Limiter
	heldUp  map[dlq.ID]struct{} // see chargeRateForHeldUp
	result  ActionResult
	done    int // records of the plan that need nothing more

	announcedDone atomic.Int64 // a copy of done, for the goroutine of announceProgress

	batch           []unsentCommand
	batchBytes      int64
	outstanding     map[int64]dlq.ID           // the record of each command that has no receipt yet, by command ID
	onReceipt       map[int64]func(dlq.Result) // for each control command that has no receipt yet, by command ID
	redrives        map[int64]storedRedrive    // the outstanding commands that are redrives, by command ID
	refusedRedrives []storedRedrive            // refused by their owners, and not yet counted

	followed      map[dlq.Partition]bool
	receipts      chan dlq.Receipt
	followCtx     context.Context
	stopFollowing context.CancelFunc
	followers     sync.WaitGroup
}

func newCommandSender(ctx context.Context, plan *Plan, options ApplyOptions) *commandSender {
	c := &commandSender{
		o: plan.o, plan: plan, options: options, result: plan.ActionResult, limiter: rate.NewLimiter(rate.Inf, maxBatch),
		outstanding: map[int64]dlq.ID{}, followed: map[dlq.Partition]bool{}, receipts: make(chan dlq.Receipt, maxOutstanding),
		onReceipt: map[int64]func(dlq.Result){}, redrives: map[int64]storedRedrive{},
	}
	c.result.Backlogs = slices.Clone(plan.Backlogs)
	c.result.Skipped, c.result.Refused = slices.Clone(plan.Skipped), slices.Clone(plan.Refused)
	if options.Rate > 0 { // in batches of a tenth of a second's worth, so that the target sees no bursts
		c.limiter = rate.NewLimiter(rate.Limit(options.Rate), int(min(max(options.Rate/10, 1), maxBatch)))
	}
	c.followCtx, c.stopFollowing = context.WithCancel(ctx)
	return c
}

func (c *commandSender) close() {
	c.stopFollowing()
	c.followers.Wait()
}

func (c *commandSender) finalResult(ctx context.Context) (ActionResult, error) {
	c.countArrivedReceipts()
	err := c.countLosingRedrives(ctx)
	for _, redrive := range c.refusedRedrives {
		c.countRefused(whyChanged, redrive.id)
	}
	c.result.Waiting = len(c.outstanding)
	c.result.Unsent = max(c.result.Count-c.done-c.result.Waiting, 0)
	return c.result, err
}

func (c *commandSender) countDone(n int) {
	c.done += n
	c.announcedDone.Store(int64(c.done))
	if c.options.Progress != nil {
		c.options.Progress(c.done, c.result.Count)
	}
}

func (c *commandSender) countApplied(n int) {
	c.result.Applied += n
	c.countDone(n)
}

func (c *commandSender) countSkipped(why string, id dlq.ID) {
	c.result.Skipped.add(why, id, 1)
	c.countDone(1)
}

func (c *commandSender) countRefused(why string, id dlq.ID) {
	c.result.Refused.add(why, id, 1)
	c.countDone(1)
}

func (c *commandSender) addCommand(ctx context.Context, next unsentCommand) error {
	// The copies of a batch share a token, so two copies of one record would have the same key in the copy topic.
	if next.copy != nil && slices.ContainsFunc(c.batch, func(other unsentCommand) bool { return other.id == next.id }) {
		if err := c.flush(ctx); err != nil {
			return err
		}
	}
	next.command.ID = dlq.NewToken()
	next.command.Offset = next.id.Offset
	next.command.By = c.o.by
	c.batch = append(c.batch, next)
	if next.copy != nil {
		c.batchBytes += next.copy.Size()
	}
	if len(c.batch) < c.limiter.Burst() && c.batchBytes < maxBatchBytes {
		return nil
	}
	return c.flush(ctx)
}

// finish sends what is left and waits for the receipts.
func (c *commandSender) finish(ctx context.Context) error {
	if err := c.flush(ctx); err != nil {
		return err
	}
	if gone := c.result.Count - c.done - len(c.outstanding) - len(c.refusedRedrives); gone > 0 {
		c.result.Refused = append(c.result.Refused, Note{Why: "removed by Kafka since they were counted", Count: int64(gone)})
		c.countDone(gone)
	}
	if c.options.Wait == 0 {
		return nil
	}
	return c.awaitReceipts(ctx, 0, c.options.Wait)
}

func (c *commandSender) flush(ctx context.Context) error {
	batch := c.batch
	c.batch, c.batchBytes = nil, 0
	if len(batch) == 0 {
		return nil
	}
	if err := c.awaitRoom(ctx, len(batch)); err != nil {
		return err
	}
	ctx, cancel := writeContext(ctx)
	defer cancel()
	batch, err := c.storeCopies(ctx, batch)
	if err != nil {
		return err
	}
	bySource := map[dlq.Partition][]dlq.Command{}
	for _, next := range batch {
		source := next.id.Partition
		next.command.At = now()
		if pace := c.paceOf(source, next.command.At); pace != nil {
			next.command.Opens.Pace = pace
		}
		bySource[source] = append(bySource[source], next.command)
		if next.thenRetry {
			retry := next.command.Opens.Command(dlq.Retry)
			retry.ID = dlq.NewToken()
			retry.Offset, retry.By, retry.At = next.command.Offset, next.command.By, next.command.At
			bySource[source] = append(bySource[source], retry)
		}
	}
	for source, commands := range bySource {
		if err := c.followReceipts(ctx, source); err != nil {
			return err
		}
		stored, err := c.o.store.Submit(ctx, source, commands)
		for _, command := range commands[:stored] {
			if command.Action == c.plan.Action { // an edit that is followed by a retry counts as one record
				c.outstanding[command.ID] = source.At(command.Offset)
			}
			if command.Resolves != nil {
				c.redrives[command.ID] = storedRedrive{id: source.At(command.Offset), resolution: *command.Resolves}
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// awaitRoom waits until n more commands may be stored.
func (c *commandSender) awaitRoom(ctx context.Context, n int) error {
	if err := c.awaitReceipts(ctx, maxOutstanding-n, max(c.options.Wait, minRoomWait)); err != nil {
		return err
	}
	if len(c.refusedRedrives) >= maxBatch {
		if err := c.countLosingRedrives(ctx); err != nil {
			return err
		}
	}
	if !c.result.Running {
		return c.o.checkRoom(c.plan.queued + len(c.outstanding) + n)
	}
	return c.limiter.WaitN(ctx, n)
}

// storeCopies writes the copies that the commands need, and points each command at its copy.
// It returns the batch without the commands whose copies Kafka refused.
func (c *commandSender) storeCopies(ctx context.Context, batch []unsentCommand) ([]unsentCommand, error) {
	var records []*dlq.Record
	for _, next := range batch {
		if next.copy != nil {
			records = append(records, next.copy)
		}
	}
	copies, errs := c.o.store.WriteCopies(ctx, -dlq.NewToken(), records)
	kept := batch[:0]
	for _, next := range batch {
		if next.copy != nil {
			err := errs[0]
			next.command.Opens.Copy = &copies[0]
			copies, errs = copies[1:], errs[1:]
			if errors.Is(err, dlq.ErrRefused) {
				c.countRefused(fmt.Sprintf("Kafka refuses the copy; raise max.message.bytes on topic %q", c.o.settings.Storage.CopyTopic), next.id)
				continue
			}
			if err != nil {
				return nil, err
			}
		}
		kept = append(kept, next)
	}
	return kept, nil
}
