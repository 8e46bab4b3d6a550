package config

import (
	"errors"
	"slices"
	"time"

	"reseek/config/internal/parse"
)

// Kafka says how to reach the cluster that holds the source topics and all of reseek's state.
type Kafka struct {
	Connection
	// MetadataRefresh is how soon new topics, added partitions and changed retention are noticed.
	MetadataRefresh time.Duration
	Rack            string // empty to read from leaders only
	Fetch           Fetch
	NoTopicIDs      bool // tell topics apart by name, even if the brokers give IDs
}

// Fetch sizes the requests that read from Kafka. A zero field stands for its default.
type Fetch struct {
	MaxBytes int64 // of one answer
	// A reader that has caught up with its source waits for MinBytes, but no longer than MaxWait.
	MinBytes int64
	MaxWait  time.Duration
	// MaxBatchBytes bounds one record batch once it is decompressed.
	MaxBatchBytes int64
}

func (k *Kafka) settings() []setting {
	return under("kafka", slices.Concat(k.Connection.settings(required), []setting{
		scalar("metadata_refresh", "10s", &k.MetadataRefresh, parse.Duration(100*time.Millisecond, time.Hour)).
			means("How soon new topics, added partitions and changed retention are noticed; `100ms` to `1h`."),
		scalar("rack", "", &k.Rack, parse.Label).
			means("The rack that this instance runs in, as the brokers' `broker.rack` spells it. It lets reseek [read source topics from a nearby replica](kafka.md#reading-from-a-nearby-replica)."),
		scalar("topic_ids", "auto", &k.NoTopicIDs, parse.Either("auto", "off")).
			means("`auto` uses topic IDs if the brokers give them. `off` tells topics apart by name, for connectors that [first ran without IDs](kafka.md#without-topic-ids)."),
		scalar("fetch.max_bytes", "4MiB", &k.Fetch.MaxBytes, fetchSize(1)).
			means("Most data to ask a broker for in one fetch, `1KiB` to `64MiB`. A record batch that is larger is still fetched, alone."),
		scalar("fetch.max_batch_bytes", "96MiB", &k.Fetch.MaxBatchBytes, parseMaxBatchBytes).
			means("Largest size of a record batch after decompression, `96MiB` to `1GiB`. A larger batch [blocks its partition](kafka.md#reads-that-cannot-go-on)."),
		scalar("fetch.min_bytes", "1", &k.Fetch.MinBytes, fetchSize(0)).
			means("How much new data a broker waits for before it answers a fetch. It applies once reseek has caught up with the source."),
		scalar("fetch.max_wait", "500ms", &k.Fetch.MaxWait, parse.Duration(10*time.Millisecond, 5*time.Second)).
			means("Longest time that a broker waits for `min_bytes`; `10ms` to `5s`."),
	})...)
}

// fetchSize returns the parser of a fetch's size. The maximum is well below the 100 MiB at which the Kafka client
// refuses an answer.
func fetchSize(leastKiB int64) parse.Func[int64] {
	return func(text string) (int64, error) {
		switch size, err := parse.Size(leastKiB)(text); {
		case err != nil:
			return 0, err
		case size == 0:
			return 0, errors.New("is too small; use at least 1")
		case size > 64<<20:
			return 0, errors.New("is too large; use at most 64MiB")
		default:
			return size, nil
		}
	}
}

// parseMaxBatchBytes has a minimum of 96MiB, because reseek itself may write batches of that size.
func parseMaxBatchBytes(text string) (int64, error) {
	size, err := parse.Size(0)(text)
	if err == nil && (size < 96<<20 || size > 1<<30) {
		return 0, errors.New("is out of range; use 96MiB to 1GiB")
	}
	return size, err
}

// checkKafka applies the rules that involve more than one of the cluster's settings.
func (l *loader) checkKafka(config *Config) {
	l.checkConnection(&config.Kafka.Connection, []string{"kafka"})
	if fetch := config.Kafka.Fetch; fetch.MaxBytes != 0 && fetch.MinBytes > fetch.MaxBytes {
		l.problems.add(l.origin([]string{"kafka", "fetch", "min_bytes"}), "is above fetch.max_bytes; lower this or raise that")
	}
	for _, c := range config.Connectors {
		if c.ConsumerProtocol && config.Kafka.NoTopicIDs {
			l.problems.add(l.origin(connectorPath(c.Name, "group_protocol")), "consumer needs topic IDs, and kafka.topic_ids is off; use classic")
		}
		if most := c.SessionTimeout / 3; most != 0 && c.HeartbeatInterval > most {
			l.problems.add(l.origin(connectorPath(c.Name, "heartbeat_interval")),
				"%s is above a third of session_timeout (%s), so one late heartbeat could end the membership; lower this or raise that",
				c.HeartbeatInterval, c.SessionTimeout)
		}
	}
}
