package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Reloads measures how a process follows its config files.
type Reloads struct {
	stale, needRestart, loadedAt prometheus.Gauge
	applied, refused             prometheus.Counter
}

// NewReloads returns the metrics of a config that has just been loaded.
func NewReloads(registry prometheus.Registerer) *Reloads {
	create := promauto.With(registry)
	results := create.NewCounterVec(prometheus.CounterOpts{
		Name: "reseek_config_reloads_total", Help: "Reloads of the config, by result.",
	}, []string{"result"})
	r := &Reloads{
		applied: results.WithLabelValues("applied"), refused: results.WithLabelValues("refused"),
		stale: create.NewGauge(prometheus.GaugeOpts{
			Name: "reseek_config_stale", Help: "1 while the last reload was refused, and the last good config is in use.",
		}),
		needRestart: create.NewGauge(prometheus.GaugeOpts{
			Name: "reseek_config_settings_needing_restart", Help: "Settings that were changed in the config, and apply only after a restart.",
		}),
		loadedAt: create.NewGauge(prometheus.GaugeOpts{
			Name: "reseek_config_loaded_timestamp_seconds", Help: "When the config that is in use was loaded.",
		}),
	}
	r.loadedAt.SetToCurrentTime()
	return r
}

// Applied counts a reload that was taken.
func (r *Reloads) Applied(needRestart int) {
	r.stale.Set(0)
	r.needRestart.Set(float64(needRestart))
	r.loadedAt.SetToCurrentTime()
	r.applied.Inc()
}

// Refused counts a reload that was refused, and so changed nothing.
func (r *Reloads) Refused() {
	r.stale.Set(1)
	r.refused.Inc()
}
