package operate

import (
	"context"
	"fmt"
	"time"

	"reseek/cmd/reseek/internal/poll"
	"reseek/dlq"
)

// followReceipts starts reading the receipts of source into c.receipts. Call it before storing the commands that they answer.
func (c *commandSender) followReceipts(ctx context.Context, source dlq.Partition) error {
	if c.followed[source] || !c.result.Running {
		return nil
	}
	journal := c.o.store.Journal(source)
	if err := retryKafka(ctx, func() error { return journal.SkipToEnd(ctx) }); err != nil {
		return err
	}
	c.followed[source] = true
	pass := func(change dlq.Change) {
		if change.Kind == dlq.CommandChange && change.Value == nil {
			select {
			case c.receipts <- dlq.Receipt{CommandID: change.Number, Result: change.Result}:
			case <-c.followCtx.Done():
			}
		}
	}
	c.followers.Go(func() {
		for c.followCtx.Err() == nil {
			if journal.Follow(c.followCtx, pass) != nil {
				_ = poll.Sleep(c.followCtx, pollInterval) // if the fault lasts, awaitReceipts times out
			}
		}
	})
	return nil
}

// awaitReceipts waits until at most limit commands lack a receipt, or the last instance has gone.
// It fails if no receipt comes for the length of timeout.
func (c *commandSender) awaitReceipts(ctx context.Context, limit int, timeout time.Duration) error {
	c.countArrivedReceipts()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	silence := time.NewTimer(timeout)
	defer silence.Stop()
	checkGroup := time.NewTicker(time.Second)
	defer checkGroup.Stop()
	for c.result.Running && len(c.outstanding)+len(c.onReceipt) > limit {
		select {
		case receipt := <-c.receipts:
			ours := c.countReceipt(receipt)
			if ours {
				silence.Reset(timeout)
			}
		case <-checkGroup.C:
			if running, err := c.o.isRunning(ctx); err == nil {
				c.result.Running = running
			}
		case <-silence.C:
			return fmt.Errorf("%w in %s; what is waiting stays in Kafka and will be applied, "+
				"and reseek status says whether a partition is blocked or at the cap", ErrUnanswered, timeout)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (c *commandSender) countArrivedReceipts() {
	for range len(c.receipts) {
		c.countReceipt(<-c.receipts)
	}
}

// countReceipt counts a receipt in the result. It reports false for the receipt of someone else's command.
func (c *commandSender) countReceipt(receipt dlq.Receipt) bool {
	if answered := c.onReceipt[receipt.CommandID]; answered != nil {
		delete(c.onReceipt, receipt.CommandID)
		answered(receipt.Result)
		return true
	}
	id, ours := c.outstanding[receipt.CommandID]
	if !ours {
		return false
	}
	delete(c.outstanding, receipt.CommandID)
	redrive, isRedrive := c.redrives[receipt.CommandID]
	delete(c.redrives, receipt.CommandID)
	switch {
	case receipt.Result == dlq.Changed && isRedrive:
		c.refusedRedrives = append(c.refusedRedrives, redrive)
	case receipt.Result == dlq.Applied:
		c.countApplied(1)
	case receipt.Result == dlq.NotOpen && c.result.Action == dlq.Retry:
		c.countSkipped(whyNotOpen, id)
	case receipt.Result == dlq.NotOpen:
		c.countRefused(whyNotOpen, id)
	case receipt.Result == dlq.Changed:
		c.countRefused(whyChanged, id)
	case receipt.Result == dlq.AlreadyOpen:
		c.countRefused("still has an open reference, or waits in a backlog; let that finish, or discard it, first", id)
	default:
		c.countRefused("the owner cannot read the command or the reference; use the release of reseek that it runs", id)
	}
	return true
}

const (
	whyNotOpen = "delivered or dead-lettered meanwhile"
	whyOpen    = "still has an open reference; retry or discard that first"
)
