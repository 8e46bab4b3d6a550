package fetch

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// clientUse is what one of the fetch clients is for.
type clientUse int

const (
	forReads clientUse = iota
	forSeeks
	forPolls
	forTunedPolls
	forFollowerPolls
	forOnePartition
	clientUseCount
)

// clients keeps apart the requests that could hold one another up. A connection answers in order, and a broker that
// throttles a connection reads nothing more from it for a while. All but main are made on first use, since many are never
// needed.
type clients struct {
	main      *kgo.Client // for reads, and for every request that is not a fetch
	newClient func() (*kgo.Client, error)

	mu     sync.Mutex
	byUse  [clientUseCount]*kgo.Client
	closed bool
}

func newClients(newClient func() (*kgo.Client, error)) (*clients, error) {
	main, err := newClient()
	if err != nil {
		return nil, err
	}
	return &clients{main: main, newClient: newClient, byUse: [clientUseCount]*kgo.Client{forReads: main}}, nil
}

func (c *clients) get(use clientUse) (*kgo.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, kgo.ErrClientClosed
	}
	var err error
	if c.byUse[use] == nil {
		c.byUse[use], err = c.newClient()
	}
	return c.byUse[use], err
}

func (c *clients) close() {
	c.mu.Lock()
	c.closed = true // so byUse does not change again
	c.mu.Unlock()
	for _, client := range c.byUse {
		if client != nil {
			client.Close()
		}
	}
}
