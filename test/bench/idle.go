package main

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/bench/internal/target"
	"reseek/test/bench/internal/usage"
)

const (
	kafkaBytesMetric = "reseek_kafka_bytes_total"
	goroutinesMetric = "go_goroutines"

	refreshTime = 10 * time.Second // between two of reseek's requests for metadata
	thinRate    = 20               // records a second
)

// idle measures reseek when it owns its partitions and they are empty.
func (t *trial) idle(ctx context.Context) error {
	if err := t.startOnEmptyTopics(ctx); err != nil {
		return err
	}
	return t.measureIdle(ctx)
}

// manyIdle measures what idle connectors keep, once the connections that only their start needed have closed.
func (t *trial) manyIdle(ctx context.Context) error {
	if err := t.startOnEmptyTopics(ctx); err != nil {
		return err
	}
	if err := t.awaitFewerConnections(ctx); err != nil {
		return err
	}
	if err := t.measureIdle(ctx); err != nil {
		return err
	}
	open, err := t.brokerConnections()
	if err != nil {
		return err
	}
	t.figures[connections] = float64(open)
	size, err := usage.ResidentMemory(t.process.PID())
	if err != nil {
		return err
	}
	t.figures[resident] = float64(size) / (1 << 20)
	t.figures[goroutines], err = t.metric(ctx, goroutinesMetric, "") // last, since a scrape takes memory
	return err
}

// measureThinTraffic measures the traffic with Kafka while a few records trickle into many partitions.
func (t *trial) measureThinTraffic(ctx context.Context) error {
	load := &t.script.Workload
	load.Records = int(thinRate * t.shorten(2*refreshTime).Seconds())
	if err := t.startOnEmptyTopics(ctx); err != nil {
		return err
	}
	if err := t.releaseTarget(ctx); err != nil {
		return err
	}
	producer, err := t.newProducer(t.topic.name, kgo.ManualFlushing())
	if err != nil {
		return err
	}
	defer producer.Close()

	before, err := t.metric(ctx, kafkaBytesMetric, "")
	if err != nil {
		return err
	}
	began := time.Now()
	if err := t.measureCore(ctx, func() error {
		_, err := produceAtRate(ctx, producer, *load, 0, thinRate)
		return err
	}); err != nil {
		return err
	}
	after, err := t.metric(ctx, kafkaBytesMetric, "")
	if err != nil {
		return err
	}
	t.figures[kafkaTraffic] = (after - before) / time.Since(began).Seconds()

	r, err := t.awaitReport(ctx, "the last records", func(r target.Report) bool { return r.Complete() || r.Damaged > 0 })
	if err != nil {
		return err
	}
	return t.noteReport(r)
}

// startOnEmptyTopics returns when every partition of every connector is being read.
func (t *trial) startOnEmptyTopics(ctx context.Context) error {
	partitions := t.script.Workload.Partitions
	for number := range t.moreConnectors {
		if err := t.createTopic(ctx, t.moreConnector(number).topic, partitions); err != nil {
			return err
		}
	}
	if err := t.start(ctx); err != nil {
		return err
	}
	if err := t.awaitAssignment(ctx); err != nil {
		return err
	}
	if err := t.awaitMetric(ctx, partitionsMetric, `condition="running"`, partitions*(1+t.moreConnectors)); err != nil {
		return err
	}
	return sleep(ctx, time.Second) // for the end of the takeover
}

func (t *trial) measureIdle(ctx context.Context) error {
	if err := t.measureCore(ctx, func() error { return sleep(ctx, t.shorten(refreshTime)) }); err != nil {
		return err
	}
	return t.notePeakMemory()
}

// measureCore notes the share of a core that the sink takes while during runs.
func (t *trial) measureCore(ctx context.Context, during func() error) error {
	stopProfiling := t.startProfiling(ctx)
	defer stopProfiling()
	before, err := usage.CPU(t.process.PID())
	if err != nil {
		return err
	}
	began := time.Now()
	if err := during(); err != nil {
		return err
	}
	after, err := usage.CPU(t.process.PID())
	t.figures[seconds] = time.Since(began).Seconds()
	t.figures[core] = 100 * (after - before).Seconds() / t.figures[seconds]
	return err
}

// awaitFewerConnections waits until a tenth or more of the connections have closed, and then no more do.
// A build may have none to close, so running out of time is no error.
func (t *trial) awaitFewerConnections(ctx context.Context) error {
	const (
		longest = 70 * time.Second // franz-go closes a connection after 30 to 60 s unused
		steady  = 5 * time.Second
	)
	var most, previous int
	began := time.Now()
	fell := began
	for time.Since(began) < longest {
		open, err := t.brokerConnections()
		if err != nil {
			return errors.Join(t.checkAlive(), err)
		}
		if open < previous {
			fell = time.Now()
		}
		most = max(most, open)
		previous = open
		if open <= most*9/10 && time.Since(fell) >= steady {
			return nil
		}
		if err := sleep(ctx, time.Second); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) brokerConnections() (int, error) {
	broker, err := netip.ParseAddrPort(t.cluster.Brokers[0].Addr())
	if err != nil {
		return 0, fmt.Errorf("read the broker's address: %w", err)
	}
	return usage.Connections(t.process.PID(), broker.Port())
}
