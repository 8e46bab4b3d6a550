package operate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"reseek/dlq"
)

// maxParallelRequests bounds the requests that are sent to Kafka at once.
const maxParallelRequests = 16

// Offset is where the connector stands in one source partition.
type Offset struct {
	Partition dlq.Partition `json:"-"`
	Topic     string        `json:"topic"`
	Number    int32         `json:"partition"`
	Start     int64         `json:"start"`
	Committed *int64        `json:"committed"` // nil if the group has no offset here
	End       int64         `json:"end"`
	Lag       int64         `json:"lag"`

	topicID dlq.TopicID
	commit  dlq.Commit
}

// next returns the first stored offset that the connector has yet to finish with.
func (p *Offset) next() int64 { return max(committedIn(p.commit, p.topicID), p.Start) }

// committedIn returns 0 for a commit that was made in an earlier topic of the same name.
func committedIn(c dlq.Commit, topicID dlq.TopicID) int64 {
	if c.TopicID != (dlq.TopicID{}) && c.TopicID != topicID {
		return 0
	}
	return c.Offset
}

// Offsets returns where the connector stands in every source partition, in order.
func (o *Operator) Offsets(ctx context.Context) ([]Offset, error) {
	topics, err := o.sources(ctx)
	if err != nil {
		return nil, err
	}
	commits, err := o.commits(ctx, o.settings.Group)
	if err != nil {
		return nil, err
	}
	var offsets []Offset
	for _, topic := range topics {
		for number := range topic.Partitions {
			p := Offset{Partition: dlq.Partition{Topic: topic.Name, Number: number}, Topic: topic.Name, Number: number, topicID: topic.ID}
			if commit, ok := commits[p.Partition]; ok {
				p.commit, p.Committed = commit, new(committedIn(commit, topic.ID))
			}
			offsets = append(offsets, p)
		}
	}
	return offsets, askInParallel(ctx, offsets, func(ctx context.Context, p *Offset) (err error) {
		p.Start, p.End, err = o.cluster.Bounds(ctx, p.Partition)
		p.Lag = max(p.End-p.next(), 0)
		return err
	})
}

func askInParallel[T any](ctx context.Context, items []T, ask func(context.Context, *T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxParallelRequests)
	for i := range items {
		group.Go(func() error { return retryKafka(ctx, func() error { return ask(ctx, &items[i]) }) })
	}
	return group.Wait()
}

func (o *Operator) offsetOf(offsets []Offset, p dlq.Partition) (*Offset, error) {
	if i := slices.IndexFunc(offsets, func(candidate Offset) bool { return candidate.Partition == p }); i >= 0 {
		return &offsets[i], nil
	}
	if !o.config.Reads(o.settings, p.Topic) {
		return nil, UnknownRecord{fmt.Errorf("connector %s does not read topic %q; its topics are %s", o.settings.Name, p.Topic, strings.Join(o.settings.Topics, ", "))}
	}
	return nil, UnknownRecord{fmt.Errorf("partition %s does not exist; reseek offsets show lists those that do", p)}
}
