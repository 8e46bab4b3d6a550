package core

import (
	"errors"

	"reseek/config"
	"reseek/dlq"
)

// Reasons why a partition cannot be resumed without an operator's word.
var (
	ErrOffsetsLost    = errors.New("the group's offsets are gone")
	ErrReferencesLost = errors.New("the reference topic is not the one that the offsets were committed with")
)

// Evidence is what Kafka holds about a partition's past.
type Evidence struct {
	Commit           *dlq.Commit // nil if the group has none
	Claim            dlq.Claim   // the last owner's claim; zero if there was no owner
	TopicID          dlq.TopicID
	ReferenceTopicID dlq.TopicID
	LogStart         int64
}

// Resume returns where a new owner starts to read.
func Resume(e Evidence) (dlq.Commit, error) {
	var none dlq.TopicID
	start := dlq.Commit{Offset: e.LogStart, LeaderEpoch: -1, TopicID: e.TopicID, ReferenceTopicID: e.ReferenceTopicID}
	start.Backlogs = e.Commit != nil && e.Commit.Backlogs // only an owner that has seen that there are no backlogs may remove the mark
	switch c := e.Commit; {
	case c == nil && e.Claim.TopicID == e.TopicID:
		return start, ErrOffsetsLost // every owner commits before it claims
	case c == nil && e.Claim.TopicID == none:
		return start, nil // a partition that was added later
	case c != nil && c.ReferenceTopicID != none && c.ReferenceTopicID != e.ReferenceTopicID:
		return start, ErrReferencesLost
	case c == nil, c.TopicID != none && c.TopicID != e.TopicID:
		start.Offset = 0 // a recreated topic; if it has lost records already, a dead letter will say so
	default:
		start.Offset, start.LeaderEpoch = c.Offset, c.LeaderEpoch
		start.Trail = c.Trail
	}
	start.ContentKeys = e.contentKeys()
	return start, nil
}

// contentKeys returns which records' idempotency keys cover their content, as an earlier owner decided. If an earlier release
// of reseek may have sent records, the result is undecided, and the caller must decide so that existing records keep their
// keys.
func (e Evidence) contentKeys() dlq.ContentKeys {
	var none dlq.TopicID
	c, claimed := e.Commit, e.Claim.TopicID == e.TopicID
	switch {
	case c != nil && c.TopicID == e.TopicID && c.ContentKeys.Decided():
		return c.ContentKeys
	case claimed:
		return e.Claim.ContentKeys
	case c != nil && c.ReferenceTopicID == none: // the commit is an operator's or another program's, so the claims may have been lost
		return dlq.ContentKeys{}
	}
	return dlq.ContentKeysAfter(0)
}

// BeyondTrail returns the record of the highest reference, and whether the commit's trail stops short of it. If so, the trail
// cannot show that the record was cut off, and the caller must seek it. That happens because a reference can be stored before
// any commit covers its record, and because earlier releases store no trail.
func (t *Takeover) BeyondTrail() (dlq.Want, bool) {
	last := dlq.Want{Offset: -1}
	for offset, ref := range t.Ledger.Open {
		if offset > last.Offset && ref.TopicID == t.Commit.TopicID && ref.Generation == 0 && ref.State != dlq.Unreadable {
			last = ref.Want(offset)
		}
	}
	last.Copy = nil // the question is whether the source has it
	return last, !t.Commit.Trail.Reaches(last.Offset)
}

// SoughtBeyondTrail takes what a seek found out about the record that BeyondTrail returned.
func (t *Takeover) SoughtBeyondTrail(want dlq.Want, absence dlq.Absence) {
	if absence == dlq.Replaced {
		t.Commit.Trail = t.Commit.Trail.WithCut(want.Offset, want.Timestamp)
	}
}

// LoadBacklogs returns the ledger's open backlogs. It fails if one is unreadable, or was opened under settings that select or
// order records differently.
func LoadBacklogs(ledger *dlq.Ledger, settings *config.Connector) ([]dlq.Backlog, error) {
	backlogs, err := ledger.Backlogs()
	if err != nil {
		return nil, dlq.NeedsOperatorf("a backlog in topic %q cannot be read, and going on could lose its records: %w; "+
			"run the release of reseek that wrote it, or correct it", settings.Storage.ReferenceTopic, err)
	}
	for _, b := range backlogs {
		if b.DestinationBy != settings.Destinations.By || b.Ordering != settings.Ordering {
			return nil, dlq.NeedsOperatorf("the backlog of %s was opened with destinations.by %q and ordering %s, and going on with others could "+
				"lose its records; restore those settings until it has drained, or until you have dropped it with reseek refs discard",
				b.Selector, b.DestinationBy, b.Ordering)
		}
	}
	return backlogs, nil
}
