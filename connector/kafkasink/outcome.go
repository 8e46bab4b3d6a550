package kafkasink

import (
	"context"
	"errors"
	"io"
	"net"
	"syscall"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
	"reseek/connector/internal/keyorder"
	"reseek/connector/sink"
	"reseek/dlq"
)

// advice says what an operator should know about an error code.
var advice = map[*kerr.Error]string{
	kerr.MessageTooLarge:    "the record is over the target topic's max.message.bytes",
	kerr.RecordListTooLarge: "the record is over the target topic's segment.bytes",
	kerr.InvalidRecord:      "the target topic does not take the record, as a compacted one takes none without a key",
	kerr.InvalidTimestamp:   "the record's timestamp is out of the target topic's range; widen that, or set kafka.timestamp to now",

	kerr.TopicAuthorizationFailed:     "grant reseek Write on the target topic",
	kerr.ClusterAuthorizationFailed:   "grant reseek Write on the target topic, and before Kafka 2.8 IdempotentWrite on the cluster",
	kerr.NotEnoughReplicas:            "the target topic has fewer replicas in sync than its min.insync.replicas",
	kerr.NotEnoughReplicasAfterAppend: "the target topic has fewer replicas in sync than its min.insync.replicas",
}

var errNoPartition = errors.New("the target topic has no such partition; add partitions, or change kafka.partition")

// outcome returns w's outcome. It has a scope only if the failure cannot be the record's fault.
func (s *Sink) outcome(w *write) sink.Outcome {
	if errors.Is(w.err, errNotSent) {
		return keyorder.NotSent
	}
	outcome := s.outcomeOf(w.err)
	if outcome.Result == sink.Unreachable {
		outcome.Scope = s.scope(w)
	}
	return outcome
}

// outcomeOf says what err means for a record that was sent alone, or not at all.
//
// A fault of the cluster is Unreachable, the one result that never counts as an attempt. Other partitions and topics may be
// taking records meanwhile, and that must not count against this record.
func (s *Sink) outcomeOf(err error) sink.Outcome {
	if err == nil {
		return sink.Outcome{Result: sink.Delivered}
	}
	outcome := sink.Outcome{Result: sink.Unreachable, Cause: cause(dlq.Explain(s.connection, err))}
	fixedTopic := s.recordBuilder.fixedTopic != ""
	_, fixedPartition := s.settings.Partition.Template.Fixed() // also true of a rule, such as keep
	_, loops := errors.AsType[loopError](err)
	switch {
	case dlq.IsContentRefusal(err):
		outcome.Result = sink.Rejected
	case loops && !fixedTopic:
		// Either this record or the template is wrong. A wrong template must not make a dead letter of every record.
		outcome.Result = sink.Rejected
		outcome.Action = config.Hold
	case errors.Is(err, errNoTopic) && !fixedTopic, errors.Is(err, errNoPartition) && (!fixedTopic || !fixedPartition):
		outcome.Result = sink.Failed // the record's own content named the missing topic or partition
	case errors.Is(err, kerr.InvalidTopicException) && !fixedTopic:
		outcome.Result = sink.Invalid
	}
	return outcome
}

// cause describes err. It never uses the client's text, which can quote a broker, a proxy or a topic that a record named.
func cause(err error) string {
	if refused, ok := errors.AsType[*dlq.ConnectionError](err); ok {
		return "the target's broker " + refused.Problem + "; " + refused.Remedy
	}
	if refusal, ok := errors.AsType[*kerr.Error](err); ok {
		if why := advice[refusal]; why != "" {
			return refusal.Message + ": " + why
		}
		return refusal.Message + " from the target cluster"
	}
	if loop, ok := errors.AsType[loopError](err); ok {
		return loop.Error()
	}
	if errors.Is(err, errNoTopic) || errors.Is(err, errNoPartition) {
		return err.Error()
	}
	if errors.Is(err, errSourceDoesNotAnswer) {
		return errSourceDoesNotAnswer.Error()
	}
	return "target cluster: " + connectCause(err)
}

func connectCause(err error) string {
	errno, isErrno := errors.AsType[syscall.Errno](err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		return "write cancelled"
	case errors.As(err, new(*net.DNSError)):
		return "DNS lookup failed"
	case isErrno:
		return errno.Error()
	case isNetwork && network.Timeout():
		return "timed out"
	case errors.Is(err, io.EOF):
		return "connection closed"
	case errors.Is(err, kgo.ErrRecordRetries):
		return "the partition's leader and replicas do not acknowledge the write"
	}
	return "cannot connect or write; reseek check says more"
}
