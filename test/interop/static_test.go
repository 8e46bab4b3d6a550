package interop

import (
	"testing"

	"reseek/test/internal/expect"
	"reseek/test/internal/kafka"
	"reseek/test/internal/scenario"
)

// Kafka 3.1 gives a restarted static member its old assignment, even if it is the only member and now subscribes to other topics.
func TestStaticMemberObeysChangedTopicsOnOlderKafka(t *testing.T) {
	// The session outlasts the test, so only reseek can bring a rebalance about.
	s := scenario.New(t, scenario.OwnKafka(kafka.Options{Version: kafka.V3_1}),
		scenario.Set("session_timeout", "10m"), scenario.Set("heartbeat_interval", "200ms"))
	removed, added := s.Topic, s.Unique("added")
	s.CreateTopic(added, 1, nil)
	s.Sidecar.Static().Start()
	s.Produce("before")
	s.AwaitAccepted("before")
	s.Sidecar.Stop()

	s.Produce("unwanted")
	s.ExpectDropped("unwanted")
	s.ProduceTo(added, 0, "new")
	s.Settings["topics"] = "[" + added + "]"
	s.Sidecar.Start()
	s.AwaitAccepted("new")
	s.AwaitCommitPast("new")
	expect.Equal(t, "requests for the removed topic's record", len(s.Requests("unwanted")), 0)

	// The removed topic kept its place.
	s.Sidecar.Stop()
	s.Settings["topics"] = "[" + removed + ", " + added + "]"
	s.Sidecar.Start()
	s.AwaitAccepted("unwanted")
	expect.Equal(t, "requests for the first record", len(s.Requests("before")), 1)
}
