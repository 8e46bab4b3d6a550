package console

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/adminapi"
	"reseek/test/internal/browser"
	"reseek/test/internal/expect"
	"reseek/test/internal/registry"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestConsoleEditsARejectedOrderAndRedrivesACause(t *testing.T) {
	// The line endings, the large number and the trailing zero must all come through the page.
	const order = "{\"id\":9007199254740993,\r\n\"total\":1.50,\"currency\":\"EURO\"}"
	fixed := strings.Replace(order, "EURO", "EUR", 1)
	s := scenario.NewWithAdmin(t, scenario.Partitions(3))
	reject(s, &kgo.Record{Key: []byte("customer-17"), Value: []byte(order)}, http.StatusUnprocessableEntity, "unknown currency")
	locked := scenario.Names("order-%d", 30)
	for _, name := range locked {
		reject(s, s.Named(name), http.StatusUnprocessableEntity, "the ledger of "+name+" is locked")
	}
	reject(s, s.Named("other"), http.StatusUnprocessableEntity, "no such customer")
	s.ExpectReopened(append(locked, order), fixed)
	s.Sidecar.Start()
	s.AwaitFinished()
	b := browser.New(t, s)

	b.Open("")
	b.Click(".stat:first-child a", "32")
	b.AwaitCount("tbody tr", 25)
	b.Click("#next", "")
	b.AwaitCount("tbody tr", 7)
	b.Do(chromedp.KeyEvent("/"))
	expect.Equal(t, "the focus after a slash", browser.Evaluate[string](b, "document.activeElement.select(), document.activeElement.id"), "search")
	b.Do(chromedp.KeyEvent("customer-17" + kb.Enter))
	b.AwaitCount("tbody tr", 1)
	b.Click("tbody a", s.ID(order).String())
	expect.Equal(t, "the answer", b.Text("#answer"), "unknown currency")
	expect.Equal(t, "the payload", b.Text("#payload"), "{\n  \"id\": 9007199254740993,\n  \"total\": 1.50,\n  \"currency\": \"EURO\"\n}")

	b.Click("#edit", "")
	b.TypeOver("#value", `EURO"`, "EUR")
	b.Await("#check", "No longer valid JSON")
	b.Do(chromedp.KeyEvent(`"`))
	b.Await("#check", "Valid JSON")
	expect.Equal(t, "the diff", []string{b.Text(".diff del"), b.Text(".diff ins")}, []string{`  "currency": "EURO"`, `  "currency": "EUR"`})
	b.Click("#send", "")
	b.Dismiss("1 dead letter redriven")
	expect.Equal(t, "the key", string(awaitBody(s, fixed).Key), "customer-17")
	b.Await("#standing", "Finished")

	b.Open(s.Name + "/dead-letters")
	b.Click(".causes a", "the ledger of # is locked")
	b.Await(".records h2", "30 dead letters")
	b.Open(strings.TrimPrefix(browser.Evaluate[string](b, "location.hash"), "#/"))
	b.Click("#redrive", "")
	b.Await("#confirm", "Redrive 30 dead letters")
	expect.Equal(t, "records accepted before the answer", s.Target.Counts().Accepted, 1)
	b.Confirm("30", "30 dead letters redriven")
	s.AwaitAccepted(locked...)
	b.Await(".empty", "No dead letters match")
	b.CheckLayout("empty")
	expect.Equal(t, "what is left", s.ListedIDs("dlq", "list"), s.IDs("other"))
}

func TestConsoleActsOnReferencesAndRefusesAStaleEdit(t *testing.T) {
	s := scenario.NewWithAdmin(t, scenario.NoRetries(), scenario.Set("retry.on_rejected", "hold"))
	s.Target.Answer("ann:1", http.StatusUnprocessableEntity)
	s.Target.Answer("bob", http.StatusInternalServerError)
	s.Target.Answer("cy", http.StatusInternalServerError, http.StatusOK)
	s.Produce("ann:1", "ann:2", "bob", "cy")
	s.ExpectReopened([]string{"ann:1", "bob"}, "ann:mine", "ann:theirs")
	s.Sidecar.Start()
	s.AwaitCommitPast("cy")
	s.AwaitReference("cy", stored.Retrying)
	s.AwaitReference("bob", stored.Retrying)
	b := browser.New(t, s)

	b.Open(recordView(s, "ann:1"))
	b.Await("#behind", s.ID("ann:2").String())
	b.Click("#edit", "")
	b.TypeOver("#value", "1", "mine")
	adminapi.New(t, s).Apply(object{"action": "edit", "list": "references", "records": []object{{"id": s.ID("ann:1").String()}}, "value": object{"text": "ann:theirs"}})
	b.Click("#send", "")
	b.Await("dialog.action", "edited, redriven or replayed meanwhile")
	b.CheckLayout("refused")
	b.Dismiss("Nothing was changed")
	expect.Equal(t, "what was typed", browser.Evaluate[string](b, "document.getElementById('value').value"), "ann:mine")
	b.Click("dialog.editor button", "Cancel")
	b.Await("#payload", "ann:theirs")
	b.Click("#edit", "")
	b.TypeOver("#value", "theirs", "mine")
	b.Click("#send", "")
	b.Dismiss("1 reference edited")
	s.AwaitAccepted("ann:2")
	if awaitBody(s, "ann:mine").Arrived.After(s.Requests("ann:2")[0].Arrived) {
		t.Error("the edited record lost its place")
	}
	s.AwaitTombstone("ann:1", "ann:2")

	b.Open(s.Name + "/references")
	b.AwaitCount("tbody tr", 2)
	b.Click("#hold", "Hold all")
	b.Confirm("Hold 2 references", "2 references put on hold")
	b.AwaitCount("tbody .badge.info", 2)
	b.Click("tbody tr:first-child input", "")
	b.Click("#discard", "Discard 1")
	b.Confirm("Discard 1 reference", "1 reference discarded")
	b.AwaitCount("tbody tr", 1)

	b.Click("#bar a", "Overview")
	b.Click(".connector button", "Pause")
	b.Await(".connector .badge", "Paused")
	b.CheckLayout("paused")
	b.Click(".stat a", "1 held")
	b.Click("#retry", "")
	b.Confirm("Retry 1 reference", "1 reference retried")
	expect.Equal(t, "requests while paused", len(s.Requests("cy")), 1)
	b.Click("#bar a", "Overview")
	b.Click(".connector button", "Resume")
	s.AwaitAccepted("cy")
	b.Await(".connector .badge", "Running")
	s.Sidecar.Stop()
	b.Await("[role=alert]", "does not answer")
	b.CheckLayout("unreachable")
}

func TestConsoleShowsMarkupAsTextAndRefusesTheReadOnlyToken(t *testing.T) {
	const (
		markup = `<img src=x onerror=alert(1)></pre><script>alert(2)</script><b class=planted>&amp;</b>`
		binary = "\xff\xfe<b>"
	)
	s := scenario.NewWithAdmin(t)
	s.Global["admin.token"], s.Global["admin.read_token"] = adminToken, readToken
	value := markup + "\u202egnp.exe\x00" + strings.Repeat("w", 300)
	reject(s, &kgo.Record{Key: []byte(markup), Value: []byte(value), Headers: []kgo.RecordHeader{scenario.Header(markup, markup+"\n")}}, http.StatusBadRequest, markup)
	reject(s, &kgo.Record{Key: []byte{0xff, 0}, Value: []byte(binary)}, http.StatusUnprocessableEntity, "not text")
	s.Sidecar.Start()
	s.AwaitFinished()
	b := browser.New(t, s)
	expectNoElements := func(where string) {
		expect.Equal(t, "elements planted in "+where, b.Count("main :is(img, script, b, .planted), dialog :is(img, script, b, .planted)"), 0)
	}

	b.Open(recordView(s, value))
	b.TypeOver("#token", "", "not-the-token-at-all"+kb.Enter)
	b.Await("[role=alert]", "not accepted")
	b.CheckLayout("signin")
	b.TypeOver("#token", "", readToken+kb.Enter)
	expect.Equal(t, "the answer", b.Text("#answer"), markup)
	expect.Equal(t, "the payload", b.Text("#payload"), markup+"⟨U+202E⟩gnp.exe⟨U+0000⟩"+strings.Repeat("w", 300))
	expect.Equal(t, "the header", b.Text("#headers dl"), markup+markup+"⟨U+000A⟩")
	expectNoElements("the record")
	b.CheckLayout("markup")

	b.Click("#redrive", "")
	b.Await("#toast", "read-only")
	expect.Equal(t, "dialogs", b.Count("dialog"), 0)
	refusal := browser.Evaluate[string](b, `import('./console/api.js').then((api) =>
		api.post('/connectors/%s/actions', { action: 'redrive', list: 'dead_letters', all: true })).then(() => '', (e) => e.status + ' ' + e.message)`, s.Name)
	expect.Contains(t, refusal, "403 this token is read-only")
	b.Click("#bar a", "Failures")
	b.Await(".causes", "<b class=planted>")
	b.Await("td.which", markup)
	expectNoElements("the list")
	b.Click("#bar a", "Overview")
	b.Await(".commonest", "<b class=planted>")
	expectNoElements("the overview")
	b.CheckLayout("read-only")

	b.Click("#sign-out", "")
	b.TypeOver("#token", "", adminToken+kb.Enter)
	b.Click(".commonest a", "not text")
	b.Click("tbody a", s.ID(binary).String())
	expect.Contains(t, b.Text("#payload"), "ff fe 3c 62 3e")
	b.Await(".notice", "not UTF-8")
	expect.Equal(t, "ways to edit", b.Count("#edit"), 0)
	b.CheckLayout("binary")
	b.Open(recordView(s, value))
	b.Click("#edit", "")
	b.TypeOver("#value", "alert(2)", "x")
	b.Await(".diff ins", "<script>x</script>")
	expectNoElements("the editor")
	expect.Equal(t, "requests", s.Target.Counts().Requests, 2)
}

func TestConsoleEditsWhatTheRegistryDecodes(t *testing.T) {
	schemas := registry.New(t)
	payment := schemas.Add("payment", registry.PaymentSchema)
	s := scenario.NewWithAdmin(t, scenario.Set("schema_registry.url", schemas.URL))
	s.Target.AnswerAll(http.StatusUnprocessableEntity, http.StatusOK)
	name := s.ProducePayload([]byte("ann"), registry.Avro(payment, 7, []byte{0x30, 0x39}, 1, "wrong"))
	const edited = `{"id":7,"note":"right","sum":123.45}`
	s.ExpectReopened([]string{name}, edited)
	s.Sidecar.Start()
	s.AwaitFinished()
	b := browser.New(t, s)

	b.Open(recordView(s, name))
	b.Await("#payload", `"sum": 123.45`)
	b.Click("#as-hex", "")
	b.Await("#payload", "30 39")
	b.Click("#edit", "")
	b.TypeOver("#value", "wrong", "right")
	b.Click("#send", "")
	awaitBody(s, edited)
}

func TestConsoleOffersToLeaveOutOvertakenDeadLetters(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	s.Sidecar.Start()
	s.RejectOnce(http.StatusUnprocessableEntity, "ann:old", "bob:1")
	s.Produce("ann:new")
	s.AwaitFinished()
	s.ExpectReopened([]string{"bob:1"})
	b := browser.New(t, s)

	b.Open("")
	b.Click(".stat:first-child a", "2")
	b.Click("#redrive", "")
	b.Await("dialog .notice", "a newer record with its key")
	b.Click("#skip-overtaken", "Leave out the 1")
	b.Confirm("Redrive 1 dead letter", "1 dead letter redriven")
	s.AwaitAccepted("bob:1")
	expect.Equal(t, "the list", s.ListedIDs("dlq", "list"), s.IDs("ann:old"))
}
