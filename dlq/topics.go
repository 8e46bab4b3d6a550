package dlq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"reseek/config"
)

// TopicPlan says how one of a connector's own topics is created.
type TopicPlan struct {
	Name              string
	Partitions        int32
	ReplicationFactor int16
	Settings          map[string]string
}

// Describe writes the plan's settings as name=value, sorted.
func (p TopicPlan) Describe() []string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(p.Settings)) {
		pairs = append(pairs, name+"="+p.Settings[name])
	}
	return pairs
}

// Sources sums up the source topics, which the connector's own must suit.
type Sources struct {
	Partitions      int
	MaxMessageBytes int64
}

// PlanTopics returns the plans of the reference, dead-letter and copy topics, in that order.
func PlanTopics(storage config.Storage, sources Sources, brokers int) []TopicPlan {
	const (
		partitionsWithoutSource = 8
		maxPartitions           = 64
		kafkaMaxMessageBytes    = 1048588
	)
	partitions := int32(cmp.Or(storage.Partitions, min(sources.Partitions, maxPartitions), partitionsWithoutSource))
	replicas := int16(cmp.Or(storage.ReplicationFactor, min(max(brokers, 1), 3)))
	plan := func(name string, partitions int32, settings ...map[string]string) TopicPlan {
		all := map[string]string{"retention.ms": "-1", "retention.bytes": "-1"}
		if replicas >= 3 {
			all["min.insync.replicas"] = "2"
		}
		for _, some := range settings {
			maps.Copy(all, some)
		}
		return TopicPlan{Name: name, Partitions: partitions, ReplicationFactor: replicas, Settings: all}
	}

	// With Kafka's defaults a small topic stays in its active segment, uncompacted, for a week.
	// The minimum lag gives the next owner time to see what a stale one overwrote.
	compacted := map[string]string{
		"cleanup.policy": "compact", "segment.ms": "600000", "segment.bytes": "52428800",
		"min.compaction.lag.ms": "600000", "max.compaction.lag.ms": "3600000", "delete.retention.ms": "3600000",
	}
	// A source's limit applies after its producer's compression, and reseek adds headers.
	payloads := map[string]string{
		"max.message.bytes": strconv.FormatInt(min(2*max(sources.MaxMessageBytes, kafkaMaxMessageBytes), maxBatchBytes), 10),
	}
	kept := map[string]string{"cleanup.policy": "delete"}
	if storage.DeadLetterRetention > 0 {
		kept["retention.ms"] = strconv.FormatInt(storage.DeadLetterRetention.Milliseconds(), 10)
	}
	return []TopicPlan{
		plan(storage.ReferenceTopic, partitions, compacted),
		plan(storage.DeadLetterTopic, 1, kept, payloads),
		plan(storage.CopyTopic, partitions, compacted, payloads, map[string]string{"segment.bytes": "134217728"}),
	}
}

// CreateTopics creates whichever of a connector's own topics are missing.
func (c *Cluster) CreateTopics(ctx context.Context, storage config.Storage, sources Sources) error {
	catalog, err := c.Describe(ctx, storage.Topics()...)
	if err != nil {
		return err
	}
	for _, plan := range PlanTopics(storage, sources, catalog.Brokers) {
		if _, exists := catalog.Topics[plan.Name]; !exists {
			if err := c.create(ctx, plan); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Cluster) create(ctx context.Context, plan TopicPlan) error {
	ctx, cancel := context.WithTimeout(ctx, 3*requestTimeout)
	defer cancel()
	settings := map[string]*string{}
	for name, value := range plan.Settings {
		settings[name] = &value
	}
	created, err := c.admin.CreateTopic(ctx, plan.Partitions, plan.ReplicationFactor, settings, plan.Name)
	var refusal *kerr.Error
	switch {
	case err == nil, errors.Is(err, kerr.TopicAlreadyExists):
		return nil
	case errors.As(err, &refusal) && !refusal.Retriable:
		return NeedsOperatorf("Kafka refuses to create topic %q (%w %s); change the storage settings or the permissions, "+
			"or create it with %d partitions, replication factor %d and %s",
			plan.Name, err, created.ErrMessage, plan.Partitions, plan.ReplicationFactor, strings.Join(plan.Describe(), " "))
	}
	return fmt.Errorf("create topic %q: %w", plan.Name, err)
}

// CheckTopics returns an error if the settings of a connector's own topics would let Kafka lose what they hold.
func CheckTopics(storage config.Storage, settings map[string]TopicSettings) error {
	var problems []error
	for _, own := range [][2]string{{storage.ReferenceTopic, "pending retries"}, {storage.CopyTopic, "rescued records"}} {
		switch s, known := settings[own[0]]; {
		case known && s.Deletes:
			problems = append(problems, fmt.Errorf("topic %q has cleanup.policy=%s, so Kafka may delete %s; "+
				"set cleanup.policy=compact on that topic", own[0], s.policy, own[1]))
		case known && !s.Compacts:
			problems = append(problems, fmt.Errorf("topic %q is not compacted, so it would grow for ever; "+
				"set cleanup.policy=compact on that topic", own[0]))
		}
	}

	name := storage.DeadLetterTopic
	s := settings[name]
	if s.Compacts {
		problems = append(problems, fmt.Errorf("topic %q has cleanup.policy=%s, so Kafka would keep one dead letter "+
			"for each key; set cleanup.policy=delete on that topic", name, s.policy))
	}
	if s.Retention > 0 && (storage.DeadLetterRetention == 0 || s.Retention < storage.DeadLetterRetention) {
		problems = append(problems, fmt.Errorf("topic %q has retention.ms=%d, so Kafka will delete dead letters; "+
			"set retention.ms=-1 on that topic, or accept it with storage.dead_letter_retention: %s",
			name, s.Retention.Milliseconds(), s.Retention))
	}
	if s.RetentionBytes > 0 {
		problems = append(problems, fmt.Errorf("topic %q has retention.bytes=%d, so Kafka may delete dead letters; "+
			"set retention.bytes=-1 on that topic", name, s.RetentionBytes))
	}
	if len(problems) == 0 {
		return nil
	}
	return NeedsOperator{err: errors.Join(problems...)}
}
