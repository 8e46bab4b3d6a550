package delivery

import (
	"crypto/rand"
	"net/http"
	"strings"
	"testing"
	"time"

	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

// incompressible returns a record's name of about the given size.
func incompressible(key string, size int) string {
	var name strings.Builder
	name.WriteString(key + ":")
	for name.Len() < size {
		name.WriteString(rand.Text())
	}
	return name.String()
}

func TestLargestSourceRecordFitsTheDeadLetterTopic(t *testing.T) {
	s := scenario.Start(t)
	large := incompressible("large", 999_000)
	s.Target.AnswerAll(http.StatusBadRequest)
	s.Produce(large)

	if letter := s.AwaitDeadLetter(large); letter.Reason != stored.Rejected {
		t.Errorf("got dead letter %s", letter)
	}
}

func TestOversizedCopyLeavesItsReferenceHeld(t *testing.T) {
	s := scenario.Start(t, scenario.TopicConfig("retention.ms", "3600000"))
	s.AlterTopic(s.CopyTopic(), map[string]string{"max.message.bytes": "10000"})
	large := incompressible("large", 50_000)
	s.Target.AnswerAll(http.StatusInternalServerError)
	s.ProduceStamped(time.Now().Add(-40*time.Minute), large, "small")

	s.AwaitReference(large, stored.Held)
	s.AwaitCopied("small")
	s.Sidecar.AwaitErrors("max.message.bytes", 1)
}
