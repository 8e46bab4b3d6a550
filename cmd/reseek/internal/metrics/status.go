package metrics

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"reseek/cmd/reseek/internal/supervisor"
	"reseek/connector"
	"reseek/connector/sink"
	"reseek/dlq"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	state         = describe("reseek_connector_state", "1 for the connector's state on this instance, and 0 for the others.", "state")
	stalled       = describe("reseek_stalled", "1 while this kind of call to Kafka has not succeeded for 10 seconds or more.", "operation")
	targetDown    = describe("reseek_target_down", "1 while this instance takes the target to be down.")
	failing       = describe("reseek_failing", "1 while records are failing on this instance and none is being delivered.")
	lastDelivery  = describe("reseek_last_delivery_timestamp_seconds", "When the target last accepted a record of an owned partition.")
	partitions    = describe("reseek_partitions", "Source partitions that this instance owns, by condition.", "condition")
	events        = describe("reseek_record_events_total", "What became of records that were not simply delivered.", "event")
	deadLetters   = describe("reseek_dead_letters_total", "Dead letters written, by reason.", "reason")
	lag           = describe("reseek_lag_records", "Offsets between the commit and the end of the log, over the owned partitions.")
	unfinished    = describe("reseek_unfinished_records", "At most this many records of the owned partitions are unfinished: lag, references and backlogs.")
	maxLag        = describe("reseek_max_partition_lag_records", "The lag of the owned partition that is furthest behind.")
	references    = describe("reseek_references", "Open references, by state.", "state")
	oldestAge     = describe("reseek_oldest_reference_age_seconds", "Time since the oldest open reference was opened, or 0.")
	headroom      = describe("reseek_retention_headroom_seconds", "Time before retention may remove an unfinished record that has no copy.")
	waiting       = describe("reseek_waiting_seconds_total", "Time in which no further request could start, by reason.", "reason")
	inFlightLimit = describe("reseek_requests_in_flight_limit", "Requests that may be in flight at present.")
	pace          = describe("reseek_pace_requests_per_second", "Requests that may start each second at present; +Inf if there is no bound.")
	scopesDown    = describe("reseek_scopes_down", "Schemas and target topics that some records wait for.", "kind")
)

// Watch reports, at each scrape, what status returns.
func (c Connector) Watch(status func() supervisor.Status) {
	c.registry.MustRegister(statusCollector(status))
}

type statusCollector func() supervisor.Status

func (statusCollector) Describe(to chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{
		state, stalled, targetDown, failing, lastDelivery, partitions, events, deadLetters, lag, unfinished, maxLag, references, oldestAge, headroom,
		waiting, inFlightLimit, pace, scopesDown,
		destinations, hostsDown, worstDestinations, backlogs, backlogOffsets, backlogAge, backlogEvents,
	} {
		to <- d
	}
}

// Collect gives every value of each label, since rate() misses the first step of a new series.
func (w statusCollector) Collect(to chan<- prometheus.Metric) {
	status := w()
	out := samples(to)
	for _, s := range []supervisor.State{
		supervisor.Starting, supervisor.Running, supervisor.Stalled, supervisor.Paused, supervisor.Restarting, supervisor.Failed,
	} {
		out.flag(state, s == status.State, string(s))
	}
	for _, operation := range []string{"produce", "fetch", "heartbeat"} {
		out.flag(stalled, slices.ContainsFunc(status.Stalls, func(s connector.Stall) bool { return s.Operation == operation }), operation)
	}
	out.flag(targetDown, status.Snapshot.TargetDown)
	out.totals(status.Snapshot.Totals)
	out.sending(&status.Snapshot)
	out.partitions(status.Snapshot.Partitions, time.Now())
	out.destinations(&status.Snapshot.Destinations)
	out.backlogs(status.Snapshot.Partitions, time.Now())
	out.backlogTotals(status.Snapshot.Totals.Backlogs)
}

type samples chan<- prometheus.Metric

func (s samples) gauge(d *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, value, labels...)
}

func (s samples) flag(d *prometheus.Desc, set bool, labels ...string) {
	value := 0.0
	if set {
		value = 1
	}
	s.gauge(d, value, labels...)
}

func (s samples) totals(t connector.Totals) {
	for event, n := range map[string]int64{
		"recovered": t.Recovered, "held": t.Held, "discarded": t.Discarded, "superseded": t.Superseded, "copied": t.Copied,
	} {
		s <- prometheus.MustNewConstMetric(events, prometheus.CounterValue, float64(n), event)
	}
	for reason := dlq.Rejected; reason <= dlq.Lost; reason++ {
		s <- prometheus.MustNewConstMetric(deadLetters, prometheus.CounterValue, float64(t.DeadLetters[reason]), reason.String())
	}
	for reason, waited := range t.Waited {
		s <- prometheus.MustNewConstMetric(waiting, prometheus.CounterValue, waited.Seconds(), reason)
	}
}

func (s samples) sending(snapshot *connector.Snapshot) {
	s.gauge(scopesDown, float64(snapshot.ScopesDown[sink.SchemaScope]), "schema")
	s.gauge(scopesDown, float64(snapshot.ScopesDown[sink.TopicScope]), "topic")
	if len(snapshot.Partitions) == 0 {
		return // this instance sends nothing, so its limits must not add to the connector's
	}
	s.gauge(inFlightLimit, float64(snapshot.InFlightLimit))
	s.gauge(pace, cmp.Or(snapshot.Pace, math.Inf(1)))
}

func (s samples) partitions(owned []connector.PartitionSnapshot, now time.Time) {
	var (
		conditions   = map[dlq.RunState]int{dlq.Running: 0, dlq.Failing: 0, dlq.Paused: 0, dlq.TargetDown: 0, dlq.AtCap: 0, dlq.Blocked: 0}
		open         = map[dlq.State]int{dlq.Waiting: 0, dlq.Retrying: 0, dlq.Held: 0, dlq.Unreadable: 0}
		total, worst int64
		passed       int64 // unfinished records that the commit has passed, or may
		age          time.Duration
		expires      time.Time
		delivered    time.Time
	)
	for _, p := range owned {
		conditions[p.Condition.State]++
		for state, n := range p.References {
			open[state] += n
			passed += int64(n)
		}
		passed += p.BacklogOffsets
		total += p.Lag
		worst = max(worst, p.Lag)
		if p.Delivered.After(delivered) {
			delivered = p.Delivered
		}
		if !p.Oldest.IsZero() {
			age = max(age, now.Sub(p.Oldest))
		}
		if !p.Expires.IsZero() && (expires.IsZero() || p.Expires.Before(expires)) {
			expires = p.Expires
		}
	}
	for condition, n := range conditions {
		s.gauge(partitions, float64(n), cmp.Or(string(condition), "running"))
	}
	s.flag(failing, conditions[dlq.Failing] > 0)
	if len(owned) == 0 {
		return // a lag of 0 would make a failed connector look caught up
	}
	s.gauge(lag, float64(total))
	s.gauge(unfinished, float64(total+passed))
	s.gauge(maxLag, float64(worst))
	for state, n := range open {
		s.gauge(references, float64(n), state.String())
	}
	s.gauge(oldestAge, age.Seconds())
	if !delivered.IsZero() {
		s.gauge(lastDelivery, float64(delivered.UnixMilli())/1000)
	}
	if !expires.IsZero() {
		s.gauge(headroom, expires.Sub(now).Seconds())
	}
}
