package dlq

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/config"
	"reseek/dlq/internal/fetch"
)

// Severity says how much a flaw in a topic's settings matters.
type Severity uint8

// The severities, from least to most.
const (
	Untidy Severity = iota // it costs space or time
	Weaker                 // reseek runs, but a fault in the cluster can break a promise
	Unsafe                 // Kafka would lose what the topic holds with no fault at all, so reseek does not start
)

// TopicFlaw is a way in which one of a connector's own topics differs from what reseek wants. It is for reseek's own use.
type TopicFlaw struct {
	Topic    string
	Severity Severity
	Text     string // the flaw, what it costs, and any remedy
	// Setting and Value would mend it. They are empty if no setting can.
	Setting, Value string
}

// ReviewTopics returns the flaws of a connector's own topics. It skips topics that do not exist, or that reseek may not
// describe.
func (c *Cluster) ReviewTopics(ctx context.Context, settings *config.Connector) ([]TopicFlaw, error) {
	described, err := fetch.Metadata(ctx, c.client, settings.OwnTopics()...)
	if err != nil {
		return nil, err
	}
	replicas := map[string]int{}
	for _, topic := range described.Topics {
		if topic.Topic != nil && topic.ErrorCode == 0 && len(topic.Partitions) > 0 {
			replicas[*topic.Topic] = fewestReplicas(topic.Partitions)
		}
	}
	names := slices.Sorted(maps.Keys(replicas))
	values, forbidden, err := c.describeSettings(ctx, names)
	if err != nil {
		return nil, err
	}
	var flaws []TopicFlaw
	for _, topic := range names {
		if slices.Contains(forbidden, topic) {
			flaws = append(flaws, unreadableFlaw(settings, topic))
		} else {
			flaws = append(flaws, reviewTopic(settings, topic, replicas[topic], values[topic])...)
		}
	}
	return flaws, nil
}

func fewestReplicas(partitions []kmsg.MetadataResponseTopicPartition) int {
	fewest := len(partitions[0].Replicas)
	for _, p := range partitions {
		fewest = min(fewest, len(p.Replicas))
	}
	return fewest
}

func reviewTopic(settings *config.Connector, topic string, replicas int, values map[string]string) []TopicFlaw {
	flaws := unsafeFlaws(settings, topic, parseTopicSettings(values))
	if len(flaws) > 0 {
		return flaws
	}
	// A broker that does not know this setting compacts at once. Any other setting that a broker leaves out is not checked.
	inForce := map[string]string{"min.compaction.lag.ms": "0"}
	maps.Copy(inForce, values)
	for _, rule := range rulesOf(settings, topic, replicas, Sources{}) {
		value, known := inForce[rule.name]
		if !known || rule.allows(value) {
			continue
		}
		flaw := TopicFlaw{Topic: topic, Severity: rule.severity, Text: fmt.Sprintf("topic %q has %s=%s, so %s", topic, rule.name, value, rule.cost)}
		if rule.severity == Weaker {
			flaw.Setting, flaw.Value = rule.name, rule.values[0]
			flaw.Text += fmt.Sprintf("; set %s=%s on that topic, if the cluster allows it", flaw.Setting, flaw.Value)
		}
		flaws = append(flaws, flaw)
	}
	return append(flaws, unappliedChoices(topic, settings.SettingsOfTopic(topic), values)...)
}

// unappliedChoices finds the user's settings that an existing topic lacks. reseek never alters a topic.
func unappliedChoices(topic string, chosen, values map[string]string) (flaws []TopicFlaw) {
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		value, known := values[name]
		if !known || chosen[name] == config.ClusterDefault || sameValue(value, chosen[name]) {
			continue
		}
		flaws = append(flaws, TopicFlaw{
			Topic: topic, Severity: Untidy, Setting: name, Value: chosen[name],
			Text: fmt.Sprintf("topic %q has %s=%s, since storage.topic_settings applies only when reseek creates a topic; set %s=%s on it",
				topic, name, value, name, chosen[name]),
		})
	}
	return flaws
}

// sameValue allows for Kafka's own spelling, as of 0.50 or True.
func sameValue(a, b string) bool {
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	return strings.EqualFold(a, b) || errA == nil && errB == nil && x == y
}

func unreadableFlaw(settings *config.Connector, topic string) TopicFlaw {
	cost, needed := "delete dead letters", "cleanup.policy=delete, retention.bytes=-1 and the retention.ms of storage.dead_letter_retention"
	switch topic {
	case settings.Storage.ReferenceTopic:
		cost, needed = "delete pending retries, and takes it to have no min.compaction.lag.ms", "cleanup.policy=compact"
	case settings.Storage.CopyTopic:
		cost, needed = "delete rescued records", "cleanup.policy=compact"
	case settings.OutcomeTopic():
		cost, needed = "compact outcomes away", "cleanup.policy=delete"
	}
	return TopicFlaw{Topic: topic, Severity: Weaker, Text: fmt.Sprintf("reseek may not read the settings of topic %q, so it cannot tell whether "+
		"Kafka will %s; grant DescribeConfigs on it, or make sure yourself that it has %s", topic, cost, needed)}
}

// CheckTopics returns an error if the settings of a connector's own topics would let Kafka lose what they hold.
func CheckTopics(storage config.Storage, settings map[string]TopicSettings) error {
	return checkTopics(&config.Connector{Storage: storage}, settings)
}

func checkTopics(connector *config.Connector, settings map[string]TopicSettings) error {
	var problems []error
	for _, topic := range connector.OwnTopics() {
		s, known := settings[topic]
		if !known {
			continue
		}
		for _, flaw := range unsafeFlaws(connector, topic, s) {
			problems = append(problems, errors.New(flaw.Text))
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return NeedsOperator{err: errors.Join(problems...)}
}

// unsafeFlaws finds the settings with which Kafka would lose what one of a connector's own topics holds.
func unsafeFlaws(connector *config.Connector, topic string, s TopicSettings) (flaws []TopicFlaw) {
	add := func(problem, setting, value, otherRemedy string) {
		flaws = append(flaws, TopicFlaw{
			Topic: topic, Severity: Unsafe, Setting: setting, Value: value,
			Text: fmt.Sprintf("topic %q %s; set %s=%s on that topic%s", topic, problem, setting, value, otherRemedy),
		})
	}
	requireCompaction := func(contents string) {
		if s.Deletes {
			add(fmt.Sprintf("has cleanup.policy=%s, so Kafka may delete %s", s.policy, contents), "cleanup.policy", "compact", "")
		} else if !s.Compacts {
			add("is not compacted, so it would grow for ever", "cleanup.policy", "compact", "")
		}
	}
	forbidCompaction := func(effect string) {
		if s.Compacts {
			add(fmt.Sprintf("has cleanup.policy=%s, so Kafka would %s", s.policy, effect), "cleanup.policy", "delete", "")
		}
	}
	switch storage := connector.Storage; topic {
	case storage.ReferenceTopic:
		requireCompaction("pending retries")
	case storage.CopyTopic:
		requireCompaction("rescued records")
	case storage.DeadLetterTopic:
		forbidCompaction("keep one dead letter for each key")
		if s.Retention > 0 && (storage.DeadLetterRetention == 0 || s.Retention < storage.DeadLetterRetention) {
			add(fmt.Sprintf("has retention.ms=%d, so Kafka will delete dead letters", s.Retention.Milliseconds()),
				"retention.ms", retentionValue(storage.DeadLetterRetention), fmt.Sprintf(", or accept it with storage.dead_letter_retention: %s", s.Retention))
		}
		if s.RetentionBytes > 0 {
			add(fmt.Sprintf("has retention.bytes=%d, so Kafka may delete dead letters", s.RetentionBytes), "retention.bytes", "-1", "")
		}
	default: // the outcomes topic, whose retention is the user's choice
		forbidCompaction("keep one outcome for each key, and refuse those without one")
	}
	return flaws
}
