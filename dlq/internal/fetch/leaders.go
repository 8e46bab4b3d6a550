package fetch

import (
	"context"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/singleflight"
)

// leaders remembers which broker leads each partition, until a fetch from it fails.
type leaders struct {
	client *kgo.Client
	asking singleflight.Group

	mu    sync.Mutex
	known map[Partition]leader
}

type leader struct {
	broker int32
	epoch  int32 // sent with each fetch, so that a deposed leader refuses it
	// localStart is the first offset on the leader's own disks when it was last asked, or 0. Earlier offsets are in remote storage.
	localStart int64
}

func (l *leaders) find(ctx context.Context, p Partition) (leader, error) {
	if found, ok := l.remembered(p); ok {
		return found, nil
	}
	learned := l.asking.DoChan(p.Topic, func() (any, error) { return nil, l.learn(context.WithoutCancel(ctx), p.Topic) })
	select {
	case <-ctx.Done():
		return leader{}, ctx.Err()
	case result := <-learned:
		if result.Err != nil {
			return leader{}, result.Err
		}
	}
	if found, ok := l.remembered(p); ok {
		return found, nil
	}
	return leader{}, kerr.LeaderNotAvailable
}

func (l *leaders) remembered(p Partition) (leader, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	found, ok := l.known[p]
	return found, ok
}

func (l *leaders) learn(ctx context.Context, topic string) error {
	resp, err := Metadata(ctx, l.client, topic)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, t := range resp.Topics {
		if err := kerr.ErrorForCode(t.ErrorCode); err != nil {
			return err
		}
		for _, p := range t.Partitions {
			if p.Leader >= 0 {
				l.known[Partition{Topic: topic, Number: p.Partition}] = leader{broker: p.Leader, epoch: p.LeaderEpoch}
			}
		}
	}
	return nil
}

func (l *leaders) setLocalStart(p Partition, offset int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if found, ok := l.known[p]; ok {
		found.localStart = offset
		l.known[p] = found
	}
}

func (l *leaders) forgetLeader(p Partition) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.known, p)
}
