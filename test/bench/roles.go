package main

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"net"
	"net/netip"
	"os"
	"os/exec"

	"reseek/test/bench/internal/baseline"
	"reseek/test/bench/internal/target"
	"reseek/test/internal/child"
)

// The target and the baseline are this program again, each in a process of its own.
const (
	roleVariable = "RESEEK_TEST_BENCH_ROLE"
	targetRole   = "target"
	baselineRole = "baseline"
)

const anyPort = "127.0.0.1:0"

// runRole runs this process as the target or the baseline. It returns only with an error.
func runRole(role, argument string) error {
	if role == baselineRole {
		var settings baseline.Settings
		if err := json.Unmarshal([]byte(argument), &settings); err != nil {
			return err
		}
		return baseline.Run(context.Background(), settings)
	}
	var settings targetSettings
	if err := json.Unmarshal([]byte(argument), &settings); err != nil {
		return err
	}
	return serveTarget(settings)
}

// targetSettings are the target process's argument. The process also inherits a listening socket, and a second one for
// TLS if there are Certificates.
type targetSettings struct {
	Script       target.Script
	Certificates *certificates
}

func serveTarget(settings targetSettings) error {
	plain, err := net.FileListener(os.NewFile(3, "listener"))
	if err != nil {
		return err
	}
	if settings.Certificates == nil {
		return target.Serve(settings.Script, plain)
	}
	pair, err := tls.LoadX509KeyPair(settings.Certificates.Cert, settings.Certificates.Key)
	if err != nil {
		return err
	}
	second, err := net.FileListener(os.NewFile(4, "TLS listener"))
	if err != nil {
		return err
	}
	secured := tls.NewListener(second, &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"http/1.1"}})
	return target.Serve(settings.Script, plain, secured)
}

func roleCommand[T baseline.Settings | targetSettings](role string, settings T) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	argument, err := json.Marshal(settings)
	cmd := exec.Command(self, string(argument))
	cmd.Env = []string{roleVariable + "=" + role}
	return cmd, err
}

func (t *trial) startTarget() error { return t.startTargetAt(anyPort) }

// startTargetAt hands the target sockets that are already listening, so there is no start to wait for.
func (t *trial) startTargetAt(addr string) error {
	settings := targetSettings{Script: t.script}
	plain, bound, err := listen(addr)
	if err != nil {
		return err
	}
	defer plain.Close()
	t.targetURL = "http://" + bound.String()
	sockets := []*os.File{plain}
	if t.tls {
		secured, bound, err := listen(anyPort)
		if err != nil {
			return err
		}
		defer secured.Close()
		t.securedURL = "https://" + bound.String()
		sockets = append(sockets, secured)
		settings.Certificates = &t.certificates
	}
	cmd, err := roleCommand(targetRole, settings)
	if err != nil {
		return err
	}
	cmd.Env = append(cmd.Env, "GOMAXPROCS=1") // a second thread would mostly spin
	cmd.ExtraFiles = sockets
	cmd.Stderr = t.log
	t.target, err = child.Start(cmd)
	return err
}

// listen returns a listening socket that a child can inherit, and its address.
func listen(addr string) (*os.File, net.Addr, error) {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.MustParseAddrPort(addr)))
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()
	socket, err := listener.File()
	return socket, listener.Addr(), err
}
