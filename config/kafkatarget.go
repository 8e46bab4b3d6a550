package config

// KafkaTarget describes the record that a source record becomes in another topic.
type KafkaTarget struct{}

func (k *KafkaTarget) settings() []setting { return nil }

// Batch returns how many records the connector's sink takes at once.
func (c *Connector) Batch() Batch { return c.HTTP.Batch }

func (l *loader) checkKafkaTarget(*Config, *Connector) {}
