package delivery

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"
	"time"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

// produceStatuses produces a record for each status, named after it, that always gets that answer.
func produceStatuses(s *scenario.Scenario, statuses ...int) {
	for _, status := range statuses {
		name := strconv.Itoa(status)
		s.Target.Script(name, target.InTurn(target.Reply{Status: status, Header: http.Header{"Location": {"/moved"}}}))
		s.Produce(name)
	}
}

func TestEverySuccessStatusDelivers(t *testing.T) {
	s := scenario.Start(t)
	produceStatuses(s, 200, 201, 202, 204, 299)
	s.AwaitFinished()
	expect.Equal(t, "requests", s.Target.Counts().Requests, 5)
	s.RequireNoDeadLetters()
}

func TestOtherClientErrorsAreTerminal(t *testing.T) {
	statuses := []int{400, 402, 406, 410, 412, 413, 418, 422, 451}
	s := scenario.Start(t)
	produceStatuses(s, statuses...)
	s.AwaitFinished()
	for _, status := range statuses {
		letter := s.AwaitDeadLetter(strconv.Itoa(status))
		expect.Equal(t, "dead letter", outcomeOf(letter), outcome{stored.Rejected, 1, status})
	}
	expect.Equal(t, "requests", s.Target.Counts().Requests, len(statuses))
}

func TestFailuresThatCountEvenOnAQuietTopic(t *testing.T) {
	t.Parallel()
	for name, statuses := range map[string][]int{
		"redirects":     {301, 302, 303, 304, 307, 308},
		"client errors": {403, 404, 405, 408, 409, 415, 425},
		"server errors": {500, 501, 505, 507, 599},
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.Start(t, scenario.Set("retry.max_attempts", "3"))
			produceStatuses(s, statuses...)
			for _, status := range statuses {
				name := strconv.Itoa(status)
				expect.Equal(t, "dead letter", outcomeOf(s.AwaitDeadLetter(name)), outcome{stored.Exhausted, 3, status})
				expect.Equal(t, "attempts for "+name, target.Attempts(s.Requests(name)), []int{1, 2, 3})
			}
			for _, r := range s.Target.Requests() {
				expect.Equal(t, "request line", r.Method+" "+r.URL, "POST /records")
			}
		})
	}
}

func TestBrokenConnectionCounts(t *testing.T) {
	s := scenario.Start(t, scenario.Set("retry.max_attempts", "3"))
	s.Target.Script("fatal", target.InTurn(target.Reply{Break: true}))
	s.Produce("fatal")
	expect.Equal(t, "dead letter", outcomeOf(s.AwaitDeadLetter("fatal")), outcome{stored.Exhausted, 3, 0})

	s.Target.Script("unlucky", target.InTurn(target.Reply{Break: true}, target.Reply{}))
	s.Produce("unlucky")
	s.AwaitAccepted("unlucky")
}

// signsOfAnOutage are the answers that may be the target's fault and not the record's.
var signsOfAnOutage = map[string]target.Reply{
	"401": {Status: 401}, "429": {Status: 429}, "502": {Status: 502}, "503": {Status: 503}, "504": {Status: 504},
	"time-out": {Delay: time.Hour},
}

func TestSignsOfAnOutageSpendNoAttemptsWhileNothingSucceeds(t *testing.T) {
	t.Parallel()
	for name, reply := range signsOfAnOutage {
		t.Run(name, func(t *testing.T) {
			s := scenario.Start(t, scenario.Set("retry.max_attempts", "2"), scenario.Set("http.timeout", "1s"))
			s.Target.Script("order", target.InTurn(reply, reply, reply, target.Reply{}))
			s.Produce("order")
			s.AwaitAccepted("order")
			s.AwaitFinished()
			expect.Equal(t, "attempts", target.Attempts(s.Requests("order")[:4]), []int{1, 1, 1, 1})
			s.RequireNoDeadLetters()
		})
	}
}

func TestSignsOfAnOutageCountWhileOthersSucceed(t *testing.T) {
	t.Parallel()
	for name, reply := range signsOfAnOutage {
		t.Run(name, func(t *testing.T) {
			s := scenario.Start(t, scenario.Set("retry.max_attempts", "2"), scenario.Set("http.timeout", "1s"))
			s.Target.Script("cursed", target.InTurn(reply))
			s.Produce("cursed")
			healthy := 0
			s.Await("a dead letter", func() bool {
				healthy++
				s.Produce(fmt.Sprintf("healthy-%d", healthy))
				return len(s.DeadLetters()) > 0
			})
			expect.Equal(t, "dead letter", outcomeOf(s.AwaitDeadLetter("cursed")), outcome{stored.Exhausted, 2, reply.Status})
		})
	}
}

func TestRefusedConnectionSpendsNoAttempts(t *testing.T) {
	s := scenario.Start(t, scenario.Set("retry.max_attempts", "2"))
	s.Target.Down()
	s.Produce("order")
	s.Await("three failures", func() bool { return len(s.Sidecar.Log().With("msg", "delivery failed")) >= 3 })

	s.Target.Up()
	s.AwaitAccepted("order")
	expect.Equal(t, "attempts", target.Attempts(s.Requests("order")), []int{1})
}

func TestUnauthorizedBetweenSuccessesIsRetried(t *testing.T) {
	s := scenario.Start(t, scenario.Set("concurrency", "1"))
	s.Target.AnswerAll(http.StatusOK, http.StatusUnauthorized, http.StatusOK)
	s.Produce("first", "second", "third")
	s.AwaitAccepted("first", "second", "third")
	s.AwaitFinished()
	expect.Equal(t, "first answer to the second record", s.Requests("second")[0].Status, http.StatusUnauthorized)
	s.RequireNoDeadLetters()
}
