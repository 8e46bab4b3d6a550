package check

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"reseek/config"
	"reseek/dlq"
)

func TestSettingsThatKeepBatchesSmall(t *testing.T) {
	for _, tc := range []struct {
		name                    string
		keys, gapMs, partitions int
		inOrder, mixed          bool
		want                    string
	}{
		{"few keys", 8, 0, 1, false, false, "in_order"},
		{"few keys, in order", 8, 0, 1, true, false, ""},
		{"many keys", 400, 0, 200, false, false, ""},
		{"a thin stream", 1000, 100, 200, false, false, "mix_partitions"},
		{"a thin stream, mixed", 1000, 100, 200, false, true, ""},
		{"one too thin for mixing to help", 1000, 60_000, 200, false, false, ""},
		{"a thin stream in one partition", 1000, 100, 1, false, false, ""},
	} {
		settings := &config.Connector{Ordering: config.OrderKey}
		settings.HTTP.Batch = config.Batch{MaxRecords: 500, Wait: 50 * time.Millisecond, InOrder: tc.inOrder, MixPartitions: tc.mixed}
		records := make([]*dlq.Record, 1000)
		for i := range records {
			records[i] = &dlq.Record{Key: fmt.Append(nil, i%tc.keys), Timestamp: dlq.Time(i * tc.gapMs)}
		}
		got := assessBatches(settings, "http.batch", records, tc.partitions)
		if tc.want == "" && len(got) > 0 || tc.want != "" && (len(got) != 1 || !strings.Contains(got[0].Text, "set http.batch."+tc.want)) {
			t.Errorf("%s: got %+v, want advice to set %q", tc.name, got, tc.want)
		}
	}
}
