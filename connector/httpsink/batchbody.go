package httpsink

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strconv"

	"reseek/connector/httpsink/internal/event"
	"reseek/connector/internal/fill"
	"reseek/connector/internal/keyorder"
	"reseek/connector/sink"
)

const (
	headerBatchSize = "Reseek-Batch-Size"
	// metadataSize is about how many bytes an envelope or a CloudEvent adds to a value.
	metadataSize = 384
)

// batchRequest returns the request for g's records, and the indexes in batch of the records that it includes. It sets
// the outcome of each record that it leaves out. If it includes none, there is no request.
func (t *requestTemplate) batchRequest(ctx context.Context, g requestGroup, batch []sink.Delivery, outcomes []sink.Outcome) (message, []int) {
	buffer := newBuffer()
	body := append(buffer.emptyBody(t.bodySize(g, batch)), t.framing.Prefix...)
	included := g.members[:0]
	attempt := 0 // the highest among the included records
	keys := make([]byte, 0, len(g.members)*(len(batch[0].IdempotencyKey)+1))
	var stopped keyorder.Stopped
	for _, i := range g.members {
		if stopped.Has(batch[i]) {
			outcomes[i] = keyorder.NotSent
			continue
		}
		longer, err := t.appendItem(body, batch[i])
		if err != nil {
			outcomes[i] = fill.Outcome(err)
			stopped.Add(batch[i])
			continue
		}
		longer = append(longer, t.framing.Separator...)
		body = longer
		included = append(included, i)
		keys = append(keys, batch[i].IdempotencyKey...)
		keys = append(keys, '\n')
		attempt = max(attempt, batch[i].Attempt)
	}
	if len(included) == 0 {
		return message{}, nil
	}
	body = append(body[:len(body)-len(t.framing.Separator)], t.framing.Suffix...)

	sum := sha256.Sum256(keys)
	m := message{request: t.newRequest(ctx, g.parts, buffer), body: body, buffer: buffer, key: hex.EncodeToString(sum[:16]), items: len(included)}
	header := m.request.Header
	partition := batch[0].Record.ID.Partition
	header.Set(headerTopic, partition.Topic)
	if !t.batch.MixPartitions {
		header.Set(headerPartition, strconv.Itoa(int(partition.Number)))
	}
	header.Set(headerBatchSize, strconv.Itoa(len(included)))
	header.Set(headerAttempt, strconv.Itoa(attempt))
	header.Set(headerIdempotencyKey, m.key)
	if t.eventReader != nil {
		header.Set("Content-Type", event.BatchType)
	}
	return m, included
}

// bodySize estimates the size of g's body.
func (t *requestTemplate) bodySize(g requestGroup, batch []sink.Delivery) int {
	size := len(t.framing.Prefix) + len(t.framing.Suffix)
	perItem := len("null") + len(t.framing.Separator)
	if t.batch.Envelope || t.eventReader != nil {
		perItem += metadataSize
	}
	for _, i := range g.members {
		size += len(batch[i].Record.Value) + perItem
	}
	return size
}

// appendItem appends one record to a batch's body. It fails if the target could not read the record as one item.
func (t *requestTemplate) appendItem(to []byte, d sink.Delivery) ([]byte, error) {
	switch {
	case t.eventReader != nil:
		e, err := t.eventReader.Read(d)
		if err != nil {
			return nil, err
		}
		return e.AppendJSON(to), nil
	case t.batch.Envelope:
		longer := t.appendEnvelope(to, d)
		return longer, t.framing.Check(longer[len(to):])
	case t.mapsToLines && d.Unmapped != nil:
		return t.framing.AppendLines(to, d.Record.Value)
	default:
		return t.framing.AppendValue(to, d.Record.Value)
	}
}
