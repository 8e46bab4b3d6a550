package group

import (
	"context"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type dialCounter struct {
	dials  atomic.Int32
	enough context.CancelFunc
}

const enoughDials = 30

func (c *dialCounter) OnBrokerConnect(kgo.BrokerMetadata, time.Duration, net.Conn, error) {
	dials := c.dials.Add(1)
	if dials == enoughDials {
		c.enough()
	}
}

func TestAHeartbeatOutlastsRefusedConnections(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	counter := &dialCounter{enough: cancel}
	client, err := kgo.NewClient(append(keepDialing(new(net.Dialer).DialContext), kgo.SeedBrokers(listener.Addr().String()), kgo.WithHooks(counter),
		kgo.RetryBackoffFn(func(int) time.Duration { return time.Millisecond }))...)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()

	req := kmsg.NewPtrHeartbeatRequest()
	req.Group = "g"
	_, err = req.RequestWith(ctx, client)
	if counter.dials.Load() < enoughDials {
		t.Errorf("it gave up after %d dials: %v", counter.dials.Load(), err)
	}
}
