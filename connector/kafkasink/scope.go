package kafkasink

import (
	"context"
	"errors"
	"net"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/connector/sink"
)

// extent is how much of the target an error is about.
type extent uint8

const (
	unknownExtent extent = iota
	onePartition
	oneTopic
	wholeCluster
	// unanswered is a write that its partition's leader did not answer. The whole cluster may be down, or only that leader.
	unanswered
)

var extents = map[*kerr.Error]extent{
	kerr.SaslAuthenticationFailed:     wholeCluster,
	kerr.UnsupportedSaslMechanism:     wholeCluster,
	kerr.IllegalSaslState:             wholeCluster,
	kerr.ClusterAuthorizationFailed:   wholeCluster,
	kerr.TopicAuthorizationFailed:     oneTopic,
	kerr.UnknownTopicOrPartition:      oneTopic,
	kerr.UnknownTopicID:               oneTopic,
	kerr.NotEnoughReplicas:            onePartition,
	kerr.NotEnoughReplicasAfterAppend: onePartition,
	kerr.LeaderNotAvailable:           onePartition,
	kerr.NotLeaderForPartition:        onePartition,
	kerr.ReplicaNotAvailable:          onePartition,
	kerr.ListenerNotFound:             onePartition,
	kerr.KafkaStorageError:            onePartition,
	kerr.RequestTimedOut:              onePartition,
}

// extentOf returns how much of the target a write's error is about.
func extentOf(err error) extent {
	refusal, refused := errors.AsType[*kerr.Error](err)
	switch {
	case refused:
		return extents[refusal]
	case err == nil, errors.Is(err, errNotSent), wasGivenUp(err):
		return unknownExtent
	default:
		return unanswered
	}
}

// wasGivenUp reports whether a write ended because reseek stopped waiting for it.
func wasGivenUp(err error) bool {
	_, network := errors.AsType[*net.OpError](err) // a dial that times out matches DeadlineExceeded too
	return !network && errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) || errors.Is(err, kgo.ErrClientClosed)
}

// scope names what keeps w from being written.
func (s *Sink) scope(w *write) sink.Scope {
	failed := w.extent
	if failed == oneTopic && s.recordBuilder.fixedTopic != "" {
		failed = wholeCluster // every record needs it
	}
	switch failed {
	case wholeCluster:
		return sink.Scope{Kind: sink.TargetScope}
	case oneTopic:
		return sink.Scope{Kind: sink.TopicScope, Name: w.record.Topic}
	case onePartition:
		return sink.Scope{Kind: sink.TopicScope, Name: w.record.Topic + "/" + strconv.Itoa(int(w.record.Partition))}
	default:
		return sink.Scope{}
	}
}

// locateUnanswered asks the cluster for metadata, to tell a leader that does not answer from a cluster that does not.
func (s *Sink) locateUnanswered(ctx context.Context, writes []*write) {
	var silent []*write
	wanted := map[string]*topic{}
	for _, w := range writes {
		if w.extent == unanswered {
			w.topic.expire()
			silent = append(silent, w)
			wanted[w.topic.name] = nil
		}
	}
	if len(silent) == 0 {
		return
	}
	s.topics.resolve(ctx, wanted)
	for _, w := range silent {
		w.extent = onePartition
		if now := wanted[w.topic.name]; now.err != nil {
			w.extent = now.extent
		}
	}
}
