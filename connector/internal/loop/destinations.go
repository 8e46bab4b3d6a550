package loop

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"reseek/connector/internal/dispatch"
	"reseek/connector/internal/health"
	"reseek/dlq"
)

const (
	surveyInterval = time.Second
	// A survey visits every destination, so with very many it comes less often, and takes at most 1/surveyShare of the loop's time.
	surveyShare = 50
	maxWorst    = 10
)

// DestinationSummary is how the destinations that have unfinished records were faring at the last survey.
// Its map and slice never change, so other goroutines may read them.
type DestinationSummary struct {
	States    map[dlq.DestinationState]int // of those that are not paused; the zero state counts the healthy
	Paused    int
	HostsDown int
	Worst     []dispatch.DestinationStatus // at most maxWorst of those in trouble, the worst first, without their Partitions
}

// survey is one look at the destinations. It leaves out any trouble that is younger than scopeGrace.
type survey struct {
	DestinationSummary
	troubled []dispatch.DestinationStatus // by severity and then age, an order that stays put while records come and go
	hosts    map[string]health.Outage
}

// destinationState is what the loop keeps between surveys.
type destinationState struct {
	nextSurvey time.Time
	summary    DestinationSummary
	log        destinationLog
	budget     reportBudget
}

// reportDestinations tells the metrics, the log and the reference topic how the destinations are faring.
func (l *Loop) reportDestinations(now time.Time) {
	state := &l.reports.destinations
	if now.Before(state.nextSurvey) {
		return
	}
	began := time.Now()
	var taken survey
	if l.opts.Settings.Destinations.By != "" {
		taken = newSurvey(l.dispatcher.Destinations(), l.dispatcher.HostsDown(), now)
	}
	_, targetDown := l.dispatcher.Outage()
	state.summary = taken.DestinationSummary
	state.log.update(l.opts.Log, &taken, targetDown, now)
	l.storeReports(taken.troubled, now)
	state.nextSurvey = now.Add(max(surveyInterval-reportInterval/2, surveyShare*time.Since(began)))
}

func newSurvey(all []dispatch.DestinationStatus, hostsDown map[string]health.Outage, now time.Time) survey {
	lasting := func(since dlq.Time) bool { return now.Sub(since.Std()) >= scopeGrace }
	s := survey{hosts: map[string]health.Outage{}}
	for host, outage := range hostsDown {
		if lasting(outage.Since) {
			s.hosts[host] = outage
		}
	}
	s.HostsDown = len(s.hosts)
	s.States = map[dlq.DestinationState]int{}
	for _, d := range all {
		if !lasting(d.Since) {
			d.State = ""
		}
		if d.Paused {
			s.Paused++
		} else {
			s.States[d.State]++
		}
		if d.State != "" {
			s.troubled = append(s.troubled, d)
		}
		if d.State != "" && !d.Paused {
			s.rankAmongWorst(d)
		}
	}
	slices.SortFunc(s.troubled, func(a, b dispatch.DestinationStatus) int {
		return cmp.Or(cmp.Compare(severity(b.State), severity(a.State)), cmp.Compare(a.Since, b.Since), strings.Compare(a.Name, b.Name))
	})
	return s
}

func (s *survey) rankAmongWorst(d dispatch.DestinationStatus) {
	rank, _ := slices.BinarySearchFunc(s.Worst, d, worseFirst)
	if rank == maxWorst {
		return
	}
	d.Partitions = nil // they belong to the loop
	s.Worst = slices.Insert(s.Worst, rank, d)
	s.Worst = s.Worst[:min(len(s.Worst), maxWorst)]
}

func worseFirst(a, b dispatch.DestinationStatus) int {
	return cmp.Or(cmp.Compare(severity(b.State), severity(a.State)),
		cmp.Compare(b.Backlogs, a.Backlogs), cmp.Compare(b.References, a.References), strings.Compare(a.Name, b.Name))
}

// severity puts a destination's own outage above its host's, so that the many behind one dead host do not hide it.
func severity(state dlq.DestinationState) int {
	switch state {
	case dlq.DestinationDown:
		return 5
	case dlq.DestinationHostDown:
		return 4
	case dlq.DestinationUnknown: // below an outage, since any record can name an unknown destination
		return 3
	case dlq.DestinationThrottled:
		return 2
	case dlq.DestinationSlow:
		return 1
	}
	return 0
}

// down counts the destinations that take no records, by their own fault or their host's.
func (s *DestinationSummary) down() int {
	return s.States[dlq.DestinationDown] + s.States[dlq.DestinationHostDown]
}
