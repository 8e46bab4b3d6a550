package dlq

import "testing"

func TestLedgerFencing(t *testing.T) {
	claim := func(epoch int64) Change { return Change{Kind: ClaimChange, Epoch: epoch} }
	reference := func(epoch int64, recent bool) Change {
		return Change{Epoch: epoch, Recent: recent, Value: []byte(storedReference)}
	}
	tombstone := func(epoch int64, recent bool) Change { return Change{Epoch: epoch, Recent: recent} }
	for _, tc := range []struct {
		name        string
		log         []Change
		open, stale bool
	}{
		{"a write before the next claim stands", []Change{claim(1), reference(1, true), claim(5)}, true, false},
		{"one after it is ignored", []Change{claim(1), claim(5), reference(1, true)}, false, true},
		{"a late claim fences nobody", []Change{claim(5), claim(1), reference(5, true)}, true, false},
		{"a stale tombstone ends nothing", []Change{reference(5, false), tombstone(1, false)}, true, true},
		{"an old stale write may be all that compaction left", []Change{claim(5), reference(1, false)}, true, true},
		{"the owner's write repairs it", []Change{claim(5), reference(1, false), tombstone(5, false)}, false, false},
		{"a write by hand is never stale", []Change{reference(5, true), tombstone(NoEpoch, true)}, false, false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			ledger := NewLedger()
			for _, c := range tc.log {
				ledger.Apply(c)
			}
			if open, stale := len(ledger.Open) == 1, len(ledger.Stale) == 1; open != tc.open || stale != tc.stale {
				t.Errorf("open %t, stale %t", open, stale)
			}
		})
	}
}

func TestAnUnreadableReferenceKeepsItsCopies(t *testing.T) {
	ledger := NewLedger()
	ledger.Apply(Change{Offset: 5, Value: []byte(`{"v":2}`)})
	delete(ledger.Open, 5) // as an owner does when the source no longer has the record
	if inUse := ledger.CopiesInUse(); !inUse(CopyOf{Offset: 5, Copy: Copy{Epoch: 3}}) || inUse(CopyOf{Offset: 6}) {
		t.Error("the wrong copies count as in use")
	}
}
