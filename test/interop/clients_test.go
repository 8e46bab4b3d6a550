package interop

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"
	"time"

	"reseek/test/internal/child"
	"reseek/test/internal/expect"
	"reseek/test/internal/maven"
	"reseek/test/internal/scenario"
	"reseek/test/internal/venv"
)

// runConnectClient runs one of the programs in testdata/clients against a new instance, and returns its lines.
func runConnectClient(t *testing.T, s *scenario.Scenario, program ...string) []string {
	t.Helper()
	const token = "a-token-for-the-clients"
	s.Global["admin.listen"], s.Global["admin.token"] = "127.0.0.1:0", token
	s.Sidecar.Start()
	s.AwaitOwned()
	url := "http://" + s.Sidecar.AwaitLog("admin server listening").Attrs["address"]
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(program[0], append(program[1:], url, token, s.Name)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	process, err := child.Start(cmd)
	s.Must(err)
	defer process.Kill()
	if !process.Wait(5*time.Minute) || !process.State().Success() {
		t.Fatalf("the client failed:\n%s%s", &stdout, &stderr)
	}
	s.Produce("afterwards")
	s.AwaitAccepted("afterwards")
	return strings.Split(strings.TrimSpace(stdout.String()), "\n")
}

func TestConnectsJavaClientWorks(t *testing.T) {
	s := scenario.New(t)
	classpath, err := maven.Classpath("org.sourcelab:kafka-connect-client:4.0.5")
	s.Must(err)
	metadata, err := s.Admin.BrokerMetadata(s.Context())
	s.Must(err)
	expect.Equal(t, "what it learned", runConnectClient(t, s, "java", "-cp", classpath, "testdata/clients/Client.java"), []string{
		"version 3.9.0 " + metadata.Cluster, "connectors " + s.Name, "expanded RUNNING sink", "plugins reseek", "type sink", "class reseek",
		"tasks 1 RUNNING", "topics " + s.Topic, "PAUSED", "RUNNING", "RUNNING", "create 405",
	})
}

func TestConnectsPythonClientWorks(t *testing.T) {
	s := scenario.New(t)
	python, err := venv.Python("testdata/clients/requirements.txt")
	s.Must(err)
	expect.Equal(t, "what it learned", runConnectClient(t, s, python, "testdata/clients/client.py"), []string{
		"connectors " + s.Name, "running " + s.Name, "plugins reseek", "type sink", "class reseek",
		"tasks 1 RUNNING", "topics " + s.Topic, "PAUSED", "STOPPED", "RUNNING", "RUNNING", "delete 405",
	})
}
