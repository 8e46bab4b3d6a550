package install

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

const (
	checkout = "../.."
	// stopMargin is what a stop may take beyond its drain: leaving the group, and closing the admin server.
	stopMargin = 10 * time.Second
)

// deliver runs the main job with an installed reseek: a record fails, gets a reference, and
// is delivered. command makes the command from the config file, and meanwhile may look at its process.
func deliver(s *scenario.Scenario, command func(config string) *exec.Cmd, meanwhile func(pid int)) {
	s.Target.Answer("order-1", http.StatusInternalServerError)
	s.Produce("order-1", "order-2")
	pid := s.Sidecar.StartInstalled(command(s.Sidecar.Config()))
	s.AwaitReference("order-1", stored.Retrying)
	s.AwaitAccepted("order-2")
	s.Target.Answer("order-1", http.StatusOK)
	s.AwaitAccepted("order-1")
	s.AwaitTombstone("order-1")
	if meanwhile != nil {
		meanwhile(pid)
	}
	s.Sidecar.Stop()
}

// installed makes a command that has no variables and runs far from any source.
func installed(binary string, args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = "/", []string{}
	return cmd
}

// tool makes a command in dir that is free of the caller's settings for git, Go and make.
func tool(dir, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") || strings.HasPrefix(v, "MAKEFLAGS=")
	})
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GOFLAGS=-mod=readonly")
	return cmd
}

func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), 0o644))
}

// find returns the first group of pattern, in which ^ and $ match at each line.
func find(t *testing.T, text, pattern string) string {
	t.Helper()
	match := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("nothing matches %s in:\n%.2000s", pattern, text)
	}
	return match[1]
}

func contains(t *testing.T, what, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%s lacks %q:\n%.2000s", what, want, text)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// need skips a test that lacks a program, except in CI, which has them all.
func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
		t.Skip("needs", program)
	}
}
