// Package tunnel is a SOCKS5 or HTTP CONNECT proxy that leads to loopback only, and tells what went through it.
package tunnel

import (
	"bufio"
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"testing"
)

// The only login that a proxy takes, as it is and as a URL spells it.
const (
	User     = "courier"
	Password = "pr0xy/p@ss"
	Login    = User + ":pr0xy%2Fp%40ss"
)

// Proxy speaks both protocols on one port.
type Proxy struct {
	Addr string

	connect func() (forward, backward relay) // called for each connection

	mu       sync.Mutex
	sources  map[string]bool // local addresses of its own connections
	received map[string]int  // bytes, by the address that sent them
}

// New starts a proxy that lasts as long as the test.
func New(tb testing.TB) *Proxy {
	tb.Helper()
	return start(tb, pass)
}

// relay moves the bytes of one direction of a connection, until it ends.
type relay func(to io.Writer, from io.Reader)

func pass(to io.Writer, from io.Reader) {
	_, _ = io.Copy(to, from) // either side may hang up
}

func start(tb testing.TB, forward relay) *Proxy {
	tb.Helper()
	return startBothWays(tb, func() (relay, relay) { return forward, pass })
}

func startBothWays(tb testing.TB, connect func() (forward, backward relay)) *Proxy {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	tb.Cleanup(func() {
		cancel()
		listener.Close()
	})
	p := &Proxy{Addr: listener.Addr().String(), connect: connect, sources: map[string]bool{}, received: map[string]int{}}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(ctx, client)
		}
	}()
	return p
}

// URL returns the value for kafka.proxy, with SOCKS5.
func (p *Proxy) URL() string { return "socks5://" + Login + "@" + p.Addr }

// Made reports whether the proxy made the connection that a server sees coming from addr.
func (p *Proxy) Made(addr string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sources[addr]
}

// Received returns how many bytes the server at addr has sent through the proxy.
func (p *Proxy) Received(addr string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.received[addr]
}

func (p *Proxy) serve(ctx context.Context, client net.Conn) {
	defer client.Close()
	defer context.AfterFunc(ctx, func() { client.Close() })()
	in := bufio.NewReader(client)
	greet := greetHTTP
	if first, _ := in.Peek(1); string(first) == "\x05" {
		greet = greetSOCKS
	}
	addr, opened, failed := greet(in, client)
	if host, _, _ := net.SplitHostPort(addr); host != "127.0.0.1" {
		fmt.Fprint(client, failed)
		return
	}
	server, err := net.Dial("tcp", addr)
	if err != nil {
		fmt.Fprint(client, failed)
		return
	}
	p.mu.Lock()
	p.sources[server.LocalAddr().String()] = true
	p.mu.Unlock()
	fmt.Fprint(client, opened)
	forward, backward := p.connect()
	go func() {
		defer server.Close()
		forward(server, in)
	}()
	backward(io.MultiWriter(meter{p, addr}, client), server)
}

type meter struct {
	*Proxy
	addr string
}

func (m meter) Write(b []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.received[m.addr] += len(b)
	return len(b), nil
}

// greetHTTP returns where the client wants to go, or "", and what to tell it if the connection is opened and if it fails.
// A refusal repeats the login, as a careless proxy might.
func greetHTTP(in *bufio.Reader, _ io.Writer) (addr, opened, failed string) {
	req, err := http.ReadRequest(in)
	if err != nil || req.Method != http.MethodConnect {
		return "", "", "HTTP/1.1 400 Bad Request\r\n\r\n"
	}
	var encoded string
	_, _ = fmt.Sscanf(req.Header.Get("Proxy-Authorization"), "Basic %s", &encoded)
	if login, _ := base64.StdEncoding.DecodeString(encoded); string(login) != User+":"+Password {
		return "", "", fmt.Sprintf("HTTP/1.1 407 Who is %s\r\n\r\n", login)
	}
	return req.Host, "HTTP/1.1 200 OK\r\n\r\n", "HTTP/1.1 502 Bad Gateway\r\n\r\n"
}

// greetSOCKS follows RFC 1928 and RFC 1929, for IPv4 addresses.
func greetSOCKS(in *bufio.Reader, out io.Writer) (addr, opened, failed string) {
	take := func(n byte) []byte {
		b := make([]byte, n)
		_, _ = io.ReadFull(in, b) // zeros fail the checks below
		return b
	}
	take(take(2)[1]) // the version, and the methods on offer
	fmt.Fprint(out, "\x05\x02")
	user := take(take(2)[1])
	password := take(take(1)[0])
	if string(user) != User || string(password) != Password {
		return "", "", "\x01\x01"
	}
	fmt.Fprint(out, "\x01\x00")
	const unbound = "\x00\x01\x00\x00\x00\x00\x00\x00"
	if string(take(4)) == "\x05\x01\x00\x01" {
		addr = net.JoinHostPort(net.IP(take(4)).String(), strconv.Itoa(int(binary.BigEndian.Uint16(take(2)))))
	}
	return addr, "\x05\x00" + unbound, "\x05\x05" + unbound
}
