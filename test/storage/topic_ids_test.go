package storage

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kversion"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func withoutTopicIDs(t *testing.T) *scenario.Scenario {
	s, _ := scenario.NewOnFakeCluster(t, []kfake.Opt{kfake.MaxVersions(kversion.V2_7_0())})
	return s
}

func TestRunsWithoutTopicIDsAndSaysWhatIsWeaker(t *testing.T) {
	s := withoutTopicIDs(t)
	s.Check().ExpectFindings(t, 0, "WARN sources topics are told apart by name alone")
	retryOneAndDeadLetterOne(s)
	expect.Contains(t, s.Sidecar.AwaitLog("guarantee weakened").Text, "told apart by name alone")
}

func TestARecreatedTopicWithoutAnIDSkipsNothing(t *testing.T) {
	t.Parallel()
	for name, stopped := range map[string]bool{"while running": false, "while stopped": true} {
		t.Run(name, func(t *testing.T) {
			s := withoutTopicIDs(t)
			s.WaiveAudit()
			s.Target.Answer("old:failed", http.StatusInternalServerError)
			s.Produce("old:delivered", "old:failed")
			s.Sidecar.Start()
			s.AwaitReference("old:failed", stored.Retrying)
			s.AwaitCommitPast("old:failed")

			if stopped {
				s.Sidecar.Stop()
			} else {
				s.Sidecar.Freeze() // so that it never sees the topic missing
			}
			s.RemoveTopic(s.Topic)
			s.CreateTopic(s.Topic, 1, nil)
			s.Client.PurgeTopicsFromClient(s.Topic)
			fresh := scenario.Names("new-%d", 5)
			s.Produce(fresh...)
			if stopped {
				s.Sidecar.Start()
			} else {
				s.Sidecar.Thaw()
			}

			allAccepted := func() bool {
				accepted := s.Target.AcceptedBodies()
				return !slices.ContainsFunc(fresh, func(name string) bool { return !slices.Contains(accepted, name) })
			}
			if stopped { // Kafka deleted the group's offsets with the topic
				expect.Equal(t, "exit status", s.Sidecar.AwaitExit(), 1)
				expect.Contains(t, s.Sidecar.Log().String(), "reseek offsets set")
				s.Operate(0, "offsets", "set", "earliest", "--yes")
				s.Sidecar.Start()
			}
			s.Await("the new topic's records", allAccepted)
			expect.Equal(t, "the vanished record's end", s.AwaitDeadLetter("old:failed").Reason, stored.Lost)
			s.ExpectOwnIdempotencyKeys()
		})
	}
}

// With topic_ids: off, a broker that has IDs looks as it did before its upgrade.
func TestAConnectorKeepsTheKindOfTopicIDThatItBeganWith(t *testing.T) {
	t.Parallel()
	for first, other := range map[string]string{"off": "auto", "auto": "off"} {
		t.Run(first, func(t *testing.T) {
			s := scenario.New(t)
			s.Global["kafka.topic_ids"] = first
			s.Target.Answer("failed", http.StatusInternalServerError)
			s.Produce("delivered", "failed")
			s.Sidecar.Start()
			s.AwaitCommitPast("failed")
			s.Sidecar.Stop()

			s.Global["kafka.topic_ids"] = other
			remedy := "set kafka.topic_ids: " + first
			s.Check().ExpectFindings(t, 1, "FAIL group .*"+remedy)
			expect.Contains(t, s.Operate(1, "status").Stderr, remedy)
			s.Sidecar.Start()
			expect.Equal(t, "exit status", s.Sidecar.AwaitExit(), 1)
			expect.Contains(t, s.Sidecar.Log().String(), remedy)

			s.Global["kafka.topic_ids"] = first
			s.Target.Answer("failed", http.StatusOK)
			s.Sidecar.Start()
			s.AwaitFinished()
			s.RequireNoRepeats()
		})
	}
}

func TestAReaderThatStandsStillNoticesARecreatedTopicWithoutAnID(t *testing.T) {
	s := withoutTopicIDs(t)
	s.WaiveAudit()
	s.Global["kafka.metadata_refresh"] = "1h"
	s.Settings["max_buffer_bytes"] = "64KiB"
	padded := func(prefix string) []string { return scenario.Names(prefix+"-%d:"+strings.Repeat("x", 8<<10), 40) }
	s.Target.Down()
	for _, name := range padded("old") { // more than the buffer holds
		s.Produce(name)
	}
	s.Sidecar.Start()
	s.AwaitProbing(200 * time.Millisecond)

	s.RemoveTopic(s.Topic)
	s.CreateTopic(s.Topic, 1, nil)
	s.Client.PurgeTopicsFromClient(s.Topic)
	fresh := padded("new")
	s.Produce(fresh...)
	s.Target.Up()
	s.Await("all of the new topic's records", func() bool {
		accepted := s.Target.AcceptedBodies()
		return !slices.ContainsFunc(fresh, func(name string) bool { return !slices.Contains(accepted, name) })
	})
}
