package dlq

// ContentKeys says which records of a partition have a hash of their content in their idempotency key, beside their offset.
// It is for reseek's own use.
//
// A broker that is restored from a backup gives new records the offsets and leader epochs of lost ones. If the connector's
// own state was restored too, nothing shows that. But the broker's restart begins a new leader epoch, so the idempotency
// keys of all later epochs cover content. Earlier records keep the keys that an earlier release may have sent.
type ContentKeys struct {
	FromEpoch int32 `json:"from_epoch"` // at least 1, or 0 if no owner has decided
	// Reused says that the log was seen to lose its end, so that other records have had the offsets from ReusedFrom on.
	Reused     bool  `json:"reused,omitzero"`
	ReusedFrom int64 `json:"reused_from,omitzero"`
}

// ContentKeysAfter covers the records of every leader epoch after the given one. It is for reseek's own use.
func ContentKeysAfter(leaderEpoch int32) ContentKeys {
	return ContentKeys{FromEpoch: max(leaderEpoch, 0) + 1}
}

// Decided reports whether an owner has set k.
func (k ContentKeys) Decided() bool { return k.FromEpoch > 0 }

// Covers reports whether r's idempotency key includes its content. It always does if the topic's ID is made from its name,
// since the records of a recreated topic would otherwise have the keys of the old topic's.
func (k ContentKeys) Covers(r *Record) bool {
	return r.TopicID.IsStandIn() || k.Decided() && r.LeaderEpoch >= k.FromEpoch || k.Reuses(r.ID.Offset)
}

// Reuses reports whether another record is known to have had an offset.
func (k ContentKeys) Reuses(offset int64) bool { return k.Reused && offset >= k.ReusedFrom }

// WithCut returns k for a log whose new records begin at an offset.
func (k ContentKeys) WithCut(offset int64) ContentKeys {
	if !k.Reuses(offset) {
		k.Reused = true
		k.ReusedFrom = offset
	}
	return k
}
