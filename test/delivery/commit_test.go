package delivery

import (
	"net/http"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestHangingRecordComesAgainAfterACrash(t *testing.T) {
	s := scenario.Start(t, scenario.Set("on_null", "skip"), scenario.Set("session_timeout", "3s"))
	s.Target.Hang("order-2")
	s.ProduceRecords(s.Named("order-0"), s.Named("order-1"), s.Named("order-2"), &kgo.Record{Key: []byte("order-3")})
	s.ExpectDropped("order-3:null")
	s.AwaitRequests("order-2", 1)
	s.AwaitCommitPast("order-1")

	s.Sidecar.Kill()
	s.Target.Answer("order-2", http.StatusOK)
	s.Sidecar.Start()
	s.AwaitAccepted("order-2")
	s.AwaitFinished()
}

func TestCommitPassesAHangingRecordOnlyByReference(t *testing.T) {
	s := scenario.New(t)
	s.Sidecar.Static().Start()
	s.Target.Hang("slow")
	s.Produce("slow", "quick")
	s.AwaitCommitPast("quick")
	ref, _ := s.References().Last(s.ID("slow"))
	expect.Equal(t, "state of the passed record's reference", ref.State, stored.Waiting)

	s.Sidecar.Kill()
	s.Target.Answer("slow", http.StatusOK)
	s.Sidecar.Start()
	s.AwaitAccepted("slow")
	s.AwaitTombstone("slow")
	expect.Equal(t, "requests for the committed record", len(s.Requests("quick")), 1)
}

func TestCommitWaitsForARefusedReference(t *testing.T) {
	s := scenario.Start(t, scenario.Partitions(2))
	s.ProduceTo(s.Topic, 0, "before")
	s.ProduceTo(s.Topic, 1, "elsewhere-0")
	s.AwaitFinished()

	s.AlterTopic(s.ReferenceTopic(), map[string]string{"max.message.bytes": "64"})
	s.Target.Answer("failing", http.StatusInternalServerError)
	s.ProduceTo(s.Topic, 0, "failing", "after")
	s.AwaitAccepted("after")
	s.Await("the refusal to be logged", func() bool { return len(s.Sidecar.Log().Containing("MESSAGE_TOO_LARGE")) > 0 })
	for _, name := range []string{"elsewhere-1", "elsewhere-2"} { // Commits do go out meanwhile.
		s.ProduceTo(s.Topic, 1, name)
		s.AwaitCommitPast(name)
	}
	failing := s.ID("failing")
	expect.Equal(t, "writes of the refused reference", len(s.References()[failing]), 0)
	expect.Equal(t, "commit", s.Commits()[failing.Partition], failing.Offset)

	s.AlterTopic(s.ReferenceTopic(), map[string]string{"max.message.bytes": "1000000"})
	s.AwaitReference("failing", stored.Retrying)
	s.AwaitCommitPast("after")
}
