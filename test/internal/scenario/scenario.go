// Package scenario runs the real reseek binary between a broker and a scripted
// target, and ends every test by auditing what became of each record.
//
// Start with scenario.go, then connector.go and instance.go. finish.go has the closing audit.
//
// The broker is an in-process fake, unless RESEEK_TEST_KAFKA is set (Apache
// Kafka is launched) or RESEEK_TEST_BROKERS names running ones. Methods fail the
// test, so call them only from its goroutine. The target's methods are safe anywhere.
package scenario

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/kafka"
)

// Scenario is all that one test runs: brokers, connectors with their targets, and instances. It embeds its first connector, which is all that most tests need.
type Scenario struct {
	*Connector
	Sidecar *Instance // the first instance

	Global  Settings // settings outside the connectors, read when an instance starts
	Brokers []string
	Client  *kgo.Client // writes each record to the partition that the record names
	Admin   *kadm.Client
	Fake    *kfake.Cluster // nil on Apache Kafka
	Cluster *kafka.Cluster // nil without [OwnKafka]

	tb         testing.TB
	prefix     string // of every name in Kafka, since a real cluster is shared
	waitLimit  time.Duration
	connectors []*Connector
	instances  []*Instance
}

// New sets up a source topic, a target and an instance that is not yet started.
// The test runs in parallel with others.
func New(tb testing.TB, opts ...Option) *Scenario {
	tb.Helper()
	o := newOptions(opts)
	if o.realKafka && !OnRealKafka() {
		tb.Skip("needs Apache Kafka; run make test-kafka")
	}
	if t, ok := tb.(*testing.T); ok && !o.alone {
		Parallel(t)
	}
	s := &Scenario{tb: tb, prefix: "s" + strings.ToLower(rand.Text()[:8]), waitLimit: o.waitLimit, Brokers: o.brokers}
	s.connect(o.cluster)
	s.Global = Settings{
		"kafka.brokers":          "[" + strings.Join(s.Brokers, ", ") + "]",
		"kafka.metadata_refresh": "500ms",
		"admin.listen":           "off",
	}
	s.Connector = s.AddConnector("orders", opts...)
	s.Sidecar = s.AddInstance()
	return s
}

// Start is New, and then runs the instance until it owns the source topic.
func Start(tb testing.TB, opts ...Option) *Scenario {
	tb.Helper()
	s := New(tb, opts...)
	s.Sidecar.Start()
	s.AwaitOwned()
	return s
}

// Unique turns a word into a topic or group name that no other scenario uses.
func (s *Scenario) Unique(word string) string { return s.prefix + "-" + word }

// Context returns a context for a call to Kafka, which ends at the wait limit.
func (s *Scenario) Context() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), s.waitLimit)
	context.AfterFunc(ctx, cancel)
	return ctx
}

// Must fails the test on an error.
func (s *Scenario) Must(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}

// NewClient returns a client like [Scenario.Client], which lasts as long as the test.
func (s *Scenario) NewClient(opts ...kgo.Opt) *kgo.Client {
	s.tb.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(s.Brokers...),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(50 * time.Millisecond),
		kgo.UnknownTopicRetries(-1),
	}, opts...)...)
	s.Must(err)
	s.tb.Cleanup(client.Close)
	return client
}

func (s *Scenario) connect(own *kafka.Options) {
	s.tb.Helper()
	var err error
	switch {
	case s.Brokers != nil:
	case own != nil:
		s.Cluster, err = kafka.Start(*own)
		s.Must(err)
		s.tb.Cleanup(s.closeCluster)
		s.Brokers = s.Cluster.Addrs()
	case OnRealKafka():
		s.Brokers, err = sharedBrokers()
		s.Must(err)
		defer func() { s.tb.Cleanup(s.deleteTopics) }() // Registered after the client's Close, to run before it.
	default:
		s.Fake, err = kfake.NewCluster(kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(500*time.Millisecond),
			kfake.BrokerConfigs(map[string]string{"group.consumer.session.timeout.ms": "6000", "group.consumer.heartbeat.interval.ms": "3000"}))
		s.Must(err)
		s.tb.Cleanup(s.Fake.Close)
		s.Brokers = s.Fake.ListenAddrs()
	}
	s.Client = s.NewClient()
	s.Admin = kadm.NewClient(s.Client)
}

// closeCluster shows a failed test what the brokers had to say.
func (s *Scenario) closeCluster() {
	defer s.Cluster.Close()
	if !s.tb.Failed() {
		return
	}
	for _, b := range s.Cluster.Brokers {
		s.tb.Logf("the log of broker %d ends:\n%s", b.ID, b.Log())
	}
}
