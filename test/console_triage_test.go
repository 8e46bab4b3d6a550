package test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/registry"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

// reject has a record dead-lettered with this answer, and accepted from then on.
func reject(s *scenario.Scenario, r *kgo.Record, status int, answer string) {
	s.Target.Script(string(r.Value), target.InTurn(target.Reply{Status: status, Body: answer}, target.Reply{}))
	s.ProduceRecords(r)
}

func awaitBody(s *scenario.Scenario, body string) (request target.Request) {
	s.Await("the target to accept "+body, func() bool {
		return slices.ContainsFunc(s.Target.Requests(), func(r target.Request) bool {
			request = r
			return r.Accepted() && string(r.Body) == body
		})
	})
	return request
}

func recordView(s *scenario.Scenario, name string) string {
	return s.Name + "/records/" + s.ID(name).String()
}

func TestConsoleEditsARejectedOrderAndRedrivesACause(t *testing.T) {
	// The line endings, the large number and the trailing zero must all come through the page.
	const order = "{\"id\":9007199254740993,\r\n\"total\":1.50,\"currency\":\"EURO\"}"
	fixed := strings.Replace(order, "EURO", "EUR", 1)
	s := withAdmin(t, scenario.Partitions(3))
	reject(s, &kgo.Record{Key: []byte("customer-17"), Value: []byte(order)}, http.StatusUnprocessableEntity, "unknown currency")
	locked := scenario.Names("order-%d", 30)
	for _, name := range locked {
		reject(s, s.Named(name), http.StatusUnprocessableEntity, "the ledger of "+name+" is locked")
	}
	reject(s, s.Named("other"), http.StatusUnprocessableEntity, "no such customer")
	s.ExpectReopened(append(locked, order), fixed)
	s.Sidecar.Start()
	s.AwaitFinished()
	b := newBrowser(t, s)

	b.open("")
	b.click(".stat:first-child a", "32")
	b.awaitCount("tbody tr", 25)
	b.click("#next", "")
	b.awaitCount("tbody tr", 7)
	b.do(chromedp.KeyEvent("/"))
	expect(t, "the focus after a slash", evaluate[string](b, "document.activeElement.select(), document.activeElement.id"), "search")
	b.do(chromedp.KeyEvent("customer-17" + kb.Enter))
	b.awaitCount("tbody tr", 1)
	b.click("tbody a", s.ID(order).String())
	expect(t, "the answer", b.text("#answer"), "unknown currency")
	expect(t, "the payload", b.text("#payload"), "{\n  \"id\": 9007199254740993,\n  \"total\": 1.50,\n  \"currency\": \"EURO\"\n}")

	b.click("#edit", "")
	b.typeOver("#value", `EURO"`, "EUR")
	b.await("#check", "No longer valid JSON")
	b.do(chromedp.KeyEvent(`"`))
	b.await("#check", "Valid JSON")
	expect(t, "the diff", []string{b.text(".diff del"), b.text(".diff ins")}, []string{`  "currency": "EURO"`, `  "currency": "EUR"`})
	b.click("#send", "")
	b.dismiss("1 dead letter redriven")
	expect(t, "the key", string(awaitBody(s, fixed).Key), "customer-17")
	b.await("#standing", "Finished")

	b.open(s.Name + "/dead-letters")
	b.click(".causes a", "the ledger of # is locked")
	b.await(".records h2", "30 dead letters")
	b.open(strings.TrimPrefix(evaluate[string](b, "location.hash"), "#/"))
	b.click("#redrive", "")
	b.await("#confirm", "Redrive 30 dead letters")
	expect(t, "records accepted before the answer", s.Target.Counts().Accepted, 1)
	b.confirm("30", "30 dead letters redriven")
	s.AwaitAccepted(locked...)
	b.await(".empty", "No dead letters match")
	b.look("empty")
	expect(t, "what is left", listedIDs(t, s.Connector, "dlq", "list"), idsOf(s.Connector, "other"))
}

func TestConsoleActsOnReferencesAndRefusesAStaleEdit(t *testing.T) {
	s := withAdmin(t, append(noRetries, scenario.Set("retry.on_rejected", "hold"))...)
	s.Target.Answer("ann:1", http.StatusUnprocessableEntity)
	s.Target.Answer("bob", http.StatusInternalServerError)
	s.Target.Answer("cy", http.StatusInternalServerError, http.StatusOK)
	s.Produce("ann:1", "ann:2", "bob", "cy")
	s.ExpectReopened([]string{"ann:1", "bob"}, "ann:mine", "ann:theirs")
	s.Sidecar.Start()
	s.AwaitCommitPast("cy")
	s.AwaitReference("cy", stored.Retrying)
	s.AwaitReference("bob", stored.Retrying)
	b := newBrowser(t, s)

	b.open(recordView(s, "ann:1"))
	b.await("#behind", s.ID("ann:2").String())
	b.click("#edit", "")
	b.typeOver("#value", "1", "mine")
	newClient(t, s).apply(object{"action": "edit", "list": "references", "records": []object{{"id": s.ID("ann:1").String()}}, "value": object{"text": "ann:theirs"}})
	b.click("#send", "")
	b.await("dialog.action", "edited, redriven or replayed meanwhile")
	b.look("refused")
	b.dismiss("Nothing was changed")
	expect(t, "what was typed", evaluate[string](b, "document.getElementById('value').value"), "ann:mine")
	b.click("dialog.editor button", "Cancel")
	b.await("#payload", "ann:theirs")
	b.click("#edit", "")
	b.typeOver("#value", "theirs", "mine")
	b.click("#send", "")
	b.dismiss("1 reference edited")
	s.AwaitAccepted("ann:2")
	if awaitBody(s, "ann:mine").Arrived.After(s.Requests("ann:2")[0].Arrived) {
		t.Error("the edited record lost its place")
	}
	s.AwaitTombstone("ann:1", "ann:2")

	b.open(s.Name + "/references")
	b.awaitCount("tbody tr", 2)
	b.click("#hold", "Hold all")
	b.confirm("Hold 2 references", "2 references put on hold")
	b.awaitCount("tbody .badge.info", 2)
	b.click("tbody tr:first-child input", "")
	b.click("#discard", "Discard 1")
	b.confirm("Discard 1 reference", "1 reference discarded")
	b.awaitCount("tbody tr", 1)

	b.click("#bar a", "Overview")
	b.click(".connector button", "Pause")
	b.await(".connector .badge", "Paused")
	b.look("paused")
	b.click(".stat a", "1 held")
	b.click("#retry", "")
	b.confirm("Retry 1 reference", "1 reference retried")
	expect(t, "requests while paused", len(s.Requests("cy")), 1)
	b.click("#bar a", "Overview")
	b.click(".connector button", "Resume")
	s.AwaitAccepted("cy")
	b.await(".connector .badge", "Running")
	s.Sidecar.Stop()
	b.await("[role=alert]", "does not answer")
	b.look("unreachable")
}

func TestConsoleShowsMarkupAsTextAndRefusesTheReadOnlyToken(t *testing.T) {
	const (
		markup = `<img src=x onerror=alert(1)></pre><script>alert(2)</script><b class=planted>&amp;</b>`
		binary = "\xff\xfe<b>"
	)
	s := withAdmin(t)
	s.Global["admin.token"], s.Global["admin.read_token"] = adminToken, readToken
	value := markup + "\u202egnp.exe\x00" + strings.Repeat("w", 300)
	reject(s, &kgo.Record{Key: []byte(markup), Value: []byte(value), Headers: []kgo.RecordHeader{header(markup, markup+"\n")}}, http.StatusBadRequest, markup)
	reject(s, &kgo.Record{Key: []byte{0xff, 0}, Value: []byte(binary)}, http.StatusUnprocessableEntity, "not text")
	s.Sidecar.Start()
	s.AwaitFinished()
	b := newBrowser(t, s)
	expectNoElements := func(where string) {
		expect(t, "elements planted in "+where, b.count("main :is(img, script, b, .planted), dialog :is(img, script, b, .planted)"), 0)
	}

	b.open(recordView(s, value))
	b.typeOver("#token", "", "not-the-token-at-all"+kb.Enter)
	b.await("[role=alert]", "not accepted")
	b.look("signin")
	b.typeOver("#token", "", readToken+kb.Enter)
	expect(t, "the answer", b.text("#answer"), markup)
	expect(t, "the payload", b.text("#payload"), markup+"⟨U+202E⟩gnp.exe⟨U+0000⟩"+strings.Repeat("w", 300))
	expect(t, "the header", b.text("#headers dl"), markup+markup+"⟨U+000A⟩")
	expectNoElements("the record")
	b.look("markup")

	b.click("#redrive", "")
	b.await("#toast", "read-only")
	expect(t, "dialogs", b.count("dialog"), 0)
	refusal := evaluate[string](b, `import('./console/api.js').then((api) =>
		api.post('/connectors/%s/actions', { action: 'redrive', list: 'dead_letters', all: true })).then(() => '', (e) => e.status + ' ' + e.message)`, s.Name)
	expectMention(t, refusal, "403 this token is read-only")
	b.click("#bar a", "Failures")
	b.await(".causes", "<b class=planted>")
	b.await("td.which", markup)
	expectNoElements("the list")
	b.click("#bar a", "Overview")
	b.await(".commonest", "<b class=planted>")
	expectNoElements("the overview")
	b.look("read-only")

	b.click("#sign-out", "")
	b.typeOver("#token", "", adminToken+kb.Enter)
	b.click(".commonest a", "not text")
	b.click("tbody a", s.ID(binary).String())
	expectMention(t, b.text("#payload"), "ff fe 3c 62 3e")
	b.await(".notice", "not UTF-8")
	expect(t, "ways to edit", b.count("#edit"), 0)
	b.look("binary")
	b.open(recordView(s, value))
	b.click("#edit", "")
	b.typeOver("#value", "alert(2)", "x")
	b.await(".diff ins", "<script>x</script>")
	expectNoElements("the editor")
	expect(t, "requests", s.Target.Counts().Requests, 2)
}

func TestConsoleEditsWhatTheRegistryDecodes(t *testing.T) {
	schemas := registry.New(t)
	payment := schemas.Add("payment", paymentSchema)
	s := withAdmin(t, scenario.Set("schema_registry.url", schemas.URL))
	s.Target.AnswerAll(http.StatusUnprocessableEntity, http.StatusOK)
	name := producePayload(s, []byte("ann"), registry.Avro(payment, 7, []byte{0x30, 0x39}, 1, "wrong"))
	const edited = `{"id":7,"note":"right","sum":123.45}`
	s.ExpectReopened([]string{name}, edited)
	s.Sidecar.Start()
	s.AwaitFinished()
	b := newBrowser(t, s)

	b.open(recordView(s, name))
	b.await("#payload", `"sum": 123.45`)
	b.click("#as-hex", "")
	b.await("#payload", "30 39")
	b.click("#edit", "")
	b.typeOver("#value", "wrong", "right")
	b.click("#send", "")
	awaitBody(s, edited)
}
