package dlq

import (
	"context"
	"errors"
	"math"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Journal writes and reads one source partition's records in the reference topic. One goroutine may read while another
// writes. It is for reseek's own use.
//
// A former owner that stalled can write after the next owner has taken over, so the journal fences owners by epoch. Each
// owner first calls NewEpoch, then has the group confirm that it still owns the partition, and only then calls Claim. Of two
// owners, the later one therefore has the higher epoch. Every write carries its owner's epoch, and a write that follows a
// higher epoch in the log is stale.
type Journal struct {
	store   *Store
	source  Partition
	at      Position // how far it has been read; its offset is negative before the first read
	epoch   int64
	claimed int64 // the offset of this owner's claim
	failed  bool  // the last Follow could not fetch

	// A restored topic can grow past at before it is read again. So after each new connection, Follow checks that the last
	// record it saw is still there.
	seenOffset int64
	seenStamp  Time  // 0 before the first
	intactAt   int64 // the cluster's count of connections at the last such check
}

// Journal returns the journal of source, positioned at its start.
func (s *Store) Journal(source Partition) *Journal {
	return &Journal{
		store: s, source: source, epoch: NoEpoch, claimed: -1,
		at: Position{
			Partition: Partition{Topic: s.references.Name, Number: s.references.partitionFor(source)},
			TopicID:   s.references.ID, Offset: -1,
		},
	}
}

// Epoch returns the epoch that NewEpoch got.
func (j *Journal) Epoch() int64 { return j.epoch }

// NewEpoch gets an epoch that is higher than any before: the offset of a record written for the purpose.
func (j *Journal) NewEpoch(ctx context.Context) error {
	offset, err := j.store.writeOne(ctx, j.store.referenceRecord(j.source, []byte(epochKey), beginLine(0).end()))
	if err != nil {
		return err
	}
	j.epoch = offset
	return nil
}

// Claim fences earlier owners. CatchUp then reads all that they wrote before the claim.
func (j *Journal) Claim(ctx context.Context, claim Claim) error {
	offset, err := j.store.writeOne(ctx, j.encode(Change{Kind: ClaimChange, Value: claim.Encode()}, j.epochHeader()))
	if err != nil {
		return err
	}
	j.claimed = offset
	return nil
}

// Write stores writes, each only after those before it, and returns how many Kafka acknowledged.
func (j *Journal) Write(ctx context.Context, writes []Write) (int, error) {
	epoch := j.epochHeader()
	records := make([]kgo.Record, len(writes))
	for i, w := range writes {
		records[i] = j.encode(w.Change(j.source, j.epoch), epoch)
	}
	return j.store.referenceWriter.WriteInOrder(ctx, records)
}

func (j *Journal) epochHeader() Header {
	return Header{Key: epochHeader, Value: strconv.AppendInt(nil, j.epoch, 10)}
}

func (j *Journal) encode(c Change, epoch Header) kgo.Record {
	record := j.store.referenceRecord(j.source, ownersKey(j.source, c), c.Value)
	switch {
	case c.Outcome != nil:
		record.Headers = []Header{epoch, {Key: outcomeHeader, Value: c.Outcome}}
	case c.Kind == CommandChange:
		record.Headers = []Header{epoch, {Key: resultHeader, Value: []byte(c.Result)}}
	default:
		record.Headers = []Header{epoch}
	}
	return record
}

// CatchUp visits the changes up to the present end of the topic. After an error it can be called again.
func (j *Journal) CatchUp(ctx context.Context, visit func(Change)) error {
	start, end, err := j.store.cluster.Bounds(ctx, j.at.Partition)
	if err != nil {
		return err
	}
	j.at.Offset = max(j.at.Offset, start)
	// A new leader can report an end that is short of what the old one acknowledged.
	return j.store.cluster.scan(ctx, &j.at, max(end, j.claimed+1), j.visitorOf(visit))
}

// SkipToEnd positions the journal so that Follow sees only what is written from now on.
func (j *Journal) SkipToEnd(ctx context.Context) (err error) {
	j.at.Offset, err = j.store.cluster.listOffset(ctx, j.at.Partition, logEnd)
	return err
}

// Follow waits until the topic grows, and visits the new changes. After a
// failure it does not wait, so that the caller learns when the topic can be read again.
func (j *Journal) Follow(ctx context.Context, visit func(Change)) error {
	nextPage := j.store.cluster.poll
	if j.failed {
		nextPage = j.store.cluster.Fetch
	}
	connections := j.store.cluster.Connections()
	page, err := nextPage(ctx, j.at, MaxPageBytes)
	j.failed = err != nil
	if errors.Is(err, ErrOutOfRange) {
		start, end, err := j.store.cluster.Bounds(ctx, j.at.Partition)
		if err == nil && j.at.Offset > end {
			return ErrJournalTruncated
		}
		if err == nil && j.at.Offset < start {
			j.at.Offset = start // some brokers move the start when they compact
			return nil
		}
	}
	if err != nil {
		return err
	}
	if j.store.cluster.Connections() != j.intactAt {
		if err := j.checkIntact(ctx); err != nil {
			j.failed = true
			return err
		}
		j.intactAt = connections
	}
	_, err = page.visit(&j.at, math.MaxInt64, j.visitorOf(visit))
	return err
}

// checkIntact returns ErrJournalTruncated if a different record has the offset of the last record seen. If no record has
// that offset, compaction may have removed it, which is no error.
func (j *Journal) checkIntact(ctx context.Context) error {
	if j.seenStamp == 0 {
		return nil
	}
	r, _, err := j.store.cluster.Log(ctx, j.at.Partition, j.at.TopicID).First(j.seenOffset, j.seenOffset+1)
	if r != nil && r.Timestamp != j.seenStamp {
		return ErrJournalTruncated
	}
	return err
}

// ErrJournalTruncated reports that Kafka has lost the end of the reference topic.
var ErrJournalTruncated = errors.New("the reference topic lost acknowledged records, as in an unclean leader election or a restore")

// visitorOf returns a visitor of records that passes on the changes about j's source partition.
func (j *Journal) visitorOf(visit func(Change)) func(*kgo.Record) bool {
	prefix := []byte(j.source.String() + "/")
	return func(r *kgo.Record) bool {
		j.seenOffset = r.Offset
		j.seenStamp = TimeOf(r.Timestamp)
		if mayBeAbout(r.Key, prefix) {
			if c, ok := j.store.decodeChange(r); ok && c.isAbout(j.source) {
				visit(c)
			}
		}
		return true
	}
}

// WriteReport replaces the partition's report, or with nil removes it. It may be called while Write is under way.
func (j *Journal) WriteReport(ctx context.Context, report *Report) error {
	var value []byte
	if report != nil {
		stored := *report
		stored.V = version
		value = marshal(stored)
	}
	record := j.store.referenceRecord(j.source, []byte(reportPrefix+j.source.String()), value)
	record.Headers = []Header{j.epochHeader()}
	_, err := j.store.writeOne(ctx, record)
	return err
}
