package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"reseek/connector/sink"
)

var outcomeNames = [...]string{
	sink.Failed: "failed", sink.Unavailable: "unavailable", sink.Unreachable: "unreachable",
	sink.Rejected: "rejected", sink.Delivered: "delivered", sink.Invalid: "invalid", sink.Filtered: "filtered",
}

// measuredSink looks its counters up once, to keep that off the path of every record.
type measuredSink struct {
	target    sink.Sink
	outcomes  [len(outcomeNames)]prometheus.Counter
	cancelled prometheus.Counter
	duration  prometheus.Histogram
	inFlight  prometheus.Gauge
}

// Sink returns target with its outcomes counted and its requests timed.
func (c Connector) Sink(target sink.Sink) sink.Sink {
	create := promauto.With(c.registry)
	attempts := create.NewCounterVec(prometheus.CounterOpts{
		Name: "reseek_attempts_total", Help: "Attempts to deliver a record, by outcome.",
	}, []string{"outcome"})
	s := &measuredSink{
		target: target, cancelled: attempts.WithLabelValues("cancelled"),
		duration: create.NewHistogram(prometheus.HistogramOpts{
			Name: "reseek_request_duration_seconds", Help: "Time that a request to the target took, whatever its outcome.",
			Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60},
		}),
		inFlight: create.NewGauge(prometheus.GaugeOpts{Name: "reseek_requests_in_flight", Help: "Requests that the target has yet to answer."}),
	}
	for result, name := range outcomeNames {
		s.outcomes[result] = attempts.WithLabelValues(name)
	}
	return s
}

func (s *measuredSink) Deliver(ctx context.Context, batch []sink.Delivery) []sink.Outcome {
	s.inFlight.Inc()
	defer s.inFlight.Dec()
	began := time.Now()
	outcomes := s.target.Deliver(ctx, batch)
	s.duration.Observe(time.Since(began).Seconds())
	for _, outcome := range outcomes {
		if outcome.Status == 0 && outcome.Result != sink.Delivered && ctx.Err() != nil {
			s.cancelled.Inc() // by a stop or a rebalance, which says nothing of the target
		} else {
			s.outcomes[outcome.Result].Inc()
		}
	}
	return outcomes
}
