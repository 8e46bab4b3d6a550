package metrics

import (
	"cmp"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"reseek/connector"
	"reseek/dlq"
)

var (
	destinations      = describe("reseek_destinations", "Destinations with unfinished records on this instance, by state.", "state")
	hostsDown         = describe("reseek_hosts_down", "Hosts of destinations that this instance takes to be down.")
	worstDestinations = describe("reseek_worst_destination_references", "Open references of each of the ten destinations in most trouble.",
		"destination", "state")
	backlogs       = describe("reseek_backlogs", "Open backlogs, over the owned partitions.")
	backlogOffsets = describe("reseek_max_backlog_offsets", "Offsets between the reader and the start of the backlog that is furthest behind, or 0.")
	backlogAge     = describe("reseek_oldest_backlog_age_seconds", "Time since the oldest open backlog was opened, or 0.")
	backlogEvents  = describe("reseek_backlog_events_total", "What has happened to backlogs.", "event")
)

func (s samples) destinations(snapshot *connector.DestinationsSnapshot) {
	for _, state := range []dlq.DestinationState{
		"", dlq.DestinationDown, dlq.DestinationHostDown, dlq.DestinationUnknown, dlq.DestinationThrottled, dlq.DestinationSlow,
	} {
		s.gauge(destinations, float64(snapshot.States[state]), cmp.Or(string(state), "ok"))
	}
	s.gauge(destinations, float64(snapshot.Paused), "paused")
	s.gauge(hostsDown, float64(snapshot.HostsDown))
	for _, d := range snapshot.Worst {
		name := strings.ToValidUTF8(d.Name, "\uFFFD") // a reference that was written by hand can hold any bytes
		s.gauge(worstDestinations, float64(d.References), name, string(d.State))
	}
}

func (s samples) backlogTotals(t connector.BacklogTotals) {
	for event, n := range map[string]int64{"opened": t.Opened, "ended": t.Ended, "discarded": t.Discarded, "at_risk": t.AtRisk} {
		s <- prometheus.MustNewConstMetric(backlogEvents, prometheus.CounterValue, float64(n), event)
	}
}

func (s samples) backlogs(owned []connector.PartitionSnapshot, now time.Time) {
	if len(owned) == 0 {
		return // as with the lag, zeros would make a failed connector look caught up
	}
	var (
		open    int
		offsets int64
		age     time.Duration
	)
	for _, p := range owned {
		open += p.Backlogs
		offsets = max(offsets, p.BacklogOffsets)
		if !p.OldestBacklog.IsZero() {
			age = max(age, now.Sub(p.OldestBacklog))
		}
	}
	s.gauge(backlogs, float64(open))
	s.gauge(backlogOffsets, float64(offsets))
	s.gauge(backlogAge, age.Seconds())
}
