package config

import "time"

func defaultKafka() Kafka {
	return Kafka{Brokers: []string{"localhost:9092"}, MetadataRefresh: 10 * time.Second}
}
