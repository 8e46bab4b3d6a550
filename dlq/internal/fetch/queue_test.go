package fetch

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
)

// A reader that was expected under another name than it polls by would keep the polls short although it is back.
func TestASharedPollerExpectsTheReaderThatItAnswered(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders"))
	must(err)
	defer broker.Close()
	newFetcher := func() *Fetcher {
		f, err := New(config.Kafka{}, func() (*kgo.Client, error) { return kgo.NewClient(kgo.SeedBrokers(broker.ListenAddrs()...)) })
		must(err)
		t.Cleanup(f.Close)
		return f
	}
	poller, sharer := newFetcher(), newFetcher()
	sharer.PollThrough(poller)
	must(poller.Client().ProduceSync(t.Context(), &kgo.Record{Topic: "orders"}).FirstErr())

	at := Position{Partition: Partition{Topic: "orders"}, TopicID: broker.TopicInfo("orders").TopicID}
	_, err = sharer.Fetch(t.Context(), at, MaxPartitionBytes, Route{Broker: Leader, Mode: Poll})
	must(err)
	poller.mu.Lock()
	defer poller.mu.Unlock()
	if _, expected := poller.expected[reader{sharer, at.Partition}]; !expected || len(poller.expected) != 1 {
		t.Errorf("the poller expects %v", poller.expected)
	}
}
