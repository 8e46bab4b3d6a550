package test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"reseek/test/internal/child"
	"reseek/test/internal/port"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

// reader types what a page of the manual shows, in a folder that stands for a clone.
type reader struct {
	*testing.T
	s      *scenario.Scenario
	dir    string
	blocks []string
}

// newReader has the page speak of the scenario's brokers and topic, and of the given target.
func newReader(t *testing.T, s *scenario.Scenario, page, target string) *reader {
	text, err := os.ReadFile(page)
	s.Must(err)
	r := &reader{T: t, s: s, dir: t.TempDir()}
	s.Must(os.Symlink(must(filepath.Abs("../docs")), filepath.Join(r.dir, "docs")))
	s.Must(os.Symlink(scenario.Binary(t), filepath.Join(r.dir, "reseek")))
	names := strings.NewReplacer("localhost:9092", strings.Join(s.Brokers, ","), "orders", s.Topic,
		"localhost:8080", target, "127.0.0.1:8080", target, "127.0.0.1 8080", strings.Replace(target, ":", " ", 1))
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		r.blocks = append(r.blocks, names.Replace(block[1]))
	}
	return r
}

func (r *reader) next() (block string) {
	block, r.blocks = r.blocks[0], r.blocks[1:]
	return block
}

func (r *reader) shell(script string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = r.dir
	cmd.Env = []string{"PATH=" + r.dir + ":" + os.Getenv("PATH"), "RESEEK_ADMIN__LISTEN=off", "RESEEK_KAFKA__BROKERS=" + strings.Join(r.s.Brokers, ",")}
	return cmd
}

// start runs a script whose last line goes on until it is stopped, and returns a test for what it has printed.
func (r *reader) start(script string) (process *child.Process, printed func(text string) func() bool) {
	lines := strings.Split(strings.TrimSpace(script), "\n")
	lines[len(lines)-1] = "exec " + lines[len(lines)-1]
	output, err := os.CreateTemp(r.dir, "output")
	r.s.Must(err)
	defer output.Close()
	cmd := r.shell(strings.Join(lines, "\n"))
	cmd.Stdout, cmd.Stderr = output, output
	process, err = child.Start(cmd)
	r.s.Must(err)
	r.Cleanup(func() {
		if process.Kill(); r.Failed() {
			r.Logf("%s printed:\n%s", script, must(os.ReadFile(output.Name())))
		}
	})
	return process, func(text string) func() bool {
		return func() bool { return strings.Contains(string(must(os.ReadFile(output.Name()))), text) }
	}
}

func (r *reader) run(script string, wants ...string) {
	r.Helper()
	process, printed := r.start(script + "\ntrue")
	if !process.Wait(time.Minute) || !process.State().Success() {
		r.Fatalf("this failed:\n%s", script)
	}
	for _, want := range wants {
		if !printed(want)() {
			r.Errorf("this did not print %q:\n%s", want, script)
		}
	}
}

func TestTheReadmeWorks(t *testing.T) {
	s := scenario.New(t, scenario.RealKafka())
	r := newReader(t, s, "../README.md", s.Target.Addr())
	if makes := r.next(); !strings.HasPrefix(makes, "make demo") { // whose command has tests of its own
		t.Fatalf("the README begins with:\n%s", makes)
	}
	s.Must(os.WriteFile(filepath.Join(r.dir, "reseek.yaml"), []byte(r.next()), 0o600))
	s.Target.Answer("ann:1", http.StatusInternalServerError)
	s.Produce("ann:1", "ann:2")
	process, _ := r.start(r.next())
	s.AwaitReference("ann:1", stored.Retrying)
	s.AwaitReference("ann:2", stored.Waiting)
	s.Target.Answer("ann:1", http.StatusOK)
	s.AwaitTombstone("ann:1", "ann:2")

	kcat, _, _ := strings.Cut(strings.TrimPrefix(r.next(), "$ "), "\n")
	first, second := s.ID("ann:1").String(), s.ID("ann:2").String()
	r.run(kcat, first+` {"v":1,"state":"retrying","attempts":`, second+` {"v":1,"state":"waiting","attempts":0,`, first+" NULL")
	process.Signal(syscall.SIGTERM)
	expect(t, "a clean stop", process.Wait(time.Minute) && process.State().Success(), true)
	expect(t, "blocks left", len(r.blocks), 0)
}

func TestGettingStartedLeadsFromConnectToARedrivenDeadLetter(t *testing.T) {
	s := scenario.New(t, scenario.RealKafka())
	s.Settings["storage.dead_letter_topic"] = "unused" // by the audit, which knows only the scenario's own target
	address, err := port.Reserve()
	s.Must(err)
	t.Cleanup(address.Release)
	r := newReader(t, s, "../docs/getting-started.md", address.Addr)

	_, received := r.start(r.next())
	s.Await("the receiver to listen", func() bool {
		response, err := http.Get("http://" + address.Addr)
		return err == nil && response.Body.Close() == nil
	})
	r.run(r.next())
	r.run(r.next())
	_, logged := r.start(r.next())
	s.Await("the flaky order to recover", logged("record recovered"))
	s.Await("the bad order to be dead-lettered", logged("record dead-lettered"))
	r.run(r.next(), s.Topic+"/0/2", "unknown currency", "EURO")
	r.run(r.next())
	s.Await("the corrected order", received(`204 for attempt 1 at b'{"item":"cocoa","currency":"EUR"}'`))
	expect(t, "blocks left", len(r.blocks), 0)
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	link, heading, notInAnchor := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	for _, page := range append(must(filepath.Glob("../docs/*.md")), "../README.md") {
		for _, found := range link.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			path := page
			if found[1] != "" {
				path = filepath.Join(filepath.Dir(page), found[1])
			}
			_, err := os.Stat(path)
			leads := err == nil && found[2] == ""
			text, _ := os.ReadFile(path) // nothing, for a folder
			for _, title := range heading.FindAllStringSubmatch(string(text), -1) {
				leads = leads || strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == found[2]
			}
			if !leads {
				t.Errorf("%s: %s leads nowhere", page, found[0])
			}
		}
	}
}
