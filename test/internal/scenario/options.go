package scenario

import (
	"strconv"
	"time"

	"reseek/test/internal/kafka"
	"reseek/test/internal/target"
)

// Option changes how a scenario or one of its connectors is set up.
type Option func(*options)

type options struct {
	// For a connector.
	partitions  int32
	topicConfig map[string]string
	noTopic     bool
	tenants     bool
	settings    Settings

	// For the whole scenario.
	brokers   []string
	cluster   *kafka.Options
	realKafka bool
	alone     bool
	waitLimit time.Duration
}

func newOptions(opts []Option) options {
	o := options{partitions: 1, topicConfig: map[string]string{}, settings: Settings{}, waitLimit: time.Minute}
	for _, opt := range opts {
		opt(&o)
	}
	return o
}

// Partitions sets the size of the source topic, which is otherwise 1.
func Partitions(n int32) Option { return func(o *options) { o.partitions = n } }

// TopicConfig sets a config of the source topic.
func TopicConfig(name, value string) Option { return func(o *options) { o.topicConfig[name] = value } }

// NoTopic leaves the source topic for the scenario to create.
func NoTopic() Option { return func(o *options) { o.noTopic = true } }

// Set gives one of the connector's settings, such as "retry.max_attempts", a YAML value.
func Set(path, value string) Option { return func(o *options) { o.settings[path] = value } }

// Tenants gives each tenant a destination. The record "acme/ann:1" then has the key "ann", and a
// tenant header of "acme", which is passed on to the target.
func Tenants() Option {
	return func(o *options) {
		o.tenants = true
		o.settings["destinations.by"] = `"{header.` + target.TenantHeader + `}"`
		o.settings["http.forward_headers"] = "[" + target.TenantHeader + "]"
	}
}

// Brokers runs the scenario on a cluster that the test has launched for itself.
func Brokers(addrs ...string) Option { return func(o *options) { o.brokers = addrs } }

// OwnKafka launches Apache Kafka for this scenario alone, once it is the scenario's turn to run.
func OwnKafka(cluster kafka.Options) Option { return func(o *options) { o.cluster = &cluster } }

// RealKafka skips the scenario unless it runs against Apache Kafka.
func RealKafka() Option { return func(o *options) { o.realKafka = true } }

// Alone keeps the scenario from calling t.Parallel: it is heavy, or its test runs several scenarios in turn.
func Alone() Option { return func(o *options) { o.alone = true } }

// WaitLimit sets how long each wait may take, which is otherwise a minute.
func WaitLimit(d time.Duration) Option { return func(o *options) { o.waitLimit = d } }

// NoRetries puts the retry of a failed record beyond the end of the test.
func NoRetries() Option {
	return func(o *options) {
		o.settings["retry.backoff"] = "1h"
		o.settings["retry.max_backoff"] = "1h"
	}
}

// Batches sends up to n records in a request, as envelopes, from which the target can tell each record.
func Batches(n int) Option {
	return func(o *options) {
		o.settings["http.batch.max_records"] = strconv.Itoa(n)
		o.settings["http.batch.envelope"] = "true"
	}
}
