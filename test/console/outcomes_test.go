package console

import (
	"net/http"
	"testing"

	"reseek/test/internal/adminapi"
	"reseek/test/internal/browser"
	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/target"
)

func TestAnOperatorIsToldHowARecordEnded(t *testing.T) {
	s := scenario.NewWithAdmin(t, scenario.Set("outcomes.enabled", "true"), scenario.Set("outcomes.response_bytes", "100"))
	s.Target.ScriptAll(target.Echo(http.StatusCreated))
	s.Produce("ann:1", "bob:1", "ann:2")
	s.Sidecar.Start()
	api := adminapi.New(t, s)
	s.AwaitFinished()

	shown := s.Operate(0, "refs", "show", s.ID("ann:1").String()).Stdout
	for _, text := range []string{"finished: delivered at ", "after 1 attempt, answered 201", "echo of ann:1"} {
		expect.Contains(t, shown, text)
	}
	expect.Contains(t, s.Operate(0, "outcomes", "--key", "bob").Stdout, s.ID("bob:1").String())

	type outcome struct{ ID, Outcome, Response string }
	want := func(name string) outcome { return outcome{s.ID(name).String(), "delivered", "echo of " + name} }
	expect.Equal(t, "the key's outcomes", adminapi.Call[struct{ Items []outcome }](api, "GET ~/outcomes?key=ann", nil).Items, []outcome{want("ann:2"), want("ann:1")})
	expect.Equal(t, "the record's", adminapi.Call[struct{ Outcome outcome }](api, "GET ~/records/"+s.ID("bob:1").String(), nil).Outcome, want("bob:1"))
	api.ExpectRefusal(http.StatusBadRequest, "give key", "GET ~/outcomes", nil)

	b := browser.New(t, s)
	b.Open(recordView(s, "ann:1"))
	b.Await(".lead", "after 1 attempt, answered 201")
	b.Await("#response", "echo of ann:1")
	b.Click("dd a", "ann")
	b.Await(".outcomes", "2 finished records with this key")
}
