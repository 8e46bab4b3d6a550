package group

import (
	"context"
	"net"

	"github.com/twmb/franz-go/pkg/kgo"
)

// keepDialing makes the group's client go on looking for its coordinator until a request's time is up.
//
// By default, franz-go gives up when two lookups in a row go to a broker that is down. A heartbeat that fails in that
// way makes the client abandon its partitions with no drain, although the group still counts it as a member.
func keepDialing(dial func(ctx context.Context, network, address string) (net.Conn, error)) []kgo.Opt {
	return []kgo.Opt{
		kgo.RequestRetries(1000),
		kgo.Dialer(func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(ctx, network, address)
			if err != nil && ctx.Err() == nil {
				err = &net.OpError{Op: "dial", Net: network, Err: retriableError(err.Error())}
			}
			return conn, err
		}),
	}
}

// retriableError counts as a closed connection, which the client always retries.
type retriableError string

func (e retriableError) Error() string { return string(e) }
func (retriableError) Unwrap() error   { return net.ErrClosed }
