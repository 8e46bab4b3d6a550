package storage

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

// topicPolicy returns why a cluster refuses a topic with these settings, or "".
type topicPolicy func(settings map[string]string) string

// allowOnly refuses every other setting.
func allowOnly(names ...string) topicPolicy {
	return func(settings map[string]string) string {
		for name := range settings {
			if !slices.Contains(names, name) {
				return name + " may not be set"
			}
		}
		return ""
	}
}

func within(name string, least, most int64) topicPolicy {
	return func(settings map[string]string) string {
		if n, err := strconv.ParseInt(settings[name], 10, 64); err == nil && (n < least || n > most) {
			return name + " is out of range"
		}
		return ""
	}
}

func mustSet(name string) topicPolicy {
	return func(settings map[string]string) string {
		if settings[name] == "" {
			return name + " must be set"
		}
		return ""
	}
}

// withPolicy sets up a scenario on three in-process brokers, which from then on refuse topics with the given error.
func withPolicy(t *testing.T, code *kerr.Error, policies []topicPolicy, opts ...scenario.Option) *scenario.Scenario {
	t.Helper()
	s, cluster := scenario.NewOnFakeCluster(t, nil, opts...)
	cluster.ControlKey(kmsg.CreateTopics.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		req, _ := request.(*kmsg.CreateTopicsRequest)
		settings := map[string]string{}
		for _, setting := range req.Topics[0].Configs {
			settings[setting.Name] = *setting.Value
		}
		for _, policy := range policies {
			if reason := policy(settings); reason != "" {
				refusal := kmsg.CreateTopicsResponseTopic{Topic: req.Topics[0].Topic, ErrorCode: code.Code, ErrorMessage: &reason}
				return &kmsg.CreateTopicsResponse{Version: req.Version, Topics: []kmsg.CreateTopicsResponseTopic{refusal}}, nil, true
			}
		}
		return nil, nil, false
	})
	return s
}

func expectSettings(t *testing.T, s *scenario.Scenario, topic string, want map[string]string) {
	t.Helper()
	got := s.TopicConfig(topic)
	for name := range want {
		expect.Equal(t, name+" of "+topic, got[name], want[name])
	}
}

func TestRefusedSettingsAreLeftOutAtAStatedCost(t *testing.T) {
	t.Parallel()
	const week = 604800000
	for _, code := range []*kerr.Error{kerr.PolicyViolation, kerr.InvalidConfig, kerr.InvalidRequest, kerr.UnknownServerError, kerr.TopicAuthorizationFailed} {
		t.Run(code.Message, func(t *testing.T) {
			s := withPolicy(t, code, []topicPolicy{
				allowOnly("cleanup.policy", "retention.ms", "retention.bytes", "max.message.bytes", "min.insync.replicas",
					"delete.retention.ms", "max.compaction.lag.ms", "segment.ms"),
				within("max.compaction.lag.ms", week, 1<<62), within("max.message.bytes", 0, 8<<20), mustSet("min.insync.replicas"),
			}, scenario.TopicConfig("max.message.bytes", "8388608"), scenario.Set("outcomes.enabled", "true"))

			lag := `Kafka refuses min.compaction.lag.ms=600000 for topic ".*refs" \(` + code.Message + `: min.compaction.lag.ms may not be set\); .*out of order`
			s.Check().ExpectFindings(t, 0, "OK topics .*refs does not exist yet", "WARN topics "+lag,
				`OK topics Kafka refuses max.compaction.lag.ms=3600000 for topic ".*copies".*with 604800000, the payloads of finished records stay`)
			if _, exists := s.Describe(s.ReferenceTopic()); exists {
				t.Error("check created the reference topic")
			}

			retryOneAndDeadLetterOne(s)
			expectSettings(t, s, s.ReferenceTopic(), map[string]string{
				"cleanup.policy": "compact", "delete.retention.ms": "86400000", "min.insync.replicas": "2",
				"segment.ms": "600000", "max.compaction.lag.ms": "604800000",
			})
			expectSettings(t, s, s.CopyTopic(), map[string]string{"cleanup.policy": "compact", "max.message.bytes": "8388608"})
			expectSettings(t, s, s.DeadLetterTopic(), map[string]string{"retention.ms": "-1", "max.message.bytes": "8388608"})
			expectSettings(t, s, s.OutcomeTopic(), map[string]string{"cleanup.policy": "delete", "max.message.bytes": "8388608"})
			refused := s.Sidecar.Log().With("level", "WARN", "msg", "topic setting refused")
			if !slices.ContainsFunc(refused, func(l scenario.Line) bool { return regexp.MustCompile(lag).MatchString(l.Attrs["error"]) }) {
				t.Errorf("no line gives the cost of the lag:\n%s", refused)
			}
			expect.Equal(t, "lines about settings that were allowed", refused.Containing("segment.ms=").String(), "")
		})
	}
}

// mskServerless follows "Configuration properties for MSK Serverless clusters", in Amazon's developer guide.
var mskServerless = []topicPolicy{
	allowOnly("cleanup.policy", "compression.type", "max.message.bytes", "message.timestamp.difference.max.ms",
		"message.timestamp.type", "retention.bytes", "retention.ms"),
	within("max.message.bytes", 0, 8<<20),
}

func TestRunsWhereNoCompactionSettingIsAllowed(t *testing.T) {
	s := withPolicy(t, kerr.InvalidConfig, mskServerless)
	retryOneAndDeadLetterOne(s)
	expectSettings(t, s, s.ReferenceTopic(), map[string]string{"cleanup.policy": "compact"})
	expectSettings(t, s, s.DeadLetterTopic(), map[string]string{"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"})
	refused := s.Sidecar.Log().With("msg", "topic setting refused", "topic", s.ReferenceTopic())
	expect.Contains(t, refused.With("level", "WARN").String(), "can repeat a record out of order")
	expect.Contains(t, refused.With("level", "INFO").String(), "finished references stay for longer")
}

func TestCheckPrintsTopicsThatThePolicyAllows(t *testing.T) {
	s := withPolicy(t, kerr.InvalidConfig, mskServerless)
	expect.Contains(t, s.Check("--print-topics").Stdout, "# Kafka refuses min.compaction.lag.ms=600000")
	s.CreatePrintedTopics()
	retryOneAndDeadLetterOne(s)
	expect.Equal(t, "topics that run created", s.Sidecar.Log().With("msg", "topic created").String(), "")
}

func TestTopicIsNotCreatedUnsafe(t *testing.T) {
	t.Parallel()
	refs, dlq := (*scenario.Connector).ReferenceTopic, (*scenario.Connector).DeadLetterTopic
	for _, tc := range []struct {
		name    string
		policy  topicPolicy
		choices string
		topic   func(*scenario.Connector) string
		advice  string
	}{
		{"compaction is refused", allowOnly("retention.ms"), "", refs, "replication factor 3 and cleanup.policy=compact (POLICY_VIOLATION"},
		{"retention is capped", within("retention.ms", 0, 1<<32), "", dlq, "set storage.dead_letter_retention to a time that the cluster allows"},
		{"a chosen setting is refused", within("segment.ms", 1000, 2000), "{references: {segment.ms: 5}}", refs, "segment.ms is out of range"},
		{"a chosen setting loses records", within("segment.ms", 0, 1<<32), "{all: {cleanup.policy: delete}}", refs, "storage.topic_settings would make an unsafe topic"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := withPolicy(t, kerr.PolicyViolation, []topicPolicy{tc.policy}, scenario.Set("storage.topic_settings", tc.choices))
			s.Check().ExpectFindings(t, 1, fmt.Sprintf("FAIL topics topic %q does not exist.*%s", tc.topic(s.Connector), regexp.QuoteMeta(tc.advice)))
			s.Sidecar.Start()
			expect.Equal(t, "exit status", s.Sidecar.AwaitExit(), 1)
			expect.Contains(t, s.Sidecar.Log().String(), tc.advice)
			if _, exists := s.Describe(tc.topic(s.Connector)); exists {
				t.Error("the topic was created")
			}
		})
	}
}

func TestTopicSettingsCanBeChosen(t *testing.T) {
	s := withPolicy(t, kerr.PolicyViolation, []topicPolicy{within("retention.ms", 0, 1<<32), within("retention.bytes", 0, 1<<40), mustSet("compression.type")},
		scenario.Set("storage.dead_letter_retention", "30d"), scenario.Set("outcomes.enabled", "true"),
		scenario.Set("storage.topic_settings", `{all: {compression.type: zstd, retention.bytes: default, segment.ms: 700000},
          references: {delete.retention.ms: 604800000}, copies: {segment.ms: 800000}, outcomes: {retention.ms: 3600000}}`))
	retryOneAndDeadLetterOne(s)
	expectSettings(t, s, s.ReferenceTopic(), map[string]string{"compression.type": "zstd", "segment.ms": "700000", "delete.retention.ms": "604800000"})
	expectSettings(t, s, s.CopyTopic(), map[string]string{"segment.ms": "800000", "delete.retention.ms": "86400000"})
	expectSettings(t, s, s.DeadLetterTopic(), map[string]string{"retention.ms": "2592000000", "retention.bytes": "-1"})
	expectSettings(t, s, s.OutcomeTopic(), map[string]string{"retention.ms": "3600000"})

	s.Settings["storage.topic_settings"] = "{copies: {segment.ms: 900000}}"
	s.Check().ExpectFindings(t, 0, "OK topics .*refs has safe settings",
		`WARN topics topic ".*copies" has segment.ms=800000, since storage.topic_settings applies only when.*--add-config segment.ms=900000$`)
}

func TestCheckWarnsOfAWeakChoiceBeforeTheFirstRun(t *testing.T) {
	s := scenario.New(t, scenario.Set("storage.topic_settings", "{references: {delete.retention.ms: 3600000}}"))
	s.Check().ExpectFindings(t, 0, `WARN topics storage.topic_settings gives topic ".*refs" delete.retention.ms=3600000, so .*sent again`)
}

var alterCommand = regexp.MustCompile(`(?m)kafka-configs.sh --bootstrap-server \S+ --alter --entity-type topics --entity-name (\S+) --add-config (\S+)$`)

func TestWeakTopicsAreNamedWithTheCommandThatMendsThem(t *testing.T) {
	s, _ := scenario.NewOnFakeCluster(t, nil, scenario.TopicConfig("unclean.leader.election.enable", "true"), scenario.Set("retry.max_attempts", "20"))
	// The compacted topics are as the first release made them.
	released := map[string]string{
		"cleanup.policy": "compact", "retention.ms": "-1", "retention.bytes": "-1", "min.insync.replicas": "2", "max.message.bytes": "2097176",
		"segment.ms": "600000", "min.compaction.lag.ms": "600000", "max.compaction.lag.ms": "3600000", "delete.retention.ms": "3600000",
	}
	s.CreateTopic(s.ReferenceTopic(), 1, released)
	s.CreateTopic(s.CopyTopic(), 1, released)
	s.CreateTopic(s.DeadLetterTopic(), 1, map[string]string{"retention.ms": "-1", "max.message.bytes": "2097176", "unclean.leader.election.enable": "true"})

	found := s.Check()
	found.ExpectFindings(t, 0,
		`WARN topics topic ".*refs" has delete.retention.ms=3600000, so .*sent again after newer ones`,
		`WARN topics topic ".*copies" has delete.retention.ms=3600000`,
		`WARN topics topic ".*dlq" has unclean.leader.election.enable=true`,
		`WARN topics topic ".*dlq" has min.insync.replicas=1`,
		`WARN sources unclean leader elections are allowed on `+s.Topic)
	retryOneAndDeadLetterOne(s)
	expect.Contains(t, s.Sidecar.AwaitLog("guarantee weakened", "topic", s.ReferenceTopic()).Text, "set delete.retention.ms=86400000")

	for _, command := range alterCommand.FindAllStringSubmatch(found.Stdout, -1) {
		name, value, _ := strings.Cut(command[2], "=")
		s.AlterTopic(command[1], map[string]string{name: value})
	}
	if mended := s.Check(); mended.Status != 0 || strings.Contains(mended.Stdout, "WARN") {
		t.Errorf("after the commands, check gave %d:\n%s", mended.Status, mended.Stdout)
	}

	s.AlterTopic(s.CopyTopic(), map[string]string{"cleanup.policy": "compact,delete"})
	s.Sidecar.AwaitLog("topic settings unsafe", "topic", s.CopyTopic())
	expect.Equal(t, "warnings about the reference topic", len(s.Sidecar.Log().With("msg", "guarantee weakened", "topic", s.ReferenceTopic())), 1)
}

// forbidSettings has the cluster answer as it does without the DescribeConfigs permission.
func forbidSettings(cluster *kfake.Cluster, topics ...string) {
	for _, topic := range topics {
		cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeConfigs}, Resource: topic, Err: kerr.TopicAuthorizationFailed, Count: -1})
	}
}

func TestRunsWithoutTheRightToReadSettings(t *testing.T) {
	s, cluster := scenario.NewOnFakeCluster(t, nil, scenario.Set("outcomes.enabled", "true"))
	own := []string{s.ReferenceTopic(), s.DeadLetterTopic(), s.CopyTopic(), s.OutcomeTopic()}
	forbidSettings(cluster, append(own, s.Topic)...)
	retryOneAndDeadLetterOne(s)

	for _, topic := range own {
		expect.Contains(t, s.Sidecar.AwaitLog("guarantee weakened", "topic", topic).Text, "cannot tell whether Kafka will")
	}
	expect.Contains(t, s.Sidecar.AwaitLog("source retention unknown").Text, "is lost if it outlasts")
	found := s.Check()
	found.ExpectFindings(t, 0, `WARN topics reseek may not read the settings of topic ".*refs".*delete pending retries.*cleanup.policy=compact`,
		"WARN retention the settings of "+s.Topic+" cannot be read.*not copied ahead of retention", "WARN sizes")
	if claim := regexp.MustCompile(`(?m)^OK +(topics|retention|sizes).*`).FindString(found.Stdout); claim != "" {
		t.Errorf("check cannot know this: %s", claim)
	}
	listed := scenario.Reseek(t, nil, "dlq", "list", "-c", s.Sidecar.Config())
	expect.Contains(t, listed.Stdout, s.ID("bad").String())

	s.Sidecar.Stop()
	s.Produce("unread")
	expect.Contains(t, scenario.Reseek(t, nil, "status", "-c", s.Sidecar.Config()).Stdout, "retention unknown")
}

func TestOneUnreadableTopicHidesNoOther(t *testing.T) {
	s, cluster := scenario.NewOnFakeCluster(t, nil)
	s.CreateTopic(s.CopyTopic(), 1, map[string]string{"cleanup.policy": "delete"})
	forbidSettings(cluster, s.ReferenceTopic())
	s.Sidecar.Start()
	expect.Equal(t, "exit status", s.Sidecar.AwaitExit(), 1)
	expect.Contains(t, s.Sidecar.Log().String(), "may delete rescued records")
}

func TestOwnTopicsCanBeWrittenUncompressed(t *testing.T) {
	s := scenario.New(t, scenario.Set("storage.compression", "none"), scenario.Set("outcomes.enabled", "true"))
	s.Target.AnswerKey("ann", http.StatusBadRequest)
	names := scenario.Names("ann:%d"+strings.Repeat(" padding", 50), 20) // a batch that does not shrink is never compressed
	s.Produce(names...)
	s.Sidecar.Start()
	s.AwaitDeadLetter(names[len(names)-1])
	s.AwaitFinished()
	for _, topic := range []string{s.ReferenceTopic(), s.DeadLetterTopic(), s.OutcomeTopic()} {
		for _, r := range s.Read(topic) {
			if codec := r.Attrs.CompressionType(); codec != 0 {
				t.Fatalf("%s has a batch with codec %d", topic, codec)
			}
		}
	}
}
