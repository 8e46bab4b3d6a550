package dlq

import (
	"strings"
	"testing"

	"reseek/config"
)

func TestARecordIsCopiedUnlessItFillsTheResponse(t *testing.T) {
	b := newFetchBench(t, config.Kafka{}, 1)
	value := strings.Repeat("v", 10_000)
	b.produce(0, value)
	b.produce(1, value, value)
	for partition, wantCopy := range map[int32]bool{0: false, 1: true} {
		page, err := b.cluster.Fetch(b.Context(), b.at(partition, 0), MaxPageBytes)
		b.must(err)
		response := page.batches
		records, err := page.Records()
		b.must(err)
		if string(records[0].Value) != value {
			t.Fatalf("partition %d: the value is not the one produced", partition)
		}
		clear(response)
		if copied := string(records[0].Value) == value; copied != wantCopy {
			t.Errorf("partition %d: copied is %t", partition, copied)
		}
	}
}
