// Package metrics describes a process's connectors to Prometheus.
//
// A label is a connector's name or one of a fixed set of words. None is a topic,
// partition or broker, since one pattern can match thousands of partitions. One
// metric names destinations, and no more than ten.
package metrics

import (
	"log/slog"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const maxScrapes = 8

// Registry holds the metrics of a process.
type Registry struct{ all *prometheus.Registry }

// New returns a registry with the metrics of the process itself.
func New(version string) *Registry {
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "reseek_build_info", Help: "Always 1; the label gives the version.", ConstLabels: prometheus.Labels{"version": version},
	})
	build.Set(1)
	r := &Registry{all: prometheus.NewRegistry()}
	r.all.MustRegister(build, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return r
}

// Handler serves the metrics.
func (r *Registry) Handler(log *slog.Logger) http.Handler {
	return promhttp.HandlerFor(r.all, promhttp.HandlerOpts{
		MaxRequestsInFlight: maxScrapes,
		ErrorHandling:       promhttp.ContinueOnError,
		ErrorLog:            slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	})
}

// Registerer takes further metrics.
func (r *Registry) Registerer() prometheus.Registerer { return r.all }

// Connector makes the metrics of one connector. Call each of its methods once, unless it says otherwise.
type Connector struct{ registry *collectorSet }

// Connector returns the maker of metrics that are labelled with name.
func (r *Registry) Connector(name string) Connector { return ForConnector(r.all, name) }

// ForConnector is [Registry.Connector] for any registry.
func ForConnector(registry prometheus.Registerer, name string) Connector {
	return Connector{&collectorSet{Registerer: prometheus.WrapRegistererWith(prometheus.Labels{"connector": name}, registry)}}
}

// Remove takes all of the connector's metrics out of the registry.
func (c Connector) Remove() { c.registry.removeAll() }

// collectorSet remembers what it has registered.
type collectorSet struct {
	prometheus.Registerer
	collectors []prometheus.Collector
}

// MustRegister replaces any equal collector that an earlier run of the connector left in the registry.
func (s *collectorSet) MustRegister(collectors ...prometheus.Collector) {
	for _, c := range collectors {
		s.Unregister(c)
	}
	s.Registerer.MustRegister(collectors...)
	s.collectors = append(s.collectors, collectors...)
}

func (s *collectorSet) removeAll() {
	for _, c := range s.collectors {
		s.Unregister(c)
	}
	s.collectors = nil
}
