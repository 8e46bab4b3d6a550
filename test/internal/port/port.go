// Package port reserves loopback ports for servers that go down and come back.
package port

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// These lie below the ports that the system hands out, so that no outgoing
// connection takes one while its server is down.
const lowest, highest = 20000, 32000

// Port is a TCP port that no other test uses until it is released.
type Port struct {
	Addr string
	lock net.PacketConn // the UDP port of the same number, which other test processes can see is taken
}

// Reserve finds a free port.
func Reserve() (*Port, error) {
	var err error
	for range 100 {
		p := &Port{Addr: "127.0.0.1:" + strconv.Itoa(lowest+rand.IntN(highest-lowest))}
		p.lock, err = net.ListenPacket("udp", p.Addr)
		if err != nil {
			continue
		}
		err = p.tryListen()
		if err == nil {
			return p, nil
		}
		p.Release()
	}
	return nil, fmt.Errorf("found no free loopback port: %w", err)
}

func (p *Port) tryListen() error {
	listener, err := p.Listen()
	if err != nil {
		return err
	}
	return listener.Close()
}

// Listen listens on the port. A child that another test is starting holds a copy
// of every socket until it executes, so a closed listener can linger for a moment.
func (p *Port) Listen() (net.Listener, error) {
	for deadline := time.Now().Add(2 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		listener, err := net.Listen("tcp", p.Addr)
		if !errors.Is(err, syscall.EADDRINUSE) || time.Now().After(deadline) {
			return listener, err
		}
	}
}

// Release gives the port up.
func (p *Port) Release() { p.lock.Close() }

// Unused reserves a port until the test ends. Nothing listens on it unless the test does.
func Unused(tb testing.TB) *Port {
	tb.Helper()
	p, err := Reserve()
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(p.Release)
	return p
}
