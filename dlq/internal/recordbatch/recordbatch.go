// Package recordbatch reads the headers of Kafka's record batches, without decompressing or decoding their records.
package recordbatch

import "encoding/binary"

// The positions of a header's fields.
const (
	lengthAt      = 8
	leaderEpochAt = 12
	magicAt       = 16
	attributesAt  = 21
	lastDeltaAt   = 23
	producerAt    = 43
	countAt       = 57
	headerBytes   = 61
)

// The bits of a header's attributes.
const (
	compressed    = 0x07
	transactional = 0x10
	control       = 0x20
)

// Batches is one partition's record batches, as a fetch returns them. Kafka may cut the last one short.
type Batches []byte

// First returns the first batch, or nil if it is not whole.
func (s Batches) First() Batch {
	if len(s) <= magicAt {
		return nil
	}
	size := leaderEpochAt + int(binary.BigEndian.Uint32(s[lengthAt:]))
	if size <= magicAt || size > len(s) {
		return nil
	}
	return Batch(s[:size])
}

// Rest returns what follows the first batch.
func (s Batches) Rest() Batches { return s[len(s.First()):] }

// From leaves out the batches that end before offset.
func (s Batches) From(offset int64) Batches {
	for s.First() != nil && s.First().LastOffset() < offset {
		s = s.Rest()
	}
	return s
}

// Batch is one whole record batch. Apart from FirstOffset and LastOffset, its fields may be read only if it HasHeader.
type Batch []byte

// HasHeader reports whether the batch is in the format of Kafka 0.11 and later.
func (b Batch) HasHeader() bool { return len(b) >= headerBytes && b[magicAt] == 2 }

// FirstOffset returns the offset with which the batch begins. In the older formats that is its last offset.
func (b Batch) FirstOffset() int64 { return int64(binary.BigEndian.Uint64(b)) }

// LastOffset returns the last offset that the batch covers.
func (b Batch) LastOffset() int64 {
	if !b.HasHeader() {
		return b.FirstOffset()
	}
	return b.FirstOffset() + int64(binary.BigEndian.Uint32(b[lastDeltaAt:]))
}

// LeaderEpoch returns the epoch of the leader that stored the batch.
func (b Batch) LeaderEpoch() int32 { return int32(binary.BigEndian.Uint32(b[leaderEpochAt:])) }

// ProducerID returns the ID of the producer that wrote the batch.
func (b Batch) ProducerID() int64 { return int64(binary.BigEndian.Uint64(b[producerAt:])) }

// Count returns how many records the batch holds.
func (b Batch) Count() uint32 { return binary.BigEndian.Uint32(b[countAt:]) }

// IsCompressed reports whether the records are compressed.
func (b Batch) IsCompressed() bool { return b.attributes()&compressed != 0 }

// IsTransactional reports whether the batch belongs to a transaction.
func (b Batch) IsTransactional() bool { return b.attributes()&transactional != 0 }

// IsControl reports whether the batch holds the marker that ends a transaction.
func (b Batch) IsControl() bool { return b.attributes()&control != 0 }

func (b Batch) attributes() uint16 { return binary.BigEndian.Uint16(b[attributesAt:]) }
