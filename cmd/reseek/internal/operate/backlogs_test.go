package operate

import (
	"testing"

	"reseek/dlq"
)

func snapshotOfBacklogs(backlogs ...dlq.Backlog) *referenceSnapshot {
	ledger := dlq.NewLedger()
	for i, b := range backlogs {
		b.TopicID, b.DestinationBy = dlq.TopicID{1}, "{header.tenant}"
		ledger.Apply(dlq.Write{Backlog: &dlq.BacklogWrite{ID: dlq.BacklogID{Serial: int64(i)}, Backlog: &b}}.Change(orders, 0))
	}
	return &referenceSnapshot{ledgers: map[dlq.Partition]*dlq.Ledger{orders: ledger}, backlogs: map[dlq.Partition][]Backlog{orders: backlogsOf(orders, ledger)}}
}

func backlogOf(destination string, key []byte, from int64) dlq.Backlog {
	return dlq.Backlog{Selector: dlq.Selector{Destination: destination, KeyHash: dlq.HashKey(key)}, From: from}
}

func TestARecordIsFoundInTheFirstBacklogThatCoversIt(t *testing.T) {
	finder := backlogFinder{snapshot: snapshotOfBacklogs(
		backlogOf("acme", nil, 50), backlogOf("acme", []byte("ann"), 10), backlogOf("acme", []byte("bob"), 70), backlogOf("bolt", []byte("ann"), 20),
	)}
	for _, tc := range []struct {
		tenant, key string
		offset      int64
		from        string
	}{
		{"acme", "ann", 9, ""},
		{"acme", "ann", 10, "orders/0/10"},
		{"acme", "ann", 60, "orders/0/10"},
		{"acme", "bob", 49, ""},
		{"acme", "bob", 80, "orders/0/50"},
		{"bolt", "ann", 80, "orders/0/20"},
		{"bolt", "bob", 80, ""},
	} {
		found := finder.find(&dlq.Record{
			ID: orders.At(tc.offset), TopicID: dlq.TopicID{1}, Key: []byte(tc.key), Headers: []dlq.Header{{Key: "tenant", Value: []byte(tc.tenant)}},
		})
		if found == nil {
			found = &Backlog{}
		}
		if found.From != tc.from {
			t.Errorf("%+v is found in the backlog from %q", tc, found.From)
		}
	}
}

func TestDiscardOfAKeyEndsWhereItsDestinationsBacklogBegins(t *testing.T) {
	s := snapshotOfBacklogs(backlogOf("acme", []byte("ann"), 10), backlogOf("bolt", []byte("ann"), 20), backlogOf("acme", nil, 50))
	commits := map[dlq.Partition]dlq.Commit{orders: {Offset: 100, TopicID: dlq.TopicID{1}}}
	for name, tc := range map[string]struct {
		filter     Filter
		acme, bolt int64
	}{
		"the key alone, whose later records stay": {Filter{Key: []byte("ann")}, 49, 99},
		"with its destination":                    {Filter{}, 99, 99},
	} {
		plan := &Plan{ActionResult: ActionResult{Action: dlq.Discard}}
		plan.addBacklogs(s.pickBacklogs(&tc.filter), &tc.filter, commits)
		if acme, bolt := plan.Backlogs[0].LastOffset, plan.Backlogs[1].LastOffset; acme != tc.acme || bolt != tc.bolt {
			t.Errorf("%s: the discards end at %d and %d", name, acme, bolt)
		}
	}
}
