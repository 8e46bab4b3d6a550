package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/bench/internal/workload"
)

// topic holds a workload. Every trial reads it afresh, as a new group.
type topic struct {
	name      string
	timestamp time.Time // of all its records
}

func (tb *testbed) createTopic(ctx context.Context, name string, partitions int) error {
	return tb.createTopicWith(ctx, name, partitions, nil)
}

func (tb *testbed) createTopicWith(ctx context.Context, name string, partitions int, configs map[string]*string) error {
	if _, err := tb.admin.CreateTopic(ctx, int32(partitions), 1, configs, name); err != nil {
		return fmt.Errorf("create topic %q: %w", name, err)
	}
	return await(ctx, "topic "+name+" to have leaders", func() (bool, error) {
		ends, err := tb.admin.ListEndOffsets(ctx, name)
		return err == nil && ends.Error() == nil && len(ends[name]) == partitions, nil
	})
}

func (tb *testbed) newProducer(name string, opts ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(tb.cluster.Addrs()...), kgo.DefaultProduceTopic(name), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.RecordDeliveryTimeout(stallTimeout),
	}, opts...)...)
}

func newRecord(load workload.Workload, id int, sent time.Time) *kgo.Record {
	record := &kgo.Record{Partition: load.Partition(id), Key: load.AppendKey(nil, id), Value: load.Value(id, sent)}
	if load.Tenants > 0 {
		record.Headers = []kgo.RecordHeader{{Key: workload.TenantHeader, Value: []byte(workload.TenantName(load.Tenant(id)))}}
	}
	return record
}

// produce makes a topic of a workload's first n records. It sends only when much is buffered, so that batches are full.
func (tb *testbed) produce(ctx context.Context, name string, load workload.Workload, n int) (*topic, error) {
	const (
		bufferBytes  = 128 << 20
		requestBytes = 32 << 20 // which the broker holds on its heap
		largeBatch   = 1 << 20
	)
	buffered := bufferBytes / load.Size
	batchBytes := 100 << 10
	compression := kgo.NoCompression()
	configs := map[string]*string{}
	switch {
	case load.Zstd:
		batchBytes = largeBatch
		compression = kgo.ZstdCompression()
	case load.LargeBatches:
		batchBytes = largeBatch
		buffered = max(buffered, 2*load.Partitions*largeBatch/load.Size)
	case load.Size > batchBytes:
		batchBytes = load.Size + 1<<10 // one record and its framing
		configs["max.message.bytes"] = new(strconv.Itoa(batchBytes))
	}
	if err := tb.createTopicWith(ctx, name, load.Partitions, configs); err != nil {
		return nil, err
	}
	producer, err := tb.newProducer(name, kgo.ManualFlushing(), kgo.MaxBufferedRecords(buffered), kgo.BrokerMaxWriteBytes(requestBytes),
		kgo.ProducerBatchMaxBytes(int32(batchBytes)), kgo.ProducerBatchCompression(compression))
	if err != nil {
		return nil, err
	}
	defer producer.Close()
	t := &topic{name: name, timestamp: time.Now()}
	for from := 0; from < n; from += buffered {
		if err := send(ctx, producer, load, from, min(from+buffered, n), t.timestamp); err != nil {
			return nil, fmt.Errorf("produce to topic %q: %w", name, err)
		}
	}
	return t, nil
}

// provideOwnTopic gives the trial a source topic that no other reads, with the first n records of its workload.
func (t *trial) provideOwnTopic(ctx context.Context, n int) (err error) {
	t.topic, err = t.produce(ctx, t.name+".source", t.script.Workload, n)
	syscall.Sync() // or the kernel writes it out during the trial
	return err
}

// send produces a range of records whose latency is not measured, and waits until Kafka has them.
func send(ctx context.Context, producer *kgo.Client, load workload.Workload, from, to int, timestamp time.Time) error {
	promise := kgo.AbortingFirstErrPromise(producer)
	for id := from; id < to; id++ {
		record := newRecord(load, id, time.Time{})
		record.Timestamp = timestamp
		producer.Produce(ctx, record, promise.Promise())
	}
	return errors.Join(producer.Flush(ctx), promise.Err())
}

// ownTopics returns the topics that were made for the trial or by its sink, all of which bear its name.
func (t *trial) ownTopics(ctx context.Context) (kadm.TopicsSet, error) {
	all, err := t.admin.ListTopics(ctx)
	own := all.TopicsSet()
	for _, name := range slices.DeleteFunc(all.Names(), func(name string) bool { return strings.Contains(name, t.name) }) {
		delete(own, name)
	}
	return own, err
}

// storedBytes returns the size of the trial's own topics on the broker's disk.
func (t *trial) storedBytes(ctx context.Context) (int64, error) {
	own, err := t.ownTopics(ctx)
	if err != nil {
		return 0, err
	}
	dirs, err := t.admin.DescribeBrokerLogDirs(ctx, t.cluster.Brokers[0].ID, own)
	if err == nil && (len(own) == 0 || dirs.Size() == 0) {
		err = errors.New("the sink has stored nothing in topics that bear the trial's name")
	}
	return dirs.Size(), errors.Join(err, dirs.Error())
}

func (t *trial) deleteOwnTopics(ctx context.Context) error {
	own, err := t.ownTopics(ctx)
	if err != nil || len(own) == 0 {
		return err
	}
	deleted, err := t.admin.DeleteTopics(ctx, own.Topics()...)
	return errors.Join(err, deleted.Error())
}
