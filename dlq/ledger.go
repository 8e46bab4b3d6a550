package dlq

// Ledger folds a source partition's changes into its open references. It does no I/O.
type Ledger struct {
	Open map[int64]*Reference // by source offset
	// Stale has the offsets whose last record in the topic came from a fenced owner.
	// The present owner must overwrite them, before compaction makes them the truth.
	Stale map[int64]struct{}
	// Unreadable says what is wrong with each open reference in that state.
	Unreadable map[int64]error
	Claim      Claim // the latest valid one
	Epoch      int64 // the highest so far
}

// NewLedger returns an empty ledger.
func NewLedger() *Ledger {
	return &Ledger{
		Open: map[int64]*Reference{}, Stale: map[int64]struct{}{}, Unreadable: map[int64]error{}, Epoch: NoEpoch,
	}
}

// Apply takes in the next change.
//
// A stale change is ignored only while it is recent. Later, compaction may have removed the
// reference that it overwrote, and ignoring it too would lose the record. Believing it can only
// repeat one: every owner, stale or not, tombstones nothing that is unfinished.
func (l *Ledger) Apply(c Change) {
	stale := c.Epoch != NoEpoch && c.Epoch < l.Epoch
	l.Epoch = max(l.Epoch, c.Epoch)
	if c.Claim != nil {
		if !stale {
			l.Claim = *c.Claim
		}
		return
	}
	if stale {
		l.Stale[c.Offset] = struct{}{}
		if c.Recent {
			return
		}
	} else {
		delete(l.Stale, c.Offset)
	}
	delete(l.Unreadable, c.Offset)
	if c.Value == nil {
		delete(l.Open, c.Offset)
		return
	}
	ref, err := DecodeReference(c.Value)
	if err != nil {
		l.Unreadable[c.Offset] = err
	}
	l.Open[c.Offset] = &ref
}

// CopiesInUse returns a test for whether one of the ledger's references, as they are now, may point to a copy.
func (l *Ledger) CopiesInUse() func(CopyOf) bool {
	const anyEpoch = -1
	epochs := map[int64]int64{}
	for offset, ref := range l.Open {
		if ref.Copy != nil {
			epochs[offset] = ref.Copy.Epoch
		}
	}
	for offset := range l.Unreadable {
		epochs[offset] = anyEpoch
	}
	return func(c CopyOf) bool {
		epoch, ok := epochs[c.Offset]
		return ok && (epoch == anyEpoch || epoch == c.Copy.Epoch)
	}
}
