package storage

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

// topicsHolding returns those of the connector's own topics in which text occurs, in a key, value or header.
func topicsHolding(s *scenario.Scenario, text string) (topics []string) {
	for _, topic := range []string{s.ReferenceTopic(), s.DeadLetterTopic(), s.CopyTopic()} {
		var all strings.Builder
		for _, r := range s.Read(topic) {
			all.Write(r.Key)
			all.Write(r.Value)
			for _, h := range r.Headers {
				all.WriteString(h.Key + string(h.Value))
			}
		}
		if strings.Contains(all.String(), text) {
			topics = append(topics, topic)
		}
	}
	return topics
}

func TestResponseTextIsStoredButNeverLogged(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ action, format, message string }{
		{"dead_letter", "json", "record dead-lettered"},
		{"hold", "text", "record held"},
		{"discard", "json", "record discarded"},
	} {
		t.Run(tc.action, func(t *testing.T) {
			s := scenario.New(t, scenario.Set("retry.max_attempts", "2"),
				scenario.Set("retry.on_rejected", tc.action), scenario.Set("retry.on_exhausted", tc.action))
			s.Global["log.level"], s.Global["log.format"] = "debug", tc.format
			awaitLines := func(text string, n int) {
				s.Await("the log to say "+text, func() bool { return len(s.Sidecar.Log().Containing(text)) >= n })
			}
			s.Target.ScriptAll(target.Echo(http.StatusOK))
			s.Target.Script("rejected", target.Echo(http.StatusBadRequest))
			s.Target.Script("exhausted", target.Echo(http.StatusInternalServerError))
			s.Target.Script("flaky", target.InTurn(target.Reply{Status: http.StatusConflict, Body: "echo of flaky"}, target.Reply{}))
			s.Produce("good", "rejected", "exhausted", "flaky")
			if tc.action == "discard" {
				s.ExpectDropped("rejected", "exhausted")
			}
			s.Sidecar.Start()
			awaitLines(tc.message, 2)
			awaitLines("record recovered", 1)
			s.Sidecar.Stop()
			log := s.Sidecar.Log()

			// The next owner reads the stored answers, and then meets an outage.
			s.Target.ScriptAll(target.Echo(http.StatusServiceUnavailable))
			s.Produce(scenario.Names("order-%d", 50)...)
			s.Sidecar.Start()
			awaitLines("target down", 1)
			s.Sidecar.Stop()

			expect.Equal(t, "lines with response text", append(log, s.Sidecar.Log()...).Containing("echo").String(), "")
			if len(topicsHolding(s, "echo of exhausted")) == 0 {
				t.Error("the answer was not stored, so it could not have been logged")
			}
		})
	}
}

func TestResponseTextCanBeKeptOutOfKafka(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"true", "false"} {
		t.Run(setting, func(t *testing.T) {
			s := scenario.Start(t, scenario.Set("storage.response_text", setting))
			s.Target.Script("bad", target.Echo(http.StatusUnprocessableEntity))
			s.Target.Script("failing", target.Echo(http.StatusInternalServerError))
			s.Produce("bad", "failing")

			expect.Equal(t, "the dead letter's status", s.AwaitDeadLetter("bad").Status, http.StatusUnprocessableEntity)
			expect.Equal(t, "the reference's status", s.AwaitReference("failing", stored.Retrying).Status, http.StatusInternalServerError)
			s.Sidecar.Stop()
			want := map[string][]string{"true": {s.ReferenceTopic(), s.DeadLetterTopic()}}[setting]
			expect.Equal(t, "topics with response text", topicsHolding(s, "echo"), want)
		})
	}
}

func TestDeadLettersCanGoWithoutPayloads(t *testing.T) {
	s := scenario.Start(t, scenario.Set("storage.dead_letter_payloads", "false"), scenario.Set("retry.max_attempts", "2"))
	names := []string{"private-ann:private-rejected", "private-bob:private-exhausted"}
	s.Target.Answer(names[0], http.StatusBadRequest)
	s.Target.Answer(names[1], http.StatusInternalServerError)
	for _, name := range names {
		r := s.Named(name)
		r.Headers = []kgo.RecordHeader{{Key: "private-name", Value: []byte("private-value")}}
		s.ProduceRecords(r)
	}

	for i, reason := range []stored.Reason{stored.Rejected, stored.Exhausted} {
		letter := s.AwaitDeadLetter(names[i])
		expect.Equal(t, "reason", letter.Reason, reason)
		expect.Equal(t, "reseek.payload", letter.Header("reseek.payload"), "omitted")
	}
	s.AwaitFinished()
	expect.Equal(t, "topics with a key, value or header", topicsHolding(s, "private"), nil)

	// The closing audit takes a dead letter that differs from its record to be corrupt, so it is not shown these.
	s.Settings["storage.dead_letter_topic"] = s.Unique("unused")
	s.ExpectDropped(names...)
}

func TestCopiesCanBeTurnedOff(t *testing.T) {
	anHour := scenario.TopicConfig("retention.ms", "3600000")
	s := scenario.New(t, anHour, scenario.Set("storage.copies", "false"))
	control := s.AddConnector("control", anHour)
	s.Sidecar.Start()
	for _, c := range []*scenario.Connector{s.Connector, control} {
		c.Target.Answer("private", http.StatusInternalServerError)
		c.ProduceStamped(time.Now().Add(-40*time.Minute), "private")
	}
	s.Await("the connector with copies to make one", func() bool { return len(control.Copies()) > 0 })
	s.AwaitRequests("private", 3)
	s.AwaitCommitPast("private")
	s.Sidecar.Stop()

	s.RemoveThrough("private")
	s.Sidecar.Start()

	expect.Equal(t, "reason", s.AwaitDeadLetter("private").Reason, stored.Lost)
	s.AwaitFinished()
	expect.Equal(t, "records in the copy topic", len(s.Read(s.CopyTopic())), 0)
	expect.Equal(t, "topics with the payload", topicsHolding(s, "private"), nil)
}

func TestDeadLettersGoAfterTheirRetention(t *testing.T) {
	s := scenario.Start(t, scenario.Set("storage.dead_letter_retention", "2s"))
	expect.Equal(t, "retention.ms", s.TopicConfig(s.DeadLetterTopic())["retention.ms"], "2000")
	s.Target.Answer("private", http.StatusBadRequest)
	s.Produce("private")
	s.ExpectDropped("private")
	s.Sidecar.AwaitLog("record dead-lettered")

	s.Await("Kafka to delete the dead letter", func() bool {
		if s.Fake != nil {
			s.Fake.ApplyRetention()
		}
		return topicsHolding(s, "private") == nil
	})
	s.Sidecar.Stop()
	s.Sidecar.Start() // The retention is one that it accepts.
	s.LetOthersPass("next")
}
