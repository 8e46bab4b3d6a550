package requests

import (
	"net/http"
	"testing"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

func TestRulesDecideWhatBecomesOfARecord(t *testing.T) {
	s := scenario.New(t,
		scenario.Set("retry.on_rejected", "discard"), // which a rule's action overrides
		scenario.Set("http.rules.there", "{status: 409, action: delivered}"),
		scenario.Set("http.rules.bad", `{status: [200, 5xx], when: '.error == "validation"', action: dead_letter}`),
		scenario.Set("http.rules.early", "{status: 400, body: 'not yet', action: retry}"),
		scenario.Set("http.rules.gone", "{status: 410, action: drop}"),
		scenario.Set("http.rules.unpaid", "{status: 402, action: hold}"))
	const validation = `{"error":"validation"}`
	s.Target.Answer("there", http.StatusConflict)
	s.Target.Script("bad200", target.InTurn(target.Reply{Body: validation}))
	s.Target.Script("bad500", target.InTurn(target.Reply{Status: http.StatusInternalServerError, Body: validation}))
	s.Target.Script("early", target.InTurn(target.Reply{Status: http.StatusBadRequest, Body: "not yet"}, target.Reply{}))
	s.Target.Answer("gone", http.StatusGone)
	s.Target.Answer("unpaid", http.StatusPaymentRequired, http.StatusOK)
	s.Produce("there", "bad200", "bad500", "early", "gone", "unpaid")
	s.ExpectDropped("there", "gone") // The audit judges by status.
	s.Sidecar.Start()

	expect.Equal(t, "status", s.AwaitDeadLetter("bad200").Status, http.StatusOK)
	expect.Equal(t, "reason", s.AwaitDeadLetter("bad500").Reason, stored.Rejected)
	s.AwaitReference("unpaid", stored.Held)
	s.AwaitCommitPast("unpaid")
	s.Operate(0, "refs", "retry", s.ID("unpaid").String(), "--yes")
	s.AwaitFinished()
	expect.Equal(t, "dead letters", len(s.DeadLetters()), 2)
	for name, want := range map[string]int{"there": 1, "bad200": 1, "bad500": 1, "early": 2, "gone": 1, "unpaid": 2} {
		expect.Equal(t, "requests for "+name, len(s.Requests(name)), want)
	}
}

func TestARuleAboutOneRecordDoesNotLoseItsBatch(t *testing.T) {
	s := scenario.New(t,
		scenario.Set("http.batch", "{max_records: 16, envelope: true}"),
		scenario.Set("http.rules.there", "{status: 409, action: delivered}"),
		scenario.Set("http.rules.gone", "{status: 410, action: drop}"))
	names := scenario.Names("r%d", 16)
	s.Target.Answer("r3", http.StatusConflict)
	s.Target.Answer("r12", http.StatusGone)
	s.Produce(names...)
	s.ExpectDropped("r3", "r12")
	s.Sidecar.Start()

	s.AwaitFinished()
	for _, name := range names {
		expect.Equal(t, name+" accepted", s.Target.Accepted(s.ID(name)), name != "r3" && name != "r12")
	}
	requests := s.Requests("r3")
	expect.Equal(t, "first and last batch", []int{requests[0].Batch, requests[len(requests)-1].Batch}, []int{16, 1})
	s.RequireNoDeadLetters()
}
