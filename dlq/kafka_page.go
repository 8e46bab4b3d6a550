package dlq

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/dlq/internal/fetch"
	"reseek/dlq/internal/recordbatch"
)

// Page is one partition's answer to a fetch. It is decompressed one batch at a time, so its memory depends on the largest
// batch and not on the compression ratio. It is for reseek's own use.
type Page struct {
	Next        Position // every committed record before it has been returned or skipped
	LeaderEpoch int32    // of the last batch read, or -1
	End         int64    // the partition's high watermark
	Stable      int64    // where the first open transaction starts, or End

	gapEnd       int64 // if above Next, no batch holds the offsets in between
	batches      recordbatch.Batches
	bufferBytes  int64                // the size of the memory that batches is a part of
	shared       bool                 // that memory is the broker's whole response
	aborted      []abortedTransaction // those whose abort marker has not been read yet
	decompressor kgo.Decompressor
}

func newPage(at Position, answer fetch.Answer, decompressor kgo.Decompressor) *Page {
	p := &Page{
		Next: at, LeaderEpoch: -1, End: answer.End, Stable: answer.Stable,
		batches: answer.Batches, bufferBytes: answer.ResponseBytes, shared: true,
		aborted: slices.Clone(answer.Aborted), decompressor: decompressor,
	}
	if answer.Gap {
		p.gapEnd = answer.Stable
	}
	slices.SortFunc(p.aborted, func(a, b abortedTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	return p
}

type abortedTransaction = kmsg.FetchResponseTopicPartitionAbortedTransaction

// beginsUncommitted reports whether the offset at Next belongs to a transaction's marker or to an aborted record.
func (p *Page) beginsUncommitted() bool {
	batch := p.batches.First()
	if !batch.HasHeader() || batch.FirstOffset() > p.Next.Offset {
		return false
	}
	return batch.IsControl() || batch.IsTransactional() && p.indexOfAborted(batch.ProducerID(), p.Next.Offset) >= 0
}

// indexOfAborted finds the aborted transaction that a producer had open at an offset, or returns -1.
func (p *Page) indexOfAborted(producer, offset int64) int {
	return slices.IndexFunc(p.aborted, func(t abortedTransaction) bool { return t.ProducerID == producer && t.FirstOffset <= offset })
}

// Gap reports whether the page has no batches because none holds the offsets from Next up to Stable.
func (p *Page) Gap() bool { return p.Next.Offset < p.gapEnd }

// Keep copies the unread batches out of the broker's response. Call it on a page that will wait, which would otherwise keep
// every partition's part of that response in memory.
func (p *Page) Keep() {
	if !p.More() {
		p.batches = nil
	} else if p.shared {
		p.batches = bytes.Clone(p.batches)
		p.bufferBytes = int64(len(p.batches))
		p.shared = false
	}
}

// Bytes returns the size of the whole batches that are left, as Kafka stores them.
func (p *Page) Bytes() int {
	rest := p.batches
	for rest.First() != nil {
		rest = rest.Rest()
	}
	return len(p.batches) - len(rest)
}

// More reports whether a whole batch is left. Kafka may cut the last one short.
func (p *Page) More() bool { return p.batches.First() != nil || p.Gap() }

// Records moves past one batch, and returns its committed records. No record keeps much more memory alive than its own size.
func (p *Page) Records() ([]*Record, error) {
	batch := p.batches.First()
	decoded, err := p.nextBatch(p.Next.Offset, decodePools)
	if len(decoded) == 1 && p.fillsItsBuffer(decoded[0], batch) {
		return []*Record{recordSharingMemory(decoded[0], p.Next.TopicID)}, nil
	}
	defer recycle(decoded)
	records := make([]*Record, len(decoded))
	for i, r := range decoded {
		records[i] = copyRecord(r, p.Next.TopicID)
	}
	return records, err
}

// fillsItsBuffer reports whether r is alone in its batch, and copying it would free next to nothing.
// A compressed record has a buffer of its own if no pooled one can hold it.
func (p *Page) fillsItsBuffer(r *kgo.Record, batch recordbatch.Batch) bool {
	switch {
	case !batch.HasHeader() || batch.Count() != 1:
		return false
	case batch.IsCompressed():
		return len(r.Value) > maxPooledBytes
	default:
		return int64(len(batch)) >= p.bufferBytes*7/8
	}
}

// nextBatch moves past one batch, and returns its committed records from Next on.
// A batch that ends before skipBelow is not even decompressed. A caller that will recycle the records passes decodePools.
func (p *Page) nextBatch(skipBelow int64, pools []kgo.Pool) ([]*kgo.Record, error) {
	if p.Gap() {
		p.Next.Offset = p.gapEnd
		return nil, nil
	}
	batch := p.batches.First()
	opts := kgo.ProcessFetchPartitionOpts{
		Offset: p.Next.Offset, Topic: p.Next.Partition.Topic, Partition: p.Next.Partition.Number,
		IsolationLevel: kgo.ReadCommitted(), Pools: pools,
	}
	if batch.HasHeader() {
		p.LeaderEpoch = batch.LeaderEpoch()
		opts.KeepControlRecords = batch.IsControl()
		if batch.LastOffset() < skipBelow && !batch.IsControl() {
			p.batches = p.batches.Rest()
			p.Next.Offset = max(p.Next.Offset, batch.LastOffset()+1)
			return nil, nil
		}
	}
	stored := &kmsg.FetchResponseTopicPartition{Partition: opts.Partition, RecordBatches: batch, AbortedTransactions: p.aborted}
	decoded, next := kgo.ProcessFetchPartition(opts, stored, p.decompressor, nil)
	if decoded.Err != nil {
		p.batches = nil
		return nil, &BatchError{at: p.Next.Partition.At(batch.FirstOffset()), err: decoded.Err}
	}
	p.batches = p.batches.Rest()
	p.Next.Offset = next
	if opts.KeepControlRecords {
		p.endAborted(decoded.Records)
		return nil, nil
	}
	return decoded.Records, nil
}

// endAborted forgets the transactions that abort markers end, so that what
// the same producer commits afterwards is not taken for aborted too.
func (p *Page) endAborted(markers []*kgo.Record) {
	for _, marker := range markers {
		const abort = 0
		if len(marker.Key) < 4 || binary.BigEndian.Uint16(marker.Key[2:]) != abort {
			continue
		}
		if i := p.indexOfAborted(marker.ProducerID, marker.Offset); i >= 0 {
			p.aborted = slices.Delete(p.aborted, i, i+1)
		}
	}
}

// recordSharingMemory returns r as a Record that uses the same memory.
func recordSharingMemory(r *kgo.Record, topicID TopicID) *Record {
	return &Record{
		ID: Partition{Topic: r.Topic, Number: r.Partition}.At(r.Offset), TopicID: topicID,
		LeaderEpoch: r.LeaderEpoch, Timestamp: TimeOf(r.Timestamp), Key: r.Key, Value: r.Value, Headers: r.Headers,
	}
}

// copyRecord copies r out of its batch, which a record that waits would otherwise keep alive.
func copyRecord(r *kgo.Record, topicID TopicID) *Record {
	parts := append(make([][]byte, 0, 8), r.Key, r.Value)
	for _, h := range r.Headers {
		parts = append(parts, h.Value)
	}
	buffer := bytes.Join(parts, nil) // which, unlike make, does not clear the memory first
	clone := func(b []byte) []byte {
		if len(b) == 0 {
			return bytes.Clone(b)
		}
		part := buffer[:len(b):len(b)]
		buffer = buffer[len(b):]
		return part
	}
	record := recordSharingMemory(r, topicID)
	record.Key = clone(r.Key)
	record.Value = clone(r.Value)
	record.Headers = nil
	if len(r.Headers) > 0 {
		record.Headers = make([]Header, len(r.Headers))
		for i, h := range r.Headers {
			record.Headers[i] = Header{Key: strings.Clone(h.Key), Value: clone(h.Value)}
		}
	}
	return record
}

// Density returns how many stored bytes an offset takes in the batches that are left, or 0 if none is.
func (p *Page) Density() float64 {
	var size, offsets int64
	for rest := p.batches; rest.First().HasHeader(); rest = rest.Rest() {
		batch := rest.First()
		size += int64(len(batch))
		offsets += batch.LastOffset() - batch.FirstOffset() + 1
	}
	return float64(size) / float64(max(offsets, 1))
}
