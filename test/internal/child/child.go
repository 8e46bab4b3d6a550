// Package child runs processes that cannot outlive the test that started them.
package child

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// watchdog kills the process $0 if its input ends without a line. That happens when
// the test dies without cleaning up, even by SIGKILL.
const watchdog = `trap '' INT TERM HUP QUIT; read -r _ || kill -KILL "$0"`

// Process is a started command.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
}

// Start starts cmd under a watchdog.
func Start(cmd *exec.Cmd) (*Process, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	guard := exec.Command("sh", "-c", watchdog, strconv.Itoa(cmd.Process.Pid))
	guardInput, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, fmt.Errorf("start a watchdog for %s: %w", cmd.Path, err)
	}
	p := &Process{cmd: cmd, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		_ = cmd.Wait() // State tells how it ended.
		_, _ = io.WriteString(guardInput, "\n")
		_ = guard.Wait()
	}()
	return p, nil
}

// PID returns the process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Busy reports whether one of the process's threads is running or waiting for a core.
func (p *Process) Busy() bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", p.PID())) // the pattern is well formed
	return slices.ContainsFunc(threads, func(path string) bool {
		status, _ := os.ReadFile(path) // a thread that has ended is not busy
		return bytes.Contains(status, []byte("State:\tR"))
	})
}

// Signal sends sig, unless the process has ended.
func (p *Process) Signal(sig os.Signal) { _ = p.cmd.Process.Signal(sig) }

// Kill ends the process at once and waits until it is gone.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.done
}

// Wait reports whether the process ended within limit.
func (p *Process) Wait(limit time.Duration) bool {
	select {
	case <-p.done:
		return true
	case <-time.After(limit):
		return false
	}
}

// State tells how the process ended, or is nil while it runs.
func (p *Process) State() *os.ProcessState {
	select {
	case <-p.done:
		return p.cmd.ProcessState
	default:
		return nil
	}
}
