package interop

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"reseek/test/internal/expect"
	"reseek/test/internal/kafka"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestMainJobOnOlderKafka(t *testing.T) {
	t.Parallel()
	for _, version := range []kafka.Version{kafka.V2_7, kafka.V3_1} {
		t.Run(string(version), func(t *testing.T) {
			s := scenario.New(t, scenario.OwnKafka(kafka.Options{Version: version}), scenario.Partitions(2))
			doMainJob(t, s, func() {})
		})
	}
}

// doMainJob takes records through all that usually happens to them. It calls age
// while no instance runs, just before the records so far are read from the source topic.
func doMainJob(t *testing.T, s *scenario.Scenario, age func()) {
	const maxReferences = 20
	s.Settings["retry.max_references"] = fmt.Sprint(maxReferences)
	s.Sidecar.Static()
	s.Target.AnswerKey("ann", http.StatusInternalServerError)
	s.Target.Answer("bad", http.StatusUnprocessableEntity, http.StatusOK)
	ann := scenario.Names("ann:%d", 5*maxReferences)
	others := scenario.Names("order-%d", 10)

	// One key fails and piles up past the cap, one record is rejected, and the rest go on.
	s.Produce(slices.Concat(ann, []string{"bad"}, others)...)
	age()
	s.Operate(0, "check")
	s.Sidecar.Start()
	s.AwaitAccepted(others...)
	s.AwaitReference(ann[0], stored.Retrying)
	s.AwaitReference(ann[1], stored.Waiting)
	s.AwaitBacklog(ann[len(ann)-1])
	expect.Equal(t, "why bad is a dead letter", s.AwaitDeadLetter("bad").Reason, stored.Rejected)
	for _, name := range append(others, "bad") {
		s.AwaitCommitPast(name)
	}

	// After a crash, Kafka alone says what is left.
	s.Sidecar.Kill()
	age()
	left := statusOf(s)
	expect.Equal(t, "retrying references, backlogs and dead letters", []int{left.References["retrying"], left.Backlogs, left.DeadLetters}, []int{1, 1, 1})
	expect.Equal(t, "the value that refs show finds", s.Operate(0, "refs", "show", s.ID(ann[0]).String(), "--raw").Stdout, ann[0])

	s.Target.AnswerKey("ann", http.StatusOK)
	s.Sidecar.Start()
	s.AwaitAccepted(ann...)
	s.AwaitFinished()
	var accepted []string
	for _, request := range s.Target.Requests() {
		if request.Accepted() && string(request.Key) == "ann" {
			accepted = append(accepted, string(request.Body))
		}
	}
	expect.Equal(t, "the order of ann's records", accepted, ann)

	s.ExpectReopened([]string{"bad"})
	s.Operate(0, "dlq", "redrive", "--all", "--yes")
	s.AwaitAccepted("bad")
	s.AwaitFinished()
	s.Await("status to say that all is done", func() bool {
		now := statusOf(s)
		return now.State == "running" && now.Lag+now.Backlogs+now.DeadLetters+now.References["retrying"]+now.References["waiting"] == 0
	})
	s.Operate(0, "check")
}

// jobStatus is part of what status prints.
type jobStatus struct {
	State         string
	Lag, Backlogs int
	References    map[string]int
	DeadLetters   int `json:"dead_letters"`
}

func statusOf(s *scenario.Scenario) (status jobStatus) {
	s.Must(json.Unmarshal([]byte(s.Operate(0, "status", "--json").Stdout), &status))
	return status
}
