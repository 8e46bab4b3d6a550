package kafkasink

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/connector/sink"
)

var (
	metadataKey = []kmsg.Key{kmsg.Metadata}
	wholeTarget = sink.Scope{Kind: sink.TargetScope}
)

func topicScope(name string) sink.Scope { return sink.Scope{Kind: sink.TopicScope, Name: name} }

func expectScope(t *testing.T, got sink.Outcome, result sink.Result, scope sink.Scope) {
	t.Helper()
	if got.Result != result || got.Scope != scope {
		t.Fatalf("got %+v, want result %d and scope %+v", got, result, scope)
	}
}

func TestAnOutcomeNamesWhatFailed(t *testing.T) {
	const fixed, templated = "topic: out", `topic: "{key}"`
	onWrite := func(err *kerr.Error) *kfake.Fault { return &kfake.Fault{Keys: produceKey, Err: err} }
	hidden := &kfake.Fault{Keys: metadataKey, Topic: "out", Err: kerr.TopicAuthorizationFailed}
	for _, tc := range []struct {
		name, section, key string
		fault              *kfake.Fault
		result             sink.Result
		scope              sink.Scope
	}{
		{"a fixed topic is missing", "topic: none", "out", nil, sink.Unreachable, wholeTarget},
		{"a fixed topic is hidden", fixed, "out", hidden, sink.Unreachable, wholeTarget},
		{"a fixed topic is read-only", fixed, "out", onWrite(kerr.TopicAuthorizationFailed), sink.Unreachable, wholeTarget},
		{"no producer ID", templated, "out", &kfake.Fault{Keys: []kmsg.Key{kmsg.InitProducerID}, Err: kerr.ClusterAuthorizationFailed}, sink.Unreachable, wholeTarget},
		{"a chosen topic is hidden", templated, "out", hidden, sink.Unreachable, topicScope("out")},
		{"a chosen topic is read-only", templated, "out", onWrite(kerr.TopicAuthorizationFailed), sink.Unreachable, topicScope("out")},
		{"too few replicas", fixed, "out", onWrite(kerr.NotEnoughReplicas), sink.Unreachable, topicScope("out/0")},
		{"too few replicas after the append", fixed, "out", onWrite(kerr.NotEnoughReplicasAfterAppend), sink.Unreachable, topicScope("out/0")},
		{"no leader", templated, "out", onWrite(kerr.LeaderNotAvailable), sink.Unreachable, topicScope("out/0")},
		{"a fixed partition is missing", fixed + `, partition: "3"`, "out", nil, sink.Unreachable, topicScope("out/3")},
		{"a chosen topic is missing", templated, "none", nil, sink.Failed, sink.Scope{}},
		{"a chosen partition is missing", fixed + `, partition: "{key}"`, "3", nil, sink.Failed, sink.Scope{}},
		{"an error that says nothing", fixed, "out", onWrite(kerr.UnknownServerError), sink.Unreachable, sink.Scope{}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			cluster := newCluster(t)
			if tc.fault != nil {
				fault := *tc.fault
				fault.Count = -1
				cluster.Fault(fault)
			}
			s := newSink(t, cluster.ListenAddrs()[0], tc.section)
			for range 2 { // as it is found, and as it is remembered
				expectScope(t, s.Deliver(t.Context(), batchOf(tc.key))[0], tc.result, tc.scope)
			}
		})
	}
}

func TestALostClusterOrARefusedLoginIsTheWholeTarget(t *testing.T) {
	t.Parallel()
	source, locked := newCluster(t), newCluster(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "ada", "right"))
	refused := newSink(t, source.ListenAddrs()[0],
		fmt.Sprintf(`topic: "{key}", brokers: [%q], sasl: {mechanism: PLAIN, username: ada, password: wrong}`, locked.ListenAddrs()[0]))
	expectScope(t, refused.Deliver(t.Context(), batchOf("out"))[0], sink.Unreachable, wholeTarget)

	s := newSink(t, source.ListenAddrs()[0], `topic: "{key}"`)
	expectResults(t, s.Deliver(t.Context(), batchOf("out")), sink.Delivered)
	source.Close()
	for range 2 { // in a write, and in a look-up
		expectScope(t, s.Deliver(t.Context(), batchOf("out"))[0], sink.Unreachable, wholeTarget)
	}
}

// hang makes a broker sit on the requests that match, until release is called. It counts them.
func hang(t *testing.T, cluster *kfake.Cluster, key kmsg.Key, match func(kmsg.Request) bool) (hung *atomic.Int64, release func()) {
	thaw := make(chan struct{})
	hung, release = new(atomic.Int64), sync.OnceFunc(func() { close(thaw) })
	t.Cleanup(release)
	cluster.ControlKey(int16(key), func(req kmsg.Request) (kmsg.Response, error, bool) {
		if match(req) {
			hung.Add(1)
			cluster.SleepControl(func() { <-thaw })
		}
		return nil, nil, false
	})
	return hung, release
}

// twoBrokers returns a cluster with topic "sick" on broker 1, and "out" on broker 0.
func twoBrokers(t *testing.T) *kfake.Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(2), kfake.SeedTopics(1, "in", "out", "sick"))
	must(t, err)
	t.Cleanup(cluster.Close)
	must(t, cluster.MoveTopicPartition("out", 0, 0))
	must(t, cluster.MoveTopicPartition("sick", 0, 1))
	return cluster
}

// With a time-out of an hour, a call that waited for the broker that hangs would never return.
func TestASickPartitionHoldsUpNoOtherAndIsUsedOnceMended(t *testing.T) {
	t.Parallel()
	cluster := twoBrokers(t)
	s := newSink(t, cluster.ListenAddrs()[0], `topic: "{key}", timeout: 1h`)
	broken := cluster.Fault(kfake.Fault{Keys: produceKey, Nodes: []int32{1}, Err: kerr.NotEnoughReplicas, Count: -1})
	deliverMixed := func() {
		got := s.Deliver(t.Context(), batchOf("sick:1", "out", "sick:2"))
		expectResults(t, got, sink.Unreachable, sink.Delivered, sink.Unreachable)
		expectScope(t, got[0], sink.Unreachable, topicScope("sick/0"))
		expectScope(t, got[2], sink.Unreachable, topicScope("sick/0"))
	}
	deliverMixed()

	hung, release := hang(t, cluster, kmsg.Produce, func(kmsg.Request) bool { return cluster.CurrentNode() == 1 })
	await(t, "the partition to be tried again", func() bool {
		deliverMixed()
		return hung.Load() > 0
	})
	for range 20 {
		deliverMixed()
	}

	broken.Remove()
	release()
	await(t, "a delivery", func() bool { return s.Deliver(t.Context(), batchOf("sick:3"))[0].Result == sink.Delivered })
	expectStored(t, cluster, "sick", "sick:1", "sick:3") // only one record was tried
}

func TestAPartitionThatTimedOutIsNotWaitedForAgain(t *testing.T) {
	t.Parallel()
	cluster := twoBrokers(t)
	s := newSink(t, cluster.ListenAddrs()[0], `topic: "{key}"`)
	expectResults(t, s.Deliver(t.Context(), batchOf("sick", "out")), sink.Delivered, sink.Delivered)
	_, release := hang(t, cluster, kmsg.Produce, func(kmsg.Request) bool { return cluster.CurrentNode() == 1 })
	s.settings.Timeout = 200 * time.Millisecond
	expectScope(t, s.Deliver(t.Context(), batchOf("sick"))[0], sink.Unreachable, sink.Scope{})

	s.settings.Timeout = time.Hour
	got := s.Deliver(t.Context(), batchOf("sick", "out"))
	expectScope(t, got[0], sink.Unreachable, topicScope("sick/0"))
	expectScope(t, got[1], sink.Delivered, sink.Scope{})
	release()
	await(t, "a delivery", func() bool { return s.Deliver(t.Context(), batchOf("sick"))[0].Result == sink.Delivered })
}

func TestRecordsDoNotWaitWhileARefusedTopicIsLookedUpAgain(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t)
	must(t, cluster.CreateTopic("hidden", 1, nil))
	s := newSink(t, cluster.ListenAddrs()[0], `topic: "{key}", timeout: 1h`)
	broken := cluster.Fault(kfake.Fault{Keys: metadataKey, Topic: "hidden", Err: kerr.TopicAuthorizationFailed, Count: -1})
	batch := batchOf("hidden", "out", "missing")
	deliverMixed := func() {
		got := s.Deliver(t.Context(), batch)
		expectResults(t, got, sink.Unreachable, sink.Delivered, sink.Failed)
	}
	deliverMixed()

	hung, release := hang(t, cluster, kmsg.Metadata, func(req kmsg.Request) bool {
		return slices.ContainsFunc(req.(*kmsg.MetadataRequest).Topics, func(t kmsg.MetadataRequestTopic) bool {
			return t.Topic != nil && *t.Topic == "missing"
		})
	})
	await(t, "another look-up", func() bool {
		deliverMixed()
		return hung.Load() > 0
	})
	deliverMixed()

	broken.Remove()
	must(t, cluster.CreateTopic("missing", 1, nil))
	release()
	await(t, "deliveries", func() bool {
		return !slices.ContainsFunc(s.Deliver(t.Context(), batch), func(o sink.Outcome) bool { return o.Result != sink.Delivered })
	})
}

func TestAMissingPartitionIsUsedOnceItIsAdded(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t)
	s := newSink(t, cluster.ListenAddrs()[0], `topic: out, partition: "1"`)
	s.topics.refresh = time.Hour
	expectResults(t, s.Deliver(t.Context(), batchOf("a")), sink.Unreachable)
	grow := kmsg.NewPtrCreatePartitionsRequest()
	grow.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: "out", Count: 2}}
	_, err := grow.RequestWith(t.Context(), s.topics.client)
	must(t, err)
	await(t, "a delivery", func() bool { return s.Deliver(t.Context(), batchOf("a"))[0].Result == sink.Delivered })
}

func TestRecordsThatWereWrittenStayDeliveredWhenTheirBatchIsGivenUp(t *testing.T) {
	t.Parallel()
	cluster := twoBrokers(t)
	s := newSink(t, cluster.ListenAddrs()[0], `topic: "{key}", timeout: 1h`)
	hung, release := hang(t, cluster, kmsg.Produce, func(kmsg.Request) bool { return cluster.CurrentNode() == 1 })
	defer release()
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	got := make(chan []sink.Outcome, 1)
	go func() { got <- s.Deliver(ctx, batchOf("out", "sick")) }()
	await(t, "one partition to answer, and the other to hang", func() bool {
		s.queues.mu.Lock()
		defer s.queues.mu.Unlock()
		return hung.Load() > 0 && len(s.queues.waiting) == 1
	})
	giveUp()
	expectResults(t, <-got, sink.Delivered, sink.Unreachable)
}
