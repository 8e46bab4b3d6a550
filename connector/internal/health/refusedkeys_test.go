package health

import (
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"reseek/dlq"
)

// BenchmarkRefusedKeys compares the table with a Go map that does the same job. An operation is one
// destination's ten seconds of congestion, in which 20,000 keys are refused and as many others accepted.
func BenchmarkRefusedKeys(b *testing.B) {
	const span, refusals = 10 * time.Second, 20_000
	const start dlq.Time = 1_800_000_000_000
	random := rand.New(rand.NewPCG(1, 1))

	b.Run("table", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			table := refusedKeyTable{span: span, slots: 4096}
			for i := range dlq.Time(refusals) {
				table.add(start+i/2, random.Uint64())
				table.has(start+i/2, random.Uint64())
			}
		}
	})
	b.Run("map", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			refusedAt := map[uint64]dlq.Time{}
			for i := range dlq.Time(refusals) {
				refusedAt[random.Uint64()] = start + i/2
				_ = refusedAt[random.Uint64()]
			}
			maps.DeleteFunc(refusedAt, func(_ uint64, at dlq.Time) bool { return start.Add(span).Sub(at) >= span })
		}
	})
}
