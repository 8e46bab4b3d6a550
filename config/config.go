package config

import "time"

// Config is a complete, validated configuration with every default filled in.
type Config struct {
	Kafka      Kafka
	Admin      Admin
	Log        Log
	Connectors []Connector // sorted by name

	files  []*secretFile
	loaded *loaded // nil unless Load made it
}

// Log configures logging.
type Log struct {
	Level  LogLevel
	Format LogFormat
}

// Connector delivers the records of some source topics to one target.
type Connector struct {
	Name              string
	Topics            []string // names, or patterns in which * stands for any text
	Start             Start
	Group             string
	InstanceID        string // non-empty for static membership
	SessionTimeout    time.Duration
	HeartbeatInterval time.Duration // 0 follows the session timeout
	DrainTimeout      time.Duration // how long a stop or revoke may take
	Ordering          Ordering
	Concurrency       int
	RateLimit         float64       // requests per second; 0 is unlimited
	MaxBufferBytes    int64         // payloads held in memory
	TTL               time.Duration // from the record's timestamp; 0 is unlimited
	OnNull            NullAction
	Mapping           Mapping
	HTTP              HTTP
	Kafka             KafkaTarget // takes the place of HTTP if it has a topic
	Retry             Retry
	Storage           Storage
	NoPacing          bool // always run at Concurrency and RateLimit, and never slow down for the target
	SharedRateLimit   bool // RateLimit is for all instances together
	Destinations      Destinations
	Outcomes          Outcomes
	TopicSettings     TopicSettings
	Uncompressed      bool // the connector's own topics are written without compression
	ConsumerProtocol  bool // the group uses the protocol of KIP-848
}

// Start says where a new connector begins to read. The zero value is the earliest record.
type Start struct {
	Latest bool
	Time   time.Time // if set, the first record at or after it
}

// Retry says what happens to a record that failed.
type Retry struct {
	MaxAttempts    int // the first delivery included; 0 is unlimited
	Backoff        time.Duration
	MaxBackoff     time.Duration
	MaxRetryAfter  time.Duration // the longest Retry-After that is honoured
	MaxAge         time.Duration // from the first failure, or from when the record got a reference if earlier; 0 is unlimited
	OnExhausted    FailureAction
	OnRejected     FailureAction
	MaxReferences  int
	MaxRescueBytes int64 // the most that is copied of unread records during an outage
}

// Storage names the connector's own topics and says how to create them.
type Storage struct {
	ReferenceTopic      string
	DeadLetterTopic     string
	CopyTopic           string
	Partitions          int           // 0 follows the source topics
	ReplicationFactor   int           // 0 follows the size of the cluster
	DeadLetterRetention time.Duration // 0 is unlimited

	// These keep personal data out of the connector's topics.
	NoResponseText       bool
	NoDeadLetterPayloads bool
	NoCopies             bool
}

// Topics returns the names of the reference, dead-letter and copy topics, in that order.
func (s Storage) Topics() []string { return []string{s.ReferenceTopic, s.DeadLetterTopic, s.CopyTopic} }

// Ordering says which records wait for one another.
type Ordering string

// The values of ordering.
const (
	OrderKey       Ordering = "key"
	OrderPartition Ordering = "partition"
	OrderNone      Ordering = "none"
)

// NullAction says what to do with a record whose value is null.
type NullAction string

// The values of on_null.
const (
	NullSend   NullAction = "send"
	NullSkip   NullAction = "skip"
	NullDelete NullAction = "delete"
)

// FailureAction says what to do with a record that will not be retried.
type FailureAction string

// The values of on_exhausted and on_rejected.
const (
	DeadLetter FailureAction = "dead_letter"
	Hold       FailureAction = "hold"
	Discard    FailureAction = "discard"
)

// LogLevel is the least severe level that is logged.
type LogLevel string

// The values of log.level.
const (
	LogDebug LogLevel = "debug"
	LogInfo  LogLevel = "info"
	LogWarn  LogLevel = "warn"
	LogError LogLevel = "error"
)

// LogFormat says how log lines are written.
type LogFormat string

// The values of log.format.
const (
	LogAuto LogFormat = "auto" // text on a terminal, JSON otherwise
	LogText LogFormat = "text"
	LogJSON LogFormat = "json"
)
