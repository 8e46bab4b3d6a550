package console

import (
	"net/http"
	"net/url"
	"testing"

	"reseek/test/internal/adminapi"
	"reseek/test/internal/browser"
	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

func TestConsoleOperatesOneDestination(t *testing.T) {
	s := scenario.NewWithAdmin(t, scenario.Tenants(), scenario.Set("retry.max_references", "10"))
	odd, piled := scenario.OddName+"/ann:1", append(scenario.Names("dead/customer-%d", 6), scenario.Names("dead/customer-0:%d", 24)...)
	reject(s, s.Named(odd), http.StatusUnprocessableEntity, "<i>no such customer</i>")
	s.ExpectReopened([]string{odd})
	s.Target.AnswerTenant("dead", http.StatusServiceUnavailable)
	s.Produce(piled...)
	s.ExpectDropped(piled...)
	s.Sidecar.Start()
	s.AwaitDeadLetter(odd)
	s.AwaitBacklog(piled[29])
	s.AwaitCommitPast(piled[29])
	b := browser.New(t, s)
	c := adminapi.New(t, s)

	// The client holds each answer to the API's description.
	type page struct{ Items []scenario.ListedDestination }
	s.Await("the owner to report the outage", func() bool {
		return len(adminapi.Call[page](c, "GET ~/destinations?state=down,host_down", nil).Items) == 1
	})
	expect.Equal(t, "backlogs", adminapi.Call[struct {
		Backlogs []struct{ Destination string }
	}](c, "GET ~/references?destination=dead", nil).Backlogs[0].Destination, "dead")
	expect.Equal(t, "standing", adminapi.Call[struct{ Standing string }](c, "GET ~/records/"+s.ID(piled[29]).String(), nil).Standing, "waiting")
	expect.Equal(t, "dead letters", len(c.All("dead-letters?destination="+url.QueryEscape(scenario.OddName))), 1)
	expect.Contains(t, adminapi.Call[struct{ Warning string }](c, "POST ~/destinations/resume", object{"destination": "typo"}).Warning, "not paused")
	c.ExpectRefusal(http.StatusBadRequest, "must be a name", "POST ~/destinations/pause", object{"destination": ""})

	b.Open(recordView(s, piled[29]))
	b.Await(".lead", "It waits in the backlog of one key")
	b.Click("#bar a", "Overview")
	b.Await(".notices", "1 destination in trouble")
	adminapi.Call[object](c, "GET ~", nil)
	b.CheckLayout("overview-destinations")
	b.Click("#bar a", "Destinations")
	b.Await(".destinations li:first-child", "1 backlog")
	b.Await(".destinations li:last-child", "<i>no such customer</i>")
	b.Await(".destinations li:last-child", "../<b>100%,⟨U+202E⟩?#")
	b.Click(".destinations li:last-child .pause", "")
	b.Await(".destinations li:last-child", "Paused by")
	b.CheckLayout("destinations")
	b.Click(".destinations .redrive", "")
	b.Confirm("Redrive 1 dead letter", "1 dead letter redriven")
	b.Click(".destinations .resume", "")
	s.AwaitAccepted(odd)

	b.Click(".destinations a", "1 backlog")
	b.Await("#backlogs", "More records wait in the backlog of one key")
	b.CheckLayout("backlog")
	b.Click("#bar a", "Destinations")
	b.Click(".destinations li:first-child .discard", "")
	b.Await("#discards", "up to offset 30.")
	b.CheckLayout("discard-backlog")
	b.Confirm("and 1 backlog", "and 1 backlog discarded")
	adminapi.Call[object](c, "GET /jobs", nil)
	s.AwaitFinished()
}
