package config

import "time"

func defaultConnection(brokers ...string) Connection {
	return Connection{Brokers: brokers, ClientID: "reseek"}
}

func defaultKafka() Kafka {
	return Kafka{
		Connection: defaultConnection("localhost:9092"), MetadataRefresh: 10 * time.Second,
		Fetch: Fetch{MaxBytes: 4 << 20, MinBytes: 1, MaxWait: 500 * time.Millisecond},
	}
}
