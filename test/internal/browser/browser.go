// Package browser drives the console in a headless Chromium.
package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"reseek/test/internal/scenario"
	"reseek/test/internal/slot"
)

// slots keeps the browsers from starving the scenarios that run beside them.
var slots = slot.NewPool("browser", 2)

// Browser is one tab on the console. Any uncaught error, and any breach of the content security policy, fails the test.
type Browser struct {
	t    *testing.T
	s    *scenario.Scenario
	ctx  context.Context
	base string

	// Questions counts what the browser has asked, as it does before leaving a page. The answer is always yes.
	Questions atomic.Int32
}

// RequireChromium returns the path of Chromium, or ends the test.
func RequireChromium(t *testing.T) string {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal("CI is set, and chromium is not in PATH")
	} else if err != nil {
		t.Skip("the console's tests need chromium in PATH")
	}
	return path
}

// New starts a browser that lasts as long as the test, for the console of the first instance.
func New(t *testing.T, s *scenario.Scenario) *Browser {
	t.Helper()
	path := RequireChromium(t)
	slots.Take(t)

	flags := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.Flag("no-sandbox", os.Geteuid() == 0)}
	for flag := range strings.FieldsSeq("headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync") {
		flags = append(flags, chromedp.Flag(flag, true))
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), flags...)
	ctx, quit := chromedp.NewContext(allocator)
	var listening sync.WaitGroup
	t.Cleanup(func() {
		quit()
		release()
		listening.Wait()
	})
	b := &Browser{t: t, s: s, ctx: ctx, base: s.Sidecar.AwaitLog("admin server listening").Attrs["console"]}
	s.Must(chromedp.Do(ctx))

	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			// The browser also logs each request that is refused.
			if m.IsException() || m.Source == "security" || m.Type == "error" && m.Source != "network" {
				t.Errorf("the page reported: %s", m)
			}
		}
	})
	questions := chromedp.Events(ctx, page.JavascriptDialogOpening)
	listening.Go(func() {
		for _, err := range questions {
			if err != nil {
				return
			}
			b.Questions.Add(1)
			// If this fails, so does the step that waits for the page.
			_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		}
	})
	t.Cleanup(func() {
		if t.Failed() {
			text, _ := chromedp.Run(b.stepContext(), chromedp.Evaluate[string]("location.hash + '\\n' + document.body.innerText"))
			t.Logf("the page showed %.3000s", text)
		}
	})
	b.Do(chromedp.EmulateViewport(1280, 800))
	return b
}

func (b *Browser) stepContext() context.Context {
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	context.AfterFunc(ctx, cancel)
	return ctx
}

// Do runs steps of chromedp.
func (b *Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.s.Must(chromedp.Do(b.stepContext(), steps...))
}

// Evaluate runs a script in the page and returns its value, after any promise has settled.
func Evaluate[T any](b *Browser, format string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.stepContext(), chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
	b.s.Must(err)
	return value
}

// Open loads the console afresh at a view, as a shared link would.
func (b *Browser) Open(view string) {
	b.t.Helper()
	b.Do(chromedp.Navigate("about:blank"), chromedp.Navigate(b.base+"#/"+view))
}

// find is the script for the first element that matches and has the text.
func find(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find((e) => e.textContent.includes(%s))", selector, strconv.QuoteToASCII(text))
}

// Await waits for an element that matches the selector and contains the text.
func (b *Browser) Await(selector, text string) {
	b.t.Helper()
	b.s.Await(fmt.Sprintf("%q in %s", text, selector), func() bool { return Evaluate[bool](b, "!!%s", find(selector, text)) })
}

// Count returns how many elements match.
func (b *Browser) Count(selector string) int {
	b.t.Helper()
	return Evaluate[int](b, "document.querySelectorAll(%q).length", selector)
}

// AwaitCount waits until exactly n elements match.
func (b *Browser) AwaitCount(selector string, n int) {
	b.t.Helper()
	b.s.Await(fmt.Sprintf("%d of %s", n, selector), func() bool { return b.Count(selector) == n })
}

// Text waits for an element that matches, and returns its text.
func (b *Browser) Text(selector string) string {
	b.t.Helper()
	b.Await(selector, "")
	return Evaluate[string](b, "%s.textContent", find(selector, ""))
}

// Click waits until nothing covers the element, and clicks it in the same script, since the page may move.
func (b *Browser) Click(selector, text string) {
	b.t.Helper()
	b.s.Await(fmt.Sprintf("%q in %s to be within reach", text, selector), func() bool {
		return Evaluate[bool](b, `((e) => {
			if (!e || e.disabled) return false;
			e.scrollIntoView({ block: 'nearest' });
			const box = e.getClientRects()[0];
			if (!box || !e.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))) return false;
			e.focus();
			e.click();
			return true;
		})(%s)`, find(selector, text))
	})
}

// TypeOver selects the first occurrence of old in a field, and types keys over it.
func (b *Browser) TypeOver(selector, old, keys string) {
	b.t.Helper()
	b.Await(selector, "")
	Evaluate[bool](b, "((e, old) => (e.focus(), e.setSelectionRange(e.value.indexOf(old), e.value.indexOf(old) + old.length), true))(%s, %q)", find(selector, ""), old)
	b.Do(chromedp.KeyEvent(keys))
}

// Confirm sees an action through, from its question to its outcome.
func (b *Browser) Confirm(question, outcome string) {
	b.t.Helper()
	b.Click("#confirm", question)
	b.Dismiss(outcome)
}

// Dismiss waits for an action's dialog to show this outcome, and closes the dialog.
func (b *Browser) Dismiss(outcome string) {
	b.t.Helper()
	b.Await("dialog.action:has(#done)", outcome)
	b.Click("#done", "")
	b.AwaitCount("dialog.action", 0)
}

// CheckLayout requires the view to fit the width of a desktop and of a phone. If RESEEK_TEST_SCREENSHOTS names a directory, it saves pictures there.
func (b *Browser) CheckLayout(name string) {
	b.t.Helper()
	dir := os.Getenv("RESEEK_TEST_SCREENSHOTS")
	for _, size := range [][2]int64{{360, 740}, {1280, 800}} {
		b.Do(chromedp.EmulateViewport(size[0], size[1]))
		if over := Evaluate[int](b, "Math.max(...[document.documentElement, ...document.querySelectorAll('dialog')].map((e) => e.scrollWidth - e.clientWidth))"); over > 0 {
			b.t.Errorf("%s is %d pixels too wide for %d", name, over, size[0])
		}
		for _, scheme := range []string{"dark", "light"} {
			if dir == "" {
				break
			}
			_, err := chromedp.Call(b.stepContext(), emulation.SetEmulatedMedia,
				emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
			b.s.Must(err)
			shoot := chromedp.FullScreenshot(100)
			if b.Count("dialog") > 0 {
				shoot = chromedp.CaptureScreenshot()
			}
			picture, err := chromedp.Run(b.stepContext(), shoot)
			b.s.Must(err)
			b.s.Must(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d-%s.png", name, size[0], scheme)), picture, 0o600))
		}
	}
}
