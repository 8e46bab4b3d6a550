package operate

import (
	"context"
	"slices"

	"reseek/dlq"
)

// controlCommand is a command that is not about one record, so a plan's result does not count it.
type controlCommand struct {
	id        dlq.ID
	command   dlq.Command
	onStored  func() // may be nil
	onReceipt func(dlq.Result)
}

// sendControlCommands stores commands for their owners. A later awaitReceipts passes each receipt to its onReceipt.
func (c *commandSender) sendControlCommands(ctx context.Context, controls []controlCommand) error {
	for batch := range slices.Chunk(controls, maxBatch) {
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

func (c *commandSender) submitControlCommands(ctx context.Context, source dlq.Partition, controls []controlCommand) error {
	ctx, cancel := writeContext(ctx)
	defer cancel()
	if err := c.followReceipts(ctx, source); err != nil {
		return err
	}
	commands := make([]dlq.Command, len(controls))
	for i, r := range controls {
		commands[i] = r.command
		commands[i].ID = dlq.NewToken()
		commands[i].Offset = r.id.Offset
		commands[i].By = c.o.by
		commands[i].At = now()
	}
	stored, err := c.o.store.Submit(ctx, source, commands)
	for i, r := range controls[:stored] {
		c.onReceipt[commands[i].ID] = r.onReceipt
		if r.onStored != nil {
			r.onStored()
		}
	}
	return err
}
