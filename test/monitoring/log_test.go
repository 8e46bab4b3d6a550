package monitoring

import (
	"net/http"
	"strings"
	"testing"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/target"
)

func TestLogTellsEachRecordsStoryAsJSON(t *testing.T) {
	s := scenario.Start(t)
	s.Target.Answer("flaky", http.StatusInternalServerError, http.StatusConflict, http.StatusOK)
	s.Target.Answer("bad", http.StatusUnprocessableEntity)
	s.Produce("flaky", "bad", "good")
	flaky, bad := s.ID("flaky").String(), s.ID("bad").String()

	for _, line := range []scenario.Line{
		s.Sidecar.AwaitLog("delivery failed", "connector", s.Name, "id", flaky, "attempt", "1", "status", "500"),
		s.Sidecar.AwaitLog("delivery failed", "connector", s.Name, "id", flaky, "attempt", "2", "status", "409"),
		s.Sidecar.AwaitLog("record dead-lettered", "connector", s.Name, "id", bad, "attempt", "1", "status", "422", "reason", "rejected"),
	} {
		if line.Attrs["cause"] == "" {
			t.Errorf("no cause in %s", line.Text)
		}
	}
	s.Sidecar.AwaitLog("record recovered", "connector", s.Name, "id", flaky, "attempt", "3")
	s.AwaitFinished()
	s.Sidecar.Stop()

	log := s.Sidecar.Log()
	expect.Equal(t, "lines about a record that just arrived", len(log.With("id", s.ID("good").String())), 0)
	expect.Equal(t, "releases", len(log.With("msg", "partition released", "partition", s.Topic+"/0")), 1)
	for _, line := range log {
		if line.Attrs == nil {
			t.Errorf("not JSON: %s", line.Text)
		}
	}
}

func TestLogIsTextOnATerminal(t *testing.T) {
	s := scenario.New(t)
	s.Target.Answer("bad", http.StatusBadRequest)
	s.Produce("bad")
	s.Sidecar.Terminal = true
	s.Sidecar.Start()

	var lines scenario.Log
	s.Await("a line about the dead letter", func() bool {
		lines = s.Sidecar.Log().Containing("record dead-lettered").Containing(s.ID("bad").String())
		return len(lines) > 0
	})
	if lines[0].Attrs != nil {
		t.Errorf("JSON on a terminal: %s", lines[0].Text)
	}
}

func TestLogLevelQuietsTheLog(t *testing.T) {
	s := scenario.New(t)
	s.Global["log.level"] = "error"
	s.Target.Answer("flaky", http.StatusInternalServerError, http.StatusOK)
	s.Produce("flaky")
	s.Sidecar.Start()
	s.AwaitFinished()
	s.Sidecar.Stop()
	expect.Equal(t, "log", s.Sidecar.Log().String(), "")
}

func TestFloodOfFailuresIsSummarised(t *testing.T) {
	const flood = 3000
	s := scenario.Start(t)
	s.Target.AnswerAll(http.StatusBadRequest)
	s.Produce(scenario.Names("bad-%d", flood)...)
	s.AwaitFinished()
	s.Sidecar.Stop()

	log := s.Sidecar.Log()
	if summaries := log.With("msg", "log lines left out"); len(summaries) == 0 || len(log) > flood/2 {
		t.Errorf("%d dead letters gave %d lines, %d of them summaries", flood, len(log), len(summaries))
	}
	expect.Equal(t, "dead letters", len(s.DeadLetters()), flood)
}

func TestLogKeepsPayloadsAndSecretsOut(t *testing.T) {
	s := scenario.New(t, scenario.Set("http.headers.X-Token", "hush-header"), scenario.Set("retry.max_attempts", "2"))
	s.Global["log.level"] = "debug"
	s.Settings["http.url"] = "http://user:hush-password@" + s.Target.Addr() + "/records?token=hush-query"
	s.Target.Down()
	s.Target.ScriptAll(func(r target.Request) target.Reply {
		return target.Reply{Status: http.StatusInternalServerError, Body: "hush-answer", Break: r.Try == 1}
	})
	s.Produce("hush-key:hush-value")
	s.Sidecar.Start()
	s.Sidecar.AwaitLog("delivery failed")
	s.Target.Up()
	s.Sidecar.AwaitLog("record dead-lettered")
	s.Sidecar.Stop()

	expect.Equal(t, "URL sent", s.Target.Requests()[0].URL, "/records?token=hush-query")
	expect.Equal(t, "lines with secrets", s.Sidecar.Log().Containing("hush").String(), "")
	for _, r := range append(s.Read(s.ReferenceTopic()), s.Read(s.DeadLetterTopic())...) {
		text := string(r.Value)
		for _, h := range r.Headers {
			text += string(h.Value)
		}
		for _, secret := range []string{"hush-password", "hush-query", "hush-header"} {
			if strings.Contains(text, secret) {
				t.Errorf("%s holds %s: %s", r.Topic, secret, text)
			}
		}
	}
}
