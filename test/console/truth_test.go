package console

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/test/internal/browser"
	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

// stallOffsets has the broker leave every question about offsets unanswered, until the function that it returns is called.
func stallOffsets(t *testing.T, s *scenario.Scenario) (end func()) {
	ended := make(chan struct{})
	s.Fake.ControlKey(kmsg.ListOffsets.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		s.Fake.SleepControl(func() { <-ended })
		return nil, nil, false
	})
	end = sync.OnceFunc(func() { close(ended) })
	t.Cleanup(end)
	return end
}

func TestConsolePutsTheUnwellFirstAndSaysWhenItCannotKnow(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	if s.Fake == nil {
		t.Skip("needs a broker that can be told to stall")
	}
	paused := s.AddConnector("refunds")
	for _, name := range []string{"audit", "billing", "crm"} {
		s.AddConnector(name)
	}
	unwell := s.AddConnector("zebra", scenario.NoTopic())
	s.Sidecar.Start()
	s.AwaitOwned()
	paused.AwaitOwned()
	b := browser.New(t, s)

	b.Open("")
	b.Await("#health", "1 unwell, 5 running")
	b.Click(".connector-line", paused.Name)
	b.Click("#pause-"+paused.Name, "")
	b.Await("#health", "6 connectors: 1 unwell, 1 paused, 4 running.")
	expect.Equal(t, "the first two", browser.Evaluate[[]string](b, "[...document.querySelectorAll('.connector')].slice(0, 2).map((e) => e.ariaLabel)"), []string{unwell.Name, paused.Name})
	b.Await(".connector:first-child .details", "source topic")
	b.Click(".connector-line", paused.Name)
	b.CheckLayout("connectors")
	b.Click(".connector-line", unwell.Name)
	if height := browser.Evaluate[int](b, "document.querySelector('.connectors').offsetHeight"); height > 6*50 {
		t.Errorf("six connectors take %d pixels", height)
	}

	b.Click(".connector-line", s.Name)
	resume := stallOffsets(t, s)
	b.Await("#connector-"+s.Name, "Its state cannot be known now")
	b.Await("#connector-"+s.Name, "check that the brokers are up")
	b.AwaitCount("main :is(.badge, .live).good", 0)
	b.CheckLayout("kafka-away")
	resume()
	b.Await("#health", "4 running")

	s.Sidecar.Freeze()
	b.Await("[role=alert]", "does not answer")
	expect.Equal(t, "the summary", b.Text("#health"), "6 connectors: 6 unknown.")
	expect.Equal(t, "what is green", b.Count("main :is(.badge, .live).good"), 0)
	b.CheckLayout("frozen")
	s.Sidecar.Thaw()
	b.AwaitCount("[role=alert]", 0)
}

func TestConsoleCountsWhatItListsAndKeepsASelectionAcrossPages(t *testing.T) {
	const problem = `{"type":"https://api.example.com/problems/validation-error","title":"Your request parameters did not validate.","status":422,"detail":"%s"}`
	s := scenario.NewWithAdmin(t)
	s.Sidecar.Start()
	s.AwaitOwned()
	b := browser.New(t, s)
	b.Open(s.Name + "/dead-letters")
	b.Await(".records h2", "0 dead letters")
	b.Await(".causes", "Nothing to group")

	for i, name := range scenario.Names("order-%d", 30) {
		detail := []string{"unknown currency", "negative amount", strings.Repeat("a", i) + "@example.com is taken"}[i%3]
		reject(s, s.Named(name), http.StatusUnprocessableEntity, fmt.Sprintf(problem, detail))
	}
	s.AwaitFinished()
	b.Click("#bar a", "Overview")
	b.Click("#bar a", "Failures")
	b.AwaitCount("tbody tr", 25)
	b.Await(".causes", "# is taken")
	expect.Equal(t, "the count", b.Text(".records h2"), "30 dead letters")
	expect.Equal(t, "causes", b.Count(".causes li"), 3)
	b.Await("td.why bdi:not(.muted)", "negative amount")

	const place = "(({ top, bottom }) => [top + scrollY, bottom + scrollY])(document.getElementById('discard').getBoundingClientRect())"
	ofAll := browser.Evaluate[[2]float64](b, place)
	b.Click("tbody tr:nth-child(1) input", "")
	b.Click("tbody tr:nth-child(2) input", "")
	b.CheckLayout("selection")
	b.Click("#next", "")
	b.AwaitCount("tbody tr", 5)
	b.Await("#selection", "2 selected, 2 not on this page")
	b.Click("tbody input", "")
	if ofSelected := browser.Evaluate[[2]float64](b, place); ofSelected[0] < ofAll[1] {
		t.Errorf("discarding all is at %v, and discarding the selected at %v", ofAll, ofSelected)
	}
	b.Click(".records footer button", "Previous")
	b.AwaitCount("tr.selected", 2)
	b.Click("#discard", "Discard 3")
	b.Confirm("Discard 3 dead letters", "3 dead letters discarded")
	b.Await(".records h2", "27 dead letters")
	expect.Equal(t, "selections left", b.Count("#selection"), 0)
}

func TestConsoleSaysHowFarAnActionGotWhenItsInstanceRestarts(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	names := scenario.Names("order-%d", 200)
	s.Sidecar.Static().Start()
	s.RejectOnce(http.StatusUnprocessableEntity, names...)
	s.ExpectReopened(names)
	b := browser.New(t, s)
	s.Global["admin.listen"] = s.Sidecar.AwaitLog("admin server listening").Attrs["address"]

	b.Open(s.Name + "/dead-letters")
	b.Click("#redrive", "Redrive all")
	b.Await("#rate", "")
	browser.Evaluate[int](b, "document.getElementById('rate').value = 2")
	b.Click("#confirm", "")
	s.Await("some progress", func() bool { return browser.Evaluate[bool](b, "document.querySelector('dialog progress')?.value > 0") })
	s.Sidecar.Kill()
	s.Sidecar.Start()
	b.Await("dialog.action", "It had got through at least")
	b.CheckLayout("restart-dialog")
	b.Dismiss("The outcome is unknown")

	b.Open("")
	b.Await("#jobs", "no longer knows of it")
	var done int
	_, rest, _ := strings.Cut(b.Text("#jobs"), "at least ")
	_, err := fmt.Sscanf(rest, "%d of 200", &done)
	s.Must(err)
	if left := len(s.ListedIDs("dlq", "list", "--limit", "200")); done < 1 || done > 200-left {
		t.Errorf("it says %d were done, and %d of 200 are left", done, left)
	}
	b.CheckLayout("restart")
	b.Click("#jobs button", "Dismiss")
	b.AwaitCount("#jobs > *", 0)
}
