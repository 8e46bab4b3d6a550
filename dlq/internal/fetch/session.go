package fetch

import (
	"errors"
	"math"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// session is a Kafka fetch session. It lets a route's polls name only the partitions whose position has changed, and lets
// the broker answer only for those with something new. The zero value has not been opened yet. A nil session never opens.
type session struct {
	id, epoch  int32
	request    int64 // the number of the latest request
	partitions map[Partition]*sessionPartition
}

// sessionPartition is what the broker remembers of one partition.
type sessionPartition struct {
	asked   partitionRequest
	request int64 // the number of the last request that wanted it
	// These are from its last answer. The broker leaves the partition out while they are unchanged and there are no records.
	end, stable int64
}

type partitionRequest struct {
	topicID     [16]byte
	offset      int64
	maxBytes    int32
	leaderEpoch int32
}

func (pending *pendingFetch) partitionRequest() partitionRequest {
	return partitionRequest{topicID: pending.at.TopicID, offset: pending.at.Offset, maxBytes: pending.maxBytes, leaderEpoch: pending.leaderEpoch}
}

// beginRequest sets req's session fields, and returns the fetches that req must name.
func (s *session) beginRequest(req *kmsg.FetchRequest, fetches []*pendingFetch) []*pendingFetch {
	if s == nil {
		return fetches
	}
	for _, pending := range fetches {
		if known := s.partitions[pending.at.Partition]; known != nil && known.asked.topicID != pending.at.TopicID { // it was recreated
			s.restart()
		}
	}
	if s.epoch == 0 {
		s.partitions = make(map[Partition]*sessionPartition, len(fetches))
	}
	req.SessionID, req.SessionEpoch = s.id, s.epoch
	s.request++
	var changed []*pendingFetch
	for _, pending := range fetches {
		p := s.partitions[pending.at.Partition]
		if p == nil {
			p = &sessionPartition{stable: -1}
			s.partitions[pending.at.Partition] = p
		}
		if p.request != s.request && p.asked != pending.partitionRequest() {
			p.asked = pending.partitionRequest()
			changed = append(changed, pending)
		}
		p.request = s.request
	}
	s.forgetUnwanted(req)
	return changed
}

func (s *session) forgetUnwanted(req *kmsg.FetchRequest) {
	for partition, p := range s.partitions {
		if p.request == s.request {
			continue
		}
		delete(s.partitions, partition)
		req.ForgottenTopics = append(req.ForgottenTopics,
			kmsg.FetchRequestForgottenTopic{Topic: partition.Topic, TopicID: p.asked.topicID, Partitions: []int32{partition.Number}})
	}
}

// restart makes the next request name every partition. That request keeps the ID, which ends the broker's old session.
func (s *session) restart() {
	if s != nil {
		s.epoch, s.partitions = 0, nil
	}
}

// isIncremental reports whether the request that has begun may leave partitions out.
func (s *session) isIncremental() bool { return s != nil && s.epoch > 0 }

// noteResponse takes in the response to the request that has begun. A broker that gives no session sends the ID 0.
func (s *session) noteResponse(id int32, resp *response) {
	if s == nil {
		return
	}
	for partition, answer := range resp.partitions {
		if p := s.partitions[partition]; p != nil {
			p.end, p.stable = answer.HighWatermark, answer.LastStableOffset
			if answer.ErrorCode != 0 { // so that it is named again, and is not taken to be at its end
				p.asked.offset, p.stable = -1, -1
			}
		}
	}
	s.id, s.epoch = id, s.epoch%math.MaxInt32+1
	if id == 0 || resp.throttle > 0 { // a broker empties a throttled response after noting it in the session
		s.epoch = 0
	}
}

// isAtEnd reports whether a partition was left out of an answer because pending is at its end.
func (s *session) isAtEnd(pending *pendingFetch) bool {
	p := s.partitions[pending.at.Partition]
	return pending.at.Offset >= p.stable
}

// impliedAnswer returns what the broker would have said of a partition that it left out.
func (s *session) impliedAnswer(pending *pendingFetch) *kmsg.FetchResponseTopicPartition {
	p, answer := s.partitions[pending.at.Partition], kmsg.NewFetchResponseTopicPartition()
	answer.Partition, answer.HighWatermark, answer.LastStableOffset = pending.at.Partition.Number, p.end, p.stable
	return &answer
}

// isSessionLost reports whether err says only that the broker no longer knows the session, as after an eviction.
func isSessionLost(err error) bool {
	return errors.Is(err, kerr.FetchSessionIDNotFound) || errors.Is(err, kerr.InvalidFetchSessionEpoch) || errors.Is(err, kerr.FetchSessionTopicIDError)
}
