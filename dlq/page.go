package dlq

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Page is one partition's answer to a fetch. It is decompressed one batch
// at a time, so memory follows the largest batch and not the compression ratio.
type Page struct {
	Next        Position // every committed record before it has been returned or skipped
	LeaderEpoch int32    // of the last batch passed, or -1
	End         int64    // the partition's high watermark
	Stable      int64    // where the first open transaction starts, or End

	gapEnd       int64 // the offsets from Next up to it hold nothing, and are passed like an empty batch
	batches      []byte
	bufferBytes  int64                                                // the size of the memory that batches is a part of
	shared       bool                                                 // that memory is the broker's whole answer
	aborted      []kmsg.FetchResponseTopicPartitionAbortedTransaction // those whose marker is still ahead
	decompressor kgo.Decompressor
}

// Where a record batch keeps the fields that are read without decoding it.
const (
	batchLengthAt      = 8
	batchLeaderEpochAt = 12
	batchMagicAt       = 16
	batchAttributesAt  = 21
	batchLastDeltaAt   = 23
	batchProducerAt    = 43
	batchCountAt       = 57
	batchHeaderBytes   = 61
	compressedBatch    = 0x07
	transactionalBatch = 0x10
	controlBatch       = 0x20
)

// newPage takes one partition's part of a response, which has responseBytes of batches in all.
func newPage(at Position, answer *kmsg.FetchResponseTopicPartition, responseBytes int64, decompressor kgo.Decompressor) *Page {
	p := &Page{
		Next: at, LeaderEpoch: -1, End: answer.HighWatermark, Stable: answer.LastStableOffset,
		batches: answer.RecordBatches, bufferBytes: responseBytes, shared: true,
		aborted: slices.Clone(answer.AbortedTransactions), decompressor: decompressor,
	}
	slices.SortFunc(p.aborted, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	for p.batchSize() > 0 && lastOffset(p.batches) < at.Offset { // so that a page with a batch always leads on
		p.batches = p.batches[p.batchSize():]
	}
	return p
}

// lastOffset returns that of the whole batch that raw begins with.
func lastOffset(raw []byte) int64 {
	offset := int64(binary.BigEndian.Uint64(raw))
	if len(raw) < batchHeaderBytes || raw[batchMagicAt] != 2 { // the older formats begin with it
		return offset
	}
	return offset + int64(binary.BigEndian.Uint32(raw[batchLastDeltaAt:]))
}

// lacksRecords reports whether the page is empty although the log goes on.
func (p *Page) lacksRecords() bool { return !p.More() && p.Next.Offset < p.Stable }

// beginsUncommitted reports whether a transaction's marker or an aborted record has the offset at Next.
func (p *Page) beginsUncommitted() bool {
	raw := p.batches[:p.batchSize()]
	if len(raw) < batchHeaderBytes || raw[batchMagicAt] != 2 || int64(binary.BigEndian.Uint64(raw)) > p.Next.Offset {
		return false
	}
	attributes := binary.BigEndian.Uint16(raw[batchAttributesAt:])
	producer := int64(binary.BigEndian.Uint64(raw[batchProducerAt:]))
	aborted := slices.ContainsFunc(p.aborted, func(t kmsg.FetchResponseTopicPartitionAbortedTransaction) bool {
		return t.ProducerID == producer && t.FirstOffset <= p.Next.Offset
	})
	return attributes&controlBatch != 0 || attributes&transactionalBatch != 0 && aborted
}

// Gap reports whether the page stands for offsets that no batch holds, from Next up to Stable.
func (p *Page) Gap() bool { return p.Next.Offset < p.gapEnd }

// Keep is for a page that will wait to be read on. It would otherwise keep every partition's answer in memory.
func (p *Page) Keep() {
	if !p.More() {
		p.batches = nil
	} else if p.shared {
		p.batches = bytes.Clone(p.batches)
		p.bufferBytes, p.shared = int64(len(p.batches)), false
	}
}

// Bytes returns the size of the whole batches that are left, as Kafka stores them.
func (p *Page) Bytes() int {
	rest := Page{batches: p.batches}
	for size := rest.batchSize(); size > 0; size = rest.batchSize() {
		rest.batches = rest.batches[size:]
	}
	return len(p.batches) - len(rest.batches)
}

// More reports whether a whole batch is left. Kafka may cut the last one short.
func (p *Page) More() bool { return p.batchSize() > 0 || p.Gap() }

func (p *Page) batchSize() int {
	if len(p.batches) <= batchMagicAt {
		return 0
	}
	size := batchLeaderEpochAt + int(binary.BigEndian.Uint32(p.batches[batchLengthAt:]))
	if size <= batchMagicAt || size > len(p.batches) {
		return 0
	}
	return size
}

// Records passes one batch and returns its committed records. None of them keeps much more memory alive than its own size.
func (p *Page) Records() ([]*Record, error) {
	convert := detach
	if p.nextRecordFillsItsBuffer() {
		convert = withoutCopying
	}
	raw, err := p.batch(p.Next.Offset)
	records := make([]*Record, len(raw))
	for i, r := range raw {
		records[i] = convert(r, p.Next.TopicID)
	}
	return records, err
}

// nextRecordFillsItsBuffer reports whether the next batch holds one record, and copying that would free next to nothing.
// A compressed batch is decoded into a buffer of its own.
func (p *Page) nextRecordFillsItsBuffer() bool {
	raw := p.batches[:p.batchSize()]
	if len(raw) < batchHeaderBytes || raw[batchMagicAt] != 2 || binary.BigEndian.Uint32(raw[batchCountAt:]) != 1 {
		return false
	}
	compressed := binary.BigEndian.Uint16(raw[batchAttributesAt:])&compressedBatch != 0
	return compressed || int64(len(raw)) >= p.bufferBytes*7/8
}

// batch passes one batch and returns its committed records from an offset on.
// One that ends before that offset is not even decompressed.
func (p *Page) batch(from int64) ([]*kgo.Record, error) {
	if p.Gap() {
		p.Next.Offset = p.gapEnd
		return nil, nil
	}
	raw := p.batches[:p.batchSize()]
	first := int64(binary.BigEndian.Uint64(raw))
	opts := kgo.ProcessFetchPartitionOpts{
		Offset: p.Next.Offset, Topic: p.Next.Partition.Topic, Partition: p.Next.Partition.Number,
		IsolationLevel: kgo.ReadCommitted(),
	}
	if len(raw) >= batchHeaderBytes && raw[batchMagicAt] == 2 {
		p.LeaderEpoch = int32(binary.BigEndian.Uint32(raw[batchLeaderEpochAt:]))
		opts.KeepControlRecords = binary.BigEndian.Uint16(raw[batchAttributesAt:])&controlBatch != 0
		if last := lastOffset(raw); last < from && !opts.KeepControlRecords {
			p.batches, p.Next.Offset = p.batches[len(raw):], max(p.Next.Offset, last+1)
			return nil, nil
		}
	}
	decoded, next := kgo.ProcessFetchPartition(opts,
		&kmsg.FetchResponseTopicPartition{Partition: opts.Partition, RecordBatches: raw, AbortedTransactions: p.aborted}, p.decompressor, nil)
	if decoded.Err != nil {
		p.batches = nil
		return nil, &BatchError{at: p.Next.Partition.At(first), err: decoded.Err}
	}
	p.batches, p.Next.Offset = p.batches[len(raw):], next
	if opts.KeepControlRecords {
		p.endAborted(decoded.Records)
		return nil, nil
	}
	return decoded.Records, nil
}

// BatchError reports a record batch that cannot be decoded. Reading cannot go past it.
type BatchError struct {
	at  ID
	err error
}

// Error gives the cause and the remedy.
func (e *BatchError) Error() string {
	if errors.Is(e.err, kgo.ErrMaxDecompress) {
		return fmt.Sprintf("the record batch at %s is too large once decompressed; raise kafka.fetch.max_batch_bytes", e.at)
	}
	return fmt.Sprintf("the record batch at %s cannot be decoded, so have another replica lead or skip it with reseek offsets set: %v", e.at, e.err)
}

// Unwrap returns the client's error.
func (e *BatchError) Unwrap() error { return e.err }

// endAborted forgets the transactions that abort markers end, so that what
// the same producer commits afterwards is not taken for aborted too.
func (p *Page) endAborted(markers []*kgo.Record) {
	for _, marker := range markers {
		const abort = 0
		if len(marker.Key) < 4 || binary.BigEndian.Uint16(marker.Key[2:]) != abort {
			continue
		}
		if i := slices.IndexFunc(p.aborted, func(t kmsg.FetchResponseTopicPartitionAbortedTransaction) bool {
			return t.ProducerID == marker.ProducerID && t.FirstOffset <= marker.Offset
		}); i >= 0 {
			p.aborted = slices.Delete(p.aborted, i, i+1)
		}
	}
}

// withoutCopying returns r as a Record that uses the same memory.
func withoutCopying(r *kgo.Record, topicID TopicID) *Record {
	return &Record{
		ID: Partition{Topic: r.Topic, Number: r.Partition}.At(r.Offset), TopicID: topicID,
		LeaderEpoch: r.LeaderEpoch, Timestamp: TimeOf(r.Timestamp), Key: r.Key, Value: r.Value, Headers: r.Headers,
	}
}

// detach copies r out of its batch, which a record that waits would otherwise keep alive.
func detach(r *kgo.Record, topicID TopicID) *Record {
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
	record := withoutCopying(r, topicID)
	record.Key, record.Value, record.Headers = clone(r.Key), clone(r.Value), nil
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
	for rest := *p; rest.batchSize() >= batchHeaderBytes; rest.batches = rest.batches[rest.batchSize():] {
		size += int64(rest.batchSize())
		offsets += int64(binary.BigEndian.Uint32(rest.batches[batchLastDeltaAt:])) + 1
	}
	return float64(size) / float64(max(offsets, 1))
}
