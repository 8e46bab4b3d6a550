package core

import (
	"time"

	"reseek/dlq"
)

// progressInterval is the time between checks of how far the commit is behind the deliveries.
const progressInterval = time.Second

// progress keeps the commit close behind the deliveries, because a crash repeats all that lies between.
//
// A record is overtaken once a later one has finished. If it was overtaken before the previous check and is stuck, it gets a
// reference. If its key is merely behind, the other keys wait for it, and it gets a reference only if that does not help. If
// the commit stays behind for all the remembered checks, as when Kafka takes no writes, no further first tries are sent.
type progress struct {
	finishedInOrder  int64    // the highest offset that finished as neither a probe nor a reference
	finishedAtChecks [5]int64 // finishedInOrder as it was at the last checks, latest first
	lagging          int64    // keys that are ahead wait until the window has passed this offset
	committed        int64
	nextCheck        dlq.Time
}

func newProgress(committed int64, now dlq.Time) progress {
	return progress{
		finishedInOrder: -1, finishedAtChecks: [...]int64{-1, -1, -1, -1, -1}, lagging: -1,
		committed: committed, nextCheck: now.Add(progressInterval),
	}
}

func (p *Partition) progressCheckDue() bool {
	wait := p.progress.nextCheck.Sub(p.instance.now)
	return wait <= 0 || wait > progressInterval // the latter if the clock was set back
}

// startProgressCheck remembers how far the deliveries have got, and sets the time of the next check.
func (p *Partition) startProgressCheck() {
	progress := &p.progress
	progress.nextCheck = p.instance.now.Add(progressInterval)
	p.progressChecks++
	copy(progress.finishedAtChecks[1:], progress.finishedAtChecks[:])
	progress.finishedAtChecks[0] = progress.finishedInOrder
	progress.lagging = -1
}

// keepCommitClose deals with each overtaken record that still holds the commit back, as [progress] describes.
func (p *Partition) keepCommitClose() {
	progress := &p.progress
	for _, e := range p.window.unreferenced(progress.finishedAtChecks[1]) {
		head := p.headOf(e)
		stuck := head.hasReference || (head.phase == sending || head.phase == deadLettering) && p.progressChecks-head.phaseSince > 1
		// With destinations, the others wait only for a record that is ready and whose destination is keeping up.
		delayed := p.instance.hasDestinations && (head.phase != readyFirst || e.stream.delay() != NotDelayed)
		switch {
		case e.phase == finished:
		case stuck || delayed || e.offset <= progress.finishedAtChecks[3]:
			goesToBacklog := p.requestBacklog(e)
			if !goesToBacklog {
				p.openReferenceAndUnload(e)
			}
		case head.State == dlq.Waiting: // a head that a congested target refused would go no sooner if the others waited
			progress.lagging = e.offset
		}
	}
}

// tooFarAhead reports whether e must wait for the commit to catch up.
func (p *Partition) tooFarAhead(e *entry) bool {
	progress := &p.progress
	if e.hasReference || e.ofOldLog || e.offset < progress.finishedInOrder {
		return false
	}
	return progress.committed <= progress.finishedAtChecks[len(progress.finishedAtChecks)-1] || p.Commit().Offset <= progress.lagging
}
