package demo

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"reseek/test/internal/browser"
	"reseek/test/internal/child"
	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

// runningDemo is a reseek demo whose printed output a test reads.
type runningDemo struct {
	s       *scenario.Scenario
	process *child.Process
	output  string // the file that gets stdout and stderr
	tempDir string // its TMPDIR
}

func startDemo(t *testing.T, s *scenario.Scenario) *runningDemo {
	d := &runningDemo{s: s, output: filepath.Join(t.TempDir(), "output"), tempDir: t.TempDir()}
	output, err := os.Create(d.output)
	s.Must(err)
	defer output.Close()
	cmd := exec.Command(scenario.Binary(t), "demo", "--port", "0", "--console-port", "0")
	cmd.Env = []string{"TMPDIR=" + d.tempDir}
	cmd.Stdout, cmd.Stderr = output, output
	d.process, err = child.Start(cmd)
	s.Must(err)
	t.Cleanup(func() {
		d.process.Kill()
		if t.Failed() {
			t.Logf("the demo printed:\n%s", d.printed())
		}
	})
	return d
}

func (d *runningDemo) printed() string {
	text, err := os.ReadFile(d.output)
	d.s.Must(err)
	return string(text)
}

// awaitPrinted waits until the output matches pattern, and returns the submatches.
func (d *runningDemo) awaitPrinted(pattern string) (match []string) {
	compiled := regexp.MustCompile(pattern)
	d.s.Await("the demo to print "+pattern, func() bool {
		match = compiled.FindStringSubmatch(d.printed())
		return match != nil
	})
	return match
}

func TestDemoShowsASickTenantLeavingTheOthersAlone(t *testing.T) {
	s := scenario.New(t)
	demo := startDemo(t, s)

	demo.awaitPrinted(`(?s)A sick tenant leaves the others alone.*/#/webhooks/destinations.*acme +globex +initech`)
	row := demo.awaitPrinted(`(?m)s +(\d\d+) delivered +0 delivered, (\d+) waiting +(\d+) delivered$`)
	expect.Equal(t, "the webhooks that wait for globex", row[2], row[1])
	expect.Equal(t, "the webhooks that initech got", row[3], row[1])

	repair := demo.awaitPrinted(`curl -X POST (http://127\.0\.0\.1:\d+/repair)\n`)[1]
	response, err := http.Post(repair, "", nil)
	s.Must(err)
	s.Must(response.Body.Close())
	// The counts are printed once for each round of orders.
	demo.awaitPrinted(`orders/0/11 `)
	row = demo.awaitPrinted(`(?m)s +(\d+) delivered +(\d+) delivered +\d+ delivered$`)
	expect.Equal(t, "the webhooks that globex got after its repair", row[2], row[1])

	demo.process.Signal(os.Interrupt)
	if !demo.process.Wait(time.Minute) || !demo.process.State().Success() {
		t.Fatalf("after Ctrl-C, the demo's state is %v", demo.process.State())
	}
	left, err := os.ReadDir(demo.tempDir)
	s.Must(err)
	expect.Equal(t, "the temporary files left", len(left), 0)
}

func TestConsoleOfTheDemoShowsTheSickTenant(t *testing.T) {
	browser.RequireChromium(t) // A later skip would signal the demo before it can stop cleanly.
	s := scenario.New(t)
	s.Sidecar.StartWith(nil, "demo", "--port", "0", "--console-port", "0", "--logs")
	b := browser.New(t, s)

	b.Open("")
	b.Await(".connector:first-child #toggle-webhooks", "1 destination in trouble")

	b.Click("#bar a", "Destinations")
	b.Await("#destination-globex .badge", "Down")
	b.Await("#destination-globex", "waiting")
	b.Await("#destination-acme", "Nothing waits")
	b.Await("#destination-initech", "Nothing waits")
	b.CheckLayout("tenants")
}
