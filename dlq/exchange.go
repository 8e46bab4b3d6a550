package dlq

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// exchange makes one request and returns the fetches that it left unanswered.
func (f *fetcher) exchange(l lane, waiting []*fetch, wait time.Duration) (unanswered []*fetch) {
	// A request can name a partition only once. Of two polls, the one behind has something to read.
	chosen := make(map[Partition]*fetch, len(waiting))
	for _, w := range waiting {
		if other := chosen[w.at.Partition]; other == nil || l.manner.polls() && w.at.Offset < other.at.Offset {
			chosen[w.at.Partition] = w
		}
	}
	answers, throttled, err := f.request(l, slices.DeleteFunc(slices.Clone(waiting), func(w *fetch) bool { return chosen[w.at.Partition] != w }), wait)

	decompressor, _ := f.client.OptValue(kgo.WithDecompressor).(kgo.Decompressor)
	for _, w := range waiting {
		answer := answers[w.at.Partition]
		switch {
		case err != nil:
			w.err = err
		case chosen[w.at.Partition].at != w.at, answer == nil && throttled: // the client waits out a throttle by itself
			unanswered = append(unanswered, w)
			continue
		case answer == nil:
			w.err = errors.New("the broker left the partition out of its answer")
		case answer.ErrorCode != 0:
			w.err = kerr.ErrorForCode(answer.ErrorCode)
		case l.manner == locating && answer.PreferredReadReplica >= 0:
			w.err = redirect(answer.PreferredReadReplica)
		case len(answer.RecordBatches) == 0 && w.at.Offset < answer.LastStableOffset && w.maxBytes < MaxPageBytes:
			// Only the first partition with records may exceed its limit, so a large batch needs a larger one.
			w.maxBytes = min(4*w.maxBytes, MaxPageBytes)
			fallthrough
		case len(answer.RecordBatches) == 0 && l.manner.polls():
			unanswered = append(unanswered, w)
			continue
		default:
			w.page = newPage(w.at, answer, decompressor)
			f.mu.Lock()
			f.served[w.at.Partition] = time.Now()
			f.mu.Unlock()
		}
		close(w.done)
	}
	return unanswered
}

func (f *fetcher) request(l lane, fetches []*fetch, wait time.Duration) (
	answers map[Partition]*kmsg.FetchResponseTopicPartition, throttled bool, err error,
) {
	req := kmsg.NewPtrFetchRequest()
	req.MaxWaitMillis, req.MinBytes = int32(wait.Milliseconds()), f.waits[l.manner].minBytes
	req.MaxBytes = int32(cmp.Or(f.settings.Fetch.MaxBytes, maxResponseBytes))
	if l.manner == locating {
		req.Rack = f.settings.Rack
	}
	req.IsolationLevel = 1 // read committed
	names := map[TopicID]string{}
	for _, w := range fetches {
		// Kafka fills its answer in the order asked, so that order stays first come, first served.
		if n := len(req.Topics); n == 0 || req.Topics[n-1].TopicID != w.at.TopicID {
			req.Topics = append(req.Topics, kmsg.FetchRequestTopic{Topic: w.at.Partition.Topic, TopicID: w.at.TopicID})
			names[w.at.TopicID] = w.at.Partition.Topic
		}
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset = w.at.Partition.Number, w.at.Offset
		p.PartitionMaxBytes, p.CurrentLeaderEpoch = w.maxBytes, w.leaderEpoch
		topic := &req.Topics[len(req.Topics)-1]
		topic.Partitions = append(topic.Partitions, p)
	}

	client := f.waits[l.manner].client
	ctx, cancel := context.WithTimeout(f.ctx, 3*requestTimeout)
	defer cancel()
	resp, err := req.RequestWith(ctx, client.Broker(int(l.broker)))
	if err != nil {
		// The poller asks nothing else, so it would never learn that a broker has moved.
		client.ForceMetadataRefresh()
		return nil, false, err
	}
	answers = make(map[Partition]*kmsg.FetchResponseTopicPartition, len(fetches))
	for _, t := range resp.Topics {
		if t.Topic == "" {
			t.Topic = names[t.TopicID]
		}
		for i := range t.Partitions {
			answers[Partition{Topic: t.Topic, Number: t.Partitions[i].Partition}] = &t.Partitions[i]
		}
	}
	return answers, resp.ThrottleMillis > 0, kerr.ErrorForCode(resp.ErrorCode)
}
