package produce

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// slowBuffering holds up the buffering of the record "late" until the client has had time to take in a refusal.
type slowBuffering struct{ refused <-chan struct{} }

func (s slowBuffering) OnProduceRecordBuffered(r *kgo.Record) {
	if string(r.Value) == "late" {
		<-s.refused
		time.Sleep(200 * time.Millisecond)
	}
}

func TestNoRecordOfARoundIsWrittenAfterOneThatWasRefused(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "out"))
	must(err)
	defer broker.Close()
	refused := make(chan struct{})
	client, err := NewClient(kgo.NewClient, kgo.SeedBrokers(broker.ListenAddrs()...), kgo.WithHooks(slowBuffering{refused}))
	must(err)
	defer client.Close()
	must(client.WriteRound(t.Context(), []kgo.Record{{Topic: "out"}})[0]) // after which a write takes one request

	expectRoundToStopAtARefusal(t, broker, client, refused)
}

// franz-go buffers the records of a topic that is new to it later, from another goroutine.
func TestTheFirstRoundToATopicAlsoStopsAtARefusal(t *testing.T) {
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "known", "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer broker.Close()
	refused := make(chan struct{})
	slowly := kgo.BasicConsistentPartitioner(func(string) func(*kgo.Record, int) int {
		return func(r *kgo.Record, _ int) int {
			slowBuffering{refused}.OnProduceRecordBuffered(r)
			return 0
		}
	})
	client, err := NewClient(kgo.NewClient, kgo.SeedBrokers(broker.ListenAddrs()...), kgo.RecordPartitioner(slowly), kgo.MetadataMinAge(10*time.Millisecond))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if err := client.WriteRound(t.Context(), []kgo.Record{{Topic: "known"}})[0]; err != nil {
		t.Fatal(err)
	}
	expectRoundToStopAtARefusal(t, broker, client, refused)
}

// expectRoundToStopAtARefusal has the broker refuse the next request, and closes refused when it does.
func expectRoundToStopAtARefusal(t *testing.T, broker *kfake.Cluster, client *Client, refused chan struct{}) {
	t.Helper()
	before := broker.PartitionInfo("out", 0).HighWatermark
	broker.ControlKey(kmsg.Produce.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		defer close(refused)
		topic := r.(*kmsg.ProduceRequest).Topics[0]
		resp := r.ResponseKind().(*kmsg.ProduceResponse)
		resp.Topics = []kmsg.ProduceResponseTopic{{
			Topic: topic.Topic, TopicID: topic.TopicID,
			Partitions: []kmsg.ProduceResponseTopicPartition{{ErrorCode: kerr.InvalidRecord.Code}},
		}}
		return resp, nil, true
	})
	errs := client.WriteRound(t.Context(), []kgo.Record{{Topic: "out", Value: []byte("early")}, {Topic: "out", Value: []byte("late")}})
	if stored := broker.PartitionInfo("out", 0).HighWatermark - before; !IsContentRefusal(errs[0]) || !IsContentRefusal(errs[1]) || stored > 0 {
		t.Errorf("got %v, and %d of the round's records are stored", errs, stored)
	}
}
