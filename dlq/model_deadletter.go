package dlq

// DeadLetter is a record that reseek has given up on.
type DeadLetter struct {
	ID         ID
	LastOffset int64     // the end of a lost range; otherwise the ID's offset
	Reference  Reference // as it stood at the end, with its Reason
	Record     *Record   // nil when the reason is Lost, or payloads are left out
	// Reused says that another record may have had the same offset and leader epoch, and may have a dead letter of its own.
	Reused bool
}

// StoredLetter is a dead letter as it is read back. Its Reference has only what the headers hold.
type StoredLetter struct {
	DeadLetter
	Written Time
	At      Position // in the dead-letter topic
}
