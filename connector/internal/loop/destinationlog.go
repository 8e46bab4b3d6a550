package loop

import (
	"cmp"
	"log/slog"
	"time"

	"reseek/connector/internal/logging"
	"reseek/dlq"
)

// destinationLog logs when a destination or a host goes down or is unknown, and when that ends.
// While any of it lasts there is one line a minute for all of them, since they may be thousands.
type destinationLog struct {
	destinations map[string]loggedTrouble
	hosts        map[string]dlq.Time // when each outage that was logged began
	remindAt     time.Time           // zero while nothing is wrong
}

type loggedTrouble struct {
	state dlq.DestinationState
	since dlq.Time
}

func (d *destinationLog) update(log *logging.Logger, s *survey, targetDown bool, now time.Time) {
	d.updateHosts(log, s, targetDown, now)
	d.updateDestinations(log, s, now)
	d.remind(log, &s.DestinationSummary, targetDown, now)
}

func (d *destinationLog) updateHosts(log *logging.Logger, s *survey, targetDown bool, now time.Time) {
	behind := map[string]int{}
	for i := range s.troubled {
		if s.troubled[i].State == dlq.DestinationHostDown {
			behind[s.troubled[i].Host]++
		}
	}
	current := make(map[string]dlq.Time, len(s.hosts))
	for host, outage := range s.hosts {
		since, logged := d.hosts[host]
		switch {
		case logged:
			current[host] = since
		case targetDown && len(s.hosts) == 1: // the line "target down" covers it
		default:
			current[host] = outage.Since
			log.Limited(slog.LevelError, "host down", hostAttr(host), slog.String("scope", scopeKindNames[outage.Scope]),
				slog.Int("destinations", behind[host]), slog.String("cause", outage.Cause), slog.Time("since", outage.Since.Std()))
		}
	}
	for host, since := range d.hosts {
		if _, lasts := current[host]; !lasts {
			log.Limited(slog.LevelInfo, "host cleared", hostAttr(host), afterAttr(since, now))
		}
	}
	d.hosts = current
}

func (d *destinationLog) updateDestinations(log *logging.Logger, s *survey, now time.Time) {
	current := make(map[string]loggedTrouble, len(d.destinations))
	for i := range s.troubled {
		t := &s.troubled[i]
		earlier, logged := d.destinations[t.Name]
		switch {
		case logged && (t.State == earlier.state || t.State == dlq.DestinationHostDown):
			current[t.Name] = earlier
		case t.State == dlq.DestinationDown:
			current[t.Name] = loggedTrouble{t.State, t.Since}
			log.Limited(slog.LevelError, "destination down",
				slog.String("destination", t.Name), slog.String("cause", t.Cause), slog.Time("since", t.Since.Std()))
		case t.State == dlq.DestinationUnknown:
			current[t.Name] = loggedTrouble{t.State, t.Since}
			log.Limited(slog.LevelError, "destination unknown", slog.String("destination", t.Name),
				slog.String("cause", "its records wait until destinations.file has a row for it"), slog.Time("since", t.Since.Std()))
		}
	}
	for name, earlier := range d.destinations {
		if _, lasts := current[name]; !lasts { // not "up": its records may have been discarded, or have moved
			log.Limited(slog.LevelInfo, "destination cleared",
				slog.String("destination", name), slog.String("was", string(earlier.state)), afterAttr(earlier.since, now))
		}
	}
	d.destinations = current
}

func (d *destinationLog) remind(log *logging.Logger, s *DestinationSummary, targetDown bool, now time.Time) {
	unknown := s.States[dlq.DestinationUnknown]
	switch {
	case targetDown || s.down()+unknown == 0: // the line "target down" has its own reminders
		d.remindAt = time.Time{}
	case d.remindAt.IsZero():
		d.remindAt = now.Add(logging.MaxGap)
	case !now.Before(d.remindAt):
		d.remindAt = now.Add(logging.MaxGap)
		log.Limited(slog.LevelError, "destinations still waiting", slog.Int("down", s.down()), slog.Int("unknown", unknown),
			slog.Int("hosts_down", s.HostsDown), slog.String("worst", s.Worst[0].Name))
	}
}

func hostAttr(host string) slog.Attr { return slog.String("host", cmp.Or(host, "default")) }

func afterAttr(since dlq.Time, now time.Time) slog.Attr {
	return slog.String("after", now.Sub(since.Std()).Round(time.Millisecond).String())
}
