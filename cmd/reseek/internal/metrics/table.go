package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"reseek/config"
)

// Table measures how a connector's table of destinations follows its file.
type Table struct {
	stale, loadedAt prometheus.Gauge
	refusals        prometheus.Counter
	registry        *collectorSet
}

// Table returns the metrics of a table that has just been loaded. Remove them before calling Table again.
func (c Connector) Table(destinations *config.Destinations) *Table {
	registry := &collectorSet{Registerer: c.registry.Registerer}
	create := promauto.With(registry)
	create.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "reseek_destination_table_rows", Help: "Rows of the table of destinations that is in use.",
	}, func() float64 { return float64(destinations.Table().Len()) })
	t := &Table{
		registry: registry,
		stale: create.NewGauge(prometheus.GaugeOpts{
			Name: "reseek_destination_table_stale", Help: "1 while the table's file is refused, and the last good table is in use.",
		}),
		loadedAt: create.NewGauge(prometheus.GaugeOpts{
			Name: "reseek_destination_table_loaded_timestamp_seconds", Help: "When the table that is in use was loaded.",
		}),
		refusals: create.NewCounter(prometheus.CounterOpts{
			Name: "reseek_destination_table_errors_total", Help: "Edits of the table, or of a file that a row names, that were refused.",
		}),
	}
	t.loadedAt.SetToCurrentTime()
	return t
}

// Remove takes the metrics out of the registry.
func (t *Table) Remove() { t.registry.removeAll() }

// Observe counts what a reload found.
func (t *Table) Observe(news config.TableNews) {
	switch {
	case news.Loaded:
		t.stale.Set(0)
		t.loadedAt.SetToCurrentTime()
	case news.Refused != nil:
		t.stale.Set(1)
		t.refusals.Inc()
	}
	for _, secret := range news.Secrets {
		if secret.Err != nil {
			t.refusals.Inc()
		}
	}
}
