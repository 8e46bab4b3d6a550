package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"reseek/config"
	"reseek/dlq"
)

// PrintTopics writes the commands that create a connector's own topics as run would.
func PrintTopics(ctx context.Context, w io.Writer, cluster *dlq.Cluster, cfg *config.Config, settings *config.Connector) error {
	s, err := takeSurvey(ctx, cluster, cfg, settings)
	if err != nil {
		return err
	}
	out := script{brokers: cfg.Kafka.Brokers}
	out.comment("Topics of connector %s.", settings.Name)
	if len(s.sources) == 0 || len(s.sourceSettings()) < len(s.sources) {
		out.comment("Partitions and size limits follow the source topics, not all of which exist or may be described.")
	}
	for _, plan := range s.plans() {
		fitted, err := s.fitTopic(ctx, plan)
		switch {
		case err == nil:
			plan = fitted.Plan
			for _, flaw := range slices.Concat(fitted.Refused, fitted.Chosen) {
				out.comment("%s.", flaw.Text)
			}
		case errors.Is(err, kerr.TopicAlreadyExists):
		case mayNotCreate(err):
			out.comment("reseek may not create %s, so it could not ask which of these settings the cluster allows.", plan.Name)
		default:
			out.comment("%v.", err)
		}
		args := []string{
			"--create", "--if-not-exists", "--topic", plan.Name,
			"--partitions", fmt.Sprint(plan.Partitions), "--replication-factor", fmt.Sprint(plan.ReplicationFactor),
		}
		for _, setting := range plan.Describe() {
			args = append(args, "--config", setting)
		}
		out.command("kafka-topics.sh", args)
	}
	_, err = io.WriteString(w, out.text)
	return err
}

// alterCommand returns the command that gives a topic a setting.
func (s *survey) alterCommand(topic, setting, value string) string {
	if strings.Contains(value, ",") {
		value = "[" + value + "]" // or the tool would take it for two settings
	}
	out := script{brokers: s.config.Kafka.Brokers}
	out.command("kafka-configs.sh", []string{"--alter", "--entity-type", "topics", "--entity-name", topic, "--add-config", setting + "=" + value})
	return strings.TrimSpace(out.text)
}

// PrintACLs writes the commands that give principal what a connector needs once its topics exist.
func PrintACLs(w io.Writer, cfg *config.Config, settings *config.Connector, principal string) error {
	out := script{brokers: cfg.Kafka.Brokers}
	out.comment("Permissions of connector %s. To let reseek create its own topics, add Create on them.", settings.Name)
	for _, entry := range settings.Topics {
		if _, rest, _ := strings.Cut(entry, "*"); rest != "" {
			out.comment("An ACL cannot match %s exactly, so this allows more. You can name each topic instead.", entry)
		}
		out.grant(principal, onSources, topicResource(entry)...)
	}
	out.grant(principal, onGroup, "--group", settings.Group)
	for _, topic := range settings.OwnTopics() {
		out.grant(principal, onOwnTopics, "--topic", topic)
	}
	out.grantKafkaTarget(cfg, settings, principal)
	_, err := io.WriteString(w, out.text)
	return err
}

// script builds shell commands for Kafka's own tools.
type script struct {
	brokers []string
	text    string
}

func (s *script) comment(format string, args ...any) {
	s.text += "# " + fmt.Sprintf(format, args...) + "\n"
}

func (s *script) grant(principal string, operations []operation, resource ...string) {
	args := []string{"--add", "--allow-principal", principal}
	for _, op := range operations {
		args = append(args, "--operation", op.name)
	}
	s.command("kafka-acls.sh", append(args, resource...))
}

// topicResource returns the arguments for the narrowest ACL that covers a name or a pattern.
func topicResource(entry string) []string {
	switch prefix, _, pattern := strings.Cut(entry, "*"); {
	case !pattern:
		return []string{"--topic", entry}
	case prefix == "":
		return []string{"--topic", "*"}
	default:
		return []string{"--topic", prefix, "--resource-pattern-type", "prefixed"}
	}
}

var plainWord = regexp.MustCompile(`^[\w.,:=/@-]+$`)

func (s *script) command(tool string, args []string) {
	words := append([]string{tool, "--bootstrap-server", strings.Join(s.brokers, ",")}, args...)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	s.text += strings.Join(words, " ") + "\n"
}

// grantKafkaTarget adds the permission that a Kafka target needs, on whichever cluster it is.
func (s *script) grantKafkaTarget(cfg *config.Config, settings *config.Connector, principal string) {
	if !settings.Kafka.IsSet() {
		return
	}
	target := script{brokers: cfg.TargetConnection(settings).Brokers}
	if settings.Kafka.HasBrokers() {
		target.comment("The target has a connection of its own, whose principal may be another.")
	}
	granted := map[string]bool{}
	for _, source := range settings.Topics {
		topic := settings.Kafka.TopicFor(source)
		if granted[topic] {
			continue
		}
		granted[topic] = true
		if prefix, rest, _ := strings.Cut(topic, "*"); rest != "" || prefix == "" {
			target.comment("An ACL for %s may allow more than is needed. You can name each topic instead.", topic)
		}
		target.grant(principal, []operation{write}, topicResource(topic)...)
	}
	s.text += target.text
}
