package kafkasink

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/goleak"

	"reseek/config"
	"reseek/connector/sink"
	"reseek/dlq"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newCluster returns a broker with the topics in and out, of one partition each.
func newCluster(t *testing.T, opts ...kfake.Opt) *kfake.Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(append(opts, kfake.NumBrokers(1), kfake.SeedTopics(1, "in", "out"))...)
	must(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

// alias spells a broker's address in another way.
func alias(cluster *kfake.Cluster) string {
	return strings.Replace(cluster.ListenAddrs()[0], "127.0.0.1", "localhost", 1)
}

// newSink returns the sink of a connector that reads topic in, with a kafka section in YAML's flow style.
func newSink(t *testing.T, source, section string, others ...string) *Sink {
	t.Helper()
	path := filepath.Join(t.TempDir(), "reseek.yaml")
	text := fmt.Sprintf("kafka: {brokers: [%q]}\nconnectors:\n  a: {topics: [in], kafka: {%s}}\n  %s", source, section, strings.Join(others, "\n  "))
	must(t, os.WriteFile(path, []byte(text), 0o600))
	cfg, err := config.Load(path, nil)
	must(t, err)
	s, err := New(cfg, &cfg.Connectors[0])
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

// batchOf returns a record for each value, whose key is the value up to any colon.
func batchOf(values ...string) []sink.Delivery {
	batch := make([]sink.Delivery, len(values))
	for i, value := range values {
		key, _, _ := strings.Cut(value, ":")
		batch[i].Record = &dlq.Record{ID: dlq.Partition{Topic: "in"}.At(int64(i)), Timestamp: 1000, Key: []byte(key), Value: []byte(value)}
	}
	return batch
}

func expectResults(t *testing.T, got []sink.Outcome, want ...sink.Result) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(o sink.Outcome, r sink.Result) bool { return o.Result == r && o.Shared == 0 }) {
		t.Fatalf("got %+v, want the results %v", got, want)
	}
}

func await(t *testing.T, what string, fact func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !fact(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// stored returns the values in a topic's first partition.
func stored(t *testing.T, cluster *kfake.Cluster, topic string) (values []string) {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.ConsumeTopics(topic), kgo.FetchMaxWait(10*time.Millisecond))
	must(t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for int64(len(values)) < cluster.PartitionInfo(topic, 0).HighWatermark {
		fetches := client.PollFetches(ctx)
		must(t, fetches.Err())
		fetches.EachRecord(func(r *kgo.Record) { values = append(values, string(r.Value)) })
	}
	return values
}

func expectStored(t *testing.T, cluster *kfake.Cluster, topic string, want ...string) {
	t.Helper()
	if got := stored(t, cluster, topic); !slices.Equal(got, want) {
		t.Fatalf("%s holds %.20q, want %.20q", topic, got, want)
	}
}

var produceKey = []kmsg.Key{kmsg.Produce}

func TestOnlyTheOversizedRecordsOfManyCallersAreRejected(t *testing.T) {
	cluster := newCluster(t)
	must(t, cluster.CreateTopic("small", 1, map[string]string{"max.message.bytes": "2000"}))
	s := newSink(t, cluster.ListenAddrs()[0], "topic: small, compression: none")
	var (
		callers sync.WaitGroup
		want    []string
	)
	for caller := range 8 {
		values := make([]string, 20)
		for i := range values {
			values[i] = fmt.Sprintf("%d-%d:%s", caller, i, strings.Repeat("x", 600))
			if i == 2*caller {
				values[i] += strings.Repeat("x", 2000)
			} else {
				want = append(want, values[i])
			}
		}
		callers.Go(func() {
			for i, outcome := range s.Deliver(t.Context(), batchOf(values...)) {
				if big := i == 2*caller; big && outcome.Result != sink.Rejected || !big && outcome.Result != sink.Delivered {
					t.Errorf("record %d of caller %d: %+v", i, caller, outcome)
				}
			}
		})
	}
	callers.Wait()
	got := stored(t, cluster, "small")
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("the topic holds %d records, want each of the %d that fit once", len(got), len(want))
	}
}

func TestTheClustersFaultsAreOutagesAndPass(t *testing.T) {
	for _, fault := range []kfake.Fault{
		{Keys: produceKey, Err: kerr.NotEnoughReplicas},
		{Keys: produceKey, Err: kerr.TopicAuthorizationFailed},
		{Keys: []kmsg.Key{kmsg.Metadata}, Topic: "out", Err: kerr.TopicAuthorizationFailed},
		{Keys: []kmsg.Key{kmsg.InitProducerID}, Err: kerr.ClusterAuthorizationFailed},
		{Keys: produceKey, Err: kerr.NotEnoughReplicasAfterAppend},
	} {
		t.Run(fault.Err.Message, func(t *testing.T) {
			t.Parallel()
			cluster := newCluster(t)
			s := newSink(t, cluster.ListenAddrs()[0], "topic: out")
			fault.Count = -1
			broken := cluster.Fault(fault)
			got := s.Deliver(t.Context(), batchOf("first"))
			want := fault.Err.Message
			if fault.Err == kerr.NotEnoughReplicasAfterAppend { // the client keeps this one to itself
				want = "do not acknowledge"
			}
			expectResults(t, got, sink.Unreachable)
			if !strings.Contains(got[0].Cause, want) {
				t.Errorf("the cause is %q", got[0].Cause)
			}
			broken.Remove()
			// Were it to reuse the sequence number of a write that landed after all, Kafka would drop it as a repeat.
			await(t, "a delivery", func() bool { return s.Deliver(t.Context(), batchOf("second"))[0].Result == sink.Delivered })
			if values := stored(t, cluster, "out"); len(values) == 0 || values[len(values)-1] != "second" {
				t.Errorf("the topic holds %q", values)
			}
		})
	}
}

func TestACallerThatGivesUpLeavesNothingBehindAndHarmsNobody(t *testing.T) {
	cluster := newCluster(t)
	s := newSink(t, cluster.ListenAddrs()[0], "topic: out")
	s.queues.grace = time.Hour
	var hung atomic.Bool
	thaw := make(chan struct{})
	release := sync.OnceFunc(func() { close(thaw) })
	defer release()
	cluster.ControlKey(int16(kmsg.Produce), func(kmsg.Request) (kmsg.Response, error, bool) {
		if !hung.Swap(true) {
			cluster.SleepControl(func() { <-thaw })
		}
		return nil, nil, false
	})
	queued := func(n int) func() bool {
		return func() bool {
			s.queues.mu.Lock()
			defer s.queues.mu.Unlock()
			return len(s.queues.waiting[targetPartition{"out", 0}]) == n
		}
	}
	deliver := func(ctx context.Context, value string) chan []sink.Outcome {
		done := make(chan []sink.Outcome, 1)
		go func() { done <- s.Deliver(ctx, batchOf(value)) }()
		return done
	}
	impatient, giveUp := context.WithCancel(t.Context())
	inFlight := deliver(impatient, "ann:1")
	await(t, "the broker to hang", hung.Load)
	waiting, patient := deliver(impatient, "bob:1"), deliver(t.Context(), "cy:1")
	await(t, "two records to wait", queued(2))

	giveUp()
	expectResults(t, <-inFlight, sink.Unreachable)
	expectResults(t, <-waiting, sink.Unreachable)
	await(t, "one to leave", queued(1))
	later := deliver(t.Context(), "ann:2")
	await(t, "the key's next record to wait", queued(2))
	release()
	expectResults(t, <-patient, sink.Delivered)
	expectResults(t, <-later, sink.Delivered)
	expectStored(t, cluster, "out", "ann:1", "cy:1", "ann:2")
}

func TestAWriteThatWasGivenUpCannotLandAfterALaterOne(t *testing.T) {
	cluster := newCluster(t)
	s := newSink(t, cluster.ListenAddrs()[0], "topic: out")
	s.queues.grace = 0
	ctx, giveUp := context.WithCancel(t.Context())
	lost := make(chan *kmsg.ProduceRequest, 1)
	cluster.ControlKey(int16(kmsg.Produce), func(req kmsg.Request) (kmsg.Response, error, bool) {
		lost <- req.(*kmsg.ProduceRequest)
		giveUp()
		return nil, nil, true // neither written nor answered
	})
	expectResults(t, s.Deliver(ctx, batchOf("ann:1")), sink.Unreachable)
	expectResults(t, s.Deliver(t.Context(), batchOf("ann:1")), sink.Delivered)
	expectResults(t, s.Deliver(t.Context(), batchOf("ann:2")), sink.Delivered)

	late, err := s.topics.client.Broker(0).Request(t.Context(), <-lost)
	must(t, err)
	if code := late.(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode; code != kerr.InvalidProducerEpoch.Code {
		t.Errorf("the late write got %v", kerr.ErrorForCode(code))
	}
	expectStored(t, cluster, "out", "ann:1", "ann:2")
}

func TestASilentClusterTimesOut(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { must(t, silent.Close()) }()
	got := newSink(t, silent.Addr().String(), "topic: out, timeout: 50ms").Deliver(t.Context(), batchOf("a"))
	expectResults(t, got, sink.Unreachable)
	if !strings.Contains(got[0].Cause, "timed out") {
		t.Errorf("the cause is %q", got[0].Cause)
	}
}

func TestARecreatedTopicIsAdopted(t *testing.T) {
	cluster := newCluster(t)
	s := newSink(t, cluster.ListenAddrs()[0], "topic: out")
	expectResults(t, s.Deliver(t.Context(), batchOf("old")), sink.Delivered)
	must(t, cluster.DeleteTopic("out"))
	expectResults(t, s.Deliver(t.Context(), batchOf("none")), sink.Unreachable)
	must(t, cluster.CreateTopic("out", 1, nil))
	await(t, "a delivery", func() bool { return s.Deliver(t.Context(), batchOf("new"))[0].Result == sink.Delivered })
	expectStored(t, cluster, "out", "new")

	must(t, cluster.DeleteTopic("out"))
	must(t, cluster.CreateTopic("out", 1, nil))
	await(t, "a delivery", func() bool { return s.Deliver(t.Context(), batchOf("newer"))[0].Result == sink.Delivered })
	expectStored(t, cluster, "out", "newer")
}

func TestATemplatedTopicFailsOnlyItsRecord(t *testing.T) {
	cluster := newCluster(t, kfake.AllowAutoTopicCreation())
	got := newSink(t, cluster.ListenAddrs()[0], `topic: "{key}"`).Deliver(t.Context(),
		batchOf("private", "private name", "..", "in", "reseek.private.refs", "__private", "out"))
	expectResults(t, got, sink.Failed, sink.Invalid, sink.Invalid, sink.Rejected, sink.Rejected, sink.Rejected, sink.Delivered)
	for _, outcome := range got {
		if strings.Contains(outcome.Cause, "private") || (outcome.Result == sink.Rejected) != (outcome.Action == config.Hold) {
			t.Errorf("%+v", outcome)
		}
	}
	expectStored(t, cluster, "in")
}

func TestKnownTopicsStayBounded(t *testing.T) {
	cluster := newCluster(t)
	s := newSink(t, cluster.ListenAddrs()[0], `topic: "{key}"`)
	names := make([]string, maxTopics+100)
	for i := range names {
		names[i] = fmt.Sprint("t", i)
		must(t, cluster.CreateTopic(names[i], 1, nil))
	}
	expectResults(t, s.Deliver(t.Context(), batchOf(names...)), slices.Repeat([]sink.Result{sink.Delivered}, len(names))...)
	s.queues.running.Wait()
	if known, inClient := len(s.topics.known), len(s.clients.current.topics); known > maxTopics || inClient > maxTopics ||
		len(s.clients.open) != 1 || len(s.queues.waiting) != 0 {
		t.Errorf("%d topics known, %d in the client, %d clients, %d queues", known, inClient, len(s.clients.open), len(s.queues.waiting))
	}
}

func TestLoopsThatOnlyTheClustersShow(t *testing.T) {
	source, twin, other := newCluster(t), newCluster(t), newCluster(t, kfake.ClusterID("other"))
	back := func(via *kfake.Cluster) []string {
		return []string{fmt.Sprintf("b: {topics: [out], kafka: {topic: in, brokers: [%q]}}", alias(via))}
	}
	for _, tc := range []struct {
		name, topic string
		target      *kfake.Cluster
		others      []string
		loops       bool
	}{
		{"the source, spelled differently", "in", source, nil, true},
		{"through another connector", "out", source, back(source), true},
		{"another cluster", "in", other, nil, false},
		{"another cluster with the same ID", "in", twin, nil, false},
		{"the way back ends on another cluster", "out", source, back(other), false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := newSink(t, source.ListenAddrs()[0], fmt.Sprintf("topic: %s, brokers: [%q]", tc.topic, alias(tc.target)), tc.others...)
			if err := s.CheckLoop(t.Context()); (err != nil) != tc.loops {
				t.Errorf("at start: %v", err)
			}
			// A start that the clusters did not answer goes on to this.
			got := s.Deliver(t.Context(), batchOf("a"))
			if tc.loops {
				expectResults(t, got, sink.Unreachable)
				expectStored(t, source, tc.topic)
			} else {
				expectResults(t, got, sink.Delivered)
			}
		})
	}
}
