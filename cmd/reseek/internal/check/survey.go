package check

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/config"
	"reseek/dlq"
)

// survey is what Kafka says of one connector's topics and group.
type survey struct {
	cluster  *dlq.Cluster
	config   *config.Config
	settings *config.Connector

	sources []string // named or matched, sorted; a named one may be missing
	catalog dlq.Catalog
	// details has every source and own topic, even one that is missing or forbidden.
	details       map[string]kmsg.MetadataResponseTopic
	topicSettings map[string]dlq.TopicSettings // only for the topics whose settings could be read
	settingsErr   error

	// Set by surveyGroup.
	group          kmsg.DescribeGroupsResponseGroup // for its permissions
	members        []dlq.GroupMember
	commits        map[dlq.Partition]dlq.Commit
	referencesLost bool
	groupErr       error
}

func takeSurvey(ctx context.Context, cluster *dlq.Cluster, cfg *config.Config, settings *config.Connector) (*survey, error) {
	s := &survey{cluster: cluster, config: cfg, settings: settings, details: map[string]kmsg.MetadataResponseTopic{}}
	s.sources = slices.DeleteFunc(slices.Clone(settings.Topics), config.IsPattern)
	if len(s.sources) < len(settings.Topics) {
		listing, err := cluster.Describe(ctx)
		if err != nil {
			return nil, err
		}
		for name := range listing.Topics {
			if cfg.Reads(settings, name) {
				s.sources = append(s.sources, name)
			}
		}
	}
	slices.Sort(s.sources)
	s.sources = slices.Compact(s.sources)

	names := slices.Concat(s.sources, settings.OwnTopics())
	var err error
	s.catalog, err = cluster.Describe(ctx, names...)
	if err != nil {
		return nil, err
	}
	described, err := describeTopics(ctx, cluster, names)
	if err != nil {
		return nil, fmt.Errorf("describe the topics: %w", err)
	}
	for _, topic := range described.Topics {
		if topic.Topic != nil {
			s.details[*topic.Topic] = topic
		}
	}
	if len(s.catalog.Topics) > 0 {
		s.topicSettings, s.settingsErr = cluster.Settings(ctx, slices.Collect(maps.Keys(s.catalog.Topics))...)
	}
	return s, nil
}

// describeTopics returns the topics' metadata, with the operations that reseek is allowed on each.
func describeTopics(ctx context.Context, cluster *dlq.Cluster, names []string) (*kmsg.MetadataResponse, error) {
	req := kmsg.NewPtrMetadataRequest()
	req.IncludeTopicAuthorizedOperations = true
	for _, name := range names {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	return askOnce(ctx, cluster, req.RequestWith)
}

// askOnce makes a request on a client of its own.
func askOnce[T kmsg.Response](
	ctx context.Context, cluster *dlq.Cluster, request func(context.Context, kmsg.Requestor) (T, error), opts ...kgo.Opt,
) (answer T, err error) {
	client, err := cluster.NewClient(opts...)
	if err != nil {
		return answer, err
	}
	defer client.Close()
	return ask(ctx, client, request)
}

func (s *survey) exists(topic string) bool { return s.catalog.Topics[topic].Partitions > 0 }

// missing reports whether Kafka says that the topic does not exist. Kafka does not say so of a topic that reseek may not
// describe.
func (s *survey) missing(topic string) bool {
	return !s.exists(topic) && s.catalog.Errors[topic] == nil
}

func (s *survey) sourceSettings() map[string]dlq.TopicSettings {
	settings := map[string]dlq.TopicSettings{}
	for _, name := range s.sources {
		if known, ok := s.topicSettings[name]; ok {
			settings[name] = known
		}
	}
	return settings
}

func (s *survey) summary() (sum dlq.Sources) {
	for _, name := range s.sources {
		sum.Partitions += int(s.catalog.Topics[name].Partitions)
		sum.MaxMessageBytes = max(sum.MaxMessageBytes, s.topicSettings[name].MaxMessageBytes)
	}
	return sum
}

// plans says how run would create the connector's own topics.
func (s *survey) plans() []dlq.TopicPlan {
	return dlq.PlanOwnTopics(s.settings, s.summary(), s.catalog.Brokers)
}
