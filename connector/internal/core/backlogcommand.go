package core

import (
	"cmp"
	"maps"
	"slices"

	"reseek/dlq"
)

// applyBacklogCommands applies the commands that discard records from backlogs. Like any command, each waits until the commit
// has passed its records. As many as possible share one round of writes, so that no cursor meanwhile takes out records that
// are to be discarded.
func (p *Partition) applyBacklogCommands() {
	all := &p.backlogs
	if len(all.commands) == 0 || p.isSwitchingLog() || slices.ContainsFunc(all.open, func(b *backlog) bool { return !b.stored }) {
		return
	}
	all.commands = slices.DeleteFunc(all.commands, func(c dlq.Command) bool {
		if c.TopicID == p.topicID && c.Offset >= p.progress.committed {
			return false
		}
		picked := p.backlogsPickedBy(&c)
		if slices.ContainsFunc(picked, func(b *backlog) bool { return b.step != nil }) {
			return false
		}
		p.discardFrom(picked, &c)
		return true
	})
	if all.steps == 0 {
		p.writeBacklogReceipts()
	}
}

// backlogsPickedBy returns the backlogs that c names, oldest first. The backlogs of a deleted topic have ended before any
// command is applied.
func (p *Partition) backlogsPickedBy(c *dlq.Command) []*backlog {
	s := p.streamsByName[c.Backlog.Destination]
	if s == nil || c.TopicID != p.topicID {
		return nil
	}
	picked := []*backlog{s.keyBacklogs[c.Backlog.KeyHash]}
	if c.Backlog.KeyHash == 0 {
		picked = slices.AppendSeq([]*backlog{s.backlog}, maps.Values(s.keyBacklogs))
	}
	picked = slices.DeleteFunc(picked, func(b *backlog) bool { return b == nil })
	slices.SortFunc(picked, func(a, b *backlog) int { return cmp.Compare(a.id.Serial, b.id.Serial) })
	return picked
}

func (p *Partition) discardFrom(picked []*backlog, c *dlq.Command) {
	receipt := finalWrite{command: c, result: dlq.NotOpen}
	for _, b := range picked {
		receipt.result = dlq.Applied
		if b.From <= c.Offset {
			p.reportBacklog(BacklogDiscarded, b, c.Offset, byOperator)
			p.queueRangeOutcome(dlq.OutcomeDiscarded, b, b.From, c.Offset, 0)
			p.beginStep(b, b.skipTo(c.Offset+1))
		}
	}
	p.actions.Commands = append(p.actions.Commands, Applied{ID: p.id.At(c.Offset), Command: *c, Result: receipt.result})
	p.backlogs.receipts = append(p.backlogs.receipts, receipt)
}

// writeBacklogReceipts runs when no step is under way, so that a receipt follows its command's effects.
func (p *Partition) writeBacklogReceipts() {
	p.writes.finalWrites = append(p.writes.finalWrites, p.backlogs.receipts...)
	p.backlogs.receipts = nil
}
