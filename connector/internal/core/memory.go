package core

import (
	"time"

	"reseek/dlq"
)

// pool is a budget for payloads in memory. Each use has its own, so that none can starve another.
type pool uint8

const (
	readPool   pool = iota // read from the source, in order
	sendPool               // sought to be sent
	aheadPool              // sought early, while an earlier record of the key is being sent
	savePool               // sought to be copied or dead-lettered
	nextPool               // the next record of a delayed destination, kept so that it can be sent as soon as the destination can take it
	flightPool             // in a request; see waitsForMemory
	pools
)

// memoryShare is a partition's part of max_buffer_bytes. A quarter is for the window, and a quarter for the chunk that waits
// to enter the window. Each other pool is refilled when it has less than a twenty-fourth. A seek for records to send brings
// up to a quarter, since it may decompress far more than it keeps. A seek for records to copy or dead-letter brings up to an
// eighth.
type memoryShare struct {
	assured int64 // the partition always has this much
	extra   int64 // and this much more while it is busy
}

func (s memoryShare) total() int64 { return s.assured + s.extra }

// SetMemoryShare gives the partition its part of the instance's memory. If it holds more, the excess is freed as records
// finish.
func (p *Partition) SetMemoryShare(assured, extra int64) {
	p.changed = p.changed || assured+extra > p.memory.total()
	p.memory = memoryShare{assured, extra}
}

// HeldBytes returns the size of the payloads that the partition holds or has asked for, other than those in flight.
func (p *Partition) HeldBytes() int64 {
	held := p.buffered[readPool] + p.buffered[sendPool] + p.buffered[aheadPool] + p.buffered[savePool] + p.buffered[nextPool]
	if p.reading {
		held += p.askedBytes
	} else if len(p.chunk.Records) > 0 {
		held += p.chunkBytes
	}
	if p.sought != nil {
		held += p.sought.maxBytes
	}
	return held
}

// WantsMemory reports whether the partition could use more than its assured share.
func (p *Partition) WantsMemory() bool {
	read := p.buffered[readPool] + p.buffered[flightPool]
	if len(p.chunk.Records) > 0 {
		read += p.chunkBytes
	}
	return read > p.memory.assured/8 || p.sought != nil || p.hasDue() || p.hasToSave()
}

// readBytes returns how many bytes to ask the reader for. A read at the end of the log can stay open for hours, so it uses
// the extra share only as far as the last chunk needed it.
func (p *Partition) readBytes() int64 {
	return p.memory.assured/4 + min(p.memory.extra/4, 2*p.chunkBytes)
}

// LoanTime is how long a partition may keep a chunk that is too large for its share of memory. Package partition lends the
// memory for such a chunk, to a few partitions at a time. A loan ends with the next Read or after this time, so a stuck
// partition holds up the others no longer than that.
const LoanTime = 2 * time.Second

func (p *Partition) chunkRoom() int64 { return p.memory.total() / 2 }

func (p *Partition) loanIsOver() bool { return p.instance.now.Sub(p.chunkAt).Abs() >= LoanTime }

// waitsForMemory reports whether the next read must wait for earlier payloads to leave memory. Payloads in flight count too,
// but for no longer than LoanTime, since requests that hang must not hold up other keys.
func (p *Partition) waitsForMemory() bool {
	if p.chunkBytes > p.chunkRoom() && p.WindowFull() {
		return true
	}
	inFlight := max(p.buffered[flightPool]-p.slowBytes, 0)
	return p.buffered[readPool]+inFlight > p.memory.total() && !p.loanIsOver()
}

// expireLoan removes an oversized chunk from memory once LoanTime is over. The chunk is read again when the window has room.
// Payloads that are in flight by then stop counting in waitsForMemory.
func (p *Partition) expireLoan() {
	p.slowBytes = min(p.slowBytes, p.buffered[flightPool])
	if p.reading || !p.loanIsOver() {
		return
	}
	p.slowBytes = p.buffered[flightPool]
	if len(p.chunk.Records) > 0 && p.chunkBytes > p.chunkRoom() {
		p.chunk = Chunk{}
	}
	p.changed = p.changed || len(p.chunk.Records) == 0 && !p.waitsForMemory()
}

func (p *Partition) seekBytes(toSave bool) int64 {
	if toSave {
		return max(p.memory.total()/8, 1)
	}
	return max(p.memory.total()/4, 1)
}

func (p *Partition) hasRoom(in pool) bool {
	if in == readPool {
		return p.buffered[in] <= p.memory.total()/4
	}
	return p.buffered[in] <= p.memory.total()/24
}

// keepPayload gives e a payload, and counts it against a pool.
func (p *Partition) keepPayload(e *entry, record *dlq.Record, in pool) {
	p.clearPayload(e)
	e.record, e.pool = record, in
	p.countPayload(e, record.Size())
}

func (p *Partition) countPayload(e *entry, bytes int64) {
	p.buffered[e.pool] += bytes
	if e.pool == readPool {
		e.stream.windowBytes += bytes
	}
}

// clearPayload removes e's payload from memory, even if it cannot be read again. See also unloadPayload.
func (p *Partition) clearPayload(e *entry) {
	if e.record != nil {
		p.countPayload(e, -e.record.Size())
		e.record = nil
		p.changed = true
	}
}

// unloadPayload removes e's payload from memory if a seek can bring it back and nothing is using it.
func (p *Partition) unloadPayload(e *entry) {
	if !e.hasReference || e.copying || e.phase == sending || e.phase == deadLettering {
		return
	}
	p.clearPayload(e)
	if e.phase == readyFirst || e.phase == readyRetry {
		p.awaitPayload(e)
	}
}
