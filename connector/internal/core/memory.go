package core

import "reseek/dlq"

// pool is a budget for payloads in memory. Each use has its own, so that none can starve another.
type pool uint8

const (
	readPool   pool = iota // read from the source, in order
	sendPool               // sought to be sent
	aheadPool              // sought early, while an earlier record of the key is being sent
	savePool               // sought to be copied or dead-lettered
	flightPool             // in a request; concurrency bounds it, so that one which hangs takes nobody's room
	pools
)

// A partition's share of max_buffer_bytes is a quarter for the window. Each other pool is refilled when
// it is under a twenty-fourth: by a quarter to send, since a seek may decompress far more than it keeps, and by an eighth to save.
func (p *Partition) share() int64 {
	return p.in.settings.MaxBufferBytes / int64(max(len(p.in.partitions), 1))
}

func (p *Partition) seekBytes(toSave bool) int64 {
	if toSave {
		return max(p.share()/8, 1)
	}
	return max(p.share()/4, 1)
}

func (p *Partition) hasRoom(in pool) bool {
	if in == readPool {
		return p.buffered[in] <= p.share()/4
	}
	return p.buffered[in] <= p.share()/24
}

func (p *Partition) keep(e *entry, record *dlq.Record, in pool) {
	p.drop(e)
	e.record, e.pool = record, in
	p.buffered[in] += record.Size()
}

func (p *Partition) drop(e *entry) {
	if e.record != nil {
		p.buffered[e.pool] -= e.record.Size()
		e.record, p.changed = nil, true
	}
}

// release drops e's payload if a seek can bring it back and nothing is using it.
func (p *Partition) release(e *entry) {
	if !e.parked || e.copying || e.phase == sending || e.phase == deadLettering {
		return
	}
	p.drop(e)
	if e.phase == readyFirst || e.phase == readyRetry {
		p.move(e, due)
	}
}
