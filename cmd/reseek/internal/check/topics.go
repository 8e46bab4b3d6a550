package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/cmd/reseek/internal/display"
	"reseek/config"
	"reseek/dlq"
)

// fitTimeout allows for the two dozen questions that it can take to learn which settings a cluster refuses.
const fitTimeout = 30 * time.Second

func (s *survey) checkSources() []Finding {
	var problems []Finding
	for _, entry := range s.settings.Topics {
		matched := slices.ContainsFunc(s.sources, func(name string) bool { return s.exists(name) && config.Match(entry, name) })
		switch {
		case matched:
		case config.IsPattern(entry):
			problems = append(problems, finding(Fail, "no topic that reseek may describe matches %q; "+
				"create one, correct the topics setting, or grant what --print-acls lists", entry))
		case !s.missing(entry):
			problems = append(problems, s.explainUndescribed(entry))
		case slices.ContainsFunc(s.config.Connectors, func(c config.Connector) bool { return c.Storage.DeadLetterTopic == entry }):
			problems = append(problems, finding(OK, "topic %q does not exist yet; the connector whose dead letters it holds creates it", entry))
		case slices.ContainsFunc(s.config.Connectors, func(c config.Connector) bool { return c.OutcomeTopic() == entry }):
			problems = append(problems, finding(OK, "topic %q does not exist yet; the connector whose outcomes it holds creates it", entry))
		default:
			problems = append(problems, finding(Fail, "topic %q does not exist; create it, or correct the topics setting", entry))
		}
	}
	problems = append(problems, s.checkLeaders(s.sources)...)
	problems = append(problems, s.checkElections()...)
	if slices.ContainsFunc(s.sources, func(name string) bool { return s.catalog.Topics[name].ID.IsStandIn() }) {
		problems = append(problems, finding(Warn, "%s", dlq.WithoutTopicIDs))
	}
	return orOK(problems, "%s in %s", display.Count(s.summary().Partitions, "partition"), listSome(s.sources))
}

func (s *survey) checkElections() []Finding {
	unclean := slices.DeleteFunc(slices.Clone(s.sources), func(name string) bool { return !s.topicSettings[name].UncleanElections })
	if len(unclean) == 0 {
		return nil
	}
	return oneFinding(Warn, "unclean leader elections are allowed on %s, so Kafka may drop records that reseek has yet to deliver; mend each like this: %s",
		listSome(unclean), s.alterCommand(unclean[0], "unclean.leader.election.enable", "false"))
}

func (s *survey) explainUndescribed(topic string) Finding {
	if err := s.catalog.Errors[topic]; !errors.Is(err, kerr.TopicAuthorizationFailed) {
		return finding(Fail, "topic %q cannot be described (%v); see the broker's log, or check again if it is new", topic, err)
	}
	return finding(Fail, "topic %q was not checked, since reseek may not describe it; grant what --print-acls lists", topic)
}

func (s *survey) checkLeaders(topics []string) []Finding {
	var offline []string
	for _, topic := range topics {
		for _, p := range s.details[topic].Partitions {
			if p.Leader < 0 {
				offline = append(offline, dlq.Partition{Topic: topic, Number: p.Partition}.String())
			}
		}
	}
	if len(offline) == 0 {
		return nil
	}
	return oneFinding(Fail, "no broker leads %s; start the brokers that hold the replicas", listSome(offline))
}

func (s *survey) checkOwnTopics(ctx context.Context) []Finding {
	flaws, reviewErr := s.cluster.ReviewTopics(ctx, s.settings)
	var findings []Finding
	for _, plan := range s.plans() {
		switch {
		case s.missing(plan.Name):
			findings = append(findings, s.checkCreation(ctx, plan)...)
		case !s.exists(plan.Name):
			findings = append(findings, s.explainUndescribed(plan.Name))
		case reviewErr != nil:
			findings = append(findings, finding(Fail, "the settings of topic %q cannot be read (%v); see the broker's log, or check again",
				plan.Name, kafkaCause(reviewErr)))
		default:
			findings = append(findings, s.checkExisting(plan, flaws)...)
		}
	}
	return findings
}

func (s *survey) checkExisting(plan dlq.TopicPlan, flaws []dlq.TopicFlaw) []Finding {
	var problems, remarks []Finding
	for _, flaw := range flaws {
		switch f := s.assessFlaw(flaw); {
		case flaw.Topic != plan.Name:
		case f.Level == OK:
			remarks = append(remarks, f)
		default:
			problems = append(problems, f)
		}
	}
	problems = slices.Concat(problems, s.checkDeadLetterRetention(plan.Name), s.checkReplicas(plan), s.checkLeaders([]string{plan.Name}))
	return append(orOK(problems, "%s has safe settings", plan.Name), remarks...)
}

// assessFlaw gives Fail for a flaw that reseek run refuses, and Warn for one that weakens a guarantee or differs from
// what the user asked for.
func (s *survey) assessFlaw(flaw dlq.TopicFlaw) Finding {
	f := Finding{Level: OK, Text: flaw.Text}
	if flaw.Setting != "" {
		f.Text += ": " + s.alterCommand(flaw.Topic, flaw.Setting, flaw.Value)
	}
	if flaw.Severity == dlq.Unsafe {
		f.Level = Fail
	} else if flaw.Severity == dlq.Weaker || flaw.Setting != "" {
		f.Level = Warn
	}
	return f
}

// kafkaCause is Kafka's name for err, if it has one.
func kafkaCause(err error) string {
	if refusal, ok := errors.AsType[*kerr.Error](err); ok {
		return refusal.Message
	}
	if err == nil {
		return "the broker left it out of its answer"
	}
	return err.Error()
}

// checkCreation asks Kafka whether the topic could be created as reseek run would create it. Nothing is created.
func (s *survey) checkCreation(ctx context.Context, plan dlq.TopicPlan) []Finding {
	fitted, err := s.fitTopic(ctx, plan)
	switch {
	case err == nil, errors.Is(err, kerr.TopicAlreadyExists):
	case mayNotCreate(err):
		return oneFinding(Fail, "topic %q does not exist, and reseek may not create it; "+
			"have it created as --print-topics says, or grant Create on it", plan.Name)
	case errors.As(err, new(dlq.NeedsOperator)):
		return oneFinding(Fail, "topic %q does not exist, and run cannot create it: %v", plan.Name, err)
	default:
		return oneFinding(Fail, "topic %q does not exist, and Kafka did not say whether it can be created (%v); check again", plan.Name, err)
	}
	findings := oneFinding(OK, "%s does not exist yet; run will create it", plan.Name)
	for _, flaw := range fitted.Refused {
		f := s.assessFlaw(flaw)
		if f.Level != OK {
			f.Text += "; to avoid that, have the cluster allow the setting"
		}
		findings = append(findings, f)
	}
	for _, flaw := range fitted.Chosen {
		findings = append(findings, finding(Warn, "%s; to avoid that, leave the setting to reseek", flaw.Text))
	}
	return findings
}

func (s *survey) fitTopic(ctx context.Context, plan dlq.TopicPlan) (dlq.FittedTopic, error) {
	ctx, cancel := context.WithTimeout(ctx, fitTimeout)
	defer cancel()
	return s.cluster.FitTopic(ctx, s.settings, s.summary(), plan)
}

func mayNotCreate(err error) bool {
	return errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, kerr.ClusterAuthorizationFailed)
}

func (s *survey) checkDeadLetterRetention(topic string) []Finding {
	settings, known := s.topicSettings[topic]
	want := s.settings.Storage.DeadLetterRetention
	if topic != s.settings.Storage.DeadLetterTopic || !known || want == 0 || settings.Retention > 0 && settings.Retention <= want {
		return nil
	}
	return oneFinding(Warn, "topic %q keeps dead letters for longer than storage.dead_letter_retention (%s), which applies only "+
		"when reseek creates the topic; mend it with: %s", topic, formatDuration(want), s.alterCommand(topic, "retention.ms", fmt.Sprint(want.Milliseconds())))
}

func (s *survey) checkReplicas(plan dlq.TopicPlan) []Finding {
	single := func(p kmsg.MetadataResponseTopicPartition) bool { return len(p.Replicas) == 1 }
	if plan.ReplicationFactor == 1 || !slices.ContainsFunc(s.details[plan.Name].Partitions, single) {
		return nil
	}
	return oneFinding(Warn, "topic %q has one replica, so what it holds goes with one broker; raise its replication factor to %d",
		plan.Name, plan.ReplicationFactor)
}
