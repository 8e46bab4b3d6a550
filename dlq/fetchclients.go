package dlq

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
	forGathering
	forFollowerPolls
	forOnePartition
	clientUses
)

// fetchClients keep apart the requests that could hold one another up. A connection answers in order, and a broker
// that throttles one reads nothing more from it for a while. All but main are made when first used, as many never are.
type fetchClients struct {
	main      *kgo.Client // the one for reads, which also asks the questions
	newClient func() (*kgo.Client, error)

	mu     sync.Mutex
	byUse  [clientUses]*kgo.Client
	closed bool
}

func newFetchClients(newClient func() (*kgo.Client, error)) (*fetchClients, error) {
	main, err := newClient()
	if err != nil {
		return nil, err
	}
	return &fetchClients{main: main, newClient: newClient, byUse: [clientUses]*kgo.Client{forReads: main}}, nil
}

func (c *fetchClients) get(use clientUse) (*kgo.Client, error) {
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

func (c *fetchClients) close() {
	c.mu.Lock()
	c.closed = true // so byUse does not change again
	c.mu.Unlock()
	for _, client := range c.byUse {
		if client != nil {
			client.Close()
		}
	}
}
