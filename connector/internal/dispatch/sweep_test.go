package dispatch

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"reseek/dlq"
)

func TestABacklogOfReferencesIsReadAboutOnce(t *testing.T) {
	const records = 30_000
	for _, keys := range []int{1, 30, 200, 1250, 100_000} {
		t.Run(fmt.Sprint(keys, " keys"), func(t *testing.T) {
			r, random := newRig(t, func(r *rig) { r.settings.MaxBufferBytes = 512 << 10 }), rand.New(rand.NewPCG(1, 1))
			for offset := range int64(records) {
				record := &dlq.Record{ID: orders.At(offset), TopicID: topicID, Key: fmt.Append(nil, random.IntN(keys)), Value: []byte("v")}
				r.log, r.ledger.Open[offset] = append(r.log, record), new(dlq.Refer(record))
			}
			r.commit.Offset, r.target = records, always(ok)
			r.restart()
			r.wait(time.Second)
			if r.expect("commit 30000"); r.fetched > records*3/2 {
				t.Errorf("seeks read %d records", r.fetched)
			}
		})
	}
}
