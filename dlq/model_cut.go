package dlq

// Cut says where a log lost its end, as in a restore, and went on with other records. It is for reseek's own use.
type Cut struct {
	// Resume is where to read from so that no new record is skipped. Some old records may be read again.
	Resume int64
	// Likely is where the new records most likely begin. It is at or after Resume.
	Likely int64
}

// CutAt returns a cut whose offset is known exactly. It is for reseek's own use.
func CutAt(offset int64) Cut { return Cut{Resume: offset, Likely: offset} }

// Log is what [Trail.FindCut] needs to ask of a partition. It is for reseek's own use.
type Log interface {
	// First returns the first committed record whose offset is at least from and less than below. If there is none, it says why
	// there is none at from. The reason is Skipped only for a hole, such as compaction leaves.
	First(from, below int64) (*Record, Absence, error)
	Bounds() (start, end int64, err error)
	// OffsetAt returns the first offset that is stamped t or later, or the log's end.
	OffsetAt(t Time) (int64, error)
	// EpochEnd returns where a leader epoch ends, or -1 if it has not ended.
	EpochEnd(epoch int32) (int64, error)
	// MayBeRecreated reports whether the topic could have been recreated without its ID changing.
	MayBeRecreated() bool
}

// FindCut returns where log differs from the trail, or nil. That usually takes one read, of the last sampled record. A
// sampled record that is missing proves nothing, since the topic may have been compacted.
func (t Trail) FindCut(log Log) (*Cut, error) {
	found, err := t.compare(log)
	var cut *Cut
	if err == nil && found.gone >= 0 {
		cut, err = t.narrow(log, found)
	}
	switch {
	case err != nil, t.reread == 0:
	case cut == nil:
		cut = new(CutAt(t.reread - 1))
	default:
		cut.Resume = min(cut.Resume, t.reread-1)
	}
	return cut, err
}

// comparison gives the two bounds of a cut. A log loses only its end, so everything below a surviving record is intact.
type comparison struct {
	survivor    *Record // the highest sampled record that the log still has, or nil
	gone        int64   // the lowest offset that is known to have changed, or -1
	replacement *Record // the lowest record that is known to be new, or nil
}

func (t Trail) compare(log Log) (comparison, error) {
	found := comparison{gone: -1}
	if from := t.last() + 1; from > 0 && from < t.next { // these offsets held only transaction markers or aborted records
		r, _, err := log.First(from, t.next)
		if err != nil {
			return found, err
		}
		if r != nil {
			found.gone = r.ID.Offset
			found.replacement = r
		}
	}
	for i := t.len() - 1; i >= 0; i-- {
		m := t.sample(i)
		if m.fingerprint == fingerprintOfLostRecord {
			found.gone = m.offset
			continue
		}
		switch r, absence, err := log.First(m.offset, m.offset+1); {
		case err != nil, absence == BeforeStart:
			return found, err
		case r != nil && fingerprint(r) == m.fingerprint:
			found.survivor = r
			return found, nil
		case r != nil:
			found.gone = m.offset
			found.replacement = r
		case absence != Skipped:
			found.gone = m.offset
		}
	}
	return found, nil
}

// narrow finds the cut between its bounds, by two signs. New records have later timestamps than all that were read, unless
// producers choose their timestamps. And new records begin a leader epoch, unless the broker restarted without a new epoch.
func (t Trail) narrow(log Log, found comparison) (*Cut, error) {
	floor, end, err := log.Bounds()
	if err != nil {
		return nil, err
	}
	if found.survivor != nil {
		floor = max(floor, found.survivor.ID.Offset+1)
	} else if log.MayBeRecreated() {
		return new(CutAt(floor)), nil
	}
	firstNewer := end
	if t.timestamp != 0 {
		firstNewer, err = log.OffsetAt(t.timestamp + 1)
		if err != nil {
			return nil, err
		}
	}
	likely := max(floor, min(firstNewer, found.gone))
	if found.replacement != nil && found.replacement.Timestamp <= t.timestamp {
		likely = floor
	}
	if found.survivor == nil { // the records below the first sample may be from before the connector's start
		return &Cut{Resume: min(likely, max(floor, t.sample(0).offset)), Likely: likely}, nil
	}

	epochEnd, err := log.EpochEnd(found.survivor.LeaderEpoch)
	if err != nil {
		return nil, err
	}
	if floor <= epochEnd && epochEnd <= min(found.gone, firstNewer) {
		return &Cut{Resume: epochEnd, Likely: max(likely, epochEnd)}, nil
	}
	return &Cut{Resume: floor, Likely: likely}, nil
}
