package config

import (
	"errors"

	"reseek/config/internal/parse"
)

// Outcomes configures the topic that says what became of each record.
type Outcomes struct {
	Enabled       bool
	ResponseBytes int64 // how much of the target's response to keep
}

// maxResponseBytes bounds what each request in flight may add to memory.
const maxResponseBytes = 64 << 10

func (o *Outcomes) settings() []setting {
	return []setting{
		scalar("outcomes.enabled", "false", &o.Enabled, parse.On).
			means("Writes [what became of each record](outcomes.md) to the topic `reseek.<name>.outcomes`."),
		scalar("outcomes.response_bytes", "0", &o.ResponseBytes, parseResponseBytes).
			means("How much of the target's response an outcome keeps, up to `64KiB`. None is kept if `storage.response_text` is `false`."),
	}
}

func parseResponseBytes(text string) (int64, error) {
	size, err := parse.Size(0)(text)
	if err == nil && size > maxResponseBytes {
		return 0, errors.New("is over 64KiB, the most that an outcome keeps")
	}
	return size, err
}

// OutcomeTopic returns the name of the connector's outcomes topic, or "" if it writes none.
func (c *Connector) OutcomeTopic() string {
	if !c.Outcomes.Enabled {
		return ""
	}
	return "reseek." + c.Name + ".outcomes"
}

// OwnTopics returns the storage topics, and then the outcomes topic if there is one.
func (c *Connector) OwnTopics() []string {
	if !c.Outcomes.Enabled {
		return c.Storage.Topics()
	}
	return append(c.Storage.Topics(), c.OutcomeTopic())
}

// ResponseBytes returns how much of a response an outcome keeps. It is 0 if outcomes or storage.response_text are off.
func (c *Connector) ResponseBytes() int {
	if !c.Outcomes.Enabled || c.Storage.NoResponseText {
		return 0
	}
	return int(c.Outcomes.ResponseBytes)
}
