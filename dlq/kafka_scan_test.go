package dlq

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/config"
)

func TestScanOfASpanOutlastsRetentionAndALeaderChange(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders"))
	must(err)
	defer broker.Close()
	cluster, err := Connect(config.Kafka{Connection: config.Connection{Brokers: broker.ListenAddrs()}})
	must(err)
	defer cluster.Close()
	for range 6 {
		must(cluster.client.ProduceSync(ctx, &kgo.Record{Topic: "orders"}).FirstErr())
	}
	catalog, err := cluster.Describe(ctx, "orders")
	must(err)
	span := Span{From: Position{Partition: Partition{Topic: "orders"}, TopicID: catalog.Topics["orders"].ID}, End: 5}

	var removed kadm.Offsets
	removed.AddOffset("orders", 0, 2, -1)
	_, err = cluster.admin.DeleteRecords(ctx, removed)
	must(err)
	broker.ControlKey(kmsg.Fetch.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		resp := req.ResponseKind().(*kmsg.FetchResponse)
		resp.Topics = []kmsg.FetchResponseTopic{{
			Topic: "orders", TopicID: span.From.TopicID,
			Partitions: []kmsg.FetchResponseTopicPartition{{ErrorCode: kerr.NotLeaderForPartition.Code}},
		}}
		return resp, nil, true
	})

	var offsets []int64
	must(cluster.ScanRecords(ctx, span, func(r *Record) bool {
		offsets = append(offsets, r.ID.Offset)
		return true
	}))
	if want := []int64{2, 3, 4}; !slices.Equal(offsets, want) {
		t.Errorf("got %v, want %v", offsets, want)
	}
}
