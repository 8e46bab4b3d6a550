package requests

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestKafkaTargetRejectsOnlyTheOversizedRecordUntilItIsRedriven(t *testing.T) {
	s, out := scenario.NewWithKafkaTarget(t, scenario.Set("kafka.provenance", "true"))
	s.CreateTopic(out, 1, map[string]string{"max.message.bytes": "4000"})
	noise := func(size int) (text string) {
		for len(text) < size {
			text += rand.Text()
		}
		return text
	}
	var fit []string
	for _, name := range scenario.Names("key-%02d:", 60) {
		fit = append(fit, name+noise(900))
	}
	fit = append(fit, "squeezed:"+strings.Repeat("x", 20_000)) // over the limit only until it is compressed
	big := "big:1" + noise(8000)
	fit = append(fit, "big:2")
	s.Produce(slices.Insert(slices.Clone(fit), 30, big)...)
	s.Sidecar.Start()
	s.AwaitFinished()

	expect.Equal(t, "reason", s.AwaitDeadLetter(big).Reason, stored.Rejected)
	expect.Equal(t, "dead letters", len(s.DeadLetters()), 1)
	expect.Equal(t, "the target", slices.Sorted(slices.Values(s.MarkDelivered(s.Read(out)))), slices.Sorted(slices.Values(fit)))

	s.AlterTopic(out, map[string]string{"max.message.bytes": "100000"})
	s.Operate(0, "dlq", "redrive", "--all", "--yes")
	s.Await("the redriven record", func() bool { return len(s.Read(out)) > len(fit) })
	redriven, source := s.Read(out)[len(fit)], s.Record(big)
	expect.Equal(t, "value", string(redriven.Value), big)
	expect.Equal(t, "timestamp", redriven.Timestamp.UnixMilli(), source.Timestamp.UnixMilli())
	expect.Equal(t, "provenance", redriven.Headers[2], kgo.RecordHeader{Key: "reseek.source.offset", Value: []byte("30")})
}

func TestKafkaTargetRejectsOnlyTheRecordsThatItsTopicForbids(t *testing.T) {
	s, out := scenario.NewWithKafkaTarget(t, scenario.RealKafka(), scenario.TopicConfig("max.message.bytes", "5000000"))
	s.CreateTopic(out, 1, map[string]string{"cleanup.policy": "compact", "message.timestamp.before.max.ms": "3600000"})
	good := scenario.Names("good-%02d", 40)
	stale, keyless := s.Named("stale"), s.Named("keyless")
	stale.Timestamp, keyless.Key = time.Now().Add(-2*time.Hour), nil
	s.Produce(good[:20]...)
	s.ProduceRecords(stale, keyless)
	s.Produce(good[20:]...)
	// Over the client's usual limit and the topic's, until it is compressed.
	large := s.Named("large:" + strings.Repeat("x", 2<<20))
	s.Must(s.NewClient(kgo.ProducerBatchMaxBytes(5<<20)).ProduceSync(s.Context(), large).FirstErr())
	s.Expect(large)
	s.Sidecar.Start()
	s.AwaitFinished()

	for name, want := range map[string]string{"stale": "INVALID_TIMESTAMP", "keyless": "INVALID_RECORD"} {
		letter := s.AwaitDeadLetter(name)
		if got := letter.Header("__connect.errors.exception.message"); letter.Reason != stored.Rejected || !strings.Contains(got, want) {
			t.Errorf("%s: %s, %q", name, letter, got)
		}
	}
	expect.Equal(t, "dead letters", len(s.DeadLetters()), 2)
	if got := slices.Sorted(slices.Values(s.MarkDelivered(s.Read(out)))); !slices.Equal(got, append(good, string(large.Value))) {
		t.Errorf("the target holds %.10q", got)
	}
}
