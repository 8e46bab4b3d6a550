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
	if stored := broker.PartitionInfo("out", 0).HighWatermark - 1; !IsContentRefusal(errs[0]) || !IsContentRefusal(errs[1]) || stored > 0 {
		t.Errorf("got %v, and %d of the round's records are stored", errs, stored)
	}
}
