package operate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"reseek/dlq"
)

// BacklogKind says whose records a backlog holds.
type BacklogKind string

// The kinds of backlog.
const (
	DestinationBacklog BacklogKind = "destination"
	KeyBacklog         BacklogKind = "key"
	UnreadableBacklog  BacklogKind = "unreadable" // it may hold any record of its partition
)

// Backlog is an open backlog. How many records it holds is not known.
type Backlog struct {
	Kind        BacklogKind `json:"kind"`
	Partition   string      `json:"partition"`
	From        string      `json:"from,omitzero"` // the ID of the first offset that it covers
	Destination string      `json:"destination,omitzero"`
	KeyHash     string      `json:"key_hash,omitzero"`
	Opened      dlq.Time    `json:"opened,omitzero"`
	Timestamp   int64       `json:"timestamp,omitzero"` // of its oldest record; a number, since a producer can set any
	Problem     string      `json:"problem,omitzero"`   // why an unreadable backlog cannot be read

	source dlq.Partition
	stored dlq.Backlog
}

// DescribeRecords says in words which records a readable backlog holds.
func (b *Backlog) DescribeRecords() string { return b.stored.String() }

// backlogsOf returns the backlogs of a partition, sorted by their first offsets.
// All the backlogs that cannot be read are returned as a single one, at the end.
func backlogsOf(source dlq.Partition, ledger *dlq.Ledger) (backlogs []Backlog) {
	open, err := ledger.Backlogs()
	slices.SortStableFunc(open, func(a, b dlq.Backlog) int { return cmp.Compare(a.From, b.From) })
	for _, stored := range open {
		b := Backlog{
			Kind: DestinationBacklog, Partition: source.String(), From: source.At(stored.From).String(),
			Destination: stored.Destination, Opened: stored.Opened, Timestamp: int64(stored.Timestamp), source: source, stored: stored,
		}
		if stored.KeyHash != 0 {
			b.Kind, b.KeyHash = KeyBacklog, keyHashText(stored.KeyHash)
		}
		backlogs = append(backlogs, b)
	}
	if err != nil {
		backlogs = append(backlogs, Backlog{Kind: UnreadableBacklog, Partition: source.String(), Problem: oneLine(err), source: source})
	}
	return backlogs
}

// keyHashText spells a hash as the reference topic does.
func keyHashText(hash uint64) string { return fmt.Sprintf("%016x", hash) }

// Backlogs returns the backlogs that may hold a record which f picks, sorted by partition.
func (o *Operator) Backlogs(ctx context.Context, f Filter) ([]Backlog, error) {
	s, err := o.readReferences(ctx)
	if err != nil {
		return nil, err
	}
	return s.pickBacklogs(&f), nil
}

func (s *referenceSnapshot) pickBacklogs(f *Filter) (picked []Backlog) {
	for _, source := range s.sources() {
		for _, b := range s.backlogs[source] {
			if f.mayPickFrom(&b) {
				picked = append(picked, b)
			}
		}
	}
	return picked
}

// mayPickFrom reports whether b may hold a record that f picks. The records in a backlog
// have never been tried, and each began to wait at some time after the backlog was opened.
func (f *Filter) mayPickFrom(b *Backlog) bool {
	noAnswer := func(r StatusRange) bool { return r.Low == 0 }
	switch {
	case !f.picksPartition(b.source), len(f.IDs) > 0 && !f.hasIDFrom(b.source.At(b.stored.From)):
		return false
	case b.Kind == UnreadableBacklog:
		return true
	case f.Destination != "" && f.Destination != b.Destination:
		return false
	case f.Key != nil && b.Kind == KeyBacklog && dlq.HashKey(f.Key) != b.stored.KeyHash:
		return false
	}
	return allows(f.States, dlq.Waiting) && len(f.Reasons) == 0 && f.Error == "" &&
		(len(f.Statuses) == 0 || slices.ContainsFunc(f.Statuses, noAnswer)) &&
		(f.Cause == "" || f.Cause == causeOf(dlq.Waiting.String(), &dlq.Reference{}).id()) &&
		(f.Until.IsZero() || b.Opened < dlq.TimeOf(f.Until))
}

// hasIDFrom reports whether f.IDs has first, or a later offset of the same partition.
func (f *Filter) hasIDFrom(first dlq.ID) bool {
	for id := range f.IDs {
		if id.Partition == first.Partition && id.Offset >= first.Offset {
			return true
		}
	}
	return false
}

// describeUnreadableBacklog describes the first backlog that cannot be read, or returns "".
func (s *referenceSnapshot) describeUnreadableBacklog() string {
	for _, b := range s.pickBacklogs(&Filter{}) {
		if b.Kind == UnreadableBacklog {
			return fmt.Sprintf("a backlog of %s cannot be read, so this release cannot deliver that partition; use the one that wrote it: %s", b.Partition, b.Problem)
		}
	}
	return ""
}

// backlogKey identifies a readable backlog.
type backlogKey struct {
	dlq.Selector
	source  dlq.Partition
	topicID dlq.TopicID
}

func (b *Backlog) key() backlogKey { return backlogKey{b.stored.Selector, b.source, b.stored.TopicID} }

// ofDestination returns the key of the backlog that covers k's whole destination. That can be k itself.
func (k backlogKey) ofDestination() backlogKey {
	k.KeyHash = 0
	return k
}

// backlogKeysOf returns the keys of the two backlogs that a record could be in: its key's and its destination's.
func backlogKeysOf(source dlq.Partition, r *dlq.Reference) [2]backlogKey {
	key := backlogKey{dlq.Selector{Destination: r.Destination, KeyHash: r.KeyHash}, source, r.TopicID}
	return [...]backlogKey{key, key.ofDestination()}
}

// backlogFinder tells which backlog a source record waits in. It keeps an
// index, because a replay asks about millions of records and thousands of backlogs.
type backlogFinder struct {
	snapshot *referenceSnapshot
	namers   namers

	byKey     map[backlogKey]*Backlog
	templates map[dlq.Partition][]string // the destinations.by settings that the backlogs were opened under, which may differ from this config's
}

func (f *backlogFinder) index() {
	f.byKey, f.templates = map[backlogKey]*Backlog{}, map[dlq.Partition][]string{}
	for _, b := range f.snapshot.pickBacklogs(&Filter{}) {
		f.byKey[b.key()] = &b
		if by := b.stored.DestinationBy; !slices.Contains(f.templates[b.source], by) {
			f.templates[b.source] = append(f.templates[b.source], by)
		}
	}
}

// find returns the earliest backlog that r is in. Failing that, it returns the partition's unreadable backlog, which r may be in, or nil.
func (f *backlogFinder) find(r *dlq.Record) (first *Backlog) {
	if f.byKey == nil {
		f.index()
	}
	source, ref := r.ID.Partition, dlq.Refer(r)
	for _, by := range f.templates[source] {
		ref.Destination = f.namers.name(by, r)
		for _, key := range backlogKeysOf(source, &ref) {
			b := f.byKey[key]
			covers := b != nil && b.stored.DestinationBy == by && b.stored.Covers(r.ID.Offset, &ref)
			if covers && (first == nil || b.stored.From < first.stored.From) {
				first = b
			}
		}
	}
	if all := f.snapshot.backlogs[source]; first == nil && len(all) > 0 && all[len(all)-1].Kind == UnreadableBacklog {
		return &all[len(all)-1]
	}
	return first
}

// backlogSpanning returns a backlog that begins at or before id, or nil. The record at id need not belong to it.
func (s *referenceSnapshot) backlogSpanning(id dlq.ID) *Backlog {
	backlogs := s.backlogs[id.Partition]
	i := slices.IndexFunc(backlogs, func(b Backlog) bool { return b.stored.From <= id.Offset })
	if i < 0 {
		return nil
	}
	return &backlogs[i]
}
