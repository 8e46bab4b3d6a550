package scenario

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"

	"reseek/test/internal/child"
)

// InstanceHeader is the request header that tells the target which instance sent it.
const InstanceHeader = "Test-Instance"

// Instance is one `reseek run`, which can be started again after it has ended.
type Instance struct {
	Name     string
	Settings Settings // for every connector, on this instance only
	Terminal bool     // whether standard error is a terminal and not a pipe

	s            *Scenario
	process      *child.Process // of the latest run; nil before the first
	exitExpected bool           // whether the test has asked or waited for this run to end
	folder       string         // where Mount lays out the config
	runs         []*capture
	stalls       []stall
}

// stall is a time during which an instance was frozen. Its end is zero while it lasts.
type stall struct{ from, to time.Time }

// AddInstance adds an instance that is not yet started.
func (s *Scenario) AddInstance() *Instance {
	in := &Instance{Name: fmt.Sprintf("instance-%d", len(s.instances)+1), s: s}
	in.Settings = Settings{"http.headers." + InstanceHeader: in.Name}
	s.instances = append(s.instances, in)
	return in
}

// Static gives the instance static membership, so that it need not wait for its
// old session to end after a kill.
func (in *Instance) Static() *Instance {
	in.Settings["instance_id"] = in.Name
	return in
}

// Config writes the scenario's settings as they stand to a file, and returns its path.
func (in *Instance) Config() string {
	in.s.tb.Helper()
	settings := maps.Clone(in.s.Global)
	for _, c := range in.s.connectors {
		settings.include("connectors."+c.Name+".", c.Settings)
		settings.include("connectors."+c.Name+".", in.Settings)
	}
	path := filepath.Join(in.s.tb.TempDir(), "reseek.yaml")
	settings.chooseHTTPClient(os.Getenv("RESEEK_TEST_HTTP_CLIENT"))
	in.s.Must(os.WriteFile(path, settings.yaml(), 0o600))
	return path
}

// Start starts the process, and does not wait for it to do anything.
func (in *Instance) Start() {
	in.s.tb.Helper()
	in.StartWith(nil, "run", "-c", in.Config())
}

// StartWith starts the process with its own variables and arguments.
func (in *Instance) StartWith(env []string, args ...string) {
	in.s.tb.Helper()
	if in.Running() {
		in.s.tb.Fatalf("%s is already running", in.Name)
	}
	output := &capture{}
	cmd := command(in.s.tb, env, args...)
	cmd.Stderr = output
	if in.Terminal {
		screen, terminal, err := pty.Open()
		in.s.Must(err)
		defer terminal.Close()
		cmd.Stderr = terminal
		go func() {
			defer screen.Close()
			_, _ = io.Copy(output, screen) // A terminal ends with an error when its process does.
		}()
	}
	process, err := child.Start(cmd)
	in.s.Must(err)
	in.beginRun(process, output)
}

func (in *Instance) beginRun(process *child.Process, output *capture) {
	in.process = process
	in.exitExpected = false
	in.runs = append(in.runs, output)
}

// Running reports whether the process is there, frozen or not.
func (in *Instance) Running() bool { return in.process != nil && in.process.State() == nil }

func (in *Instance) exitedUnexpectedly() bool {
	return in.process != nil && !in.exitExpected && !in.Running()
}

// Signal sends a signal that is meant to end the process, without waiting.
func (in *Instance) Signal(sig os.Signal) {
	in.s.tb.Helper()
	if in.exitedUnexpectedly() {
		in.s.tb.Errorf("%s had already ended with %s", in.Name, in.process.State())
	}
	in.exitExpected = true
	in.process.Signal(sig)
	in.Thaw()
}

// Kill crashes the process.
func (in *Instance) Kill() {
	in.s.tb.Helper()
	in.Signal(syscall.SIGKILL)
	in.AwaitExit()
}

// Stop sends SIGTERM and requires a clean exit.
func (in *Instance) Stop() {
	in.s.tb.Helper()
	in.Signal(syscall.SIGTERM)
	if in.AwaitExit() != 0 {
		in.s.tb.Errorf("after SIGTERM, %s ended with %s", in.Name, in.process.State())
	}
}

// AwaitExit waits for the process to end and returns its exit status.
func (in *Instance) AwaitExit() int {
	in.s.tb.Helper()
	in.exitExpected = true
	if !in.process.Wait(in.s.waitLimit) {
		in.process.Signal(syscall.SIGQUIT) // The goroutines in the log show where it is stuck.
		in.process.Wait(5 * time.Second)
		in.process.Kill()
		in.s.tb.Errorf("waited %s in vain for %s to exit", in.s.waitLimit, in.Name)
	}
	return in.process.State().ExitCode()
}

// Freeze stalls the process with SIGSTOP.
func (in *Instance) Freeze() {
	in.Thaw()
	in.stalls = append(in.stalls, stall{from: time.Now()})
	in.process.Signal(syscall.SIGSTOP)
}

// Thaw lets a frozen process go on.
func (in *Instance) Thaw() {
	if last := len(in.stalls) - 1; last >= 0 && in.stalls[last].to.IsZero() {
		in.stalls[last].to = time.Now()
		in.process.Signal(syscall.SIGCONT)
	}
}

// Log returns the log of the latest run.
func (in *Instance) Log() Log {
	if len(in.runs) == 0 {
		return nil
	}
	return in.runs[len(in.runs)-1].log()
}

// AwaitLog waits for a line with this message and these attributes, given as names and values in turn.
func (in *Instance) AwaitLog(msg string, attrs ...string) Line {
	in.s.tb.Helper()
	var found Log
	in.s.Await(fmt.Sprintf("%s to log %q with %q", in.Name, msg, attrs), func() bool {
		found = in.Log().With("msg", msg).With(attrs...)
		return len(found) > 0
	})
	return found[0]
}

// AwaitErrors waits until at least n lines at error level mention text.
func (in *Instance) AwaitErrors(text string, n int) Log {
	in.s.tb.Helper()
	var found Log
	in.s.Await(fmt.Sprintf("%s to log %d errors about %q", in.Name, n, text), func() bool {
		found = in.Log().With("level", "ERROR").Containing(text)
		return len(found) >= n
	})
	return found
}

// Owned returns the partitions, written topic/number, that the instance says it owns.
func (in *Instance) Owned(c *Connector) map[string]bool {
	owned := map[string]bool{}
	if !in.Running() {
		return owned
	}
	for _, line := range in.Log().With("connector", c.Name) {
		switch line.Attrs["msg"] {
		case "partition taken over":
			owned[line.Attrs["partition"]] = true
		case "partition released":
			delete(owned, line.Attrs["partition"])
		}
	}
	return owned
}

// CPUTime returns the processor time that the latest run used. It must have ended.
func (in *Instance) CPUTime() time.Duration {
	return in.process.State().UserTime() + in.process.State().SystemTime()
}

// PeakMemory returns the most bytes that the running process has had resident,
// where Linux's /proc tells. The figure from wait would include the test's own memory.
func (in *Instance) PeakMemory() (bytes int64, ok bool) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", in.process.PID()))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib int64
	_, err := fmt.Sscan(rest, &kib)
	return kib << 10, err == nil
}

// Busy reports whether a thread of the running process has work to do, even if it is still waiting for a core.
// It is false where there is no /proc to tell.
func (in *Instance) Busy() bool { return in.process.Busy() }

// AwaitFailure waits for the instance to exit with status 1, and requires its log to mention each of the texts.
func (in *Instance) AwaitFailure(texts ...string) {
	in.s.tb.Helper()
	if status := in.AwaitExit(); status != 1 {
		in.s.tb.Fatalf("%s exited with %d, want 1", in.Name, status)
	}
	for _, text := range texts {
		if len(in.Log().Containing(text)) == 0 {
			in.s.tb.Errorf("the log does not mention %q", text)
		}
	}
}
