// Package link connects Kafka clients to their brokers: through a proxy, over TLS and with a login.
//
// Secrets are read anew for each connection and each login, so rotating one needs no restart.
package link

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
)

// stepTimeout bounds each step of making a connection: reaching the broker, and the TLS handshake.
const stepTimeout = 3 * time.Second

// Link holds how to connect to one cluster. Any number of clients may share it.
type Link struct {
	settings config.Connection
	tls      *config.TLSSource
	login    []kgo.Opt
}

// New returns a link. It dials nothing.
func New(settings config.Connection) *Link {
	return &Link{settings: settings, tls: settings.TLS.Source(), login: login(settings)}
}

// Options makes a client use the link.
func (l *Link) Options() []kgo.Opt {
	return append([]kgo.Opt{
		kgo.SeedBrokers(l.settings.Brokers...),
		kgo.ClientID(cmp.Or(l.settings.ClientID, "reseek")),
		kgo.Dialer(l.Dial),
	}, l.login...)
}

// Dial returns a connection that is ready for Kafka's protocol.
func (l *Link) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := l.dialPlain(ctx, network, address)
	if err == nil && l.settings.UseTLS {
		conn, err = l.startTLS(ctx, conn, address)
	}
	if errors.As(err, new(*Error)) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		// After a failure of this type, a client tries another broker.
		return nil, &net.OpError{Op: "dial", Net: network, Addr: brokerAddress(address), Err: err}
	}
	return conn, err
}

type brokerAddress string

func (brokerAddress) Network() string  { return "tcp" }
func (a brokerAddress) String() string { return string(a) }

func (l *Link) dialPlain(ctx context.Context, network, address string) (net.Conn, error) {
	if l.settings.Proxy.IsSet() {
		return tunnel(ctx, l.settings.Proxy, address)
	}
	return (&net.Dialer{Timeout: stepTimeout}).DialContext(ctx, network, address)
}

func (l *Link) startTLS(ctx context.Context, conn net.Conn, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	settings := l.tls.Current().Clone()
	if settings.ServerName == "" {
		settings.ServerName, _, _ = net.SplitHostPort(address)
	}
	secured := tls.Client(conn, settings)
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, handshakeError(l.settings, err)
	}
	return secured, nil
}
