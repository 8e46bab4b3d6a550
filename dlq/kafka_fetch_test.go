package dlq

import (
	"context"
	"errors"
	"math"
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
	"github.com/twmb/franz-go/pkg/kversion"

	"reseek/config"
	"reseek/dlq/internal/fetch"
)

// fetchBench is a cluster of in-process brokers, with a topic whose partition N is led by broker N, or else by the first.
type fetchBench struct {
	*bench
	client *kgo.Client
}

func newFetchBench(t *testing.T, settings config.Kafka, brokers int, opts ...kfake.Opt) *fetchBench {
	t.Parallel()
	const partitions = 3
	b := &fetchBench{bench: &bench{TB: t, source: Partition{Topic: "orders"}}}
	var err error
	b.broker, err = kfake.NewCluster(append(opts, kfake.NumBrokers(brokers), kfake.SeedTopics(partitions, b.source.Topic))...)
	b.must(err)
	t.Cleanup(b.broker.Close)
	for number := range int32(partitions) {
		b.must(b.broker.MoveTopicPartition(b.source.Topic, number, number%int32(brokers)))
	}
	settings.Brokers = b.broker.ListenAddrs()
	cluster, err := Connect(settings)
	b.must(err)
	t.Cleanup(cluster.Close)
	b.Store, b.topicID = &Store{cluster: cluster}, b.broker.TopicInfo(b.source.Topic).TopicID
	b.client = b.producer(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()))
	return b
}

// produce writes each value in a batch of its own.
func (b *fetchBench) produce(partition int32, values ...string) {
	for _, value := range values {
		b.must(b.client.ProduceSync(b.Context(), &kgo.Record{Partition: partition, Value: []byte(value)}).FirstErr())
	}
}

func (b *fetchBench) at(partition int32, offset int64) Position {
	return Position{Partition: Partition{Topic: b.source.Topic, Number: partition}, TopicID: b.topicID, Offset: offset}
}

func (b *fetchBench) want(offset int64) Want {
	return Want{Offset: offset, TopicID: b.topicID, LeaderEpoch: AnyEpoch}
}

// scanTo returns the values of the first partition up to an offset.
func (b *fetchBench) scanTo(end int64) (values string, err error) {
	ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
	defer cancel()
	at := b.at(0, 0)
	err = b.cluster.scan(ctx, &at, end, func(r *kgo.Record) bool {
		values += string(r.Value)
		return true
	})
	return values, err
}

// onFetch has respond answer each fetch, or return nil to leave it to the broker.
func (b *fetchBench) onFetch(respond func(*kmsg.FetchRequest) *kmsg.FetchResponse) {
	b.broker.ControlKey(kmsg.Fetch.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		b.broker.KeepControl()
		req, _ := r.(*kmsg.FetchRequest)
		resp := respond(req)
		return resp, nil, resp != nil
	})
}

// keepLocallyFrom has the broker say that earlier offsets are in remote storage.
func (b *fetchBench) keepLocallyFrom(offset int64) {
	b.broker.ControlKey(kmsg.ListOffsets.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		b.broker.KeepControl()
		req, _ := r.(*kmsg.ListOffsetsRequest)
		resp, _ := r.ResponseKind().(*kmsg.ListOffsetsResponse)
		resp.Topics = []kmsg.ListOffsetsResponseTopic{{Topic: b.source.Topic, Partitions: []kmsg.ListOffsetsResponseTopicPartition{{Offset: offset}}}}
		return resp, nil, req.Topics[0].Partitions[0].Timestamp == -4
	})
}

func offsetAsked(req *kmsg.FetchRequest) int64 { return req.Topics[0].Partitions[0].FetchOffset }

// emptyAnswer gives the first partition of a request no records, and says that its log goes on to end.
func emptyAnswer(req *kmsg.FetchRequest, end int64) *kmsg.FetchResponse {
	answer := kmsg.NewFetchResponseTopicPartition()
	answer.Partition, answer.HighWatermark, answer.LastStableOffset = req.Topics[0].Partitions[0].Partition, end, end
	resp, _ := req.ResponseKind().(*kmsg.FetchResponse)
	resp.Topics = []kmsg.FetchResponseTopic{{
		Topic: req.Topics[0].Topic, TopicID: req.Topics[0].TopicID, Partitions: []kmsg.FetchResponseTopicPartition{answer},
	}}
	return resp
}

func TestReadersPassAGapAtTheEndOfALog(t *testing.T) {
	t.Parallel()
	for name, versions := range map[string]*kversion.Versions{"a broker that can tier": kversion.V4_0_0(), "an older one": kversion.V3_3_0()} {
		t.Run(name, func(t *testing.T) {
			b := newFetchBench(t, config.Kafka{}, 1, kfake.MaxVersions(versions))
			b.produce(0, "a", "b")
			b.onFetch(func(req *kmsg.FetchRequest) *kmsg.FetchResponse {
				if offsetAsked(req) >= 2 {
					return emptyAnswer(req, 9)
				}
				return nil
			})
			if values, err := b.scanTo(9); values != "ab" || err != nil {
				t.Errorf("a scan got %q, %v", values, err)
			}
			if got := b.seek(math.MaxInt64, b.want(1), b.want(5)); !slices.Equal(got, []string{"b", "absent 1"}) {
				t.Errorf("a seek found %v", got)
			}
			page, err := b.cluster.NewSourceReader().Poll(t.Context(), b.at(0, 2), MaxPageBytes)
			b.must(err)
			if records, err := page.Records(); len(records) > 0 || err != nil || page.Next.Offset != 9 {
				t.Errorf("a poll got %v, %v, and goes on at %d", records, err, page.Next.Offset)
			}
		})
	}
}

// Kafka 3.7 interrupts a remote read when the request's wait is over, and may then fail every read of that segment.
func TestRemoteStorageIsAlwaysGivenTime(t *testing.T) {
	b := newFetchBench(t, config.Kafka{}, 1)
	b.produce(0, "a", "b", "c")
	b.keepLocallyFrom(2)
	b.onFetch(func(req *kmsg.FetchRequest) *kmsg.FetchResponse {
		if offsetAsked(req) < 2 && req.MaxWaitMillis < 5000 {
			t.Errorf("a remote read was given %d ms", req.MaxWaitMillis)
		}
		return nil
	})
	if values, err := b.scanTo(3); values != "abc" || err != nil {
		t.Errorf("a scan got %q, %v", values, err)
	}
	if got := b.seek(math.MaxInt64, b.want(1)); !slices.Equal(got, []string{"b"}) {
		t.Errorf("a seek found %v", got)
	}
	paused := b.cluster.NewSourceReader()
	paused.lastRead = time.Now().Add(-time.Hour)
	if page, err := paused.Poll(t.Context(), b.at(0, 1), MaxPageBytes); err != nil || !page.More() {
		t.Errorf("a poll after a pause got %+v, %v", page, err)
	}
}

// markAlone gives the requests for one partition alone a wait of their own, and returns a test for it.
func (b *fetchBench) markAlone() (isAlone func(*kmsg.FetchRequest) bool) {
	const wait = fetch.RemoteWait + time.Millisecond
	b.cluster.fetcher.SetMaxWait(fetch.ReadAlone, wait)
	return func(req *kmsg.FetchRequest) bool { return int64(req.MaxWaitMillis) == wait.Milliseconds() }
}

func TestSlowRemoteStorageHoldsUpOtherPartitionsOnlyOnce(t *testing.T) {
	b := newFetchBench(t, config.Kafka{}, 1)
	b.produce(0, "a", "b")
	b.keepLocallyFrom(2)
	isAlone := b.markAlone()
	var shared atomic.Int32
	b.onFetch(func(req *kmsg.FetchRequest) *kmsg.FetchResponse {
		if !isAlone(req) {
			shared.Add(1)
			time.Sleep(fetch.SlowRead)
		}
		return nil
	})
	for offset := range int64(2) {
		_, err := b.cluster.Fetch(t.Context(), b.at(0, offset), 1)
		b.must(err)
	}
	if shared.Load() != 1 {
		t.Errorf("%d remote reads were made in a shared request", shared.Load())
	}
}

func TestRecordsThatDoNotComeAreNoGap(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		localStart, withheldBelow int64
		delay                     time.Duration
	}{
		"the broker says that they are remote": {localStart: 3, withheldBelow: 3},
		"a later record comes":                 {withheldBelow: 2},
		"the broker spent long on them":        {withheldBelow: 3, delay: 501 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			b := newFetchBench(t, config.Kafka{}, 1)
			b.produce(0, "a", "b", "c")
			b.keepLocallyFrom(tc.localStart)
			if tc.delay > 0 {
				b.cluster.fetcher.SetMaxWait(fetch.ReadAlone, time.Second)
			}
			b.onFetch(func(req *kmsg.FetchRequest) *kmsg.FetchResponse {
				if offsetAsked(req) >= tc.withheldBelow {
					return nil
				}
				time.Sleep(min(tc.delay, time.Duration(req.MaxWaitMillis)*time.Millisecond))
				return emptyAnswer(req, 3)
			})
			found, err := b.Seek(t.Context(), b.source, b.topicID, []Want{b.want(0)}, math.MaxInt64)
			if len(found) > 0 || !errors.Is(err, fetch.ErrNoRecordsInTime) || !kerr.IsRetriable(err) {
				t.Errorf("a seek got %v, %v", found, err)
			}
		})
	}
}

func TestPartitionsThatDoNotFitInOneResponseAllGetRecords(t *testing.T) {
	b := newFetchBench(t, config.Kafka{Fetch: config.Fetch{MaxBytes: 1 << 10}}, 1)
	var all sync.WaitGroup
	for partition := range int32(3) {
		b.produce(partition, strings.Repeat("x", 8<<10))
	}
	isAlone := b.markAlone()
	var merged, single atomic.Int32
	b.onFetch(func(req *kmsg.FetchRequest) *kmsg.FetchResponse {
		if len(req.Topics[0].Partitions) > 1 {
			merged.Add(1)
		}
		if isAlone(req) {
			single.Add(1)
		}
		return nil
	})
	for partition := range int32(3) {
		all.Go(func() {
			for merged.Load() < 10 {
				if page, err := b.cluster.Fetch(t.Context(), b.at(partition, 0), MaxPageBytes); err != nil || !page.More() || page.Gap() {
					t.Errorf("partition %d got %+v, %v", partition, page, err)
					merged.Store(10)
				}
			}
		})
	}
	all.Wait()
	if single.Load() > 0 {
		t.Errorf("%d were taken for remote reads", single.Load())
	}
}

func TestReadingFromOneBrokerDoesNotShortenThePollsOfAnother(t *testing.T) {
	b := newFetchBench(t, config.Kafka{}, 2)
	b.produce(0, "a")
	waits := make(chan int32, 100)
	b.onFetch(func(req *kmsg.FetchRequest) *kmsg.FetchResponse {
		if b.broker.CurrentNode() == 1 && len(waits) < cap(waits) {
			waits <- req.MaxWaitMillis
		}
		return nil
	})
	go func() { _, _ = b.cluster.poll(t.Context(), b.at(1, 0), MaxPageBytes) }() // which ends with the test
	for len(waits) < 3 {
		_, err := b.cluster.Fetch(t.Context(), b.at(0, 0), MaxPageBytes)
		b.must(err)
		time.Sleep(time.Millisecond)
	}
	for range 3 {
		if wait := <-waits; int64(wait) != fetch.MaxPollWait.Milliseconds() {
			t.Errorf("a poll waited %d ms", wait)
		}
	}
}

func TestAFetchThatAQuotaNeverLetsThroughFails(t *testing.T) {
	b := newFetchBench(t, config.Kafka{}, 1)
	b.onFetch(func(req *kmsg.FetchRequest) *kmsg.FetchResponse {
		resp, _ := req.ResponseKind().(*kmsg.FetchResponse)
		resp.ThrottleMillis = 90_000
		return resp
	})
	for _, which := range []string{"the fetch that was throttled", "one made while that lasts"} {
		if _, err := b.scanTo(1); !errors.Is(err, kerr.ThrottlingQuotaExceeded) || !strings.Contains(err.Error(), "consumer_byte_rate") {
			t.Errorf("%s got %v", which, err)
		}
	}
}

func TestASeekDoesNotWaitOutTheThrottleOfABulkRead(t *testing.T) {
	b := newFetchBench(t, config.Kafka{}, 1)
	b.produce(0, "a")
	b.onFetch(func(req *kmsg.FetchRequest) *kmsg.FetchResponse {
		if req.Topics[0].Partitions[0].PartitionMaxBytes < MaxPageBytes {
			return nil
		}
		resp, _ := req.ResponseKind().(*kmsg.FetchResponse)
		resp.ThrottleMillis = math.MaxInt32
		return resp
	})
	if _, err := b.scanTo(1); !errors.Is(err, fetch.ErrThrottled) {
		t.Fatalf("the bulk read got %v", err)
	}
	if got := b.seek(math.MaxInt64, b.want(0)); !slices.Equal(got, []string{"a"}) {
		t.Errorf("found %v", got)
	}
}

func TestAScanSaysThatItWaitsBehindAnOpenTransaction(t *testing.T) {
	b := newFetchBench(t, config.Kafka{}, 1)
	b.produce(0, "a")
	b.cluster.commitWait = 100 * time.Millisecond
	open := b.producer(kgo.TransactionalID("t"), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	b.must(open.BeginTransaction())
	b.must(open.ProduceSync(t.Context(), &kgo.Record{Value: []byte("b")}).FirstErr())
	if values, err := b.scanTo(2); values != "a" || !errors.Is(err, ErrNotYet) || !strings.Contains(err.Error(), "open transaction") {
		t.Errorf("got %q, %v", values, err)
	}
}

func TestABatchOverTheLimitNamesTheSettingThatLiftsIt(t *testing.T) {
	const limit = 1 << 20
	b := newFetchBench(t, config.Kafka{Fetch: config.Fetch{MaxBatchBytes: limit}}, 1)
	producer := b.producer(kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ProducerBatchMaxBytes(4*limit))
	b.must(producer.ProduceSync(t.Context(), &kgo.Record{Value: make([]byte, 2*limit)}).FirstErr())
	_, err := b.scanTo(1)
	if !errors.As(err, new(*BatchError)) || !strings.Contains(err.Error(), "kafka.fetch.max_batch_bytes") {
		t.Errorf("got %v", err)
	}

	settings := b.cluster.settings
	settings.Fetch.MaxBatchBytes = 4 * limit
	b.cluster, err = Connect(settings)
	b.must(err)
	defer b.cluster.Close()
	if value, err := b.scanTo(1); len(value) != 2*limit || err != nil {
		t.Errorf("with a higher limit, got %d bytes and %v", len(value), err)
	}
}

func TestWhatAFollowerHasYetToGetIsReadFromTheLeader(t *testing.T) {
	b := newFetchBench(t, config.Kafka{Rack: "near"}, 2)
	b.produce(0, "a")
	b.onFetch(func(req *kmsg.FetchRequest) *kmsg.FetchResponse {
		if b.broker.CurrentNode() == 0 {
			return nil
		}
		return emptyAnswer(req, 0)
	})
	reader := b.cluster.NewSourceReader()
	reader.follower, reader.until, reader.end = 1, time.Now().Add(time.Hour), 1
	page, err := reader.Fetch(t.Context(), b.at(0, 0), MaxPageBytes)
	b.must(err)
	if !page.More() || reader.follower != 1 {
		t.Errorf("got a page that ends at %d, and broker %d is read next", page.Stable, reader.follower)
	}
}
