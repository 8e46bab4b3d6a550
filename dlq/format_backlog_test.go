package dlq

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const storedBacklog = `{"v":2,"destination":"acme","key_hash":"00000000000000ff","from":51,"through":900,"opened":"2026-03-01T10:00:00Z",` +
	`"timestamp":1772359199000,"topic_id":"AQIAAAAAAAAAAAAAAAAAAA","leader_epoch":4,"destination_by":"{header.tenant}","ordering":"key"}`

func TestBacklogFormat(t *testing.T) {
	want := Backlog{
		Selector: Selector{Destination: "acme", KeyHash: 255}, From: 51, Through: 900, Opened: 1772359200000, Timestamp: 1772359199000,
		TopicID: TopicID{1, 2}, LeaderEpoch: 4, DestinationBy: "{header.tenant}", Ordering: "key",
	}
	if got := string(want.encode()); got != storedBacklog {
		t.Errorf("\n got %s\nwant %s", got, storedBacklog)
	}
	got, err := decodeBacklog([]byte(storedBacklog))
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestWhatABacklogCovers(t *testing.T) {
	ofKey := Backlog{Selector: Selector{Destination: "acme", KeyHash: 7}, From: 10, Through: 12, TopicID: TopicID{1}}
	ofAll := Backlog{Selector: Selector{Destination: "acme"}, From: 10, Through: 12, TopicID: TopicID{1}}
	for _, tc := range []struct {
		name         string
		offset       int64
		ref          Reference
		byKey, byAll bool
	}{
		{"its first record", 10, Reference{Destination: "acme", KeyHash: 7, TopicID: TopicID{1}}, true, true},
		{"one that came after it was written", 99, Reference{Destination: "acme", KeyHash: 7, TopicID: TopicID{1}}, true, true},
		{"an earlier one", 9, Reference{Destination: "acme", KeyHash: 7, TopicID: TopicID{1}}, false, false},
		{"a null key", 10, Reference{Destination: "acme", TopicID: TopicID{1}}, false, true},
		{"the key in another destination", 10, Reference{Destination: "zeta", KeyHash: 7, TopicID: TopicID{1}}, false, false},
		{"a recreated topic", 10, Reference{Destination: "acme", KeyHash: 7, TopicID: TopicID{2}}, false, false},
	} {
		if byKey, byAll := ofKey.Covers(tc.offset, &tc.ref), ofAll.Covers(tc.offset, &tc.ref); byKey != tc.byKey || byAll != tc.byAll {
			t.Errorf("%s: the key's says %t, the destination's %t", tc.name, byKey, byAll)
		}
	}
}

func TestLedgerOfBacklogs(t *testing.T) {
	claim := func(epoch int64) Change { return Change{Kind: ClaimChange, Epoch: epoch} }
	write := func(writer int64, id BacklogID, backlog *Backlog) Change {
		c := Write{Backlog: &BacklogWrite{ID: id, Backlog: backlog}}.Change(Partition{}, writer)
		c.Recent = true
		return c
	}
	open := func(epoch, serial int64, name string, from int64) Change {
		return write(epoch, BacklogID{serial, epoch}, &Backlog{Selector: Selector{Destination: name}, From: from, TopicID: TopicID{1}})
	}
	end := func(writer, epoch, serial int64) Change { return write(writer, BacklogID{serial, epoch}, nil) }
	old := func(c Change) Change {
		c.Recent = false
		return c
	}
	for _, tc := range []struct {
		name       string
		log        []Change
		open, keys string
	}{
		{"the last write stands", []Change{open(1, 0, "a", 0), open(1, 1, "b", 5), open(1, 0, "a", 9)}, "a@9 b@5", "[{0 1} {1 1}]"},
		{"a tombstone ends it", []Change{open(1, 0, "a", 3), end(1, 1, 0)}, "", "[]"},
		{"the highest epoch wins", []Change{open(1, 7, "a", 3), open(5, 0, "a", 9)}, "a@9", "[{7 1} {0 5}]"},
		{"a new owner removes the old key", []Change{open(1, 0, "a", 3), open(5, 0, "a", 3), end(5, 1, 0)}, "a@3", "[{0 5}]"},
		{"a late tombstone ends nothing", []Change{open(1, 0, "a", 3), claim(5), end(1, 1, 0)}, "a@3", "[{0 1}]"},
		{"nor, once old, the successor's", []Change{open(1, 0, "a", 3), open(5, 0, "a", 3), old(end(1, 1, 0))}, "a@3", "[{0 5}]"},
		{"a late write moves nothing", []Change{open(1, 0, "a", 3), claim(5), open(1, 0, "a", 9)}, "a@3", "[{0 1}]"},
		{"nor opens one, but its key is to be removed", []Change{claim(5), open(1, 0, "a", 9)}, "", "[{0 1}]"},
		{"an old stale write may be all that compaction left", []Change{claim(5), old(open(1, 0, "a", 9))}, "a@9", "[{0 1}]"},
		{"but yields to its successor's", []Change{open(5, 0, "a", 3), old(open(1, 0, "a", 9))}, "a@3", "[{0 1} {0 5}]"},
		{"a tombstone by hand is honoured", []Change{open(5, 0, "a", 3), end(NoEpoch, 5, 0)}, "", "[]"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			ledger := NewLedger()
			for _, c := range tc.log {
				ledger.Apply(c)
			}
			backlogs, err := ledger.Backlogs()
			var got []string
			for _, b := range backlogs {
				got = append(got, fmt.Sprint(b.Destination, "@", b.From))
			}
			if keys := fmt.Sprint(ledger.BacklogIDs()); err != nil || strings.Join(got, " ") != tc.open || keys != tc.keys {
				t.Errorf("open %q, keys %s, error %v", got, keys, err)
			}
		})
	}
}

func TestAnUnreadableBacklogIsNamedAndNotQuoted(t *testing.T) {
	for value, problem := range map[string]string{
		`secret payload`:      "not the JSON",
		``:                    "not the JSON",
		`{"v":3,"from":"x"}`:  "version 3",
		`{"v":2,"from":true}`: "not the JSON",
		strings.Replace(storedBacklog, `"from":51,`, ``, 1):                                          "lacks",
		strings.Replace(storedBacklog, `"from":51`, `"from":-1`, 1):                                  "lacks",
		strings.Replace(storedBacklog, `"destination":"acme","key_hash":"00000000000000ff",`, ``, 1): "neither",
	} {
		ledger := NewLedger()
		ledger.Apply(Change{Kind: BacklogChange, Offset: 1, Number: 5, Value: []byte(storedBacklog)})
		bad := Change{Kind: BacklogChange, Source: Partition{"orders", 1}, Offset: 2, Number: 5, Value: []byte(value)}
		ledger.Apply(bad)
		open, err := ledger.Backlogs()
		text := fmt.Sprint(err)
		if len(open) != 1 || !strings.Contains(text, "!backlog/orders/1/2/5") || !strings.Contains(text, problem) || strings.Contains(text, "secret") {
			t.Errorf("%s: got %d open and %v, want %q", value, len(open), err, problem)
		}
		bad.Value = nil
		ledger.Apply(bad)
		if _, err := ledger.Backlogs(); err != nil {
			t.Errorf("%s: after its tombstone: %v", value, err)
		}
	}
}

func FuzzDecodeBacklog(f *testing.F) {
	f.Add([]byte(storedBacklog))
	f.Add([]byte(strings.Replace(storedBacklog, "acme", `a/\u0000\n\"é`, 1)))
	f.Fuzz(func(t *testing.T, value []byte) {
		first, err := decodeBacklog(value)
		if err != nil {
			return
		}
		line := first.encode()
		if second, err := decodeBacklog(line); err != nil || second != first || strings.ContainsAny(string(line), "\r\n") {
			t.Errorf("%s became %s (%v)", value, line, err)
		}
	})
}

func TestACommitWithBacklogsHidesItsReferenceTopic(t *testing.T) {
	for backlogs, want := range map[bool]string{
		false: `{"v":1,"topic_id":"AQAAAAAAAAAAAAAAAAAAAA","reference_topic_id":"AgAAAAAAAAAAAAAAAAAAAA"}`,
		true:  `{"v":2,"topic_id":"AQAAAAAAAAAAAAAAAAAAAA","reference_topic_id":"_f___________________w","backlogs":true}`,
	} {
		commit := Commit{Offset: 7, TopicID: TopicID{1}, ReferenceTopicID: TopicID{2}, Backlogs: backlogs}
		if got := commit.Metadata(); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
		if got := decodeCommit(7, 0, want); got != commit {
			t.Errorf("%s is read as %+v", want, got)
		}
	}
}

func TestDiscardBacklogFormat(t *testing.T) {
	const stored = `{"v":1,"action":"discard_backlog","by":"ann@desk","at":"2026-03-01T10:00:00Z","topic_id":"AQAAAAAAAAAAAAAAAAAAAA",` +
		`"leader_epoch":0,"generation":0,"destination":"acme","key_hash":"00000000000000ff"}`
	want := Command{
		ID: 7, Offset: 900, Action: DiscardBacklog, By: "ann@desk", At: 1772359200000, TopicID: TopicID{1},
		Backlog: Selector{Destination: "acme", KeyHash: 255},
	}
	if got := string(want.Encode()); got != stored {
		t.Errorf("\n got %s\nwant %s", got, stored)
	}
	if diff := cmp.Diff(want, DecodeCommand(900, 7, []byte(stored))); diff != "" {
		t.Error(diff)
	}
}
