package interop

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"reseek/test/internal/child"
	"reseek/test/internal/expect"
	"reseek/test/internal/pki"
	"reseek/test/internal/port"
	"reseek/test/internal/scenario"
)

// opensslServer is openssl s_server, which prints what it receives and sends what it is told. Go's server cannot renegotiate.
type opensslServer struct {
	s      *scenario.Scenario
	input  io.Writer
	output string // a file
}

// startOpenSSL returns a TLS 1.2 server that asks for no certificate in a first handshake, and points the scenario at it.
func startOpenSSL(t *testing.T, s *scenario.Scenario, authority pki.Authority) *opensslServer {
	dir := t.TempDir()
	pair := authority.Issue("server")
	s.Must(os.WriteFile(filepath.Join(dir, "server.pem"), []byte(pair.Cert+pair.Key), 0o600))
	s.Must(os.WriteFile(filepath.Join(dir, "ca.pem"), []byte(authority.Cert), 0o600))
	output, err := os.Create(filepath.Join(dir, "output"))
	s.Must(err)
	defer output.Close()
	listen := port.Unused(t)

	cmd := exec.Command("openssl", "s_server", "-accept", listen.Addr, "-tls1_2", "-cert", "server.pem", "-CAfile", "ca.pem")
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, output, output
	input, err := cmd.StdinPipe()
	s.Must(err)
	process, err := child.Start(cmd)
	s.Must(err)
	t.Cleanup(process.Kill)

	server := &opensslServer{s, input, output.Name()}
	server.await("ACCEPT")
	s.Settings["http.url"], s.Settings["http.tls.ca"] = "https://"+listen.Addr+"/records", strconv.Quote(authority.Cert)
	return server
}

func (o *opensslServer) await(text string) {
	o.s.Await("openssl to print "+text, func() bool {
		printed, err := os.ReadFile(o.output)
		o.s.Must(err)
		return strings.Contains(string(printed), text)
	})
}

func (o *opensslServer) tell(text string) {
	_, err := io.WriteString(o.input, text)
	o.s.Must(err)
}

// askForCertificateByRenegotiation runs an instance that has a client certificate, up to where the server has read a request and asks for it.
func askForCertificateByRenegotiation(t *testing.T, renegotiation string) (*scenario.Scenario, *opensslServer) {
	s := scenario.New(t, scenario.Set("http.tls.renegotiation", renegotiation))
	authority := pki.NewAuthority("ours")
	server := startOpenSSL(t, s, authority)
	client := authority.Issue("the-client")
	s.Settings["http.tls.cert"], s.Settings["http.tls.key"] = strconv.Quote(client.Cert), strconv.Quote(client.Key)
	s.Produce("first-order")
	s.Sidecar.Start()
	server.await("first-order")
	server.tell("R\n")
	return s, server
}

func TestRenegotiationIsDeclinedWithTheRemedy(t *testing.T) {
	s, _ := askForCertificateByRenegotiation(t, "false")
	s.Await("the log to name the setting", func() bool {
		return len(s.Sidecar.Log().Containing("set http.tls.renegotiation to true")) > 0
	})
	s.RequireNoDeadLetters()
	s.Sidecar.Kill() // a stop would wait for the next request, which nothing answers
}

func TestRenegotiationPresentsTheClientCertificate(t *testing.T) {
	s, server := askForCertificateByRenegotiation(t, "true")
	s.WaiveAudit() // the scenario's target sees nothing
	server.await("the-client")
	server.tell("HTTP/1.1 204 No Content\r\n\r\n")
	s.AwaitFinished()
	expect.Equal(t, "references and dead letters", len(s.References())+len(s.DeadLetters()), 0)
}
