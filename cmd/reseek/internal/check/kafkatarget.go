package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/cmd/reseek/internal/display"
	"reseek/config"
	"reseek/connector/kafkasink"
	"reseek/dlq"
)

// checkKafkaTarget tests the target's cluster and topics. source is nil if the source's cluster could not be surveyed.
func checkKafkaTarget(ctx context.Context, cfg *config.Config, settings *config.Connector, source *survey) (findings []Finding) {
	connection := cfg.TargetConnection(settings)
	cluster, err := dlq.Connect(config.Kafka{Connection: connection})
	if err != nil {
		return oneFinding(Fail, "%v", err)
	}
	defer cluster.Close()
	if settings.Kafka.HasBrokers() {
		var usable []string
		findings, usable = checkBrokers(ctx, cluster, connection)
		if usable == nil {
			return findings
		}
	}
	if source == nil {
		return append(findings, finding(Warn, "the target topic was not checked; cure the source's brokers first"))
	}
	target, err := kafkasink.New(cfg, settings)
	if err != nil {
		return append(findings, finding(Fail, "%v", err))
	}
	defer target.Close()
	if err := target.CheckLoop(ctx); err != nil {
		return append(findings, finding(Fail, "%v", err))
	}
	return append(findings, source.checkTargetTopics(ctx, cluster, target)...)
}

// sourceNeeds holds the largest partition count and message size among the source topics of one target topic.
type sourceNeeds struct {
	partitions      int32
	maxMessageBytes int64
}

func (s *survey) checkTargetTopics(ctx context.Context, cluster *dlq.Cluster, target *kafkasink.Sink) []Finding {
	needs := map[string]sourceNeeds{}
	for _, source := range s.sources {
		name := s.settings.Kafka.TopicFor(source)
		needs[name] = sourceNeeds{
			max(needs[name].partitions, s.catalog.Topics[source].Partitions),
			max(needs[name].maxMessageBytes, s.topicSettings[source].MaxMessageBytes),
		}
	}
	if name, fixed := s.settings.Kafka.Topic.Fixed(); fixed && len(needs) == 0 {
		needs[name] = sourceNeeds{}
	}
	names := slices.Sorted(maps.Keys(needs))
	if len(names) == 0 || config.IsPattern(names[0]) {
		return oneFinding(Warn, "only a record can tell the target topic; see that each exists and that reseek has Write on it, and try --sample")
	}
	described, err := describeTopics(ctx, cluster, names)
	if err != nil {
		return oneFinding(Fail, "describe the target topics: %v", err)
	}
	limits, _ := cluster.Settings(ctx, names...) // delivery does not need DescribeConfigs, so the limits may stay unknown
	refused := target.CheckTopics(ctx, names)
	var problems []Finding
	for _, topic := range described.Topics {
		if topic.Topic == nil {
			continue
		}
		name := *topic.Topic
		found := assessTargetTopic(&s.settings.Kafka, topic, limits[name], needs[name])
		if len(found) == 0 && refused[name] != nil {
			found = oneFinding(Fail, "target topic %q: %v", name, refused[name])
		}
		problems = append(problems, found...)
	}
	return orOK(problems, "found %s, and nothing against writing there; no record was written", listSome(names))
}

func assessTargetTopic(target *config.KafkaTarget, topic kmsg.MetadataResponseTopic, limits dlq.TopicSettings, from sourceNeeds) (problems []Finding) {
	add := func(level Level, format string, args ...any) {
		problems = append(problems, finding(level, "target topic %q %s", *topic.Topic, fmt.Sprintf(format, args...)))
	}
	mayNotWrite := topic.AuthorizedOperations != operationsUnknown && topic.AuthorizedOperations&(1<<write.code) == 0
	switch err := kerr.ErrorForCode(topic.ErrorCode); {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		add(Fail, "does not exist, and reseek does not create it; create it, or correct kafka.topic")
	case errors.Is(err, kerr.TopicAuthorizationFailed), err == nil && mayNotWrite:
		add(Fail, "may not be written; grant reseek Write on it")
	case err != nil:
		add(Fail, "cannot be described: %v", err)
	}
	if problems != nil {
		return problems
	}
	needed := 0
	if target.Partition.Rule == config.FieldKeep {
		needed = int(from.partitions)
	} else if text, fixed := target.Partition.Template.Fixed(); fixed && text != "" {
		number, _ := strconv.Atoi(text) // the config allows nothing else
		needed = number + 1
	}
	if len(topic.Partitions) < needed {
		add(Fail, "has %s, and kafka.partition needs %d; add partitions, or change that setting", display.Count(len(topic.Partitions), "partition"), needed)
	}
	if limits.Compacts && target.Key.Rule == config.FieldNone {
		add(Fail, "is compacted, so it would reject every record for having no key; change kafka.key")
	}
	if limit := limits.MaxMessageBytes; limit > 0 && limit < from.maxMessageBytes && (target.MaxRecordBytes == 0 || target.MaxRecordBytes > limit) {
		add(Warn, "has max.message.bytes=%d and a source takes %d, so a large record would be rejected; raise it, unless that is meant", limit, from.maxMessageBytes)
	}
	return problems
}
