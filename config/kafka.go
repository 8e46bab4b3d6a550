package config

import (
	"time"

	"reseek/config/internal/parse"
)

// Kafka says how to reach the cluster that holds the source topics and all of reseek's state.
type Kafka struct {
	Brokers []string
	// MetadataRefresh is how soon new topics, added partitions and changed retention are noticed.
	MetadataRefresh time.Duration
}

func (k *Kafka) settings() []setting {
	return []setting{
		list("kafka.brokers", required, &k.Brokers, parse.Broker).
			means("List of `host:port`; the port defaults to 9092."),
		scalar("kafka.metadata_refresh", "10s", &k.MetadataRefresh, parse.Duration(100*time.Millisecond, time.Hour)).
			means("How soon new topics, added partitions and changed retention are noticed; `100ms` to `1h`."),
	}
}

// checkKafka applies the rules that involve more than one of the cluster's settings.
func (l *loader) checkKafka(*Config) {}
