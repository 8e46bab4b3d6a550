package fetch

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A broker's metadata can lag behind the cluster's. So when one broker does not know a topic, this many are asked, for at most
// this long. The first broker may be among them, since its answer does not say which it is.
const (
	brokersToAsk   = 3
	confirmTimeout = 2 * time.Second
)

// ErrNoBrokers passes by itself. A broker listens before it has the cluster's metadata, and until then says that no topic exists.
var ErrNoBrokers = fmt.Errorf("a broker lists no brokers, as one does while it starts; if that lasts, see its log: %w", kerr.BrokerNotAvailable)

// Metadata asks about the named topics, or about every topic if there are no names. A named topic is reported as unknown only
// if no broker that answered knows it.
func Metadata(ctx context.Context, client *kgo.Client, names ...string) (*kmsg.MetadataResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	resp, err := metadataRequest(names).RequestWith(ctx, client)
	if err != nil {
		return resp, err
	}
	if len(resp.Brokers) == 0 {
		return nil, ErrNoBrokers
	}
	var unknown []string
	for _, topic := range resp.Topics {
		if topic.Topic != nil && topic.ErrorCode == kerr.UnknownTopicOrPartition.Code {
			unknown = append(unknown, *topic.Topic)
		}
	}
	if len(unknown) == 0 || len(resp.Brokers) == 1 {
		return resp, nil
	}
	known := askBrokers(ctx, client, resp.Brokers[:min(len(resp.Brokers), brokersToAsk)], unknown)
	for i, topic := range resp.Topics {
		if topic.Topic != nil && known[*topic.Topic] != nil {
			resp.Topics[i] = *known[*topic.Topic]
		}
	}
	return resp, nil
}

// askBrokers returns the named topics that some of the brokers know. It leaves out a broker that does not answer.
func askBrokers(
	ctx context.Context, client *kgo.Client, brokers []kmsg.MetadataResponseBroker, names []string,
) map[string]*kmsg.MetadataResponseTopic {
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	answers := make([][]kmsg.MetadataResponseTopic, len(brokers))
	var asking sync.WaitGroup
	for i, broker := range brokers {
		asking.Go(func() {
			resp, err := metadataRequest(names).RequestWith(ctx, client.Broker(int(broker.NodeID)))
			if err == nil {
				answers[i] = resp.Topics
			}
		})
	}
	asking.Wait()
	known := map[string]*kmsg.MetadataResponseTopic{}
	for _, topic := range slices.Concat(answers...) {
		if topic.Topic != nil && topic.ErrorCode == 0 {
			known[*topic.Topic] = &topic
		}
	}
	return known
}

func metadataRequest(names []string) *kmsg.MetadataRequest {
	req := kmsg.NewPtrMetadataRequest()
	for _, name := range names {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	return req
}
