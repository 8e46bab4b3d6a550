package operate

import (
	"context"
	"slices"

	"reseek/dlq"
)

// controlCommand is a command that is about no one record, and so counts as none in a plan's outcome.
type controlCommand struct {
	id       dlq.ID
	command  dlq.Command
	onStored   func() // may be nil
	onReceipt func(dlq.Result)
}

// sendControlCommands stores commands for their owners. A later await passes their receipts on.
func (c *commandSender) sendControlCommands(ctx context.Context, requests []controlCommand) error {
	for batch := range slices.Chunk(requests, maxBatch) {
		if err := c.awaitReceipts(ctx, maxOutstanding-len(batch), max(c.options.Wait, minRoomWait)); err != nil {
			return err
		}
		bySource := map[dlq.Partition][]controlCommand{}
		for _, r := range batch {
			bySource[r.id.Partition] = append(bySource[r.id.Partition], r)
		}
		for source, ofSource := range bySource {
			if err := c.submitControlCommands(ctx, source, ofSource); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *commandSender) submitControlCommands(ctx context.Context, source dlq.Partition, requests []controlCommand) error {
	// An interruption waits for the write, or nobody would know whether it was made.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	if err := c.followReceipts(ctx, source); err != nil {
		return err
	}
	commands := make([]dlq.Command, len(requests))
	for i, r := range requests {
		commands[i] = r.command
		commands[i].ID, commands[i].Offset, commands[i].By, commands[i].At = dlq.NewToken(), r.id.Offset, c.o.by, now()
	}
	stored, err := c.o.store.Submit(ctx, source, commands)
	for i, r := range requests[:stored] {
		c.onReceipt[commands[i].ID] = r.onReceipt
		if r.onStored != nil {
			r.onStored()
		}
	}
	return err
}
