package simulation

import (
	"fmt"
	"slices"

	"reseek/config"
	"reseek/connector/internal/core"
	"reseek/connector/sink"
	"reseek/dlq"
)

// This file has destinations and backlogs: the faults that lead to them, and the checks on them.

const (
	sickDestination    = "d0"
	unknownDestination = "d2"
)

// routes is the table of destinations.
type routes struct {
	oneHost  bool
	lacksOne bool // unknownDestination, until the target is fixed
}

func (t routes) Hosts() int {
	if t.oneHost {
		return 1
	}
	return 3
}

func (t routes) Route(name string) config.Route {
	switch {
	case t.lacksOne && name == unknownDestination:
		return config.Route{Unknown: true}
	case t.oneHost:
		return config.Route{}
	}
	return config.Route{Host: name}
}

// addBacklogs shrinks the figures so that a few records lead to one, and gives half of the schedules destinations.
func (w *world) addBacklogs() {
	w.thresholds.Core.BacklogStep, w.thresholds.Core.MaxReferencesForCopies = choose(w, 1, 2, 5), 1000
	w.earlierRelease = w.oneIn(8)
	if w.oneIn(2) {
		return
	}
	w.settings.Destinations = config.Destinations{By: "{header.tenant}", OnUnknown: config.UnknownWait}
	w.hadDestinations = true
	w.keys = 1 + w.IntN(w.keys)
	w.routes = routes{oneHost: w.oneIn(2), lacksOne: w.oneIn(6)}
	noLogin := sink.Outcome{Result: sink.Unreachable, Scope: sink.Scope{Kind: sink.DestinationScope}}
	w.target.sickAs = choose(w, delivered, noLogin, noLogin, unavailable, timedOut, unreachable)
	if w.routes.oneHost && w.target.sickAs == unreachable {
		w.target.sickAs = noLogin
	}
}

func (w *world) hasDestinations() bool { return w.settings.Destinations.By != "" }

func (w *world) drawDestination() string {
	if !w.hasDestinations() || w.oneIn(30) {
		return ""
	}
	return choose(w, sickDestination, sickDestination, "d1", "d1", unknownDestination)
}

// destinationOf returns r's under the present settings.
func (w *world) destinationOf(r *record) string {
	if !w.hasDestinations() {
		return ""
	}
	return r.destination
}

// destinationIsStuck reports whether r can go nowhere until the target is fixed.
func (w *world) destinationIsStuck(r *record) bool {
	name := w.destinationOf(r)
	return w.target.isSick(name) || w.routes.Route(name).Unknown
}

func (t *target) isSick(destination string) bool {
	return destination == sickDestination && t.sickAs != delivered && !t.fixed
}

func (w *world) fixTarget() {
	w.target.fixed, w.routes.lacksOne = true, false
	for _, p := range w.processes {
		p.after(0, func() { p.dispatcher.SetRoutes(w.routes) })
	}
}

// mendSickDestination has backlogs drain while the other faults go on.
func (w *world) mendSickDestination() {
	w.logf("%s and the bad key are mended", sickDestination)
	w.target.sickAs, w.target.badKey = delivered, ""
}

func (w *world) pauseDestination() {
	if !w.hasDestinations() {
		return
	}
	var notice []byte
	if w.oneIn(2) {
		notice = []byte("{}")
	}
	for _, p := range w.partitions {
		p.append(dlq.Change{Kind: dlq.DestinationPauseChange, Destination: "d1", Epoch: dlq.NoEpoch, Value: notice})
	}
}

// removeDestinations restarts every instance without destinations.by.
func (w *world) removeDestinations() {
	if !w.hasDestinations() {
		return
	}
	for len(w.processes) > 0 {
		w.processes[0].die()
	}
	w.logf("destinations.by is removed")
	w.settings.Destinations = config.Destinations{}
	w.fixTarget()
	w.spawn()
}

func (p *partition) backlogs() []dlq.Backlog {
	open, err := p.view.Backlogs()
	if err != nil {
		p.w.broke("1/readable", "%v", err)
	}
	return open
}

func (r *record) asReference() *dlq.Reference {
	ref := dlq.Refer(&r.Record)
	ref.Destination = r.destination
	return &ref
}

// picks reports whether s means r. One that names no destination may have been made after they were removed.
func (w *world) picks(s dlq.Selector, r *record) bool {
	ref := r.asReference()
	if s.Destination == "" && !w.hasDestinations() {
		ref.Destination = ""
	}
	return s.Picks(ref)
}

func (p *partition) inBacklog(r *record) bool {
	return slices.ContainsFunc(p.openBacklogs, func(b dlq.Backlog) bool {
		return b.TopicID == r.TopicID && r.ID.Offset >= b.From && p.w.picks(b.Selector, r)
	})
}

// checkWaitsInBacklog is promise 1 for a record that the commit has passed, and that has no reference.
func (p *partition) checkWaitsInBacklog(r *record) bool {
	if !p.inBacklog(r) {
		return false
	}
	if p.commit != nil && !p.commit.Backlogs && !p.doubted {
		p.w.broke("3/earlier-release-stops", "%v is in a backlog, and an earlier release would take the commit", r)
	}
	if r.backloggedAt == 0 {
		r.backloggedAt = p.w.now
		p.w.tally["record in a backlog"]++
	}
	return true
}

// checkBacklogCopiedInTime runs as retention removes r.
func (p *partition) checkBacklogCopiedInTime(r *record) {
	w := p.w
	hadTime := r.backloggedAt != 0 && w.now.Sub(max(p.troubleAt, r.backloggedAt)) > w.topic.Retention/2
	if hadTime && w.settings.Retry.MaxRescueBytes >= 1<<20 && !p.done(r) && p.reference(r) == nil && !p.doubted && p.inBacklog(r) {
		w.broke("1/copied-in-time", "retention removes %v, which is in a backlog", r)
	}
}

// checkBacklogsCounted runs as an owner commits. What it tells the metrics must not be younger than what waits.
func (o *owner) checkBacklogsCounted() {
	p := o.partition
	if len(p.openBacklogs) == 0 || p.doubted || o.owner != o {
		return
	}
	census := o.core.Census()
	for _, r := range p.history {
		waits := r.backloggedAt != 0 && !r.removed && !p.done(r) && p.reference(r) == nil && p.inBacklog(r)
		if waits && (census.Backlogs == 0 || census.OldestUncopied == 0 || census.OldestUncopied > r.Timestamp) {
			p.w.broke("9/backlogs-counted", "%v is in a backlog, and the census is %+v", r, census)
		}
	}
}

func (o *owner) noteBacklogEvent(e *core.Event) {
	p, w := o.partition, o.w
	selector := dlq.Selector{Destination: e.Reference.Destination, KeyHash: e.Reference.KeyHash}
	w.logf("%v: event %d for the backlog of %v, from %d to %d", o.process, e.Kind, selector, e.ID.Offset, e.LastOffset)
	switch e.Kind {
	case core.BacklogOpened:
		if w.earlierRelease || w.topic.Compacts {
			w.broke("3/earlier-release-stops", "a backlog is opened beside an earlier release, or on a compacted topic")
		}
		w.tally[o.describeBacklog(selector)]++
	case core.BacklogEnded:
		w.tally["backlog ended"]++
	case core.BacklogDiscarded:
		for _, r := range p.history {
			inRange := r.TopicID == e.Reference.TopicID && e.ID.Offset <= r.ID.Offset && r.ID.Offset <= e.LastOffset
			if inRange && w.picks(selector, r) {
				r.mayBeDiscarded = true
			}
		}
	default:
	}
}

func (o *owner) describeBacklog(s dlq.Selector) string {
	outer := func(b dlq.Backlog) bool { return b.KeyHash == 0 && b.Destination == s.Destination }
	switch {
	case s.KeyHash == 0:
		return "backlog of a destination"
	case slices.ContainsFunc(o.partition.openBacklogs, outer):
		return "backlog within a backlog"
	}
	return "backlog of a key"
}

func (p *partition) discardBacklog(b dlq.Backlog) {
	if p.commit != nil && p.commit.TopicID == b.TopicID && p.commit.Offset > 0 {
		p.submit(dlq.Command{Action: dlq.DiscardBacklog, Backlog: b.Selector, TopicID: b.TopicID, Offset: p.commit.Offset - 1})
	}
}

// checkNotReopenedEarly runs as a redrive or replay is applied.
func (o *owner) checkNotReopenedEarly(c *dlq.Command) {
	p := o.partition
	r, _ := p.fateOf(c.Offset, c.Opens)
	if o.rightful() && !p.doubted && !r.removed && !p.done(r) && p.reference(r) == nil && p.inBacklog(r) {
		p.w.broke("3/key-order", "%v is sent by a command while it waits in a backlog", r)
	}
}

// scan reads a few records, or none.
func (o *owner) scan(scan *core.Scan) {
	if o.scanning {
		o.w.broke("7/one-scan", "%v is scanned twice at once", o.partition.id)
	}
	o.scanning = true
	part := o.partition
	o.ask(func() {
		switch offset := scan.At.Offset; {
		case scan.At.TopicID != part.topicID:
		case offset < part.start:
			scan.NoteLogStart(part.start)
		default:
			for end := min(offset+int64(o.w.IntN(20)), part.end()); offset < end; offset++ {
				if r := part.log[offset]; r != nil && !r.removed {
					scan.Add(&r.Record, o.w.destinationOf(r))
				}
				scan.Reach(offset+1, part.epochAt(offset))
			}
			if part.findCut(scan.Trail) != nil {
				scan.Distrust()
			}
		}
	}, func() {
		o.scanning = false
		o.core.ScanDone()
	})
}

// checkLoss looks at the dead letter for a range of a backlog.
func (o *owner) checkLoss(letter dlq.DeadLetter) {
	p, ref := o.partition, &letter.Reference
	selector := dlq.Selector{Destination: ref.Destination, KeyHash: ref.KeyHash}
	o.w.logf("dead letter %v to %d for %v", letter.ID, letter.LastOffset, selector)
	o.w.tally["backlog lost"]++
	for _, r := range p.history {
		inRange := r.ID.Offset >= letter.ID.Offset && (r.ID.Offset <= letter.LastOffset || ref.TopicID != p.topicID)
		if r.TopicID != ref.TopicID || !inRange || !o.w.picks(selector, r) {
			continue
		}
		if !r.removed && r.era == 0 && !r.readAgain {
			o.w.broke("1/lost-is-gone", "%v is called lost and is in the log", r)
		}
		r.namedLost = r.namedLost || r.removed
	}
}

// capExplainsWait is the limit of promise 2. Where backlogs can be used, only failing keys count towards the cap.
func (w *world) capExplainsWait(r *record, at *core.Partition) bool {
	selectable := w.hasDestinations() || w.settings.Ordering == config.OrderKey
	if w.earlierRelease || w.topic.Compacts || !selectable {
		return at.AtCap()
	}
	failing, own := map[string]bool{}, false
	note := func(p *partition, destination string, keyHash uint64, offset int64) {
		if keyHash != 0 && w.settings.Ordering == config.OrderKey {
			offset = 0
		}
		failing[fmt.Sprint(p.id, destination, keyHash, offset)] = true
		own = own || destination == w.destinationOf(r)
	}
	for _, p := range w.partitions {
		for offset, ref := range p.view.Open {
			stuck := w.target.isSick(ref.Destination) || w.routes.Route(ref.Destination).Unknown
			if ref.State != dlq.Waiting || stuck {
				note(p, ref.Destination, ref.KeyHash, offset)
			}
			if ref.State == dlq.Held { // each needs an operator of its own
				note(p, ref.Destination, 0, offset)
			}
		}
		for _, b := range p.openBacklogs {
			note(p, b.Destination, b.KeyHash, -1)
		}
	}
	return len(failing) >= w.settings.Retry.MaxReferences && (own || at.AtCap())
}
