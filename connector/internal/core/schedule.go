package core

import (
	"cmp"
	"math"
	"slices"

	"reseek/config"
	"reseek/dlq"
)

// schedule puts e, which waits for no other record, in the phase that its reference calls for.
func (p *Partition) schedule(e *entry) {
	switch {
	case e.State == dlq.Unreadable, p.commanded(e):
		p.move(e, held)
		p.release(e)
		p.block(e)
		p.recheckCommands()
	case e.missing != 0:
		p.finishMissing(e)
	case e.State == dlq.Held:
		p.move(e, held)
		p.release(e)
		p.block(e)
		if e.orphan && e.Copy == nil {
			p.wantCopy(e) // nothing else would find out that it is gone
		}
	case e.Reason != 0:
		p.deadLetter(e)
	case e.Null && p.in.settings.OnNull == config.NullSkip:
		p.finish(e)
	case p.in.now >= p.deadline(e):
		p.giveUp(e, dlq.Expired, config.DeadLetter)
	case e.State == dlq.Retrying && e.Next > p.in.now:
		p.rest(e)
	case p.exhausted(e):
		p.giveUp(e, dlq.Exhausted, p.in.settings.Retry.OnExhausted)
	case e.record == nil:
		p.move(e, due)
	default:
		if e.pool != readPool {
			p.keep(e, e.record, sendPool)
		}
		if e.State == dlq.Retrying {
			p.move(e, readyRetry)
		} else {
			p.move(e, readyFirst)
		}
	}
}

func (p *Partition) rest(e *entry) {
	e.Next = min(e.Next, p.deadline(e))
	p.move(e, backingOff)
	p.release(e)
	p.block(e)
	p.in.wakeAt(e.Next)
}

func (p *Partition) wakeDue() {
	if p.draining {
		return
	}
	p.judge()
	p.checkLinger()
	for e := p.first(backingOff); e != nil; e = p.first(backingOff) {
		if e.Next > p.in.now {
			p.in.wakeAt(e.Next)
			return
		}
		p.schedule(e)
	}
}

// deadline returns when e becomes too old to deliver.
func (p *Partition) deadline(e *entry) dlq.Time {
	deadline := dlq.Time(math.MaxInt64)
	if p.pausedSince != 0 {
		return deadline
	}
	// An operator who sends an old record again knows its age.
	if ttl := p.in.settings.TTL; ttl > 0 && e.Generation == 0 && e.Timestamp > 0 && e.Timestamp < math.MaxInt64/2 {
		deadline = e.Timestamp.Add(ttl)
	}
	// A waiting record always gets one try, however long it was kept from it.
	if maxAge := p.in.settings.Retry.MaxAge; maxAge > 0 && e.State == dlq.Retrying {
		deadline = min(deadline, e.Opened.Add(maxAge))
	}
	return deadline
}

// expireReady ends the records that grew too old while an outage or a limit kept them from being sent.
func (p *Partition) expireReady() {
	if p.in.settings.TTL == 0 && p.in.settings.Retry.MaxAge == 0 {
		return
	}
	for _, e := range slices.AppendSeq(slices.Collect(p.heaps[readyFirst].all()), p.heaps[readyRetry].all()) {
		if p.in.now >= p.deadline(e) {
			p.schedule(e)
		}
	}
}

// maxEndings bounds the retries that a crash would repeat while Kafka takes no writes.
const maxEndings = 4096

func (p *Partition) maySend() bool {
	return !p.draining && p.pausedSince == 0 && len(p.writes.endings) < maxEndings
}

// ready returns the next entry of a ready phase that is not too old.
func (p *Partition) ready(in phase) *entry {
	e := p.first(in)
	for ; e != nil && p.in.now >= p.deadline(e); e = p.first(in) {
		p.schedule(e)
	}
	return e
}

// pick returns the entry to send next while the target is up, or nil.
func (p *Partition) pick() *entry {
	if !p.maySend() {
		return nil
	}
	var again *entry
	if p.in.mayRetry() {
		again = p.ready(readyRetry)
	}
	fresh := p.ready(readyFirst)
	if fresh != nil && (p.mustWait(fresh) || !p.ripe(fresh)) {
		fresh = nil
	}
	if fresh == nil || again != nil && p.retryNext {
		p.retryNext = false
		return again
	}
	p.retryNext = true
	return fresh
}

// mustWait reports whether a first try is held back by the cap or by the commit.
func (p *Partition) mustWait(e *entry) bool { return p.capped(e) || p.tooFarAhead(e) }

// pickProbe returns an entry with which to ask whether the target is back, or nil.
func (p *Partition) pickProbe() *entry {
	target := &p.in.target
	if !p.maySend() {
		return nil
	}
	if e := p.ready(readyRetry); e != nil && p.in.mayRetry() && target.probeDue(p.in.now, true) {
		return e
	}
	oldest := p.ready(readyFirst)
	if oldest == nil || p.capped(oldest) || !target.probeDue(p.in.now, false) {
		return nil
	}
	if !target.looksAhead() {
		return oldest
	}
	newest := slices.MaxFunc(p.heaps[readyFirst].slots, func(a, b slot) int { return cmp.Compare(a.rank, b.rank) }).entry
	if p.capped(newest) || p.in.now >= p.deadline(newest) {
		return oldest
	}
	return newest
}
