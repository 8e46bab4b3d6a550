// Package workload makes the benchmark's records. A value carries all that is needed to verify
// it, because a batch has no headers for each record.
package workload

import (
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"math/rand/v2"
	"strconv"
	"time"
)

// Workload describes the records of one topic, which are numbered from 0 in the order produced.
type Workload struct {
	Records, Keys, Partitions int
	Size                      int  // of each value
	Incompressible            bool // padded with random bytes, and so not JSON
	Zstd                      bool // stored in compressed batches of 1 MiB
	LargeBatches              bool // stored in uncompressed batches of 1 MiB
	Tenants                   int  // if not 0, each record names one in a header
	Pile                      Pile // its records are counted in Records
}

// A value starts with this, the zeros replaced by hex digits. The checksum covers all that follows it.
const (
	valueStart          = `{"sum":"00000000","id":"00000000","sent":"0000000000000000","pad":"`
	valueEnd            = `"}`
	sumAt, idAt, sentAt = 8, 24, 42
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Key returns the number of a record's key. Keys come in no pattern, so some repeat at close range.
func (w Workload) Key(id int) int {
	draw := rand.NewPCG(uint64(id), 1).Uint64()
	if w.Pile.Records > 0 && w.Piled(id) {
		return w.Keys + int(draw%uint64(w.Pile.Keys))
	}
	return int(draw % uint64(w.Keys))
}

// AppendKey appends a record's key.
func (w Workload) AppendKey(to []byte, id int) []byte {
	return strconv.AppendInt(append(to, "key-"...), int64(w.Key(id)), 10)
}

// Partition returns where a record goes.
func (w Workload) Partition(id int) int32 { return int32(w.Key(id) % w.Partitions) }

// Value returns a record's value. Its latency is measured from sent, unless that is zero.
func (w Workload) Value(id int, sent time.Time) []byte {
	value := append(make([]byte, 0, w.Size+16), valueStart...)
	hex.Encode(value[idAt:], binary.BigEndian.AppendUint32(nil, uint32(id)))
	if !sent.IsZero() {
		hex.Encode(value[sentAt:], binary.BigEndian.AppendUint64(nil, uint64(sent.UnixNano())))
	}
	var noise [8]byte
	for random := rand.NewPCG(uint64(id), 2); len(value) < w.Size; {
		binary.BigEndian.PutUint64(noise[:], random.Uint64())
		if w.Incompressible {
			value = append(value, noise[:]...)
		} else {
			value = hex.AppendEncode(value, noise[:])
		}
	}
	value = append(value[:w.Size-len(valueEnd)], valueEnd...)
	writeSum(value[:len(valueStart)], value)
	return value
}

func writeSum(into, value []byte) {
	var sum [4]byte
	binary.BigEndian.PutUint32(sum[:], crc32.Checksum(value[sumAt+8:], castagnoli))
	hex.Encode(into[sumAt:], sum[:])
}

// Parse reads what Value wrote, and reports whether it is intact.
func (w Workload) Parse(value []byte) (id int, sent time.Time, intact bool) {
	if len(value) != w.Size {
		return 0, sent, false
	}
	var start [sumAt + 8]byte
	copy(start[:], valueStart)
	writeSum(start[:], value)
	if string(start[:]) != string(value[:len(start)]) {
		return 0, sent, false
	}
	number, idErr := strconv.ParseUint(string(value[idAt:idAt+8]), 16, 31)
	nanos, sentErr := strconv.ParseInt(string(value[sentAt:sentAt+16]), 16, 64)
	if nanos != 0 {
		sent = time.Unix(0, nanos)
	}
	return int(number), sent, idErr == nil && sentErr == nil && int(number) < w.Records
}
