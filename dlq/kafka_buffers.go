package dlq

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Record batches are decoded into buffers that are used again once the wanted records have been copied out. Decoding would
// otherwise make most of the garbage, and each collection visits every open reference.
const (
	// A smaller compressed batch gets a buffer of its own, since franz-go clears the whole of a buffer after each use.
	minPooledBytes = 16 << 10
	// Larger buffers are left to the collector, so that one huge batch does not keep its memory in use.
	maxPooledBytes   = 2 << 20
	maxPooledRecords = 8 << 10
)

// decodeBuffers implements [kgo.PoolDecompressBytes] and [kgo.PoolRecords].
type decodeBuffers struct{ bytes, records sync.Pool }

var decodePools = []kgo.Pool{&decodeBuffers{}}

func (b *decodeBuffers) GetDecompressBytes(compressed []byte, _ kgo.CompressionCodecType) []byte {
	if len(compressed) < minPooledBytes {
		return nil
	}
	return takeSlice[byte](&b.bytes)
}

func (b *decodeBuffers) PutDecompressBytes(buffer []byte) {
	if cap(buffer) >= minPooledBytes && cap(buffer) <= maxPooledBytes {
		b.bytes.Put(&buffer)
	}
}

func (b *decodeBuffers) GetRecords(int) []kgo.Record { return takeSlice[kgo.Record](&b.records) }

func (b *decodeBuffers) PutRecords(records []kgo.Record) {
	if cap(records) <= maxPooledRecords {
		b.records.Put(&records)
	}
}

func takeSlice[T any](pool *sync.Pool) []T {
	if slice, ok := pool.Get().(*[]T); ok {
		return (*slice)[:0]
	}
	return nil
}

// recycle lets later batches use the memory of records. Nothing may point into them afterwards.
func recycle(records []*kgo.Record) {
	for _, r := range records {
		r.Recycle()
	}
}
