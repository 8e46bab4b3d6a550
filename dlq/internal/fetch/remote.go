package fetch

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A broker can answer with no records and no error although its log goes on. That has two causes, which
// look alike. The records are in remote storage, where Kafka reads for one partition of a request, and only
// for a limited time. Or the log ends in a gap: offsets that no batch holds, as after Redpanda's compaction.

// RemoteWait is how long a broker is given to read from remote storage.
// From Kafka 3.8 on, its own remote.fetch.max.wait.ms applies instead.
const RemoteWait = 10 * time.Second

// SlowRead is how long a shared request may take before its partitions are suspected of being in remote storage.
const SlowRead = 250 * time.Millisecond

// ErrNoRecordsInTime says that a broker returned nothing for offsets that may hold records. Like Kafka's own time-out, it
// may pass, and any instance would meet it.
var ErrNoRecordsInTime error = codedError{kerr.RequestTimedOut, "no records came in time; check its remote storage, or raise its remote.fetch.max.wait.ms"}

// fetchAlone asks the leader in a request that no other partition shares. It tells remote records from a gap.
func (f *Fetcher) fetchAlone(ctx context.Context, at Position, maxBytes int32, from leader) (Answer, error) {
	pending := newPendingFetch(ctx, at, maxBytes, from)
	answer, err := f.enqueueAndWait(Route{Broker: from.broker, Mode: ReadAlone}, pending)
	if err != nil {
		return Answer{}, err
	}
	if !answer.lacksRecords(at) {
		if at.Offset >= from.localStart {
			_, _ = f.learnLocalStart(ctx, at.Partition, from) // this only saves later fetches a request
		}
		return answer, nil
	}

	// Taking slow records for a gap would lose them, so any sign of remote storage rules out a gap.
	if pending.took > f.MaxWait(ReadAlone)/2 || len(answer.Batches) > 0 {
		return Answer{}, ErrNoRecordsInTime
	}
	localStart, err := f.learnLocalStart(ctx, at.Partition, from)
	if err != nil {
		return Answer{}, err
	}
	if at.Offset < localStart {
		return Answer{}, ErrNoRecordsInTime
	}
	// A broker skips any gap that has a batch after it. So if the last offset yields a batch, this was no gap.
	last := at
	last.Offset = answer.Stable - 1
	atLast, err := f.enqueueAndWait(Route{Broker: from.broker, Mode: pollAlone}, newPendingFetch(ctx, last, 1, from))
	switch {
	case err != nil:
		return Answer{}, err
	case len(atLast.Batches) > 0 || !atLast.lacksRecords(last):
		return Answer{}, ErrNoRecordsInTime
	}
	answer.Gap = true
	return answer, nil
}

// learnLocalStart asks for the first offset on the leader's own disks, and remembers it. It returns 0 for a broker that is
// too old to be asked.
func (f *Fetcher) learnLocalStart(ctx context.Context, p Partition, from leader) (int64, error) {
	const (
		localLogStart           = -4 // Kafka's name for that offset, in place of a timestamp
		firstVersionThatKnowsIt = 8
	)
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	asked := kmsg.NewListOffsetsRequestTopicPartition()
	asked.Partition = p.Number
	asked.Timestamp = localLogStart
	asked.CurrentLeaderEpoch = from.epoch
	req := kmsg.NewPtrListOffsetsRequest()
	req.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: p.Topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{asked}}}
	resp, err := req.RequestWith(ctx, f.clients.main.Broker(int(from.broker)))
	if err == nil && resp.Version < firstVersionThatKnowsIt {
		return 0, nil
	}
	var start int64
	if err == nil {
		start, err = onlyOffset(resp)
	}
	if err != nil {
		return 0, fmt.Errorf("find where the local log starts: %w", err)
	}
	f.leaders.setLocalStart(p, start)
	return start, nil
}

func onlyOffset(resp *kmsg.ListOffsetsResponse) (int64, error) {
	if len(resp.Topics) != 1 || len(resp.Topics[0].Partitions) != 1 {
		return 0, kerr.UnknownTopicOrPartition
	}
	answer := resp.Topics[0].Partitions[0]
	return answer.Offset, kerr.ErrorForCode(answer.ErrorCode)
}

// codedError is a failure for which Kafka sends no error code. It wraps the code that comes nearest.
type codedError struct {
	code *kerr.Error
	text string
}

func (e codedError) Error() string { return e.text }

func (e codedError) Unwrap() error { return e.code }
