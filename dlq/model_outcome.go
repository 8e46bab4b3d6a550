package dlq

// OutcomeKind says how a record ended.
type OutcomeKind string

// The ways in which a record can end.
const (
	OutcomeDelivered  OutcomeKind = "delivered"
	OutcomeDeadLetter OutcomeKind = "dead_letter"
	OutcomeDiscarded  OutcomeKind = "discarded"  // by a rule, a setting or an operator
	OutcomeFiltered   OutcomeKind = "filtered"   // by mapping.filter or on_null
	OutcomeSuperseded OutcomeKind = "superseded" // compaction removed it in favour of a newer value
)

// Outcome is what became of one generation of a record, or of a range of records that were never read.
type Outcome struct {
	ID ID
	// LastOffset is the ID's offset, or the end of a range. A range covers only the records that Destination and KeyHash pick,
	// and that have no outcome of their own.
	LastOffset  int64
	TopicID     TopicID
	Generation  int64
	Kind        OutcomeKind
	At          Time
	Key         []byte // nil if the key is null, could not be read again or is left out by the settings
	KeyHash     uint64
	Destination string
	Response    string
	Attempts    int32 // the tries that count towards max_attempts, and the try that succeeded
	Status      int16 // of the last answer, or 0
	Reason      Reason
	Range       bool
	Edited      bool // this generation is known to be an edit of the reference
}
