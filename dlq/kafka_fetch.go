package dlq

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"

	"reseek/dlq/internal/fetch"
)

// MaxPageBytes is the most that is worth asking of one partition in one fetch.
const MaxPageBytes = fetch.MaxPartitionBytes

// ErrOutOfRange reports an offset before the start of its log or beyond the end.
var ErrOutOfRange = kerr.OffsetOutOfRange

// Fetch returns the committed records at a position, without waiting for new ones. The page is
// empty only if the position is at or beyond its Stable offset. It can exceed maxBytes by one batch.
func (c *Cluster) Fetch(ctx context.Context, at Position, maxBytes int32) (*Page, error) {
	return c.fetchPage(ctx, at, maxBytes, fetch.Route{Broker: fetch.Leader, Mode: fetch.Read})
}

// poll is Fetch for a reader that has caught up: it waits until there is something new.
func (c *Cluster) poll(ctx context.Context, at Position, maxBytes int32) (*Page, error) {
	return c.fetchPage(ctx, at, maxBytes, fetch.Route{Broker: fetch.Leader, Mode: fetch.Poll})
}

// fetchPage is the way in which all records are read. Package fetch says why it is not franz-go's consumer.
func (c *Cluster) fetchPage(ctx context.Context, at Position, maxBytes int32, route fetch.Route) (*Page, error) {
	position := fetch.Position{Partition: fetch.Partition(at.Partition), TopicID: at.TopicID, ByName: at.TopicID.IsStandIn(), Offset: at.Offset}
	answer, err := c.fetcher.Fetch(ctx, position, maxBytes, route)
	if err != nil {
		return nil, err
	}
	return newPage(at, answer, c.decompressor), nil
}
