package console

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/browser"
	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

func TestConsoleKeepsAnEditThroughBackReloadAndANewToken(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	tokenFile := filepath.Join(t.TempDir(), "token")
	s.Must(os.WriteFile(tokenFile, []byte(adminToken), 0o600))
	s.Global["admin.token_file"] = tokenFile
	s.Sidecar.Start()
	s.RejectOnce(http.StatusUnprocessableEntity, "wrong")
	s.ExpectReopened([]string{"wrong"}, "right")
	b := browser.New(t, s)
	expectKept := func(after string) {
		b.Await("#check", "This is your unsent edit")
		expect.Equal(t, "the text after "+after, browser.Evaluate[string](b, "document.getElementById('value').value"), "right")
	}

	b.Open(s.Name + "/dead-letters")
	b.TypeOver("#token", "", adminToken+kb.Enter)
	b.Click("tbody a", "")
	b.Click("#edit", "")
	b.TypeOver("#value", "wrong", "right")
	browser.Evaluate[bool](b, "(history.back(), true)")
	b.Await("#toast", "is kept")
	b.Click("tbody a", "")
	expectKept("Back")

	b.Do(chromedp.Reload())
	expectKept("a reload")
	expect.Equal(t, "questions before leaving the page", b.Questions.Load(), 1)

	s.Must(os.WriteFile(tokenFile, []byte(adminToken+"-new"), 0o600))
	b.Await(".signin", "Your unsent edit is kept")
	b.TypeOver("#token", "", adminToken+"-new"+kb.Enter)
	expectKept("a new token")

	browser.Evaluate[bool](b, "(document.querySelector('dialog').close(), true)")
	b.Await("#draft", "right")
	b.CheckLayout("draft")
	b.Click("#resume-edit", "")
	b.Click("#send", "")
	b.Dismiss("1 dead letter redriven")
	awaitBody(s, "right")
	b.AwaitCount("#draft", 0)
}

func TestConsoleShowsEveryScriptReadablyAndSpellsOutWhatCouldMislead(t *testing.T) {
	const (
		persian = "نمی\u200cخواهم"
		family  = "👨\u200d👩\u200d👧"
		value   = `{"note":"` + persian + ` ` + family + `","city":"K\u00f6ln \ud83d\ude00","file":"\u202egnp.exe"}`
	)
	s := scenario.NewWithAdmin(t)
	reject(s, &kgo.Record{Key: []byte(persian), Value: []byte(value)}, http.StatusUnprocessableEntity, `{"error":"ung\u00fcltig"}`)
	s.Sidecar.Start()
	s.AwaitFinished()
	b := browser.New(t, s)

	b.Open(s.Name + "/dead-letters")
	b.Await(".causes", "ungültig")
	b.Await("td.why", "ungültig")
	b.Await("td.which", persian)
	b.Click("tbody a", "")
	expect.Equal(t, "the answer", b.Text("#answer"), `{"error":"ungültig"}`)
	expect.Equal(t, "the JSON", b.Text("#payload"), "{\n  \"note\": \""+persian+" "+family+"\",\n  \"city\": \"Köln 😀\",\n  \"file\": \"⟨U+202E⟩gnp.exe\"\n}")
	b.CheckLayout("scripts")
	b.Click("#as-text", "")
	expect.Equal(t, "the text", b.Text("#payload"), value)

	const scotland = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
	for text, want := range map[string]string{
		"👩🏽\u200d💻 ❤\ufe0f\u200d🔥": "", "क्\u200dष": "", "کاملاً\u200cدرست": "", scotland: "",
		"ad\u200cmin": "ad⟨U+200C⟩min", "1\u200d2": "1⟨U+200D⟩2", "😀\u200dx": "😀⟨U+200D⟩x", "a\U000e0067": "a⟨U+E0067⟩",
		"م\u200c\u200cم": "م\u200c⟨U+200C⟩م", "م\u202eم\u2066": "م⟨U+202E⟩م⟨U+2066⟩",
		`\u0022\u005c\u000a`: "", `\\u00e9`: "", `\ud83d`: "", `\U00e9`: "", `\u00E9`: "é",
	} {
		got := browser.Evaluate[string](b, `Promise.all([import('./console/dom.js'), import('./console/json.js')])
			.then(([dom, json]) => dom.visible(json.unescapeJSON(decodeURIComponent(%q))))`, url.PathEscape(text))
		expect.Equal(t, "how "+strconv.QuoteToASCII(text)+" is shown", got, cmp.Or(want, text))
	}
}
