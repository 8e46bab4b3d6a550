package operate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"reseek/dlq"
)

// maxNamed is how many destinations a summary names.
const maxNamed = 5

// reports is what the owners of all partitions say of the destinations in trouble.
type reports struct {
	worst      map[string]dlq.DestinationCondition // by name
	incomplete bool                                // an owner has left some out
}

// mergeReports merges the reports of the partitions that are still read. The reports are current only while instances are running.
func (s *referenceSnapshot) mergeReports(isRead func(dlq.Partition) bool) reports {
	merged := reports{worst: map[string]dlq.DestinationCondition{}}
	for source, report := range s.reports {
		if !isRead(source) {
			continue
		}
		merged.incomplete = merged.incomplete || report.More > 0
		for _, condition := range report.Destinations {
			other, known := merged.worst[condition.Name]
			if condition.State != "" && (!known || compareConditions(condition, other) < 0) {
				merged.worst[condition.Name] = condition
			}
		}
	}
	return merged
}

// compareConditions puts the worse state first, and of two that are alike the one that has lasted longer.
func compareConditions(a, b dlq.DestinationCondition) int {
	return cmp.Or(compareStates(DestinationState(a.State), DestinationState(b.State)),
		cmp.Compare(a.Since, b.Since), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Cause, b.Cause))
}

// DestinationSummary is what a connector's status says of its destinations.
type DestinationSummary struct {
	InTrouble   int                        `json:"in_trouble"`          // as their owners report, and not paused
	Incomplete  bool                       `json:"incomplete,omitzero"` // more are in trouble than the owners can report
	Worst       []dlq.DestinationCondition `json:"worst"`
	Paused      int                        `json:"paused"`
	PausedNames []string                   `json:"paused_names"` // the first few
}

func summarizeDestinations(s *referenceSnapshot, reported reports) *DestinationSummary {
	inTrouble := []dlq.DestinationCondition{}
	for name, condition := range reported.worst {
		if s.pausedDestinations[name] == nil {
			inTrouble = append(inTrouble, condition)
		}
	}
	slices.SortFunc(inTrouble, compareConditions)
	return &DestinationSummary{
		InTrouble: len(inTrouble), Incomplete: reported.incomplete, Worst: inTrouble[:min(len(inTrouble), maxNamed)],
		Paused: len(s.pausedDestinations), PausedNames: s.firstPausedNames(),
	}
}

func (s *referenceSnapshot) firstPausedNames() []string {
	names := slices.AppendSeq([]string{}, maps.Keys(s.pausedDestinations))
	slices.Sort(names)
	return names[:min(len(names), maxNamed)]
}

// reasons says in words which destinations are not being served.
func (d *DestinationSummary) reasons() (reasons []string) {
	if d.InTrouble > 0 {
		worst := d.Worst[0]
		reason := fmt.Sprintf("destination %q %s", worst.Name, describeState(worst.State))
		if d.InTrouble > 1 {
			reason = fmt.Sprintf("%d destinations are in trouble, and of those %q %s", d.InTrouble, worst.Name, describeState(worst.State))
		}
		reasons = append(reasons, reason)
	}
	switch {
	case d.Paused == 1:
		reasons = append(reasons, fmt.Sprintf("destination %q is paused", d.PausedNames[0]))
	case d.Paused > 1:
		reasons = append(reasons, fmt.Sprintf("%d destinations are paused", d.Paused))
	}
	return reasons
}

func describeState(state dlq.DestinationState) string {
	switch state {
	case dlq.DestinationHostDown:
		return "is on a host that is down"
	case dlq.DestinationUnknown:
		return "is not in the table"
	default:
		return "is " + strings.ReplaceAll(string(state), "_", " ")
	}
}
