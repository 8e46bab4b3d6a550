package core

import "reseek/config"

// This file applies the cap, retry.max_references. Where backlogs can be used, reaching the cap gives a backlog to each key
// or destination that has many references, and only failing records can make a partition stop. Elsewhere, any references can.

// AllowBacklogs says whether every member of the group knows of backlogs.
func (in *Instance) AllowBacklogs(allowed bool) { in.backlogsAllowed = allowed }

// usesBacklogs is false for a source that may be compacted, where a null value must be copied as soon as it waits.
func (p *Partition) usesBacklogs() bool {
	selectable := p.instance.hasDestinations || p.instance.settings.Ordering == config.OrderKey
	return p.instance.backlogsAllowed && selectable && !p.source.Compacts && !p.source.Unknown
}

func (in *Instance) referenceCap() int { return in.settings.Retry.MaxReferences }

// maxReferencesForCopies is how many references the instance may reach by copying records out of backlogs. Copying is limited
// mainly by retry.max_rescue_bytes.
func (in *Instance) maxReferencesForCopies() int {
	return max(2*in.referenceCap(), in.thresholds.MaxReferencesForCopies)
}

// overShareOfCap reports whether the instance's references have reached the cap, and the partition has at least an equal
// share.
func (p *Partition) overShareOfCap() bool {
	limit := p.instance.referenceCap()
	return p.instance.references >= limit && len(p.references) >= max(limit/len(p.instance.partitions), 1)
}

// AtCap reports whether the partition waits because too many references are open.
func (p *Partition) AtCap() bool {
	in, limit := p.instance, p.instance.referenceCap()
	switch {
	case in.references < limit && in.backlogs < limit:
		return false
	case !p.usesBacklogs(), in.references >= in.maxReferencesForCopies()+limit:
		return p.overShareOfCap()
	case !in.hasDestinations:
		return p.streams[0].atCap()
	}
	// Each destination stops at its own share of the cap. The whole partition stops only if the total keeps growing
	// regardless. Every request in flight can fail at once, so the total may overshoot by that many.
	inFlight := in.settings.Concurrency * max(in.settings.Batch().MaxRecords, 1)
	tooMany := max(in.failing, in.backlogs) > 2*limit+inFlight || in.referringStreams > limit+inFlight
	return tooMany && len(p.references)+len(p.backlogs.open) > 0
}

// atCap reports whether the instance's failing records or backlogs have reached the cap, and s has at least an equal share.
func (s *Stream) atCap() bool {
	in := s.partition.instance
	if max(in.failing, in.backlogs) < in.referenceCap() {
		return false
	}
	share := max(in.referenceCap()/max(len(in.partitions), in.failingStreams), 1)
	return max(s.failing, len(s.keyBacklogs)) >= share
}

// blockedByCap reports whether the cap keeps e from being sent or getting a reference. It never blocks a record below a
// reference, because the reference may be waiting behind that record. Nor does it block the last records of an old log,
// because no backlog advances until they are finished.
func (p *Partition) blockedByCap(e *entry) bool {
	if e.hasReference || p.newLog != nil {
		return false
	}
	if e.offset > p.highestReferenced && p.AtCap() {
		return true
	}
	// A destination stops at its share by getting a backlog. Records with no destination cannot get one, so blocking them
	// would only fill the window.
	return e.stream.name != "" && e.stream.atCap() && e.offset > e.stream.highestStarted && p.mayOpenBacklog()
}

// lacksRoomFor reports whether the cap leaves no room for an optional reference to e: one that no other record needs, and
// that a backlog could not replace.
func (p *Partition) lacksRoomFor(e *entry) bool {
	return e.offset > p.highestReferenced && p.overShareOfCap()
}

// lacksRoomToReopen reports whether a redrive or replay must wait. A backlog can keep the references at the cap for days, and
// far above it while its records are copied. So while there are backlogs, redrives and replays get half a cap of their own.
func (p *Partition) lacksRoomToReopen() bool {
	return p.AtCap() || p.overShareOfCap() && (p.instance.backlogs == 0 || 2*p.instance.reopened >= p.instance.referenceCap())
}

// countReopened adds e to the count of redrives and replays, or takes it off, if it is one.
func (p *Partition) countReopened(e *entry, delta int) {
	if e.Place > 0 {
		p.reopened += delta
		p.instance.reopened += delta
	}
}

// deservesBacklog reports whether the cap calls for a backlog for a key or destination with this many references. Those with
// few get one only an eighth beyond the cap, so that a brief failure opens no backlog.
func (in *Instance) deservesBacklog(references int) bool {
	limit := in.referenceCap()
	return in.references >= limit+limit/8 || in.references >= limit && references > int(in.thresholds.LongQueue)
}

// RoomForWindow reports whether every record in the window could get a reference without reaching the cap.
func (p *Partition) RoomForWindow() bool {
	return p.instance.references+p.window.uncommittable < p.instance.referenceCap()
}
