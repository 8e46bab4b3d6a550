package operate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"reseek/config"
	"reseek/dlq"
)

// DestinationState is how a destination is faring. No state means "healthy", since Kafka holds no trace of a delivery.
type DestinationState string

// The states that follow from the reference topic's records. The others, such as down, are reported by the owners.
const (
	DestinationFailing DestinationState = "failing" // some of its records are being retried, or are held
	DestinationPaused  DestinationState = "paused"
	DestinationWaiting DestinationState = "waiting" // it has references or backlogs, and none has failed
	DestinationIdle    DestinationState = "idle"    // it has neither
)

func (s DestinationState) String() string { return string(s) }

// DestinationStates has the worst first.
var DestinationStates = []DestinationState{
	DestinationState(dlq.DestinationHostDown), DestinationState(dlq.DestinationDown), DestinationState(dlq.DestinationUnknown),
	DestinationFailing, DestinationState(dlq.DestinationThrottled), DestinationState(dlq.DestinationSlow),
	DestinationPaused, DestinationWaiting, DestinationIdle,
}

// compareStates puts the worse state first. A state that this release does not know counts as the worst.
func compareStates(a, b DestinationState) int {
	return cmp.Compare(slices.Index(DestinationStates, a), slices.Index(DestinationStates, b))
}

// Destination sums up one destination, across all partitions and instances.
type Destination struct {
	Name     string           `json:"name"`
	State    DestinationState `json:"state"`
	Since    dlq.Time         `json:"since,omitzero"` // when it came into that state
	PausedBy string           `json:"paused_by,omitzero"`
	Cause    string           `json:"cause,omitzero"` // of its last failure, as its owner reports it

	// The target's answer to the reference that most recently began to fail or, if none has failed, to the newest dead letter.
	Status int16  `json:"status,omitzero"`
	Error  string `json:"error,omitzero"`

	References  map[dlq.State]int `json:"references"`
	Backlogs    int               `json:"backlogs"`
	DeadLetters int               `json:"dead_letters"`    // unresolved
	Oldest      dlq.Time          `json:"oldest,omitzero"` // when the first of its references and backlogs began to wait
	InTable     *bool             `json:"in_table,omitzero"`
	Warning     string            `json:"warning,omitzero"`

	open        int // references
	firstFailed dlq.Time
	lastFailed  dlq.Time
}

// DestinationList is the destinations that anything is known of, the worst first.
type DestinationList struct {
	Items []Destination
	// Warnings say what the list may lack.
	Warnings []string
}

// DestinationFilter picks destinations. Each field that is set must match.
type DestinationFilter struct {
	Names  []string
	Search string // part of the name, in any case
	States []DestinationState
}

// ParseDestinationStates reads the values of the filter that has this name.
func ParseDestinationStates(name string, texts []string) ([]DestinationState, error) {
	return parseNames(name, texts, DestinationStates)
}

// Picks reports whether d matches.
func (f *DestinationFilter) Picks(d *Destination) bool {
	return allows(f.Names, d.Name) && allows(f.States, d.State) && strings.Contains(strings.ToLower(d.Name), strings.ToLower(f.Search))
}

// Destinations lists the connector's destinations. The caller counts the dead letters, since that reads their whole topic, or passes nil.
func (o *Operator) Destinations(ctx context.Context, letters *DeadLetterCounts) (DestinationList, error) {
	if err := RequireDestinations(o.settings); err != nil {
		return DestinationList{}, err
	}
	s, err := o.readReferences(ctx)
	if err != nil {
		return DestinationList{}, err
	}
	running, err := o.isRunning(ctx)
	if err != nil {
		return DestinationList{}, err
	}
	sources, err := o.sources(ctx)
	if err != nil {
		return DestinationList{}, err
	}
	in := destinationInputs{snapshot: s, letters: letters, running: running, table: o.settings.Destinations.Table()}
	in.unknownWaits = o.settings.Destinations.OnUnknown == config.UnknownWait
	if running {
		in.reported = s.mergeReports(func(p dlq.Partition) bool {
			return slices.ContainsFunc(sources, func(t dlq.Topic) bool { return t.Name == p.Topic })
		})
	}
	return in.list(), nil
}

// destinationInputs is what the destinations' states follow from.
type destinationInputs struct {
	snapshot     *referenceSnapshot
	letters      *DeadLetterCounts // may be nil
	table        *config.Table     // nil if there is none
	unknownWaits bool
	running      bool
	reported     reports // empty unless an instance is running
}

func (in *destinationInputs) list() DestinationList {
	all := in.count()
	list := DestinationList{Items: make([]Destination, 0, len(all)), Warnings: in.warnings()}
	for _, d := range all {
		in.setState(d)
		list.Items = append(list.Items, *d)
	}
	slices.SortFunc(list.Items, func(a, b Destination) int {
		return cmp.Or(compareStates(a.State, b.State), cmp.Compare(b.Backlogs, a.Backlogs), cmp.Compare(b.open, a.open),
			cmp.Compare(b.DeadLetters, a.DeadLetters), cmp.Compare(a.Name, b.Name))
	})
	return list
}

// count returns every destination that is named anywhere, with what waits for it.
func (in *destinationInputs) count() map[string]*Destination {
	all := map[string]*Destination{}
	entry := func(name string) *Destination {
		if all[name] == nil {
			all[name] = &Destination{Name: name, References: map[dlq.State]int{dlq.Retrying: 0, dlq.Waiting: 0, dlq.Held: 0}}
		}
		return all[name]
	}
	if in.table != nil {
		for _, name := range in.table.Names() {
			entry(name).InTable = new(true)
		}
	}
	if in.letters != nil {
		for name, letters := range in.letters.byName {
			d := entry(name)
			d.DeadLetters, d.Status, d.Error = letters.count, letters.status, letters.text
		}
	}
	for r := range in.snapshot.allCandidates(&Filter{}) {
		entry(r.Destination).addReference(r)
	}
	for _, b := range in.snapshot.pickBacklogs(&Filter{}) {
		d := entry(b.Destination)
		d.Backlogs++
		d.Oldest = earlier(d.Oldest, b.Opened)
	}
	for name := range in.snapshot.pausedDestinations {
		entry(name)
	}
	for name := range in.reported.worst {
		entry(name)
	}
	delete(all, "") // the records that name no destination, or whose references cannot be read
	return all
}

func (d *Destination) addReference(r Reference) {
	d.open++
	d.References[r.State]++
	d.Oldest = earlier(d.Oldest, r.Since())
	d.firstFailed = earlier(d.firstFailed, r.FirstFailed)
	if (r.Status != 0 || r.Error != "") && r.Since() >= d.lastFailed {
		d.lastFailed, d.Status, d.Error = r.Since(), r.Status, r.Error
	}
}

func (in *destinationInputs) setState(d *Destination) {
	if in.table != nil && d.InTable == nil {
		d.InTable = new(false)
	}
	waits := d.open > 0 || d.Backlogs > 0
	pause := in.snapshot.pausedDestinations[d.Name]
	condition, reported := in.reported.worst[d.Name]
	d.Cause = condition.Cause
	switch {
	case pause != nil:
		d.State, d.Since, d.PausedBy = DestinationPaused, pause.At, pause.By
	case reported:
		d.State, d.Since = DestinationState(condition.State), condition.Since
	// Running instances go by their own copy of the table, which may be newer than this one.
	case waits && !in.running && in.unknownWaits && d.InTable != nil && !*d.InTable:
		d.State = DestinationState(dlq.DestinationUnknown)
	case d.References[dlq.Retrying] > 0 || d.References[dlq.Held] > 0:
		d.State, d.Since = DestinationFailing, cmp.Or(d.firstFailed, d.Oldest)
	case waits:
		d.State, d.Since = DestinationWaiting, d.Oldest
	default:
		d.State = DestinationIdle
	}
	if pause != nil && !waits && !reported && d.DeadLetters == 0 && (d.InTable == nil || !*d.InTable) {
		d.Warning = unknownNameWarning
	}
}

const unknownNameWarning = "nothing waits under this name, and no table has it; check its spelling"

func (in *destinationInputs) warnings() (warnings []string) {
	if !in.running {
		warnings = append(warnings, "no instance is running, so nothing is sent, and nobody reports which destinations are down, throttled or slow")
	}
	if in.snapshot.pause != nil {
		warnings = append(warnings, "the whole connector is paused, so nothing is sent to any destination")
	}
	if in.reported.incomplete {
		warnings = append(warnings, "more destinations are in trouble than their owners can report, so some are listed as waiting or failing")
	}
	if in.letters != nil && in.letters.incomplete {
		warnings = append(warnings, "the dead letters name too many destinations to count them all")
	}
	if problem := in.snapshot.describeUnreadableBacklog(); problem != "" {
		warnings = append(warnings, problem)
	}
	return warnings
}
