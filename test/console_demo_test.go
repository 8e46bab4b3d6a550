package test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"reseek/test/internal/scenario"
)

func TestConsoleOfTheDemoHasFailuresAndFitsAPhone(t *testing.T) {
	requireChromium(t) // A later skip would signal the demo before it can stop cleanly.
	s := scenario.New(t)
	s.Sidecar.StartWith(nil, "demo", "--port", "0", "--console-port", "0", "--logs")
	b := newBrowser(t, s)

	b.open("")
	b.await(".stat a", "3 held")
	b.await(".commonest", "the ledger was closed")
	b.await(".chart.good .axis", "in all")
	b.look("overview")

	b.open("payments/dead-letters")
	b.click(".causes a", "the ledger was closed")
	b.await(".chip", "One cause")
	b.await(".records h2", " dead letters")
	b.await("tbody", "the ledger was closed")
	b.look("dead-letters")
	b.click("tbody input", "")
	b.click("#discard", "")
	b.await("#confirm", "Discard 1 dead letter")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.awaitCount("dialog", 0)
	expect(t, "the focus after a dialog", evaluate[string](b, "document.activeElement.id"), "discard")
	b.click("tbody input", "")
	b.click("#redrive", "")
	b.await("#confirm", "Redrive")
	b.look("confirm")
	evaluate[int](b, "document.getElementById('rate').value = 1")
	b.click("#confirm", "")
	b.await("dialog .progress", "Applying")
	b.look("applying")
	b.click("#leave", "")
	b.click("#bar a", "Overview")
	b.await(".running", "Redrive")
	b.look("job")
	b.click(".running button", "Show")
	b.click("#stop", "")
	b.dismiss("not reached")

	// As over a large topic, the server's first answer is a short page, and its second takes a while.
	evaluate[bool](b, `((real, asked) => !!(window.fetch = (url, options) => {
		if (!url.includes('/dead-letters') || ++asked > 2) return real(url, options);
		if (asked === 1) return real(url.replace('limit=25', 'limit=3'), options);
		return new Promise((_, reject) => options.signal.addEventListener('abort', () => reject(options.signal.reason)));
	}))(window.fetch, 0)`)
	b.click("[aria-label=payments] .stat:first-child a", "")
	b.await(".records .progress", "Searching")
	b.look("searching")
	b.click(".records .progress button", "Cancel")
	b.await(".empty", "cancelled")
	expect(t, "records found so far", b.count("tbody tr"), 3)
	b.click(".empty button", "Go on")
	b.awaitCount("tbody tr", 25)

	b.open("payments/references")
	b.click("#show-filters", "")
	b.await(".causes", "voucher")
	b.look("references")
	b.typeOver("[name=status]", "", "5"+kb.Enter)
	b.await("[role=alert]", "is not an HTTP status")
	b.look("bad-filter")

	b.open("payments/references?state=held")
	b.click("tbody a", "payments/")
	b.await("#behind", "waiting behind it")
	b.look("record")
	b.click("#edit", "")
	b.click("#format", "")
	b.typeOver("#value", "voucher", "card")
	b.look("editor")
	b.click("#send", "")
	b.dismiss("1 reference edited")
	b.await("#standing", "Finished")

	b.open("payments/records/payments/0/99999999")
	b.await(".empty", "does not exist yet")
	b.open("refunds/references")
	b.await(".empty", "no connector named refunds")
}
