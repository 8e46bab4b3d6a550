package config

import (
	"errors"
	"maps"
	"regexp"
	"strings"
	"unicode"
)

// TopicSettings holds Kafka's topic settings, by name, that replace reseek's choices for its own topics.
type TopicSettings struct {
	All                                       map[string]string
	References, DeadLetters, Copies, Outcomes map[string]string
}

// ClusterDefault is the value that leaves a topic setting to the cluster.
const ClusterDefault = "default"

var (
	topicSettingNames = naming{parseTopicSettingName, func(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", ".") }}
	topicSettingName  = regexp.MustCompile(`^[a-z][a-z0-9_-]*(\.[a-z0-9_-]+)*$`)
)

func (t *TopicSettings) settings() []setting {
	byName := func(key string, field *map[string]string) setting {
		return setting{key: key, shape: mapShape, names: &topicSettingNames, store: func(name, text string) error {
			if text == "" || strings.ContainsFunc(text, unicode.IsControl) {
				return errors.New("is not a topic setting's value; give one on one line, or write default to leave it to the cluster")
			}
			put(field, name, text)
			return nil
		}}
	}
	return under("storage.topic_settings",
		byName("all", &t.All).
			means("A [Kafka topic setting](topics.md#choosing-settings-yourself), such as `delete.retention.ms`, that all the connector's own topics are created with. The value `default` leaves that setting to the cluster."),
		byName("references", &t.References).means("A topic setting for the reference topic only. It overrides `all`."),
		byName("dead_letters", &t.DeadLetters).means("A topic setting for the dead-letter topic only. It overrides `all`."),
		byName("copies", &t.Copies).means("A topic setting for the copy topic only. It overrides `all`."),
		byName("outcomes", &t.Outcomes).means("A topic setting for the outcomes topic only. It overrides `all`."),
	)
}

func parseTopicSettingName(text string) (string, error) {
	if !topicSettingName.MatchString(text) {
		return "", errors.New("is not a topic setting's name; write it as Kafka does, like delete.retention.ms")
	}
	return text, nil
}

// SettingsOfTopic returns what storage.topic_settings says about one of the connector's own topics. It is for reseek's own use.
func (c *Connector) SettingsOfTopic(topic string) map[string]string {
	own := map[string]map[string]string{
		c.Storage.ReferenceTopic:  c.TopicSettings.References,
		c.Storage.DeadLetterTopic: c.TopicSettings.DeadLetters,
		c.Storage.CopyTopic:       c.TopicSettings.Copies,
		c.OutcomeTopic():          c.TopicSettings.Outcomes,
	}
	settings := map[string]string{}
	maps.Copy(settings, c.TopicSettings.All)
	maps.Copy(settings, own[topic])
	return settings
}
