package requests

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

// batchReceiver takes batches of envelopes in order, and answers 400 with the index of an item that it refuses.
// The scenario's target cannot stand in, since its audit allows a key no more than one record in a request.
type batchReceiver struct {
	mu       sync.Mutex
	requests int
	stored   []string // values, in the order of arrival
}

func receiveBatches(t *testing.T, s *scenario.Scenario, refused string) *batchReceiver {
	b := &batchReceiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var items []struct{ Value string }
		if err := json.NewDecoder(r.Body).Decode(&items); err != nil {
			t.Errorf("reading the batch: %v", err)
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		b.requests++
		for i, item := range items {
			if item.Value == refused {
				http.Error(w, fmt.Sprintf(`{"error":"no such customer","index":%d}`, i), http.StatusBadRequest)
				return
			}
			b.stored = append(b.stored, item.Value)
		}
	}))
	t.Cleanup(server.Close)
	s.Settings["http.url"] = server.URL
	s.ExpectOtherTarget()
	return b
}

func (b *batchReceiver) received() (requests int, values []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.requests, slices.Clone(b.stored)
}

// byKey groups names, and keeps the order of each key's.
func byKey(s *scenario.Scenario, names []string) map[string][]string {
	groups := map[string][]string{}
	for _, name := range names {
		key := string(s.Record(name).Key)
		groups[key] = append(groups[key], name)
	}
	return groups
}

func Test4000RecordsWith8KeysTake8RequestsInOrder(t *testing.T) {
	t.Parallel()
	for _, ordering := range []string{"key", "partition"} {
		t.Run(ordering, func(t *testing.T) {
			s := scenario.New(t, scenario.Batches(500), scenario.Set("ordering", ordering),
				scenario.Set("http.batch.in_order", "true"), scenario.Set("http.batch.wait", "1h"))
			receiver := receiveBatches(t, s, "")
			names := keyedNames(8, 0, 500)
			s.Produce(names...)
			s.Sidecar.Start()
			s.AwaitFinished()

			requests, values := receiver.received()
			expect.Equal(t, "requests", requests, 8)
			expect.Equal(t, "each key's records", byKey(s, values), byKey(s, names))
			if ordering == "partition" {
				expect.Equal(t, "the partition's records", values, names)
			}
		})
	}
}

func TestATargetThatStopsAtABadItemStoresEachGoodOneOnce(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		keys    int
		inOrder string
	}{
		"distinct keys":     {500, "false"},
		"few keys in order": {4, "true"},
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.New(t, scenario.Batches(500), scenario.Set("http.batch.in_order", tc.inOrder),
				scenario.Set("http.batch.results", "'{stopped_at: .index}'"), scenario.Set("http.batch.results_status", "400"))
			names := keyedNames(tc.keys, 0, 500/tc.keys)
			bad := names[337]
			receiver := receiveBatches(t, s, bad)
			s.Produce(names...)
			s.Sidecar.Start()
			s.AwaitFinished()

			_, values := receiver.received()
			expect.Equal(t, "each key's records", byKey(s, values), byKey(s, slices.Delete(names, 337, 338)))
			s.ExpectDeadLetters(map[string]string{bad: "^rejected: .*no such customer"})
			expect.Equal(t, "attempts", s.AwaitDeadLetter(bad).Attempts, 1)
		})
	}
}

func TestAKafkaTargetTakesBatchesInOrderFromMixedPartitions(t *testing.T) {
	// The linger outlasts the test's wait limit, so only full batches go, and it takes both settings to fill them.
	s, out := scenario.NewWithKafkaTarget(t, scenario.Partitions(8), scenario.Set("kafka.linger", "1m"), scenario.WaitLimit(50*time.Second),
		scenario.Set("kafka.batch", "{max_records: 400, in_order: true, mix_partitions: true}"))
	s.CreateTopic(out, 3, nil)
	names := keyedNames(16, 0, 100)
	s.Produce(names...)
	s.Sidecar.Start()
	s.AwaitFinished()
	expect.Equal(t, "each key's records", byKey(s, s.MarkDelivered(s.Read(out))), byKey(s, names))
}

func TestAMixedBatchNamesNoPartitionAndSurvivesARebalance(t *testing.T) {
	s := scenario.New(t, scenario.Batches(40), scenario.Partitions(4), scenario.Set("http.batch.mix_partitions", "true"),
		scenario.Set("http.batch.wait", "1s"), scenario.Set("drain_timeout", "200ms"))
	s.Target.HangAll()
	s.Produce(keyedNames(40, 0, 3)...)
	s.Sidecar.Start()
	s.Await("a batch of several partitions", func() bool { return len(partitionsOf(s.Target.Requests())) > 2 })

	s.Target.AnswerAll(http.StatusOK) // The request that hangs is never answered.
	second := s.AddInstance()
	second.Start()
	s.Await("the second instance to own partitions", func() bool { return len(second.Owned(s.Connector)) > 0 })
	s.AwaitFinished()

	expect.Equal(t, "accepted", s.Target.Counts().Accepted, 120)
	expect.Equal(t, "dead letters", s.DeadLetters(), []stored.DeadLetter(nil))
	for _, r := range s.Target.Requests() {
		expect.Equal(t, "Kafka-Topic", r.Header.Get("Kafka-Topic"), s.Topic)
		expect.Equal(t, "Kafka-Partition", r.Header.Values("Kafka-Partition"), nil)
		expect.Equal(t, "the attempt", r.Attempt, 1)
	}
}

func partitionsOf(requests []target.Request) map[int32]bool {
	partitions := map[int32]bool{}
	for _, r := range requests {
		partitions[r.ID.Partition.Number] = true
	}
	return partitions
}
