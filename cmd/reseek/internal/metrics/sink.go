package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"reseek/connector/sink"
	"reseek/dlq"
)

var outcomeNames = [...]string{
	sink.Failed: "failed", sink.Unavailable: "unavailable", sink.Unreachable: "unreachable",
	sink.Rejected: "rejected", sink.Delivered: "delivered", sink.Invalid: "invalid", sink.Filtered: "filtered",
	sink.NotSent: "not_sent",
}

// classNames are by the first digit of a status. A target can send any three digits.
var classNames = [...]string{"other", "other", "2xx", "3xx", "4xx", "5xx"}

// measuredSink looks its counters up once, to keep that off the path of every record.
type measuredSink struct {
	target    sink.Sink
	outcomes  [len(outcomeNames)]prometheus.Counter
	cancelled prometheus.Counter
	answers   [len(classNames)]prometheus.Counter
	duration  prometheus.Histogram
	batchSize prometheus.Histogram
	latency   prometheus.Histogram
	inFlight  prometheus.Gauge
}

// Sink returns target with its outcomes counted and its requests timed.
func (c Connector) Sink(target sink.Sink) sink.Sink { return c.Sinks()(target) }

// Sinks is Sink for a connector whose target may be replaced. Every target that the returned function wraps adds to the same metrics.
func (c Connector) Sinks() func(target sink.Sink) sink.Sink {
	create := promauto.With(c.registry)
	attempts := create.NewCounterVec(prometheus.CounterOpts{
		Name: "reseek_attempts_total", Help: "Attempts to deliver a record, by outcome.",
	}, []string{"outcome"})
	answers := create.NewCounterVec(prometheus.CounterOpts{
		Name: "reseek_answers_total", Help: "Attempts to deliver a record that the target answered, by the class of the status.",
	}, []string{"class"})
	s := &measuredSink{
		cancelled: attempts.WithLabelValues("cancelled"),
		duration: create.NewHistogram(prometheus.HistogramOpts{
			Name: "reseek_request_duration_seconds", Help: "Time that a request to the target took, whatever its outcome.",
			Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60},
		}),
		batchSize: create.NewHistogram(prometheus.HistogramOpts{
			Name: "reseek_batch_records", Help: "Records that were attempted together.",
			Buckets: []float64{1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 5000},
		}),
		latency: create.NewHistogram(prometheus.HistogramOpts{
			Name: "reseek_delivery_latency_seconds", Help: "Time from a record's timestamp until the target accepted it.",
			Buckets: []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300, 900, 3600, 4 * 3600, 24 * 3600},
		}),
		inFlight: create.NewGauge(prometheus.GaugeOpts{Name: "reseek_requests_in_flight", Help: "Requests that the target has yet to answer."}),
	}
	for result, name := range outcomeNames {
		s.outcomes[result] = attempts.WithLabelValues(name)
	}
	for class, name := range classNames {
		s.answers[class] = answers.WithLabelValues(name)
	}
	return func(target sink.Sink) sink.Sink {
		measured := *s
		measured.target = target
		return &measured
	}
}

func (s *measuredSink) Takes() sink.Batches { return sink.BatchesOf(s.target) }

func (s *measuredSink) Deliver(ctx context.Context, batch []sink.Delivery) []sink.Outcome {
	s.inFlight.Inc()
	defer s.inFlight.Dec()
	began := time.Now()
	outcomes := s.target.Deliver(ctx, batch)
	took := time.Since(began)
	s.duration.Observe(took.Seconds())
	s.batchSize.Observe(float64(len(batch)))
	answered := dlq.TimeOf(began.Add(took))
	for i := range min(len(outcomes), len(batch)) {
		outcome := &outcomes[i]
		if outcome.Status != 0 {
			s.answers[classOf(outcome.Status)].Inc()
		}
		// A record may have no timestamp, or one from a clock that is ahead. A reopened record is left out, since it has waited for an operator.
		if stamped := batch[i].Record.Timestamp; outcome.Result == sink.Delivered && stamped > 0 && !batch[i].Reopened {
			s.latency.Observe(max(float64(answered-stamped)/1000, 0))
		}
		if outcome.Status == 0 && outcome.Result != sink.Delivered && ctx.Err() != nil {
			s.cancelled.Inc() // by a stop or a rebalance, which says nothing of the target
		} else {
			s.outcomes[outcome.Result].Inc()
		}
	}
	return outcomes
}

func classOf(status int) int {
	if class := status / 100; class > 0 && class < len(classNames) {
		return class
	}
	return 0
}
