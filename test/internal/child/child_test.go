package child

import (
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

const parentRole = "RESEEK_TEST_PARENT"

func TestChildDiesWithItsParent(t *testing.T) {
	if os.Getenv(parentRole) != "" {
		sleeper := exec.Command("sleep", "120")
		sleeper.Stdout = os.Stdout
		if _, err := Start(sleeper); err != nil {
			t.Fatal(err)
		}
		self, _ := os.FindProcess(os.Getpid())
		t.Fatal(self.Kill())
	}

	// The pipe ends only when the parent and the sleeper have both let go of it.
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env, parent.Stdout = append(os.Environ(), parentRole+"=1"), w
	err = parent.Run()
	w.Close()
	if parent.ProcessState == nil || parent.ProcessState.Exited() {
		t.Fatalf("the parent was not killed: %v", err)
	}
	if err := r.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(r); err != nil {
		t.Fatalf("the child outlived its parent: %v", err)
	}
}
