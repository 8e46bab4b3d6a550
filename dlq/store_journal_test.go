package dlq

import "testing"

// BenchmarkTombstones covers what a drain does for each finished reference: it writes a tombstone, and reads it back.
func BenchmarkTombstones(b *testing.B) {
	store := newBench(b)
	journal := store.Journal(store.source)
	store.must(journal.NewEpoch(b.Context()))
	writes := make([]Write, 1000)
	for i := range writes {
		id := store.source.At(1e6 + int64(i))
		writes[i] = Write{Offset: id.Offset, Outcome: &Outcome{ID: id, TopicID: store.topicID, Kind: OutcomeDelivered, KeyHash: 7, Destination: "acme"}}
	}
	b.ReportAllocs()
	for b.Loop() {
		_, err := journal.Write(b.Context(), writes)
		store.must(err)
		store.must(journal.CatchUp(b.Context(), func(Change) {}))
	}
}
