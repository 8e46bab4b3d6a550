package metrics

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// kafkaHook sums up all of a connector's clients. kprom would not do: it registers and
// removes its metrics with each client, and labels them by broker and topic.
type kafkaHook struct {
	connections                  prometheus.Gauge
	connects, throttled          prometheus.Counter
	connectErrors, requestErrors prometheus.Counter
	bytesSent, bytesRead         prometheus.Counter
	duration                     *prometheus.HistogramVec
}

var (
	_ kgo.HookBrokerConnect    = (*kafkaHook)(nil)
	_ kgo.HookBrokerDisconnect = (*kafkaHook)(nil)
	_ kgo.HookBrokerE2E        = (*kafkaHook)(nil)
	_ kgo.HookBrokerThrottle   = (*kafkaHook)(nil)
)

// KafkaHook returns a hook that any number of Kafka clients can share.
func (c Connector) KafkaHook() kgo.Hook {
	create := promauto.With(c.registry)
	failures := create.NewCounterVec(prometheus.CounterOpts{
		Name: "reseek_kafka_errors_total", Help: "Connections to a broker that could not be made, and requests that got no answer.",
	}, []string{"stage"})
	bytes := create.NewCounterVec(prometheus.CounterOpts{
		Name: "reseek_kafka_bytes_total", Help: "Bytes exchanged with brokers.",
	}, []string{"direction"})
	return &kafkaHook{
		connections: create.NewGauge(prometheus.GaugeOpts{Name: "reseek_kafka_connections", Help: "Open connections to brokers."}),
		connects:    create.NewCounter(prometheus.CounterOpts{Name: "reseek_kafka_connects_total", Help: "Connections made to brokers."}),
		throttled: create.NewCounter(prometheus.CounterOpts{
			Name: "reseek_kafka_throttled_seconds_total", Help: "Time for which brokers' quotas held requests back.",
		}),
		connectErrors: failures.WithLabelValues("connect"), requestErrors: failures.WithLabelValues("request"),
		bytesSent: bytes.WithLabelValues("sent"), bytesRead: bytes.WithLabelValues("received"),
		duration: create.NewHistogramVec(prometheus.HistogramOpts{
			Name: "reseek_kafka_request_duration_seconds", Help: "Time that a broker took to answer. A fetch includes its wait for new records.",
			Buckets: []float64{.001, .005, .025, .1, .25, 1, 2.5, 10},
		}, []string{"api"}),
	}
}

func (h *kafkaHook) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, conn net.Conn, err error) {
	if err == nil {
		h.connects.Inc()
	} else if !wasCancelled(err) {
		h.connectErrors.Inc()
	}
	if conn != nil { // even if err is set, because OnBrokerDisconnect is then called too
		h.connections.Inc()
	}
}

func (h *kafkaHook) OnBrokerDisconnect(kgo.BrokerMetadata, net.Conn) { h.connections.Dec() }

func (h *kafkaHook) OnBrokerE2E(_ kgo.BrokerMetadata, key int16, exchange kgo.BrokerE2E) {
	h.bytesSent.Add(float64(exchange.BytesWritten))
	h.bytesRead.Add(float64(exchange.BytesRead))
	if err := exchange.Err(); err == nil {
		h.duration.WithLabelValues(apiName(kmsg.Key(key))).Observe(exchange.DurationE2E().Seconds())
	} else if !wasCancelled(err) {
		h.requestErrors.Inc()
	}
}

func (h *kafkaHook) OnBrokerThrottle(_ kgo.BrokerMetadata, interval time.Duration, _ bool) {
	h.throttled.Add(max(interval, 0).Seconds())
}

// wasCancelled reports whether reseek itself ended the exchange.
func wasCancelled(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, kgo.ErrClientClosed)
}

func apiName(key kmsg.Key) string {
	switch key {
	case kmsg.Produce, kmsg.Fetch, kmsg.OffsetCommit, kmsg.Heartbeat, kmsg.Metadata:
		return key.Name()
	}
	return "other"
}
