package logging

import (
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/time/rate"
)

type throttleHook struct {
	log   *slog.Logger
	lines rate.Sometimes
}

// NewThrottleHook returns a hook for Kafka clients. It logs that a quota delays their requests, at most once in [MaxGap].
func NewThrottleHook(log *slog.Logger) kgo.HookBrokerThrottle {
	return &throttleHook{log: log, lines: rate.Sometimes{Interval: MaxGap}}
}

func (h *throttleHook) OnBrokerThrottle(broker kgo.BrokerMetadata, throttle time.Duration, _ bool) {
	h.lines.Do(func() {
		h.log.Warn("throttled by Kafka", "broker", broker.NodeID, "for", throttle.String(),
			"error", "a quota delays reseek's requests; to go faster, raise the quotas of its user or client ID")
	})
}
