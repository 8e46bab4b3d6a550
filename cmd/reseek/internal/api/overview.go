package api

import (
	"context"
	"net/http"
	"sync"

	"reseek/cmd/reseek/internal/fleet"
	"reseek/cmd/reseek/internal/operate"
	"reseek/cmd/reseek/internal/supervisor"
	"reseek/dlq"
)

const commonestCauses = 5

type (
	session struct {
		Version    string              `json:"version"`
		Instance   string              `json:"instance"`
		ReadOnly   bool                `json:"read_only"`
		Payloads   bool                `json:"payloads"`
		Connectors []connectorFeatures `json:"connectors"`
	}
	connectorFeatures struct {
		Name               string   `json:"name"`
		Topics             []string `json:"topics"`
		Copies             bool     `json:"copies"`
		DeadLetterPayloads bool     `json:"dead_letter_payloads"`
		Mapped             bool     `json:"mapped"`
		Destinations       bool     `json:"destinations,omitzero"`
		Outcomes           bool     `json:"outcomes,omitzero"`
	}
)

func (a *API) session(r *request) error {
	s := session{Version: a.opts.Version, Instance: a.opts.Instance, ReadOnly: r.caller.ReadOnly, Payloads: a.viewer().payloads}
	for _, c := range a.connectors() {
		settings := c.Settings()
		s.Connectors = append(s.Connectors, connectorFeatures{
			Name: settings.Name, Topics: settings.Topics, Mapped: settings.Mapping.HasExpressions(),
			Destinations: settings.Destinations.By != "", Outcomes: settings.Outcomes.Enabled,
			Copies: !settings.Storage.NoCopies, DeadLetterPayloads: !settings.Storage.NoDeadLetterPayloads,
		})
	}
	return answer(r, http.StatusOK, s)
}

type (
	overview struct {
		Name        string           `json:"name"`
		All         *summary         `json:"all_instances,omitzero"`
		DeadLetters *deadLetterTally `json:"dead_letters,omitzero"`
		Here        instance         `json:"this_instance"`
		Error       string           `json:"error,omitzero"`
	}
	summary struct {
		Stale      bool               `json:"stale,omitzero"`
		AsOf       dlq.Time           `json:"as_of"`
		State      operate.State      `json:"state"`
		Reason     string             `json:"reason,omitzero"`
		Since      dlq.Time           `json:"since,omitzero"`
		Warning    string             `json:"warning,omitzero"`
		Instances  int                `json:"instances"`
		Partitions int                `json:"partitions"`
		Lag        int64              `json:"lag"`
		Expires    dlq.Time           `json:"expires,omitzero"`
		References map[dlq.State]int  `json:"references,omitzero"`
		Oldest     dlq.Time           `json:"oldest,omitzero"`
		Underway   []operate.Underway `json:"underway,omitzero"`
		Commands   int                `json:"commands_waiting"`
		Causes     []operate.Cause    `json:"causes,omitzero"`

		LastDelivery  dlq.Time                    `json:"last_delivery,omitzero"`
		Backlogs      int                         `json:"backlogs,omitzero"`
		OldestBacklog dlq.Time                    `json:"oldest_backlog,omitzero"`
		Destinations  *operate.DestinationSummary `json:"destinations,omitzero"`
		StaleConfigs  []operate.StaleConfig       `json:"stale_configs,omitzero"`
	}
	deadLetterTally struct {
		AsOf   dlq.Time        `json:"as_of"`
		Count  int             `json:"count"`
		Causes []operate.Cause `json:"causes"`

		byDestination *operate.DeadLetterCounts
	}
	instance struct {
		State       supervisor.State `json:"state"`
		Failure     string           `json:"failure,omitzero"`
		Partitions  int              `json:"partitions"`
		StepSeconds float64          `json:"step_seconds"`
		Delivered   []int64          `json:"delivered"`
		Failed      []int64          `json:"failed"`
	}
)

func (a *API) overviews(r *request) error {
	state := a.configState() // first, so that it is never newer than the connectors
	connectors := a.connectors()
	all := make([]overview, len(connectors))
	var asking sync.WaitGroup // at once, since each waits a while when Kafka is away
	for i, c := range connectors {
		asking.Go(func() { all[i] = a.overviewOf(r.Context(), c) })
	}
	asking.Wait()
	return answer(r, http.StatusOK, struct {
		Items  []overview   `json:"items"`
		Config *fleet.State `json:"config,omitzero"`
	}{all, state})
}

func (a *API) overview(r *request) error {
	return answer(r, http.StatusOK, a.overviewOf(r.Context(), r.connector))
}

func (a *API) overviewOf(ctx context.Context, c *connector) overview {
	shown := overview{Name: c.Settings().Name, Here: instanceOf(c)}
	status := c.summary.get(ctx, a, func(ctx context.Context) (operate.Status, error) {
		o := a.newOperator(c, "")
		defer o.Close()
		return o.Summary(ctx)
	})
	shown.Error = status.err
	if shown.Error == "" && status.overdue {
		shown.Error = "reading the state from Kafka is taking too long; check that the brokers are up"
	}
	if status.value == nil {
		return shown
	}
	s := status.value
	shown.All = &summary{
		AsOf: status.asOf, State: s.State, Reason: s.Reason, Since: s.Since, Warning: s.Warning,
		Instances: len(s.Instances), Partitions: s.Partitions, Lag: s.Lag, Expires: s.Expires, LastDelivery: s.LastDelivery,
	}
	shown.All.StaleConfigs = s.StaleConfigs
	shown.All.Stale = shown.Error != ""
	if s.Failures == nil {
		return shown
	}
	shown.All.References = s.References
	shown.All.Oldest = s.Oldest
	shown.All.Commands = s.Commands
	shown.All.Causes = a.viewer().causes(s.Errors)
	shown.All.Underway = s.Underway
	shown.All.Backlogs, shown.All.OldestBacklog = s.Backlogs, s.OldestBacklog
	shown.All.Destinations = s.Destinations
	letters := a.cachedDeadLetterTally(ctx, c)
	if letters.value != nil {
		shown.DeadLetters = &deadLetterTally{AsOf: letters.asOf, Count: letters.value.Count, Causes: letters.value.Causes}
	}
	if shown.Error == "" {
		shown.Error = letters.err
	}
	return shown
}

// cachedDeadLetterTally returns the latest count of the dead letters, and starts another if that is due.
func (a *API) cachedDeadLetterTally(ctx context.Context, c *connector) cachedResult[deadLetterTally] {
	return c.letters.get(ctx, a, func(ctx context.Context) (deadLetterTally, error) { return a.tallyDeadLetters(ctx, c) })
}

func (a *API) tallyDeadLetters(ctx context.Context, c *connector) (deadLetterTally, error) {
	if err := a.scans.acquire(ctx); err != nil {
		return deadLetterTally{}, err
	}
	defer a.scans.release()
	o := a.newOperator(c, "")
	defer o.Close()
	tally := deadLetterTally{byDestination: &operate.DeadLetterCounts{}}
	var causes operate.Causes
	_, err := o.DeadLetters(ctx, operate.Filter{}, false, func(l operate.DeadLetter) error {
		tally.Count++
		tally.byDestination.Add(l)
		causes.AddDeadLetter(l)
		return nil
	})
	shown := a.viewer().causes(causes.Sorted())
	tally.Causes = shown[:min(len(shown), commonestCauses)]
	return tally, err
}

func instanceOf(c *connector) instance {
	status := c.Status()
	in := instance{
		State: status.State, Partitions: len(status.Snapshot.Partitions),
		StepSeconds: supervisor.HistoryStep.Seconds(), Delivered: []int64{}, Failed: []int64{},
	}
	if status.Failure != nil {
		in.Failure = status.Failure.Error()
	}
	for _, step := range c.History() {
		in.Delivered = append(in.Delivered, step.Delivered)
		in.Failed = append(in.Failed, step.Failed)
	}
	return in
}
