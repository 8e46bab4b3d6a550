package dlq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"reseek/config"
)

// TopicPlan says how one of a connector's own topics is created. It is for reseek's own use.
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

// Sources sums up the source topics, from which the sizes of the connector's own topics are chosen.
type Sources struct {
	Partitions      int
	MaxMessageBytes int64
}

// PlanTopics returns the plans of the reference, dead-letter and copy topics, in that order.
func PlanTopics(storage config.Storage, sources Sources, brokers int) []TopicPlan {
	return PlanOwnTopics(&config.Connector{Storage: storage}, sources, brokers)
}

// PlanOwnTopics is [PlanTopics] with the connector's own topic settings, followed by the plan of any outcomes topic.
func PlanOwnTopics(settings *config.Connector, sources Sources, brokers int) []TopicPlan {
	const (
		partitionsWithoutSource = 8
		maxPartitions           = 64
	)
	storage := settings.Storage
	partitions := int32(cmp.Or(storage.Partitions, min(sources.Partitions, maxPartitions), partitionsWithoutSource))
	replicas := int16(cmp.Or(storage.ReplicationFactor, min(max(brokers, 1), 3)))
	var plans []TopicPlan
	for _, name := range settings.OwnTopics() {
		plan := TopicPlan{Name: name, Partitions: partitions, ReplicationFactor: replicas}
		if name == storage.DeadLetterTopic {
			plan.Partitions = 1
		}
		plan.Settings = wantedValues(plan.rules(settings, sources))
		plans = append(plans, plan)
	}
	return plans
}

func (p TopicPlan) rules(settings *config.Connector, sources Sources) []topicRule {
	return withChoices(rulesOf(settings, p.Name, int(p.ReplicationFactor), sources), settings.SettingsOfTopic(p.Name))
}

// CreateTopics creates whichever of the reference, dead-letter and copy topics are missing.
func (c *Cluster) CreateTopics(ctx context.Context, storage config.Storage, sources Sources) error {
	_, err := c.CreateOwnTopics(ctx, &config.Connector{Storage: storage}, sources)
	return err
}

// CreateOwnTopics creates whichever of a connector's own topics are missing, with the settings that the cluster allows.
// With an error it still returns those that it created.
func (c *Cluster) CreateOwnTopics(ctx context.Context, settings *config.Connector, sources Sources) ([]FittedTopic, error) {
	catalog, err := c.Describe(ctx, settings.OwnTopics()...)
	if err != nil {
		return nil, err
	}
	var created []FittedTopic
	for _, plan := range PlanOwnTopics(settings, sources, catalog.Brokers) {
		if _, exists := catalog.Topics[plan.Name]; exists {
			continue
		}
		fitted, err := c.FitTopic(ctx, settings, sources, plan)
		if err == nil {
			_, err = requestTopic(ctx, c.admin.CreateTopics, fitted.Plan)
		}
		switch {
		case err == nil:
			created = append(created, fitted)
		case errors.Is(err, kerr.TopicAlreadyExists): // another instance was first
		case errors.Is(err, kerr.TopicAuthorizationFailed), errors.Is(err, kerr.ClusterAuthorizationFailed):
			return created, NeedsOperatorf("reseek may not create topic %q (%w); grant Create on it, or create it with %d partitions, "+
				"replication factor %d and %s", plan.Name, err, plan.Partitions, plan.ReplicationFactor, strings.Join(plan.Describe(), " "))
		case errors.As(err, new(NeedsOperator)):
			return created, err
		case isRefusal(err):
			return created, refusedTopic(fitted.Plan, err)
		default:
			return created, fmt.Errorf("create topic %q: %w", plan.Name, err)
		}
	}
	return created, nil
}

// topicRequest creates topics, or only asks whether they could be created.
type topicRequest func(ctx context.Context, partitions int32, replicas int16, settings map[string]*string, topics ...string) (kadm.CreateTopicResponses, error)

// requestTopic returns the topic's settings, the cluster's defaults among them, as far as Kafka tells.
func requestTopic(ctx context.Context, request topicRequest, plan TopicPlan) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*requestTimeout)
	defer cancel()
	settings := map[string]*string{}
	for name, value := range plan.Settings {
		settings[name] = &value
	}
	answers, err := request(ctx, plan.Partitions, plan.ReplicationFactor, settings, plan.Name)
	if err != nil {
		return nil, err
	}
	answer, answered := answers[plan.Name]
	if !answered {
		return nil, errors.New("the broker left the topic out of its answer")
	}
	if code, failed := errors.AsType[*kerr.Error](answer.Err); failed {
		return nil, creationError{code: code, reason: answer.ErrMessage}
	}
	values := maps.Clone(plan.Settings)
	for name, setting := range answer.Configs {
		if setting.Value != nil {
			values[name] = *setting.Value
		}
	}
	return values, nil
}

// creationError is Kafka's answer that a topic cannot be created.
type creationError struct {
	code   *kerr.Error
	reason string // in the cluster's own words
}

func (e creationError) Error() string {
	return e.code.Message + ": " + strings.Join(strings.Fields(cmp.Or(e.reason, e.code.Description)), " ")
}

func (e creationError) Unwrap() error { return e.code }

// isRefusal reports whether the cluster will not create the topic as asked. Clusters refuse a setting with many different
// error codes, so any code counts that is not retriable.
func isRefusal(err error) bool {
	answer, answered := errors.AsType[creationError](err)
	return answered && !answer.code.Retriable && !errors.Is(err, kerr.TopicAlreadyExists)
}

func refusedTopic(plan TopicPlan, err error) error {
	return NeedsOperatorf("Kafka refuses to create topic %q with partition count %d, replication factor %d and %s (%w); "+
		"change storage.partitions, storage.replication_factor or storage.topic_settings, or have an administrator create it",
		plan.Name, plan.Partitions, plan.ReplicationFactor, cmp.Or(strings.Join(plan.Describe(), " "), "no settings"), err)
}
