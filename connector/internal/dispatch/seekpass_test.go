package dispatch

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"reseek/connector/sink"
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
			r.expect("commit 30000")
			if r.fetched > records*3/2 {
				t.Errorf("seeks read %d records", r.fetched)
			}
		})
	}
}

// A key that has waited for a retry lies behind the others. Going back for it must not leave more keys behind.
func TestKeysThatFallBehindDoNotScatterTheRest(t *testing.T) {
	const records, keys = 120_000, 1250
	r, random := newRig(t, func(r *rig) { r.settings.MaxBufferBytes = 512 << 10 }), rand.New(rand.NewPCG(1, 1))
	for offset := range int64(records) {
		record := &dlq.Record{ID: orders.At(offset), TopicID: topicID, Key: fmt.Append(nil, random.IntN(keys)), Value: []byte("v")}
		r.log, r.ledger.Open[offset] = append(r.log, record), new(dlq.Refer(record))
	}
	failedOnce := false
	r.target = func(record *dlq.Record) sink.Outcome {
		if record.ID.Offset == 2000 && !failedOnce {
			failedOnce = true
			return failed
		}
		return ok
	}
	r.latency = func() time.Duration { return time.Duration(1+random.IntN(20)) * time.Millisecond }
	r.commit.Offset = records
	r.restart()
	r.wait(time.Minute)
	r.expect("commit 120000")
	if r.fetched > records*3/2 {
		t.Errorf("seeks read %d records", r.fetched)
	}
}
