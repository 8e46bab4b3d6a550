package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"reseek/test/internal/child"
	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

// reader types what a page of the manual shows, in a folder that stands for a clone.
type reader struct {
	*testing.T
	s      *scenario.Scenario
	dir    string
	blocks []string
}

// newReader reads a page's code blocks, and puts in the scenario's brokers and topic, and the given target.
func newReader(t *testing.T, s *scenario.Scenario, page, target string) *reader {
	text, err := os.ReadFile(page)
	s.Must(err)
	r := &reader{T: t, s: s, dir: t.TempDir()}
	s.Must(os.Symlink(expect.Must(filepath.Abs("../../docs")), filepath.Join(r.dir, "docs")))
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

// start runs a script whose last line goes on until it is stopped, and returns a way to await what it prints.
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
		process.Kill()
		if r.Failed() {
			r.Logf("%s printed:\n%s", script, expect.Must(os.ReadFile(output.Name())))
		}
	})
	return process, func(text string) func() bool {
		return func() bool { return strings.Contains(string(expect.Must(os.ReadFile(output.Name()))), text) }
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
