package scenario

import (
	"os/exec"

	"reseek/test/internal/child"
)

// StartInstalled starts a command that runs a binary other than the one that scenarios
// build, and returns its process ID.
func (in *Instance) StartInstalled(cmd *exec.Cmd) (pid int) {
	in.s.tb.Helper()
	if in.Running() {
		in.s.tb.Fatalf("%s is already running", in.Name)
	}
	output := &capture{}
	cmd.Stderr = output
	process, err := child.Start(cmd)
	in.s.Must(err)
	in.beginRun(process, output)
	return process.PID()
}
