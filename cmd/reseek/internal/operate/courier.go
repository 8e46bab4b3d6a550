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
	minRoomWait  = time.Minute // for room to send more, however short the wait for the last receipts
)

// unsentCommand is a command that has yet to be stored.
type unsentCommand struct {
	id        dlq.ID
	command   dlq.Command
	copy      *dlq.Record // to store first, for the generation that the command opens
	thenRetry bool        // retry that generation, which is refused too if the command is
}

// commandSender takes a plan's commands to their owners, in order, and collects the receipts.
type commandSender struct {
	o       *Operator
	plan    *Plan
	options    ApplyOptions
	limiter *rate.Limiter
	heldUp    map[dlq.ID]struct{} // see yieldToLate
	result  ActionResult
	done    int // records of the plan that need nothing more

	announcedDone atomic.Int64 // done, for the goroutine that announces it

	batch       []unsentCommand
	batchBytes  int64
	outstanding map[int64]dlq.ID           // by command ID
	onReceipt    map[int64]func(dlq.Result) // what to tell of each one's receipt, by command ID
	redrives    map[int64]storedRedrive          // those of outstanding that are, by command ID
	refusedRedrives  []storedRedrive                  // redrives that owners have refused, and that are not yet counted

	followed  map[dlq.Partition]bool
	receipts  chan dlq.Receipt
	followCtx context.Context
	stopFollowing  context.CancelFunc
	followers sync.WaitGroup
}

func newCommandSender(ctx context.Context, plan *Plan, pace ApplyOptions) *commandSender {
	c := &commandSender{
		o: plan.o, plan: plan, options: pace, result: plan.ActionResult, limiter: rate.NewLimiter(rate.Inf, maxBatch),
		outstanding: map[int64]dlq.ID{}, followed: map[dlq.Partition]bool{}, receipts: make(chan dlq.Receipt, maxOutstanding),
		onReceipt: map[int64]func(dlq.Result){}, redrives: map[int64]storedRedrive{},
	}
	c.result.Backlogs = slices.Clone(plan.Backlogs)
	c.result.Skipped, c.result.Refused = slices.Clone(plan.Skipped), slices.Clone(plan.Refused)
	if pace.Rate > 0 { // in batches of a tenth of a second's worth, so that the target sees no bursts
		c.limiter = rate.NewLimiter(rate.Limit(pace.Rate), int(min(max(pace.Rate/10, 1), maxBatch)))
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
	for _, a := range c.refusedRedrives {
		c.countRefused(whyChanged, a.id)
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
	// The copies of a batch share a token, so two of one record would share a key.
	if next.copy != nil && slices.ContainsFunc(c.batch, func(o unsentCommand) bool { return o.id == next.id }) {
		if err := c.flush(ctx); err != nil {
			return err
		}
	}
	next.command.ID, next.command.Offset, next.command.By = dlq.NewToken(), next.id.Offset, c.o.by
	if c.batch = append(c.batch, next); next.copy != nil {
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
	if c.batch, c.batchBytes = nil, 0; len(batch) == 0 {
		return nil
	}
	if err := c.awaitRoom(ctx, len(batch)); err != nil {
		return err
	}
	// An interruption waits for the write, or nobody would know whether it was made.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	batch, err := c.storeCopies(ctx, batch)
	if err != nil {
		return err
	}
	bySource := map[dlq.Partition][]dlq.Command{}
	for _, o := range batch {
		o.command.At = now()
		if pace := c.paceOf(o.id.Partition, o.command.At); pace != nil {
			o.command.Opens.Pace = pace
		}
		bySource[o.id.Partition] = append(bySource[o.id.Partition], o.command)
		if o.thenRetry {
			retry := o.command.Opens.Command(dlq.Retry)
			retry.ID, retry.Offset, retry.By, retry.At = dlq.NewToken(), o.id.Offset, c.o.by, o.command.At
			bySource[o.id.Partition] = append(bySource[o.id.Partition], retry)
		}
	}
	for source, commands := range bySource {
		if err := c.followReceipts(ctx, source); err != nil {
			return err
		}
		stored, err := c.o.store.Submit(ctx, source, commands)
		for _, command := range commands[:stored] {
			if command.Action == c.plan.Action { // a record is counted once, whatever follows its command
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

// storeCopies points each order at its copy, and returns those that can go on.
func (c *commandSender) storeCopies(ctx context.Context, batch []unsentCommand) ([]unsentCommand, error) {
	var records []*dlq.Record
	for _, o := range batch {
		if o.copy != nil {
			records = append(records, o.copy)
		}
	}
	copies, errs := c.o.store.WriteCopies(ctx, -dlq.NewToken(), records)
	kept := batch[:0]
	for _, o := range batch {
		if o.copy != nil {
			err := errs[0]
			o.command.Opens.Copy, copies, errs = &copies[0], copies[1:], errs[1:]
			if errors.Is(err, dlq.ErrRefused) {
				c.countRefused(fmt.Sprintf("Kafka refuses the copy; raise max.message.bytes on topic %q", c.o.settings.Storage.CopyTopic), o.id)
				continue
			}
			if err != nil {
				return nil, err
			}
		}
		kept = append(kept, o)
	}
	return kept, nil
}
