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

// response is a broker's answer to one request.
type response struct {
	answers  map[Partition]*kmsg.FetchResponseTopicPartition
	bytes    int64         // of record batches
	throttle time.Duration // how long the broker will take no more from this connection
	took     time.Duration
	session  *fetchSession // nil unless partitions with nothing new were left out
}

// exchange makes one request and returns the fetches that it left unanswered.
func (f *fetcher) exchange(l lane, session *fetchSession, waiting []*fetch, wait time.Duration) (unanswered []*fetch) {
	asked := chooseFetches(l.mode, waiting)
	resp, err := f.request(l, session, asked, wait)
	if session != nil && endsSession(err) {
		*session = fetchSession{}
		resp, err = f.request(l, session, asked, wait)
	}
	if err != nil {
		session.restart()
		failAll(waiting, err)
		return nil
	}
	f.quotas.record(l, resp.bytes, resp.throttle, time.Now())

	// Only the first partition with records may exceed its limit, so those after it can be crowded out.
	crowded := false
	for _, w := range asked {
		// A session has an order of its own, so there any partition may have come first.
		f.takeAnswer(l, w, resp, crowded || resp.session != nil && resp.bytes > int64(len(resp.batchesOf(w))))
		crowded = crowded || len(resp.batchesOf(w)) > 0
	}
	return slices.DeleteFunc(waiting, func(w *fetch) bool { return w.finished })
}

// chooseFetches returns those of waiting that the next request is for, in their order.
func chooseFetches(mode fetchMode, waiting []*fetch) []*fetch {
	if mode.isAlone() {
		return waiting[:1]
	}
	// A request can name a partition only once. Of two polls, the one behind has something to read.
	chosen := make(map[Partition]Position, len(waiting))
	for _, w := range waiting {
		other, taken := chosen[w.at.Partition]
		if !taken || mode.polls() && w.at.Offset < other.Offset {
			chosen[w.at.Partition] = w.at
		}
	}
	return slices.DeleteFunc(slices.Clone(waiting), func(w *fetch) bool { return chosen[w.at.Partition] != w.at })
}

func (r *response) batchesOf(w *fetch) []byte {
	if answer := r.answers[w.at.Partition]; answer != nil {
		return answer.RecordBatches
	}
	return nil
}

// emptiedByQuota reports whether w got nothing for a throttle, which must not be taken for a gap.
func (r *response) emptiedByQuota(w *fetch) bool {
	answer := r.answers[w.at.Partition]
	if r.throttle <= 0 || answer == nil {
		return r.throttle > 0
	}
	return answer.ErrorCode == 0 && len(answer.RecordBatches) == 0 && w.at.Offset < answer.LastStableOffset
}

// takeAnswer finishes w, unless it is to be asked again.
func (f *fetcher) takeAnswer(l lane, w *fetch, resp *response, crowded bool) {
	answer := resp.answers[w.at.Partition]
	if resp.emptiedByQuota(w) {
		w.noteThrottle(resp.throttle)
		return
	}
	w.throttledSince = time.Time{}
	if answer == nil && resp.session != nil {
		if resp.session.hasNoNews(w) {
			return
		}
		answer = resp.session.lastAnswer(w)
	}
	switch {
	case answer == nil && crowded: // some brokers leave out what does not fit
		return
	case answer == nil:
		w.finish(nil, errors.New("the broker left the partition out of its answer"))
		return
	case answer.ErrorCode != 0:
		w.finish(nil, kerr.ErrorForCode(answer.ErrorCode))
		return
	case l.namesRack && answer.PreferredReadReplica >= 0:
		w.finish(nil, redirect(answer.PreferredReadReplica))
		return
	}

	decompressor, _ := f.clients.main.OptValue(kgo.WithDecompressor).(kgo.Decompressor)
	page := newPage(w.at, answer, resp.bytes, decompressor)
	switch {
	case page.lacksRecords() && crowded: // it comes earlier in the next request
		w.maxBytes = max(w.maxBytes, min(4*w.maxBytes, MaxPageBytes))
	case l.mode.polls() && !page.More() && !page.lacksRecords(): // nothing is new
	default:
		f.noteServed(l, w.at.Partition)
		w.took = resp.took
		w.finish(page, nil)
	}
}

func (f *fetcher) request(l lane, session *fetchSession, fetches []*fetch, wait time.Duration) (*response, error) {
	policy := f.policy(l)
	req := kmsg.NewPtrFetchRequest()
	req.MaxWaitMillis, req.MinBytes = int32(wait.Milliseconds()), policy.minBytes
	req.MaxBytes = int32(f.quotas.limitBytes(l, cmp.Or(f.settings.Fetch.MaxBytes, maxResponseBytes), time.Now()))
	if l.namesRack {
		req.Rack = f.settings.Rack
	}
	req.IsolationLevel = 1 // read committed
	changed := session.begin(req, fetches)
	named := make(map[Partition]bool, len(changed))
	for _, w := range changed {
		if named[w.at.Partition] {
			continue
		}
		named[w.at.Partition] = true
		// Kafka fills its answer in the order asked, so that order stays first come, first served.
		if n := len(req.Topics); n == 0 || req.Topics[n-1].TopicID != w.at.TopicID {
			req.Topics = append(req.Topics, kmsg.FetchRequestTopic{Topic: w.at.Partition.Topic, TopicID: w.at.TopicID})
		}
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset = w.at.Partition.Number, w.at.Offset
		p.PartitionMaxBytes, p.CurrentLeaderEpoch = w.maxBytes, w.leaderEpoch
		topic := &req.Topics[len(req.Topics)-1]
		topic.Partitions = append(topic.Partitions, p)
	}

	ctx, cancel := context.WithTimeout(f.ctx, 3*requestTimeout)
	defer cancel()
	client, err := f.clients.get(policy.client)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	raw, err := sendFetch(ctx, client.Broker(int(l.broker)), req, l.byName)
	if err != nil {
		// A client that only fetches would never learn that a broker has moved.
		client.ForceMetadataRefresh()
		return nil, err
	}
	resp := &response{
		answers:  make(map[Partition]*kmsg.FetchResponseTopicPartition, len(changed)),
		throttle: time.Duration(raw.ThrottleMillis) * time.Millisecond, took: time.Since(began),
	}
	for _, t := range raw.Topics {
		if i := slices.IndexFunc(fetches, func(w *fetch) bool { return w.at.TopicID == t.TopicID }); t.Topic == "" && i >= 0 {
			t.Topic = fetches[i].at.Partition.Topic
		}
		for i := range t.Partitions {
			resp.answers[Partition{Topic: t.Topic, Number: t.Partitions[i].Partition}] = &t.Partitions[i]
			resp.bytes += int64(len(t.Partitions[i].RecordBatches))
		}
	}
	if session.isIncremental() {
		resp.session = session
	}
	session.take(raw.SessionID, resp)
	return resp, kerr.ErrorForCode(raw.ErrorCode)
}

func sendFetch(ctx context.Context, broker *kgo.Broker, req *kmsg.FetchRequest, byName bool) (*kmsg.FetchResponse, error) {
	if !byName {
		return req.RequestWith(ctx, broker)
	}
	answer, err := broker.Request(ctx, fetchByName{req})
	resp, _ := answer.(*kmsg.FetchResponse)
	return resp, err
}
