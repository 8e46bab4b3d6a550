package dlq

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"reseek/config"
)

// FittedTopic is a plan that the cluster accepts, and the ways in which it falls short of reseek's.
// It is for reseek's own use.
type FittedTopic struct {
	Plan    TopicPlan
	Refused []TopicFlaw // caused by the cluster's rules
	Chosen  []TopicFlaw // caused by storage.topic_settings
}

// FitTopic finds how much of a plan the cluster allows. It creates nothing.
// The error is a [NeedsOperator] if the cluster allows no topic that is safe.
//
// Every cluster words its refusals differently, so FitTopic does not parse them. It has Kafka validate fewer and fewer
// settings until Kafka accepts, and then tries to put each of the others back, one at a time.
func (c *Cluster) FitTopic(ctx context.Context, settings *config.Connector, sources Sources, plan TopicPlan) (FittedTopic, error) {
	f := &topicFitter{cluster: c, plan: plan, refusals: map[string]error{}}
	rules := plan.rules(settings, sources)
	leftOut, err := f.shrink(ctx, rules)
	if err != nil {
		return FittedTopic{}, err
	}
	for _, rule := range leftOut {
		if err := f.putBack(ctx, rule); err != nil {
			return FittedTopic{}, err
		}
	}
	return f.result(settings, leftOut)
}

// topicFitter searches for the settings that one topic may have.
type topicFitter struct {
	cluster  *Cluster
	plan     TopicPlan         // with the last settings that Kafka accepted
	values   map[string]string // what the topic would then have, as far as Kafka tells
	refusals map[string]error  // by setting, of the value that reseek wanted
}

// try keeps the settings if Kafka accepts them.
func (f *topicFitter) try(ctx context.Context, settings map[string]string) error {
	plan := f.plan
	plan.Settings = settings
	values, err := requestTopic(ctx, f.cluster.admin.ValidateCreateTopics, plan)
	if err == nil {
		f.plan = plan
		f.values = values
	}
	return err
}

// shrink leaves out the least important settings until Kafka accepts the rest, and returns their rules.
// It does not start from none, because a cluster may also insist on a setting.
func (f *topicFitter) shrink(ctx context.Context, rules []topicRule) ([]topicRule, error) {
	optional := slices.DeleteFunc(slices.Clone(rules), func(r topicRule) bool { return r.mandatory })
	settings := wantedValues(rules)
	for kept := len(optional); ; kept-- {
		err := f.try(ctx, settings)
		if !isRefusal(err) {
			return optional[kept:], err
		}
		if kept == 0 {
			least := f.plan
			least.Settings = settings
			return nil, refusedTopic(least, err)
		}
		delete(settings, optional[kept-1].name)
	}
}

// putBack adds the best of a rule's values that Kafka accepts, if there is one.
func (f *topicFitter) putBack(ctx context.Context, rule topicRule) error {
	for i, value := range rule.values {
		settings := maps.Clone(f.plan.Settings)
		settings[rule.name] = value
		err := f.try(ctx, settings)
		if !isRefusal(err) {
			return err
		}
		if i == 0 {
			f.refusals[rule.name] = err
		}
	}
	return nil
}

// result lists what the refusals cost. A refusal costs nothing if the cluster's default is as good.
func (f *topicFitter) result(settings *config.Connector, leftOut []topicRule) (FittedTopic, error) {
	fitted := FittedTopic{Plan: f.plan}
	topic := f.plan.Name
	unsafe := unsafeFlaws(settings, topic, parseTopicSettings(f.values))
	for _, rule := range leftOut {
		refusal := f.refusals[rule.name]
		value, known := f.values[rule.name]
		if refusal == nil || value == rule.values[0] || known && rule.isMet != nil && rule.isMet(value) {
			continue
		}
		refused := fmt.Sprintf("Kafka refuses %s=%s for topic %q (%v)", rule.name, rule.values[0], topic, refusal)
		if rule.severity == Unsafe && (!known || slices.ContainsFunc(unsafe, func(flaw TopicFlaw) bool { return flaw.Setting == rule.name })) {
			return FittedTopic{}, NeedsOperatorf("%s, and without it may delete what the topic holds; %s", refused, remedyForRefused(rule.name))
		}
		instead := "the cluster's default"
		if known {
			instead = value
		}
		if rule.cost != "" {
			fitted.Refused = append(fitted.Refused, TopicFlaw{
				Topic: topic, Severity: rule.severity, Text: fmt.Sprintf("%s; with %s, %s", refused, instead, rule.cost),
			})
		}
	}
	if len(unsafe) > 0 {
		return FittedTopic{}, NeedsOperatorf("storage.topic_settings would make an unsafe topic, so change it: %s", unsafe[0].Text)
	}
	fitted.Chosen = f.weakChoices(settings)
	return fitted, nil
}

// weakChoices finds the user's settings that weaken a guarantee.
func (f *topicFitter) weakChoices(settings *config.Connector) (flaws []TopicFlaw) {
	topic := f.plan.Name
	chosen := settings.SettingsOfTopic(topic)
	for _, rule := range rulesOf(settings, topic, int(f.plan.ReplicationFactor), Sources{}) {
		value, known := f.values[rule.name]
		if chosen[rule.name] != "" && known && rule.severity == Weaker && !rule.allows(value) {
			flaws = append(flaws, TopicFlaw{
				Topic: topic, Severity: Weaker,
				Text: fmt.Sprintf("storage.topic_settings gives topic %q %s=%s, so %s", topic, rule.name, value, rule.cost),
			})
		}
	}
	return flaws
}

func remedyForRefused(setting string) string {
	if setting == "retention.ms" {
		return "set storage.dead_letter_retention to a time that the cluster allows"
	}
	return fmt.Sprintf("have the cluster allow it or, if its default is the same, give %s the value default in storage.topic_settings", setting)
}
