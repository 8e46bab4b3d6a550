package dlq

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/goleak"

	"reseek/config"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// bench is a store on an in-process broker, with a source topic of one partition.
type bench struct {
	testing.TB
	*Store
	broker  *kfake.Cluster
	source  Partition
	topicID TopicID
	fetches atomic.Int32
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func newBench(t testing.TB) *bench {
	b := &bench{TB: t, source: Partition{Topic: "orders"}}
	var err error
	b.broker, err = kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, b.source.Topic))
	b.must(err)
	t.Cleanup(b.broker.Close)
	b.broker.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		b.fetches.Add(1)
		return nil, nil, false
	})
	cluster, err := Connect(config.Kafka{Connection: config.Connection{Brokers: b.broker.ListenAddrs()}})
	b.must(err)
	t.Cleanup(cluster.Close)
	settings := &config.Connector{Name: "c", Storage: config.Storage{ReferenceTopic: "refs", DeadLetterTopic: "dlq", CopyTopic: "copies"}}
	b.must(cluster.CreateTopics(t.Context(), settings.Storage, Sources{Partitions: 1}))
	b.Store, err = Open(t.Context(), cluster, settings)
	b.must(err)
	t.Cleanup(b.Close)
	catalog, err := cluster.Describe(t.Context(), b.source.Topic)
	b.must(err)
	b.topicID = catalog.Topics[b.source.Topic].ID
	return b
}

func (b *bench) producer(opts ...kgo.Opt) *kgo.Client {
	client, err := b.cluster.NewClient(append(opts, kgo.DefaultProduceTopic(b.source.Topic))...)
	b.must(err)
	b.Cleanup(client.Close)
	return client
}

func (b *bench) seek(maxBytes int64, wants ...Want) (found []string) {
	results, err := b.Seek(b.Context(), b.source, b.topicID, wants, maxBytes)
	b.must(err)
	for _, f := range results {
		if f.Record != nil {
			found = append(found, string(f.Record.Value))
		} else {
			found = append(found, fmt.Sprint("absent ", f.Absence))
		}
	}
	return found
}

func TestSeek(t *testing.T) {
	b := newBench(t)
	client := b.producer(kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	var wants []Want
	var values []string
	for batch := range 10 {
		var records []*kgo.Record
		for i := range 100 {
			offset := 100*batch + i
			records = append(records, kgo.StringRecord(fmt.Sprint(offset)))
			if offset%7 == 0 {
				wants, values = append(wants, Want{Offset: int64(offset), TopicID: b.topicID}), append(values, fmt.Sprint(offset))
			}
		}
		b.must(client.ProduceSync(t.Context(), records...).FirstErr())
	}
	slices.Reverse(wants)

	b.fetches.Store(0)
	if got := b.seek(math.MaxInt64, wants...); !slices.Equal(got, values) || b.fetches.Load() != 1 {
		t.Errorf("%d fetches found %v", b.fetches.Load(), got)
	}
	if got := b.seek(1, wants...); !slices.Equal(got, values[:1]) {
		t.Errorf("with room for one record it found %v", got)
	}

	b.must(b.broker.DeleteRecords(b.source.Topic, 0, 100))
	for name, tc := range map[string]struct {
		want    Want
		absence Absence
	}{
		"another topic's":        {Want{Offset: 500, TopicID: TopicID{1}}, Replaced},
		"another leader epoch's": {Want{Offset: 500, TopicID: b.topicID, LeaderEpoch: 9}, Replaced},
		"beyond the end":         {Want{Offset: 5000, TopicID: b.topicID}, Replaced},
		"before the start":       {Want{Offset: 99, TopicID: b.topicID}, BeforeStart},
		"an edit's missing copy": {Want{Offset: 500, TopicID: b.topicID, Copy: &Copy{Offset: 5, Epoch: -1}}, CopyGone},
	} {
		if got := b.seek(math.MaxInt64, tc.want); !slices.Equal(got, []string{fmt.Sprint("absent ", tc.absence)}) {
			t.Errorf("%s: found %v", name, got)
		}
	}
}

// A page is decoded a batch at a time, so it must itself remember where each aborted transaction ends.
func TestOnlyCommittedRecordsAreFound(t *testing.T) {
	b := newBench(t)
	client := b.producer(kgo.TransactionalID("t"))
	var wants []Want
	for i, commit := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit, kgo.TryAbort, kgo.TryCommit} {
		record := kgo.StringRecord(fmt.Sprint(i))
		b.must(client.BeginTransaction())
		b.must(client.ProduceSync(t.Context(), record).FirstErr())
		b.must(client.EndTransaction(t.Context(), commit))
		wants = append(wants, Want{Offset: record.Offset, TopicID: b.topicID})
	}
	skipped := fmt.Sprint("absent ", Skipped)
	if got := b.seek(math.MaxInt64, wants...); !slices.Equal(got, []string{skipped, "1", skipped, "3"}) {
		t.Errorf("found %v", got)
	}
	if got := b.seek(math.MaxInt64, wants[0], wants[3]); !slices.Equal(got, []string{skipped, "3"}) {
		t.Errorf("skipping batches, found %v", got)
	}
}

func TestACopyIsTheRecord(t *testing.T) {
	b := newBench(t)
	records := []*Record{
		{Key: []byte("k"), Value: []byte("v\x00"), Headers: []Header{{Key: copyHeader, Value: []byte("x")}, {Key: "null"}}},
		{Key: nil, Value: []byte{}},
		{Key: []byte{}, Value: nil},
	}
	for i, r := range records {
		r.ID, r.TopicID, r.LeaderEpoch, r.Timestamp = b.source.At(int64(i)), b.topicID, 3, 1234
	}
	copies, errs := b.WriteCopies(t.Context(), 7, records)
	b.must(errors.Join(errs...))
	for i, r := range records {
		ref := Refer(r)
		ref.Copy = &copies[i]
		found, err := b.Seek(t.Context(), b.source, b.topicID, []Want{ref.Want(r.ID.Offset)}, math.MaxInt64)
		b.must(err)
		if diff := cmp.Diff(r, found[0].Record); diff != "" {
			t.Error(diff)
		}
	}
}

func TestOnlyTheOversizedDeadLetterIsRefused(t *testing.T) {
	b := newBench(t)
	_, err := b.cluster.Admin().AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "max.message.bytes", Value: new("2500")}}, "dlq")
	b.must(err)
	var letters []DeadLetter
	random := rand.NewChaCha8([32]byte{})
	for i, size := range []int{900, 900, 5000, 900} {
		value := bytes.Repeat([]byte{0}, size)
		_, _ = random.Read(value) // so that it does not compress
		letters = append(letters, DeadLetter{ID: b.source.At(int64(i)), Record: &Record{Value: value}})
	}
	for i, err := range b.WriteDeadLetters(t.Context(), letters) {
		if refused := errors.Is(err, ErrRefused); refused != (i == 2) || !refused && err != nil {
			t.Errorf("letter %d: %v", i, err)
		}
	}
}

func TestAThrottledFetchIsAskedAgain(t *testing.T) {
	b := newBench(t)
	b.must(b.producer().ProduceSync(t.Context(), kgo.StringRecord("v")).FirstErr())
	b.broker.ControlKey(kmsg.Fetch.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		resp, _ := req.ResponseKind().(*kmsg.FetchResponse)
		resp.ThrottleMillis = 1
		return resp, nil, true
	})
	if got := b.seek(math.MaxInt64, Want{TopicID: b.topicID}); !slices.Equal(got, []string{"v"}) {
		t.Errorf("found %v", got)
	}
}

func TestASickPartitionHoldsUpOnlyItsOwnWrites(t *testing.T) {
	b := newBench(t)
	_, deadLetters, _ := b.Topics()
	refused := make(chan struct{}, 1)
	b.broker.ControlKey(kmsg.Produce.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		req, _ := r.(*kmsg.ProduceRequest)
		topic := req.Topics[0]
		if topic.Topic != deadLetters.Name && topic.TopicID != deadLetters.ID {
			return nil, nil, false
		}
		b.broker.KeepControl()
		select {
		case refused <- struct{}{}:
		default:
		}
		resp, _ := r.ResponseKind().(*kmsg.ProduceResponse)
		resp.Topics = []kmsg.ProduceResponseTopic{{
			Topic: topic.Topic, TopicID: topic.TopicID,
			Partitions: []kmsg.ProduceResponseTopicPartition{{ErrorCode: kerr.RequestTimedOut.Code}},
		}}
		return resp, nil, true
	})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	go b.WriteDeadLetters(ctx, []DeadLetter{{ID: b.source.At(0)}})
	select {
	case <-refused:
	case <-ctx.Done():
	}
	_, errs := b.WriteCopies(ctx, 1, []*Record{{ID: b.source.At(1)}})
	b.must(errs[0])
}

// The write must use up its retries before its time-out. This test runs alone, since beside other tests on a busy machine the
// in-process broker answers too slowly for that.
func TestAWriteThatKafkaKeepsRefusingNamesTheRefusal(t *testing.T) {
	b := newBench(t)
	b.broker.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.NotEnoughReplicas, Count: -1})
	if err := b.WriteLayout(t.Context()); !errors.Is(err, kerr.NotEnoughReplicas) {
		t.Errorf("got %v", err)
	}
}

// reseek stamps its own records with the present time, so a refused timestamp shows a wrong clock, and may pass.
func TestARefusedTimestampIsNotTheDeadLettersFault(t *testing.T) {
	b := newBench(t)
	b.broker.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.InvalidTimestamp, Count: -1})
	if err := b.WriteDeadLetters(t.Context(), []DeadLetter{{ID: b.source.At(0)}})[0]; !errors.Is(err, kerr.InvalidTimestamp) || errors.Is(err, ErrRefused) {
		t.Errorf("got %v", err)
	}
}
