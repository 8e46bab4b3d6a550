package scenario

import (
	"cmp"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"reseek/test/internal/kafka"
	"reseek/test/internal/slot"
)

// The Apache Kafka that scenarios share. sharedCluster is nil unless this process launched it.
var (
	sharedCluster *kafka.Cluster
	sharedBrokers = sync.OnceValues(findOrLaunchBrokers)
)

// OnRealKafka reports whether the scenarios run against Apache Kafka and not an in-process broker.
func OnRealKafka() bool {
	return os.Getenv("RESEEK_TEST_KAFKA") != "" || os.Getenv("RESEEK_TEST_BROKERS") != ""
}

// MayLaunchKafka reports whether a test may launch Apache Kafka. A machine that uses running brokers may have no Java.
func MayLaunchKafka() bool {
	return os.Getenv("RESEEK_TEST_KAFKA") != "" && os.Getenv("RESEEK_TEST_BROKERS") == ""
}

// findOrLaunchBrokers prefers the brokers that the user named, and then the one that withkafka runs.
func findOrLaunchBrokers() (addrs []string, err error) {
	if running := cmp.Or(os.Getenv("RESEEK_TEST_BROKERS"), os.Getenv("RESEEK_TEST_SHARED_BROKER")); running != "" {
		return strings.Split(running, ","), nil
	}
	sharedCluster, err = kafka.Start(kafka.Options{})
	if err != nil {
		return nil, err
	}
	return sharedCluster.Addrs(), nil
}

// launchSlots keeps several packages from each starting a JVM at once, which would starve the scenarios that are running.
var launchSlots = slot.NewPool("launch", 1)

// LaunchKafka starts a cluster of Apache Kafka that is the test's alone, or skips the test.
func LaunchKafka(tb testing.TB, opts kafka.Options) *kafka.Cluster {
	tb.Helper()
	if !MayLaunchKafka() {
		tb.Skip("launches Apache Kafka; run make test-kafka")
	}
	release := launchSlots.Take(tb)
	cluster, err := kafka.Start(opts)
	release()
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(cluster.Close)
	return cluster
}

// NewOnFakeCluster is [New] on three in-process brokers, even in a run on Apache Kafka.
func NewOnFakeCluster(tb testing.TB, brokerOpts []kfake.Opt, opts ...Option) (*Scenario, *kfake.Cluster) {
	tb.Helper()
	cluster, err := kfake.NewCluster(append(brokerOpts, kfake.NumBrokers(3), kfake.GroupMinSessionTimeout(500*time.Millisecond))...)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(cluster.Close)
	return New(tb, append(opts, Brokers(cluster.ListenAddrs()...))...), cluster
}
