package demo

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// The broker keeps its records in memory, so it has to delete old ones. This leaves ample time to look at them.
	retention  = 6 * time.Hour
	cleanEvery = 10 * time.Minute
)

// broker is the embedded Kafka broker.
type broker struct {
	address  string
	cluster  *kfake.Cluster
	producer *kgo.Client
}

func startBroker(port uint16) (*broker, error) {
	cluster, err := kfake.NewCluster(
		kfake.Ports(int(port)),
		kfake.ListenFn(func(network, _ string) (net.Listener, error) {
			return net.Listen(network, net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
		}),
		kfake.BrokerConfigs(map[string]string{"log.cleaner.backoff.ms": milliseconds(cleanEvery)}),
	)
	if err != nil {
		return nil, fmt.Errorf("cannot start the demo's broker: %w; stop the other demo if one is running, or choose another port with --port", err)
	}
	b := &broker{address: cluster.ListenAddrs()[0], cluster: cluster}
	if err := b.setUp(); err != nil {
		cluster.Close()
		return nil, fmt.Errorf("set up the demo's broker: %w", err)
	}
	return b, nil
}

func (b *broker) setUp() (err error) {
	// With one partition, the records that pass a failure plainly share its partition.
	for topic, partitions := range map[string]int32{orderTopic: 1, webhookTopic: 1, paymentTopic: paymentPartitions} {
		if err := b.cluster.CreateTopic(topic, partitions, map[string]string{"retention.ms": milliseconds(retention)}); err != nil {
			return err
		}
	}
	b.producer, err = kgo.NewClient(kgo.SeedBrokers(b.address))
	return err
}

// produce takes no context, so that stopping the demo leaves no order in doubt.
func (b *broker) produce(records ...*kgo.Record) error {
	ctx, cancel := context.WithTimeout(context.Background(), localTimeout)
	defer cancel()
	return b.producer.ProduceSync(ctx, records...).FirstErr()
}

func (b *broker) close() {
	b.producer.Close()
	b.cluster.Close()
}

func milliseconds(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }
