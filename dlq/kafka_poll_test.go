package dlq

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/config"
)

// pollFor returns the first n values of a partition, or as many as came before a poll failed.
func (b *fetchBench) pollFor(cluster *Cluster, partition int32, n int) (values []string) {
	ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
	defer cancel()
	for at := b.at(partition, 0); len(values) < n; {
		page, err := cluster.poll(ctx, at, MaxPageBytes)
		if err != nil {
			return append(values, err.Error())
		}
		for page.More() {
			records, _ := page.Records()
			for _, r := range records {
				values = append(values, string(r.Value))
			}
		}
		at = page.Next
	}
	return values
}

func TestPollsLeaveOutPartitionsWithNothingNew(t *testing.T) {
	b := newFetchBench(t, config.Kafka{}, 1)
	namedNone := make(chan struct{}, 1)
	b.onFetch(func(req *kmsg.FetchRequest) *kmsg.FetchResponse {
		if req.SessionEpoch > 0 && len(req.Topics) == 0 && len(namedNone) == 0 {
			namedNone <- struct{}{}
		}
		return nil
	})
	got := make(chan []string, 3)
	for partition := range int32(cap(got)) {
		go func() { got <- b.pollFor(b.cluster, partition, 1) }()
	}
	select {
	case <-namedNone:
	case values := <-got:
		t.Fatalf("every poll named partitions, until one ended with %q", values)
	}
	b.produce(1, "news")
	if values := <-got; !slices.Equal(values, []string{"news"}) {
		t.Errorf("got %q", values)
	}
}

func TestReadersThatSharePollsGetEveryRecordThoughSessionsAreLost(t *testing.T) {
	const partitions, each = 3, 12
	b := newFetchBench(t, config.Kafka{}, 1)
	var polls, lost atomic.Int32
	b.onFetch(func(req *kmsg.FetchRequest) *kmsg.FetchResponse {
		if req.SessionEpoch <= 0 || polls.Add(1)%3 != 0 {
			return nil
		}
		resp, _ := req.ResponseKind().(*kmsg.FetchResponse)
		resp.ErrorCode = []*kerr.Error{kerr.FetchSessionIDNotFound, kerr.InvalidFetchSessionEpoch}[lost.Add(1)%2].Code
		return resp
	})
	other, err := b.cluster.Share()
	b.must(err)
	defer other.Close()

	var want []string
	for i := range each {
		want = append(want, fmt.Sprint(i))
	}
	var readers sync.WaitGroup
	for _, cluster := range []*Cluster{b.cluster, other} {
		for partition := range int32(partitions) {
			readers.Go(func() {
				if got := b.pollFor(cluster, partition, each); !slices.Equal(got, want) {
					t.Errorf("partition %d gave %q", partition, got)
				}
			})
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, value := range want {
		for _, partition := range random.Perm(partitions) {
			b.produce(int32(partition), value)
		}
		// The readers are to be in a session by the next round.
		for before := polls.Load(); value != want[each-1] && polls.Load() == before && !t.Failed(); {
			time.Sleep(time.Millisecond)
		}
	}
	readers.Wait()
	if lost.Load() == 0 {
		t.Error("no session was lost")
	}
}
