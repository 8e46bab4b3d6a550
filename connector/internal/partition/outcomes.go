package partition

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"reseek/connector/internal/core"
	"reseek/connector/internal/retry"
	"reseek/dlq"
)

func (o *Owner) writeOutcomes(outcomes []*dlq.Outcome) error {
	return o.retryWrite("cannot write outcomes", func() error {
		n, err := o.opts.Store.WriteOutcomes(o.ctx, outcomes)
		outcomes = outcomes[n:]
		return err
	})
}

// findKeys reads the keys of records that finished without being in memory, as when an operator discards them.
// The partition's other writes wait for it, so if the source cannot be read, the outcomes go with only their keys' hashes.
func (o *Owner) findKeys(keyless []core.KeylessOutcome) {
	const longestSearch, seekBytes = 10 * time.Second, 1 << 20
	ctx, cancel := context.WithTimeout(o.ctx, longestSearch)
	defer cancel()
	topicID := o.topicID
	if o.reading.Err() != nil { // the topic is gone, and only copies are left
		topicID = dlq.TopicID{}
	}
	pending := map[int64]core.KeylessOutcome{}
	for _, k := range keyless {
		pending[k.Want.Offset] = k
	}
	var retries retry.State
	for len(pending) > 0 && ctx.Err() == nil {
		var wants []dlq.Want
		for _, offset := range slices.Sorted(maps.Keys(pending)) {
			wants = append(wants, pending[offset].Want)
		}
		found, err := o.opts.Store.Seek(ctx, o.partition, topicID, wants, seekBytes)
		for _, f := range found {
			if k, wanted := pending[f.Offset]; wanted && f.Record != nil {
				k.Outcome.Key = slices.Clone(f.Record.Key)
			}
			delete(pending, f.Offset)
		}
		if err == nil && len(found) == 0 {
			err = dlq.ErrNotYet
		}
		retries.Record(o.opts.Log, "cannot seek referenced records", err)
		if err != nil {
			retries.Pause(ctx)
		}
	}
	if len(pending) > 0 && !o.Ended() {
		o.opts.Log.Limited(slog.LevelWarn, "outcomes written without keys", slog.String("partition", o.partition.String()),
			slog.String("error", "their records could not be read in time; check the leaders of the source and copy topics"))
	}
}
