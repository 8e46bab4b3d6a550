package dlq

// Want identifies a record to seek. It is for reseek's own use.
type Want struct {
	Offset      int64
	TopicID     TopicID
	LeaderEpoch int32  // AnyEpoch accepts whichever record has the offset
	Timestamp   Time   // or 0 if it is not known
	KeyHash     uint64 // or 0 if it is not known, or the key is null
	Copy        *Copy
}

// Matches reports whether r, which has the wanted offset, is the wanted record. After a restore
// from a backup, another record can have the offset and the leader epoch too.
func (w Want) Matches(r *Record) bool {
	return (w.LeaderEpoch == AnyEpoch || w.LeaderEpoch == r.LeaderEpoch) && w.MatchesContent(r.Timestamp, HashKey(r.Key))
}

// MatchesContent is Matches without the leader epoch.
func (w Want) MatchesContent(timestamp Time, keyHash uint64) bool {
	return (w.Timestamp == 0 || w.Timestamp == timestamp) && (w.KeyHash == 0 || w.KeyHash == keyHash)
}

// AnyEpoch is the leader epoch of a Want that does not know its record's.
const AnyEpoch = -1

// Want returns what identifies the record that r, stored under offset, refers to.
func (r *Reference) Want(offset int64) Want {
	return Want{Offset: offset, TopicID: r.TopicID, LeaderEpoch: r.LeaderEpoch, Timestamp: r.Timestamp, KeyHash: r.KeyHash, Copy: r.Copy}
}

// Found is what a seek learned about one Want: its record, or why there is none. It is for reseek's own use.
type Found struct {
	Offset  int64
	Record  *Record
	Absence Absence
}

// Absence says how a record went missing.
type Absence uint8

// The ways in which a record can be missing.
const (
	Skipped     Absence = iota + 1 // the log goes on past its offset: compaction, if the topic is compacted
	BeforeStart                    // the log starts after it: retention or a deletion
	Replaced                       // its topic was recreated or its log truncated or restored
	CopyGone                       // an operator's copy is gone, and the source's record is not the same thing
)
