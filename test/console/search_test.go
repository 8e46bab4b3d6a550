package console

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/browser"
	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func search(b *browser.Browser, text string) {
	b.Click("#search", "")
	browser.Evaluate[bool](b, "(document.activeElement.select(), true)")
	b.Do(chromedp.KeyEvent(text + kb.Enter))
	b.Await("h1", text)
	b.AwaitCount("main .progress", 0)
}

func TestConsoleSearchShowsAllOfAKeyOrID(t *testing.T) {
	const key = "eu/2024/17" // which looks like an ID
	s := scenario.NewWithAdmin(t, scenario.NoRetries())
	other := s.AddConnector("refunds")
	reject(s, &kgo.Record{Key: []byte(key), Value: []byte("first")}, http.StatusUnprocessableEntity, "unknown currency")
	s.Target.Answer("second", http.StatusInternalServerError)
	s.ProduceRecords(&kgo.Record{Key: []byte(key), Value: []byte("second")})
	s.Produce("fine")
	other.Target.Answer("refund", http.StatusBadRequest)
	other.ProduceRecords(&kgo.Record{Key: []byte(key), Value: []byte("refund")})
	s.Sidecar.Start()
	s.AwaitReference("second", stored.Retrying)
	s.AwaitCommitPast("fine")
	other.AwaitFinished()
	b := browser.New(t, s)
	found := func() []string {
		return browser.Evaluate[[]string](b, "[...document.querySelectorAll('.found td.which a')].map((a) => a.textContent)")
	}
	all := []string{s.ID("first").String(), s.ID("second").String(), other.ID("refund").String()}

	b.Open("")
	search(b, key)
	expect.Equal(t, "by key", found(), all)
	b.CheckLayout("search")
	b.Click(".found .references a", s.ID("second").String())
	b.Click("dd a", key)
	b.AwaitCount(".found tbody tr", len(all))

	b.Click(".found .dead_letters a", "Open in the list")
	b.Await(".chip", key)
	search(b, s.ID("first").String())
	expect.Equal(t, "by ID", found(), all[:1])
	search(b, s.ID("fine").String())
	b.Await(".by-id", "Finished")
	b.Click(".by-id a", "")
	b.Await(".crumbs", "Search")
	search(b, "nobody")
	b.Await(".empty", "Nothing was found")
}
