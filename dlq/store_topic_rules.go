package dlq

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"reseek/config"
)

// topicRule is a setting that one of a connector's own topics should have, and why.
type topicRule struct {
	name string
	// values starts with the one that reseek wants. The rest are the next best, for a cluster that refuses it.
	values []string
	// mandatory is set if the topic is not to be created without it.
	mandatory bool
	severity  Severity
	cost      string // of going without it; empty if there is none to speak of
	// isMet reports whether a topic's value is good enough. It is nil if existing topics are not checked for this setting.
	isMet func(value string) bool
}

func (r topicRule) allows(value string) bool { return r.isMet == nil || r.isMet(value) }

const (
	day = 24 * time.Hour

	// minCompactionLag is the shortest lag that gives a partition's next owner time to see a stale write.
	minCompactionLag = time.Minute
	outcomeRetention = 7 * day
)

// The rules of each topic are listed by importance. If a cluster refuses some settings, the last ones are left out first.

func referenceRules(replicas int) []topicRule {
	return slices.Concat(compactedRules(replicas), []topicRule{
		keepTombstones("a replica that is away for longer can miss the end of a reference, and have a finished record sent again after newer ones"),
		{
			name: "min.compaction.lag.ms", values: milliseconds(10 * time.Minute), isMet: atLeast(minCompactionLag.Milliseconds()), severity: Weaker,
			cost: "it may be compacted before a partition's next owner sees what a stalled one overwrote, which can repeat a record out of order",
		},
		cleanElections,
	}, compactSoon(50<<20, "finished references stay for longer, and a start or a command has more to read"))
}

func copyRules(replicas int, sources Sources) []topicRule {
	return slices.Concat(compactedRules(replicas), []topicRule{
		roomForPayloads(sources, Weaker, "a large record may not fit as a copy, and is then held"),
		keepTombstones("a replica that is away for longer can bring back the copy of a finished record"),
		{name: "min.compaction.lag.ms", values: milliseconds(10 * time.Minute)},
		cleanElections,
	}, compactSoon(128<<20, "the payloads of finished records stay in it for longer"))
}

func deadLetterRules(replicas int, sources Sources, retention time.Duration) []topicRule {
	return slices.Concat(uncompactedRules(replicas), []topicRule{
		{name: "retention.ms", values: []string{retentionValue(retention)}, severity: Unsafe},
		{name: "retention.bytes", values: []string{"-1"}, severity: Unsafe},
		roomForPayloads(sources, Weaker, "a large record may not fit as a dead letter, and is then held"),
		cleanElections,
	})
}

func outcomeRules(replicas int, sources Sources) []topicRule {
	const cost = "outcomes are kept for as long as the cluster chooses"
	return slices.Concat(uncompactedRules(replicas), []topicRule{
		{name: "retention.ms", values: milliseconds(outcomeRetention), cost: cost},
		{name: "retention.bytes", values: []string{"-1"}, cost: cost},
		roomForPayloads(sources, Untidy, "a large outcome may go without its response or its key"),
		cleanElections,
	})
}

// compactedRules makes the cleanup policy mandatory, because some clusters let nobody change it once the topic exists.
func compactedRules(replicas int) []topicRule {
	return append([]topicRule{{name: "cleanup.policy", values: []string{"compact"}, mandatory: true, severity: Unsafe}}, replicaRules(replicas)...)
}

func uncompactedRules(replicas int) []topicRule {
	return append([]topicRule{{name: "cleanup.policy", values: []string{"delete"}, severity: Unsafe}}, replicaRules(replicas)...)
}

// replicaRules asks nothing of fewer than three replicas, where one broker's restart would stop every write.
func replicaRules(replicas int) []topicRule {
	if replicas < 3 {
		return nil
	}
	return []topicRule{{
		name: "min.insync.replicas", values: []string{"2"}, isMet: atLeast(2), severity: Weaker,
		cost: "Kafka may acknowledge a write that only one broker has, and lose it with that broker",
	}}
}

var cleanElections = topicRule{
	name: "unclean.leader.election.enable", values: []string{"false"}, severity: Weaker,
	isMet: func(value string) bool { return !strings.EqualFold(value, "true") },
	cost:  "a replica that is behind may become the leader, and lose what reseek has stored",
}

func keepTombstones(cost string) topicRule {
	return topicRule{name: "delete.retention.ms", values: milliseconds(day), isMet: atLeast(day.Milliseconds()), severity: Weaker, cost: cost}
}

// roomForPayloads asks for twice a source's limit, because that limit applies after the producer's compression and without
// reseek's headers. A cluster's own ceiling may be lower than that, but not lower than the source's limit.
func roomForPayloads(sources Sources, severity Severity, cost string) topicRule {
	const kafkaMaxMessageBytes, headerBytes = 1048588, 64 << 10
	limit := max(sources.MaxMessageBytes, kafkaMaxMessageBytes)
	var values []string
	for _, size := range []int64{2 * limit, limit + headerBytes, limit} {
		values = append(values, strconv.FormatInt(min(size, maxBatchBytes), 10))
	}
	return topicRule{name: "max.message.bytes", values: slices.Compact(values), severity: severity, cost: cost}
}

// compactSoon is needed because, with Kafka's defaults, a small topic stays in its active segment, uncompacted, for a week.
// The longer lags are the least that some managed clusters allow.
func compactSoon(segmentBytes int, cost string) []topicRule {
	return []topicRule{
		// These two matter only if someone later adds delete to the policy.
		{name: "retention.ms", values: []string{"-1"}},
		{name: "retention.bytes", values: []string{"-1"}},

		{name: "segment.bytes", values: []string{strconv.Itoa(segmentBytes)}, cost: cost},
		{name: "segment.ms", values: milliseconds(10*time.Minute, 4*time.Hour), cost: cost},
		{name: "max.compaction.lag.ms", values: milliseconds(time.Hour, 6*time.Hour, 7*day), isMet: atMost(time.Hour.Milliseconds()), cost: cost},
	}
}

// rulesOf returns the rules of one of the connector's own topics, before the user's settings are applied.
func rulesOf(settings *config.Connector, topic string, replicas int, sources Sources) []topicRule {
	switch topic {
	case settings.Storage.ReferenceTopic:
		return referenceRules(replicas)
	case settings.Storage.CopyTopic:
		return copyRules(replicas, sources)
	case settings.Storage.DeadLetterTopic:
		return deadLetterRules(replicas, sources, settings.Storage.DeadLetterRetention)
	}
	return outcomeRules(replicas, sources)
}

// withChoices puts the user's settings in place of reseek's. They are mandatory, so that a mistyped setting is an error and
// is not left out.
func withChoices(rules []topicRule, chosen map[string]string) []topicRule {
	rules = slices.DeleteFunc(slices.Clone(rules), func(r topicRule) bool { return chosen[r.name] != "" })
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		if chosen[name] != config.ClusterDefault {
			rules = append(rules, topicRule{name: name, values: []string{chosen[name]}, mandatory: true})
		}
	}
	return rules
}

// wantedValues returns the first choice of each rule.
func wantedValues(rules []topicRule) map[string]string {
	values := map[string]string{}
	for _, r := range rules {
		values[r.name] = r.values[0]
	}
	return values
}

// retentionValue takes 0 for no limit.
func retentionValue(retention time.Duration) string {
	if retention == 0 {
		return "-1"
	}
	return strconv.FormatInt(retention.Milliseconds(), 10)
}

func milliseconds(durations ...time.Duration) []string {
	values := make([]string, len(durations))
	for i, d := range durations {
		values[i] = strconv.FormatInt(d.Milliseconds(), 10)
	}
	return values
}

// atLeast lets a negative number pass, since that is how Kafka writes "no limit".
func atLeast(least int64) func(string) bool {
	return func(value string) bool {
		n, err := strconv.ParseInt(value, 10, 64)
		return err == nil && (n >= least || n < 0)
	}
}

func atMost(most int64) func(string) bool {
	return func(value string) bool {
		n, err := strconv.ParseInt(value, 10, 64)
		return err == nil && n <= most
	}
}
