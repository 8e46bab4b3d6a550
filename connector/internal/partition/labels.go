package partition

import (
	"context"
	"maps"
	"slices"

	"reseek/connector/internal/core"
	"reseek/dlq"
)

// A reference stores its record's destination. If destinations.by has changed since, that could send the record to the wrong
// tenant. So the record is read again, and its reference relabelled, before the core is given it.

const (
	labelsAtOnce = 4096
	labelBytes   = 4 << 20
)

// labelLedger relabels the references and commands that a takeover has loaded. After an error it can be called again.
func (s *Server) labelLedger(ctx context.Context, t *core.Takeover) error {
	outdated := map[int64]*dlq.Reference{}
	for offset, ref := range t.Ledger.Open {
		if s.opts.Namer.NeedsLabel(ref) {
			outdated[offset] = ref
		}
	}
	t.Relabelled = append(t.Relabelled, slices.Sorted(maps.Keys(outdated))...)
	if err := s.opts.label(ctx, t.Partition, t.Commit.TopicID, outdated); err != nil {
		return err
	}
	for _, c := range t.Ledger.Commands() {
		if err := s.opts.labelCommand(ctx, t.Partition, t.Commit.TopicID, &c); err != nil {
			return err
		}
	}
	return nil
}

// labelCommand relabels the record of a redrive or replay. An edit keeps the destination of its reference.
func (opts *Options) labelCommand(ctx context.Context, p dlq.Partition, topicID dlq.TopicID, c *dlq.Command) error {
	if c.Opens == nil || c.Action == dlq.Edit || !opts.Namer.NeedsLabel(c.Opens) {
		return nil
	}
	return opts.label(ctx, p, topicID, map[int64]*dlq.Reference{c.Offset: c.Opens})
}

// label gives each of refs its destination, and deletes it from the map. A reference whose record is gone gets no
// destination, and is later dead-lettered as lost.
func (opts *Options) label(ctx context.Context, p dlq.Partition, topicID dlq.TopicID, refs map[int64]*dlq.Reference) error {
	for offsets := slices.Sorted(maps.Keys(refs)); len(offsets) > 0; {
		var wants []dlq.Want
		some := offsets[:min(len(offsets), labelsAtOnce)]
		for _, offset := range some {
			wants = append(wants, refs[offset].Want(offset))
		}
		found, err := opts.Store.Seek(ctx, p, topicID, wants, labelBytes)
		for _, f := range found {
			opts.Namer.Label(refs[f.Offset], f.Record)
			delete(refs, f.Offset)
		}
		if err != nil {
			return err
		}
		offsets = slices.DeleteFunc(offsets, func(offset int64) bool { return refs[offset] == nil })
	}
	return nil
}
