package kafkasink

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"reseek/connector/sink"
)

// inOrder gives each record the order key of its first letter.
func inOrder(values ...string) []sink.Delivery {
	batch := batchOf(values...)
	for i := range batch {
		batch[i].OrderKey = int(values[i][0])
	}
	return batch
}

func TestNoRecordIsWrittenAfterOneOfItsKeyThatFailed(t *testing.T) {
	for _, section := range []string{"batch: {in_order: true}", "batch: {in_order: true, max_bytes: 1KiB}", "max_record_bytes: 2000"} {
		t.Run(section, func(t *testing.T) {
			cluster := newCluster(t)
			must(t, cluster.CreateTopic("small", 1, map[string]string{"max.message.bytes": "2000"}))
			s := newSink(t, cluster.ListenAddrs()[0], "topic: small, compression: none, "+section)
			got := s.Deliver(t.Context(), inOrder("a:1", "a:"+strings.Repeat("x", 3000), "b:1", "a:3", "b:2", "a:4"))
			expectResults(t, got, sink.Delivered, sink.Rejected, sink.Delivered, sink.NotSent, sink.Delivered, sink.NotSent)
			expectStored(t, cluster, "small", "a:1", "b:1", "b:2")
		})
	}
}

func TestAKeyGoesToOnePlaceInABatch(t *testing.T) {
	cluster := newCluster(t)
	must(t, cluster.CreateTopic("a", 1, nil))
	must(t, cluster.CreateTopic("aa", 1, nil))
	s := newSink(t, cluster.ListenAddrs()[0], "topic: '{key}', batch: {in_order: true}")
	expectResults(t, s.Deliver(t.Context(), inOrder("a:1", "a:2", "aa:3", "a:4")), sink.Delivered, sink.Delivered, sink.NotSent, sink.NotSent)
	expectStored(t, cluster, "a", "a:1", "a:2")
}

func TestARecordThatIsNotSentCausesNoLookUp(t *testing.T) {
	cluster := newCluster(t)
	must(t, cluster.CreateTopic("small", 1, map[string]string{"max.message.bytes": "2000"}))
	s := newSink(t, cluster.ListenAddrs()[0], "topic: small, compression: none, batch: {in_order: true}")
	s.topics.refresh = time.Hour
	known := func() *topic {
		s.topics.mu.Lock()
		defer s.topics.mu.Unlock()
		return s.topics.known["small"]
	}
	expectResults(t, s.Deliver(t.Context(), inOrder("a:1")), sink.Delivered)
	before := known()
	expectResults(t, s.Deliver(t.Context(), inOrder("a:"+strings.Repeat("x", 3000), "a:3")), sink.Rejected, sink.NotSent)
	if known() != before {
		t.Error("the topic was looked up again")
	}
}

// If the second record were sent by itself, as a probe, it could overtake the first.
func TestAFaultThatAppearsDuringABatchDoesNotSplitAKey(t *testing.T) {
	to := &topic{faults: new(faults)}
	first, second := &write{topic: to}, &write{topic: to}
	first.nextOfKey = second
	if !first.admitToQueue() {
		t.Fatalf("with no fault, the first record got %v", first.err)
	}
	to.faults.note(0, onePartition, kerr.NotEnoughReplicas)
	if !second.admitToQueue() {
		t.Errorf("the second record was parted from the first, with %v", second.err)
	}
}
