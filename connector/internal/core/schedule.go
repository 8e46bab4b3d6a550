package core

import (
	"math"
	"slices"

	"reseek/config"
	"reseek/dlq"
)

// schedule decides what happens next to e, which waits for no other record, and puts it in that phase. It runs when e becomes
// the head of its queue, after each try, when its backoff ends and when its payload arrives.
func (p *Partition) schedule(e *entry) {
	switch {
	case e.State == dlq.Unreadable, p.awaitsCommand(e):
		p.move(e, held)
		p.unloadPayload(e)
		p.unloadRecordsBehind(e)
		p.recheckCommands()
	case e.missing != 0:
		p.finishMissing(e)
	case e.State == dlq.Held:
		p.move(e, held)
		p.unloadPayload(e)
		p.unloadRecordsBehind(e)
		if e.ofOldLog && e.Copy == nil {
			p.requestCopy(e) // the seek for the copy is the only way to find out that it is gone
		}
	case e.Reason != 0:
		p.deadLetter(e)
	case e.Null && p.instance.settings.OnNull == config.NullSkip:
		p.finishAs(e, dlq.OutcomeFiltered)
	case p.instance.now >= p.deadline(e):
		p.giveUp(e, dlq.Expired, config.DeadLetter)
	case e.State == dlq.Retrying && e.Next > p.instance.now:
		p.backOff(e)
	case p.exhausted(e):
		p.giveUp(e, dlq.Exhausted, p.instance.settings.Retry.OnExhausted)
	case e.record == nil:
		p.awaitPayload(e)
	default:
		if e.pool != readPool {
			p.keepPayload(e, e.record, sendPool)
		}
		if e.State == dlq.Retrying && !p.returnsToItsTurn(e) {
			p.move(e, readyRetry)
		} else {
			p.move(e, readyFirst)
		}
	}
}

// returnsToItsTurn reports whether e is a probe that a congested target refused, and so can be sent again in offset order. If
// it finished far ahead of its neighbours, a drain would have to give a reference to each record in between.
func (p *Partition) returnsToItsTurn(e *entry) bool {
	return e.probed && !e.hasReference && p.instance.settings.Retry.MaxAge == 0
}

func (p *Partition) backOff(e *entry) {
	e.Next = min(e.Next, p.deadline(e))
	p.move(e, backingOff)
	p.unloadPayload(e)
	p.unloadRecordsBehind(e)
	p.instance.WakeAt(e.Next)
}

// scheduleDue schedules the records whose backoff has ended.
func (p *Partition) scheduleDue() {
	if p.draining {
		return
	}
	for e := p.firstInPhase(backingOff); e != nil; e = p.firstInPhase(backingOff) {
		if e.Next > p.instance.now {
			p.instance.WakeAt(e.Next)
			return
		}
		p.schedule(e)
	}
}

// deadline returns when e becomes too old to deliver.
func (p *Partition) deadline(e *entry) dlq.Time {
	deadline := dlq.Time(math.MaxInt64)
	if p.pausedSince != 0 || e.stream.pausedSince != 0 {
		return deadline
	}
	// An operator who sends an old record again knows its age.
	if ttl := p.instance.settings.TTL; ttl > 0 && e.Generation == 0 && e.Timestamp > 0 && e.Timestamp < math.MaxInt64/2 {
		deadline = e.Timestamp.Add(ttl)
	}
	// A waiting record always gets one try, however long it was kept from it.
	if maxAge := p.instance.settings.Retry.MaxAge; maxAge > 0 && e.State == dlq.Retrying {
		deadline = min(deadline, e.Opened.Add(maxAge))
	}
	return deadline
}

// expireReady ends the records that grew too old while an outage or a limit kept them from being sent.
func (p *Partition) expireReady() {
	p.expire(func(s *Stream) (first, retry *entryHeap) { return &s.readyFirst, &s.readyRetry })
}

// expireDeferred is expireReady for deferred records. It runs less often, because there can be far more of them.
func (p *Partition) expireDeferred() {
	p.expire(func(s *Stream) (first, retry *entryHeap) { return &s.deferredFirst, &s.deferredRetry })
}

func (p *Partition) expire(heapsOf func(*Stream) (first, retry *entryHeap)) {
	if p.instance.settings.TTL == 0 && p.instance.settings.Retry.MaxAge == 0 {
		return
	}
	for _, s := range p.streams {
		first, retry := heapsOf(s)
		for _, e := range slices.AppendSeq(slices.Collect(first.all()), retry.all()) {
			if p.instance.now >= p.deadline(e) {
				p.schedule(e)
			}
		}
	}
}
