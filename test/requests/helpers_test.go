package requests

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

// keyedNames returns rounds of one record for each key, numbered from first.
func keyedNames(keys, first, rounds int) (names []string) {
	for round := range rounds {
		names = append(names, scenario.Names(fmt.Sprintf("key-%%d:%04d", first+round), keys)...)
	}
	return names
}

// expectInKeyOrder requires every name, and that no key ever steps back. A record may directly follow itself.
func expectInKeyOrder(t *testing.T, s *scenario.Scenario, records []*kgo.Record, names []string) {
	t.Helper()
	last := map[string]string{}
	for _, r := range records {
		if key, value := string(r.Key), string(r.Value); value < last[key] {
			t.Errorf("%s comes after %s", value, last[key])
		} else {
			last[key] = value
		}
	}
	expect.Equal(t, "records in the target", slices.Compact(slices.Sorted(slices.Values(s.MarkDelivered(records)))), slices.Sorted(slices.Values(names)))
}

// withHeaders gives a record headers, from their names and values in turn.
func withHeaders(r *kgo.Record, pairs ...string) *kgo.Record {
	for i := 0; i < len(pairs); i += 2 {
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: pairs[i], Value: []byte(pairs[i+1])})
	}
	return r
}
