package dlq

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// Trail is a sample of the records that were read from a log. With it, [Trail.FindCut] can tell whether the log still has
// those records. Offsets and leader epochs cannot show that, because a restored broker uses both again.
// It is for reseek's own use.
//
// The sample has the first record and the last, and between them about one for each doubling of the distance from the last.
// The zero value is empty. A Trail is a value, and can be compared with ==.
type Trail struct {
	samples   string // oldest first, each of sampleBytes
	next      int64  // no committed record lies between the last sample and this offset
	timestamp Time   // of the last record, or 0
	reread    int64  // 1 more than the offset from which an owner has decided to read again, or 0
}

// sample identifies one record that was read.
type sample struct {
	offset      int64
	fingerprint uint32 // or fingerprintOfLostRecord
}

const (
	sampleBytes             = 12
	fingerprintOfLostRecord = 0
)

func fingerprint(r *Record) uint32 {
	input := binary.BigEndian.AppendUint32(make([]byte, 0, 32), uint32(r.LeaderEpoch))
	return max(uint32(xxhash.Sum64(r.AppendContent(input))), 1)
}

func (t Trail) len() int { return len(t.samples) / sampleBytes }

func (t Trail) sample(i int) sample {
	raw := []byte(t.samples[i*sampleBytes:][:sampleBytes])
	return sample{offset: int64(binary.BigEndian.Uint64(raw)), fingerprint: binary.BigEndian.Uint32(raw[8:])}
}

func (m sample) appendTo(b []byte) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(b, uint64(m.offset)), m.fingerprint)
}

// last returns the offset of the last sample, or -1.
func (t Trail) last() int64 {
	if t.samples == "" {
		return -1
	}
	return t.sample(t.len() - 1).offset
}

// Reaches reports whether the trail would show that the record at an offset is gone.
func (t Trail) Reaches(offset int64) bool { return offset <= t.last() }

// Extend returns the trail after reading the offsets from from up to next, which held the given committed records. It
// ignores the records that the trail already reaches, since a new owner reads some of those again.
func (t Trail) Extend(from, next int64, records []*Record) Trail {
	last := t.last()
	if len(records) == 0 || records[len(records)-1].ID.Offset <= last {
		if last >= 0 && from <= t.next {
			t.next = max(t.next, next)
		}
		return t
	}
	records = records[slices.IndexFunc(records, func(r *Record) bool { return r.ID.Offset > last }):]
	newest := records[len(records)-1]
	old := t.len()
	count := old + len(records)
	offsetOf := func(i int) int64 {
		if i < old {
			return t.sample(i).offset
		}
		return records[i-old].ID.Offset
	}
	samples := make([]byte, 0, 32*sampleBytes)
	for i := range count {
		switch {
		case i > 0 && i < count-1 && !keepsSample(offsetOf(i), offsetOf(i+1), newest.ID.Offset):
		case i < old:
			samples = t.sample(i).appendTo(samples)
		default:
			samples = sample{offset: offsetOf(i), fingerprint: fingerprint(records[i-old])}.appendTo(samples)
		}
	}
	return Trail{samples: string(samples), next: next, timestamp: newest.Timestamp, reread: t.reread}
}

// keepsSample reports whether offset is the last sample in its block. A block's size is the largest power of two within the
// distance from the newest record. As the log grows blocks only merge, so a sample that was dropped is never needed later.
func keepsSample(offset, following, newest int64) bool {
	blockBits := bits.Len64(uint64(newest-offset)) - 1
	return offset>>blockBits != following>>blockBits
}

// Below returns the part of the trail that lies below an offset.
func (t Trail) Below(offset int64) Trail {
	for t.last() >= offset {
		t.samples = t.samples[:len(t.samples)-sampleBytes]
		t.next = t.last() + 1
	}
	t.next = min(t.next, offset)
	if t.reread > offset {
		t.reread = 0
	}
	return t
}

// WithReread returns a trail in which FindCut will find a cut that resumes at or below an offset, whatever the log shows by
// then. An owner that has acted on a cut uses it to make the next owner act on the same cut.
func (t Trail) WithReread(offset int64) Trail {
	if t.reread == 0 || offset < t.reread {
		t.reread = offset + 1
	}
	return t
}

// WithCut returns a trail in which FindCut will find a cut that was found by other means: the
// log no longer has what it had at an offset. The timestamp is of the record that was there, or 0.
func (t Trail) WithCut(offset int64, timestamp Time) Trail {
	if !t.Reaches(offset) {
		t.timestamp = max(t.timestamp, timestamp)
		lost := sample{offset: offset, fingerprint: fingerprintOfLostRecord}
		t.samples = string(lost.appendTo([]byte(t.samples)))
		t.next = offset + 1
	}
	return t
}
