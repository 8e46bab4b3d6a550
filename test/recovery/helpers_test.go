package recovery

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"reseek/test/internal/scenario"
	"reseek/test/internal/target"
)

// sometimesFailingOrSlow fails one record in twenty at first, and is slow over another. At every moment there
// are then requests in flight, open references, and unsent records that others have overtaken.
func sometimesFailingOrSlow(r target.Request) target.Reply {
	reply := target.Reply{Delay: 20 * time.Millisecond}
	if r.ID.Offset%20 == 7 && r.Try == 1 {
		reply.Status = http.StatusInternalServerError
	}
	if r.ID.Offset%20 == 17 {
		reply.Delay = 500 * time.Millisecond
	}
	return reply
}

// refuseWrites makes the broker turn down every write to a topic, until allow is called.
func refuseWrites(s *scenario.Scenario, topic string) (allow func()) {
	limit := s.TopicConfig(topic)["max.message.bytes"]
	s.AlterTopic(topic, map[string]string{"max.message.bytes": "1"})
	return func() { s.AlterTopic(topic, map[string]string{"max.message.bytes": limit}) }
}

// smallCap is a retry.max_references that a few records reach.
const smallCap = 40

var withSmallCap = scenario.Set("retry.max_references", fmt.Sprint(smallCap))

var consumerProtocol = scenario.Set("group_protocol", "consumer")

// underEachProtocol runs a scenario with a classic group, and with a KIP-848 group.
func underEachProtocol(t *testing.T, story func(*testing.T, ...scenario.Option), classicSession string) {
	t.Parallel()
	t.Run("classic", func(t *testing.T) { story(t, scenario.Set("session_timeout", classicSession)) })
	// Under KIP-848 the broker sets the session. It is far shorter than this setting, which the lease must ignore.
	t.Run("consumer", func(t *testing.T) { story(t, consumerProtocol, scenario.Set("session_timeout", "1h")) })
}
