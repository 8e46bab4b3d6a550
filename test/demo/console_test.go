package demo

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"reseek/test/internal/browser"
	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

func TestConsoleOfTheDemoHasFailuresAndFitsAPhone(t *testing.T) {
	browser.RequireChromium(t) // A later skip would signal the demo before it can stop cleanly.
	s := scenario.New(t)
	s.Sidecar.StartWith(nil, "demo", "--port", "0", "--console-port", "0", "--logs")
	b := browser.New(t, s)

	b.Open("")
	b.Click("#toggle-payments", "")
	b.Await(".stat a", "3 held")
	b.Await(".commonest", "the ledger was closed")
	b.Await(".chart.good .axis", "in all")
	b.CheckLayout("overview")

	b.Open("payments/dead-letters")
	b.Click(".causes a", "the ledger was closed")
	b.Await(".chip", "One cause")
	b.Await(".records h2", " dead letters")
	b.Await("tbody", "the ledger was closed")
	b.CheckLayout("dead-letters")
	b.Click("tbody input", "")
	b.Click("#discard", "")
	b.Await("#confirm", "Discard 1 dead letter")
	b.Do(chromedp.KeyEvent(kb.Escape))
	b.AwaitCount("dialog", 0)
	expect.Equal(t, "the focus after a dialog", browser.Evaluate[string](b, "document.activeElement.id"), "discard")
	b.Click("tbody input", "")
	b.Click("#redrive", "")
	b.Await("#confirm", "Redrive")
	b.CheckLayout("confirm")
	browser.Evaluate[int](b, "document.getElementById('rate').value = 1")
	b.Click("#confirm", "")
	b.Await("dialog .progress", "Applying")
	b.CheckLayout("applying")
	b.Click("#leave", "")
	b.Click("#bar a", "Overview")
	b.Await(".running", "Redrive")
	b.CheckLayout("job")
	b.Click(".running button", "Show")
	b.Click("#stop", "")
	b.Dismiss("not reached")

	// As over a large topic, the server's first answer is a short page, and its second takes a while.
	browser.Evaluate[bool](b, `((real, asked) => !!(window.fetch = (url, options) => {
		if (!url.includes('/dead-letters') || ++asked > 2) return real(url, options);
		if (asked === 1) return real(url.replace('limit=25', 'limit=3'), options);
		return new Promise((_, reject) => options.signal.addEventListener('abort', () => reject(options.signal.reason)));
	}))(window.fetch, 0)`)
	b.Click("#toggle-payments", "")
	b.Click("[aria-label=payments] .stat:first-child a", "")
	b.Await(".records .progress", "Searching")
	b.CheckLayout("searching")
	b.Click(".records .progress button", "Cancel")
	b.Await(".empty", "cancelled")
	expect.Equal(t, "records found so far", b.Count("tbody tr"), 3)
	b.Click(".empty button", "Go on")
	b.AwaitCount("tbody tr", 25)

	b.Open("payments/references")
	b.Click("#show-filters", "")
	b.Await(".causes", "voucher")
	b.CheckLayout("references")
	b.TypeOver("[name=status]", "", "5"+kb.Enter)
	b.Await("[role=alert]", "is not an HTTP status")
	b.CheckLayout("bad-filter")

	b.Open("payments/references?state=held")
	b.Click("tbody a", "payments/")
	b.Await("#behind", "waiting behind it")
	b.CheckLayout("record")
	b.Click("#edit", "")
	b.Click("#format", "")
	b.TypeOver("#value", "voucher", "card")
	b.CheckLayout("editor")
	b.Click("#send", "")
	b.Dismiss("1 reference edited")
	b.Await("#standing", "Finished")

	b.Open("payments/records/payments/0/99999999")
	b.Await(".empty", "does not exist yet")
	b.Open("refunds/references")
	b.Await(".empty", "no connector named refunds")
}

// The browser fails the test on any exception in the page.
func TestConsoleAsksForATokenWhenARefreshIsRefused(t *testing.T) {
	browser.RequireChromium(t)
	s := scenario.New(t)
	s.Sidecar.StartWith(nil, "demo", "--port", "0", "--console-port", "0", "--logs")
	b := browser.New(t, s)

	b.Open("")
	b.Click("#toggle-payments", "")
	b.Click(".stat a", "3 held")
	b.Click("tbody a", "payments/")
	b.Await("#edit", "")

	// The record's own refresh is the first request to be refused, as after the token was replaced.
	browser.Evaluate[bool](b, `((real) => !!(window.fetch = (url, options) =>
		(url.includes('/jobs') ? real(url, options) : Promise.resolve(Response.json({ message: 'wrong token' }, { status: 401 })))))(window.fetch)`)
	b.Await(".signin", "Sign in")
	b.CheckLayout("sign-in")
}
