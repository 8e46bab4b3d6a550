package recovery

import (
	"net/http"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

func TestStalledOwnerIsFenced(t *testing.T) { underEachProtocol(t, stallAnOwner, "4s") }

func stallAnOwner(t *testing.T, group ...scenario.Option) {
	s := scenario.Start(t, append(group, scenario.Set("concurrency", "1"), scenario.Set("http.timeout", "5m"))...)
	stalled, successor := s.Sidecar, s.AddInstance()
	fail := make(chan struct{})
	s.Target.Script("ann:1", target.InTurn(target.Reply{Until: fail, Status: http.StatusInternalServerError}, target.Reply{}))
	s.Produce("ann:1", "ann:2", "bob:1")
	s.AwaitRequests("ann:1", 1)

	// It will wake up to a failure to record, and with more records ready to send.
	stalled.Freeze()
	close(fail)
	successor.Start()
	s.Produce("ann:3", "bob:2")
	s.AwaitAccepted("ann:3", "bob:2")
	s.AwaitFinished()
	sent := s.Target.Counts().Requests

	stalled.Thaw()
	stalled.AwaitLog("partition released", "drained", "false")
	stalled.Stop()
	successor.Stop()
	s.AddInstance().Start() // A later owner reads whatever the stalled one wrote.
	s.Produce("ann:4")
	s.AwaitAccepted("ann:4")
	s.AwaitFinished()
	if since := s.Target.Requests()[sent:]; len(since) != 1 {
		t.Errorf("want only ann:4 sent after the thaw, got %v", since)
	}
}

// writeAsFormerOwner stores a value under the key of an earlier write, and with its reseek.epoch header.
func writeAsFormerOwner(s *scenario.Scenario, earlier stored.Reference, value []byte) (offset int64) {
	late := &kgo.Record{
		Topic: s.ReferenceTopic(), Partition: earlier.Raw.Partition, Key: earlier.Raw.Key, Value: value, Headers: earlier.Raw.Headers,
	}
	s.Must(s.Client.ProduceSync(s.Context(), late).FirstErr())
	return late.Offset
}

func TestStaleReferenceRevivesNoRecord(t *testing.T) {
	t.Parallel()
	for name, ownerRuns := range map[string]bool{"the owner sees it": true, "the next owner finds it": false} {
		t.Run(name, func(t *testing.T) {
			s := scenario.Start(t)
			s.Target.Answer("ann:1", http.StatusInternalServerError)
			s.Produce("ann:1", "ann:2")
			former := s.AwaitReference("ann:1", stored.Retrying)
			s.Sidecar.Stop()
			s.Target.Answer("ann:1", http.StatusOK)
			s.Sidecar.Start()
			s.AwaitFinished()
			sent := len(s.Requests("ann:1"))

			if ownerRuns {
				writeAsFormerOwner(s, former, former.Raw.Value)
				s.Sidecar.AwaitLog("stale write overwritten", "id", former.ID.String())
			} else {
				s.Sidecar.Stop()
				writeAsFormerOwner(s, former, former.Raw.Value)
				s.Sidecar.Start()
			}

			s.AwaitTombstone("ann:1") // or compaction would make the stale write the truth
			s.Produce("ann:3")
			s.AwaitAccepted("ann:3")
			s.RequireSent("ann:1", sent)
		})
	}
}

func TestStaleTombstoneEndsNoReference(t *testing.T) {
	s := scenario.Start(t, scenario.Set("retry.on_rejected", "hold")) // Nothing else rewrites a held reference.
	s.Target.Answer("ann:1", http.StatusBadRequest)
	s.Produce("ann:1")
	former := s.AwaitReference("ann:1", stored.Held)
	s.Sidecar.Stop()
	s.Sidecar.Start()
	s.AwaitOwned()

	stale := writeAsFormerOwner(s, former, nil)

	s.AwaitReferenceThat("ann:1", "is written again", func(ref stored.Reference) bool {
		return ref.Raw.Offset > stale && ref.State == stored.Held
	})
	s.Produce("ann:2")
	s.AwaitReference("ann:2", stored.Waiting)
}
