package dlq

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestOnlyTheLatestOwnersReportIsBelieved(t *testing.T) {
	const value = `{"v":1,"at":"2026-03-01T10:00:00Z","destinations":[{"name":"acme","state":"down","since":"2026-03-01T09:00:00Z"}]}`
	claim := Change{Kind: ClaimChange, Epoch: 5}
	report := func(epoch int64, value []byte) Change { return Change{Kind: ReportChange, Epoch: epoch, Value: value} }
	for _, tc := range []struct {
		name             string
		log              []Change
		believed, stored bool
	}{
		{"the owner's stands", []Change{claim, report(5, []byte(value))}, true, true},
		{"until it removes it", []Change{report(5, []byte(value)), report(5, nil)}, false, false},
		{"or another takes over", []Change{report(1, []byte(value)), claim}, false, true},
		{"a former owner's late one is ignored", []Change{claim, report(1, []byte(value))}, false, true},
		{"and so is its late removal", []Change{report(5, []byte(value)), report(1, nil)}, true, false},
		{"one that cannot be read says nothing", []Change{report(5, []byte(value)), report(5, []byte("x"))}, false, true},
	} {
		ledger := NewLedger()
		for _, c := range tc.log {
			ledger.Apply(c)
		}
		if believed := ledger.Report != nil; believed != tc.believed || ledger.ReportStored != tc.stored {
			t.Errorf("%s: believed %t, stored %t", tc.name, believed, ledger.ReportStored)
		}
	}
}

func TestADestinationsPauseIsItsOwnWhateverItsName(t *testing.T) {
	for _, name := range []string{"acme", "orders/1/51", "/", "!pause", "a b\n\x00é"} {
		ledger := NewLedger()
		for _, value := range [][]byte{[]byte(`{"v":1,"by":"ann@desk"}`), nil} {
			c, ok := decodeChange(&kgo.Record{Key: []byte("!pause/" + name), Value: value})
			ledger.Apply(c)
			_, paused := ledger.PausedDestinations[name]
			if !ok || !c.isAbout(Partition{"any", 3}) || paused != (value != nil) || ledger.Pause != nil {
				t.Errorf("%q with %q: read as %+v", name, value, c)
			}
		}
	}
}

func TestALostRangeKeepsWhoseRecordsAreMeant(t *testing.T) {
	written := DeadLetter{
		ID: Partition{"orders", 1}.At(51), LastOffset: 900,
		Reference: Reference{Reason: Lost, Destination: "a/\né", KeyHash: 255, Generation: 7, TopicID: TopicID{1}},
	}
	var read DeadLetter
	ok := read.decode(written.encode("orders"))
	if !ok || read.LastOffset != 900 || read.Reference.Destination != "a/\né" || read.Reference.KeyHash != 255 {
		t.Errorf("read %+v", read)
	}
}
