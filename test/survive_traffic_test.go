package test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/scenario"
	"reseek/test/internal/target"
)

// backlogOf names n records that take turns among some keys.
func backlogOf(prefix string, n, keys int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("%s-%d:%d", prefix, i%keys, i/keys)
	}
	return names
}

// produceStamped writes the named records as if they had been produced at another time.
func produceStamped(s *scenario.Scenario, at time.Time, names ...string) {
	records := make([]*kgo.Record, len(names))
	for i, name := range names {
		records[i] = s.Named(name)
		records[i].Timestamp = at
	}
	s.ProduceRecords(records...)
}

// startTraffic produces 500 records a second over 100 keys, until stop is called or five minutes have passed.
func startTraffic(t *testing.T, s *scenario.Scenario) (stop func()) {
	const ticks, perTick, keys = 15_000, 10, 100
	client := s.NewClient()
	stopped := make(chan struct{})
	var produced []*kgo.Record
	var producer sync.WaitGroup
	producer.Go(func() {
		ticker := time.NewTicker(20 * time.Millisecond)
		defer ticker.Stop()
		for range ticks {
			select {
			case <-stopped:
				return
			case <-ticker.C:
			}
			for range perTick {
				r := s.Named(fmt.Sprintf("traffic-%d:%d", len(produced)%keys, len(produced)/keys))
				produced = append(produced, r)
			}
			if err := client.ProduceSync(s.Context(), produced[len(produced)-perTick:]...).FirstErr(); err != nil {
				t.Errorf("produce traffic: %v", err)
				return
			}
		}
	})
	stop = sync.OnceFunc(func() {
		close(stopped)
		producer.Wait()
		s.Expect(produced...)
	})
	t.Cleanup(stop)
	return stop
}

// stumbling fails one record in twenty at first, and is slow over another. At every moment there
// are then requests in flight, open references, and unsent records that others have overtaken.
func stumbling(r target.Request) target.Reply {
	reply := target.Reply{Delay: 20 * time.Millisecond}
	if r.ID.Offset%20 == 7 && r.Try == 1 {
		reply.Status = http.StatusInternalServerError
	}
	if r.ID.Offset%20 == 17 {
		reply.Delay = 500 * time.Millisecond
	}
	return reply
}

// awaitFlow waits until the target has accepted n more records.
func awaitFlow(s *scenario.Scenario, n int) {
	goal := s.Target.Counts().Accepted + n
	s.Await(fmt.Sprintf("%d more records to be accepted", n), func() bool { return s.Target.Counts().Accepted >= goal })
}

// awaitShare waits until an instance owns exactly n partitions.
func awaitShare(s *scenario.Scenario, in *scenario.Instance, n int) {
	s.Await(fmt.Sprintf("%s to own %d partitions", in.Name, n), func() bool { return len(in.Owned(s.Connector)) == n })
}

// awaitOpen waits until at least n references are open.
func awaitOpen(s *scenario.Scenario, n int) {
	s.Await(fmt.Sprintf("%d open references", n), func() bool { return len(s.References().Open()) >= n })
}

func requireNoDeadLetters(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	if letters := s.DeadLetters(); len(letters) > 0 {
		t.Fatalf("got %d dead letters, want none; the first is %s", len(letters), letters[0])
	}
}

func requireNoRepeats(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	if repeats := s.Audit().Repeats; repeats > 0 {
		t.Fatalf("%d deliveries were repeated", repeats)
	}
}

func requireSent(t *testing.T, s *scenario.Scenario, name string, times int) {
	t.Helper()
	if requests := s.Requests(name); len(requests) != times {
		t.Fatalf("%s was sent %d times, want %d: %v", name, len(requests), times, requests)
	}
}
