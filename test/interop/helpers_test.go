package interop

import (
	"bytes"
	"encoding/json"
	"io"
	"math/big"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/child"
	"reseek/test/internal/port"
	"reseek/test/internal/scenario"
)

// reserveAddress returns a loopback address, and its port alone, that are the test's until it ends.
func reserveAddress(t *testing.T) (addr, number string) {
	t.Helper()
	reserved := port.Unused(t)
	_, number, err := net.SplitHostPort(reserved.Addr)
	must(t, err)
	return reserved.Addr, number
}

// startServer runs a server until the test ends, and waits until it is ready.
func startServer(t *testing.T, cmd *exec.Cmd, ready func() bool) *child.Process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer log.Close()
	cmd.Stdout = log
	cmd.Stderr = log
	server, err := child.Start(cmd)
	must(t, err)
	t.Cleanup(server.Kill)
	deadline := time.Now().Add(javaLimit)
	for !ready() {
		ended := server.Wait(100 * time.Millisecond)
		if ended || time.Now().After(deadline) {
			output, _ := os.ReadFile(log.Name())
			t.Fatalf("%s did not start:\n%s", cmd.Args[0], output)
		}
	}
	return server
}

// ask sends a request to a server, requires a 2xx, and returns the answer.
func ask(t *testing.T, method, url, body string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(t, err)
	if response.StatusCode/100 != 2 {
		t.Fatalf("%s %s: %s\n%s", method, url, response.Status, answer)
	}
	return string(answer)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// quickJava favours a quick start, since the JVM shares the cores with what is tested.
func quickJava(args ...string) *exec.Cmd {
	return exec.Command("java", append([]string{"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"}, args...)...)
}

func answersOK(url string) bool {
	response, err := (&http.Client{Timeout: 10 * time.Second}).Get(url)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// keyed returns a record in the key's partition. An empty value stands for a tombstone.
func keyed(s *scenario.Scenario, key, value string) *kgo.Record {
	r := s.Named(key)
	r.Value = nil
	if value != "" {
		r.Value = []byte(value)
	}
	return r
}

// parseExactly keeps all the digits of numbers.
func parseExactly(t *testing.T, text []byte) (tree any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		t.Errorf("%q is not JSON: %v", text, err)
	}
	return tree
}

func sameNumber(a, b json.Number) bool {
	first, _ := new(big.Rat).SetString(a.String())
	second, _ := new(big.Rat).SetString(b.String())
	return first.Cmp(second) == 0
}
