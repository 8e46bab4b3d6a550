package fetch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/dlq/internal/recordbatch"
)

// response is a broker's response to one request.
type response struct {
	partitions map[Partition]*kmsg.FetchResponseTopicPartition
	bytes      int64         // of record batches
	throttle   time.Duration // how long the broker will take no more from this connection
	took       time.Duration
	session    *session // nil unless partitions with nothing new were left out
}

// requestAndAnswer makes one request, and returns the fetches that it left unanswered.
func (f *Fetcher) requestAndAnswer(route Route, s *session, waiting []*pendingFetch, wait time.Duration) (unanswered []*pendingFetch) {
	asked := chooseFetches(route.Mode, waiting)
	resp, err := f.request(route, s, asked, wait)
	if s != nil && isSessionLost(err) {
		*s = session{}
		resp, err = f.request(route, s, asked, wait)
	}
	if err != nil {
		s.restart()
		failAll(waiting, err)
		return nil
	}
	f.quotas.noteResponse(route, resp.bytes, resp.throttle, time.Now())

	// Only the first partition with records may exceed its byte limit. A later one can come back empty for lack of room.
	earlierHadRecords := false
	for _, p := range asked {
		ownBytes := int64(len(resp.batchesOf(p)))
		// A session has an order of its own, so in a session any other partition may have come first.
		mayLackRoom := earlierHadRecords || resp.session != nil && resp.bytes > ownBytes
		f.answerFetch(route, p, resp, mayLackRoom)
		earlierHadRecords = earlierHadRecords || ownBytes > 0
	}
	return slices.DeleteFunc(waiting, func(p *pendingFetch) bool { return p.finished })
}

// chooseFetches returns the waiting fetches that the next request is for, in their order.
func chooseFetches(mode Mode, waiting []*pendingFetch) []*pendingFetch {
	if mode.isAlone() {
		return waiting[:1]
	}
	// A request can name a partition only once. Of two polls, the one that is behind has something to read.
	chosen := make(map[Partition]Position, len(waiting))
	for _, p := range waiting {
		other, taken := chosen[p.at.Partition]
		if !taken || mode.isPoll() && p.at.Offset < other.Offset {
			chosen[p.at.Partition] = p.at
		}
	}
	return slices.DeleteFunc(slices.Clone(waiting), func(p *pendingFetch) bool { return chosen[p.at.Partition] != p.at })
}

func (r *response) batchesOf(p *pendingFetch) []byte {
	if part := r.partitions[p.at.Partition]; part != nil {
		return part.RecordBatches
	}
	return nil
}

// emptiedByQuota reports whether p got nothing because of a throttle, which must not be taken for a gap.
func (r *response) emptiedByQuota(p *pendingFetch) bool {
	part := r.partitions[p.at.Partition]
	if r.throttle <= 0 || part == nil {
		return r.throttle > 0
	}
	return part.ErrorCode == 0 && len(part.RecordBatches) == 0 && p.at.Offset < part.LastStableOffset
}

// answerFetch finishes p, unless it must be in the next request too.
func (f *Fetcher) answerFetch(route Route, p *pendingFetch, resp *response, mayLackRoom bool) {
	if resp.emptiedByQuota(p) {
		p.noteThrottle(resp.throttle)
		return
	}
	p.throttledSince = time.Time{}
	part := resp.partitions[p.at.Partition]
	if part == nil && resp.session != nil {
		if resp.session.isAtEnd(p) {
			return
		}
		part = resp.session.impliedAnswer(p)
	}
	switch {
	case part == nil && mayLackRoom: // some brokers leave out what does not fit
		return
	case part == nil:
		p.finish(errors.New("the broker left the partition out of its answer"))
		return
	case part.ErrorCode != 0:
		p.finish(kerr.ErrorForCode(part.ErrorCode))
		return
	case route.NamesRack && part.PreferredReadReplica >= 0:
		p.finish(Redirect(part.PreferredReadReplica))
		return
	}

	answer := Answer{
		End: part.HighWatermark, Stable: part.LastStableOffset, Aborted: part.AbortedTransactions,
		Batches: recordbatch.Batches(part.RecordBatches).From(p.at.Offset), ResponseBytes: resp.bytes,
	}
	switch {
	case answer.lacksRecords(p.at) && mayLackRoom: // it comes earlier in the next request, and asks for more
		p.maxBytes = max(p.maxBytes, min(4*p.maxBytes, MaxPartitionBytes))
	case route.Mode.isPoll() && !answer.hasBatch() && !answer.lacksRecords(p.at): // nothing is new
	default:
		f.expectPoll(route, p)
		p.answer = answer
		p.took = resp.took
		p.finish(nil)
	}
}

func (f *Fetcher) request(route Route, s *session, fetches []*pendingFetch, wait time.Duration) (*response, error) {
	const readCommitted = 1
	policy := f.policyOf(route)
	req := kmsg.NewPtrFetchRequest()
	req.IsolationLevel = readCommitted
	req.MaxWaitMillis = int32(wait.Milliseconds())
	req.MinBytes = policy.minBytes
	req.MaxBytes = int32(f.quotas.limitBytes(route, cmp.Or(f.settings.Fetch.MaxBytes, MaxResponseBytes), time.Now()))
	if route.NamesRack {
		req.Rack = f.settings.Rack
	}
	addPartitions(req, s.beginRequest(req, fetches))

	client, err := f.clients.get(policy.client)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(f.ctx, 3*RequestTimeout)
	defer cancel()
	began := time.Now()
	raw, err := send(ctx, client.Broker(int(route.Broker)), req, route.byName)
	if err != nil {
		// A client that only fetches would never learn that a broker has moved.
		client.ForceMetadataRefresh()
		return nil, err
	}
	resp := newResponse(raw, fetches, time.Since(began))
	if s.isIncremental() {
		resp.session = s
	}
	s.noteResponse(raw.SessionID, resp)
	return resp, kerr.ErrorForCode(raw.ErrorCode)
}

// addPartitions keeps the order of fetches. Kafka fills its response in the order asked, so the longest waiting is served first.
func addPartitions(req *kmsg.FetchRequest, fetches []*pendingFetch) {
	named := make(map[Partition]bool, len(fetches))
	for _, p := range fetches {
		if named[p.at.Partition] {
			continue
		}
		named[p.at.Partition] = true
		if n := len(req.Topics); n == 0 || req.Topics[n-1].TopicID != p.at.TopicID {
			req.Topics = append(req.Topics, kmsg.FetchRequestTopic{Topic: p.at.Partition.Topic, TopicID: p.at.TopicID})
		}
		part := kmsg.NewFetchRequestTopicPartition()
		part.Partition = p.at.Partition.Number
		part.FetchOffset = p.at.Offset
		part.PartitionMaxBytes = p.maxBytes
		part.CurrentLeaderEpoch = p.leaderEpoch
		topic := &req.Topics[len(req.Topics)-1]
		topic.Partitions = append(topic.Partitions, part)
	}
}

func newResponse(raw *kmsg.FetchResponse, fetches []*pendingFetch, took time.Duration) *response {
	resp := &response{
		partitions: map[Partition]*kmsg.FetchResponseTopicPartition{},
		throttle:   time.Duration(raw.ThrottleMillis) * time.Millisecond, took: took,
	}
	for _, t := range raw.Topics {
		name := t.Topic // empty from version 13 on
		if i := slices.IndexFunc(fetches, func(p *pendingFetch) bool { return p.at.TopicID == t.TopicID }); name == "" && i >= 0 {
			name = fetches[i].at.Partition.Topic
		}
		for i := range t.Partitions {
			part := &t.Partitions[i]
			resp.partitions[Partition{Topic: name, Number: part.Partition}] = part
			resp.bytes += int64(len(part.RecordBatches))
		}
	}
	return resp
}

func send(ctx context.Context, broker *kgo.Broker, req *kmsg.FetchRequest, byName bool) (*kmsg.FetchResponse, error) {
	if !byName {
		return req.RequestWith(ctx, broker)
	}
	raw, err := broker.Request(ctx, requestByName{req})
	resp, _ := raw.(*kmsg.FetchResponse)
	return resp, err
}

// requestByName is a fetch request in the last version that names its topics. Later versions give only their IDs.
type requestByName struct{ *kmsg.FetchRequest }

func (requestByName) MaxVersion() int16 { return 12 }
