package api

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"reseek/cmd/reseek/internal/operate"
	"reseek/cmd/reseek/internal/supervisor"
	"reseek/dlq"
)

const commonestCauses = 5

type (
	session struct {
		Version    string       `json:"version"`
		Instance   string       `json:"instance"`
		ReadOnly   bool         `json:"read_only"`
		Payloads   bool         `json:"payloads"`
		Connectors []capability `json:"connectors"`
	}
	capability struct {
		Name               string   `json:"name"`
		Topics             []string `json:"topics"`
		Copies             bool     `json:"copies"`
		DeadLetterPayloads bool     `json:"dead_letter_payloads"`
		Mapped             bool     `json:"mapped"`
	}
)

func (a *API) session(r *request) error {
	s := session{Version: a.opts.Version, Instance: a.opts.Instance, ReadOnly: r.caller.ReadOnly, Payloads: a.show().payloads}
	for _, c := range a.connectors {
		settings := c.Settings()
		s.Connectors = append(s.Connectors, capability{
			Name: settings.Name, Topics: settings.Topics, Mapped: settings.Mapping.HasExpressions(),
			Copies: !settings.Storage.NoCopies, DeadLetterPayloads: !settings.Storage.NoDeadLetterPayloads,
		})
	}
	return answer(r, http.StatusOK, s)
}

type (
	overview struct {
		Name        string       `json:"name"`
		All         *summary     `json:"all_instances,omitzero"`
		DeadLetters *letterTally `json:"dead_letters,omitzero"`
		Here        instance     `json:"this_instance"`
		Error       string       `json:"error,omitzero"`
	}
	summary struct {
		AsOf       dlq.Time          `json:"as_of"`
		State      operate.State     `json:"state"`
		Reason     string            `json:"reason,omitzero"`
		Since      dlq.Time          `json:"since,omitzero"`
		Warning    string            `json:"warning,omitzero"`
		Instances  int               `json:"instances"`
		Partitions int               `json:"partitions"`
		Lag        int64             `json:"lag"`
		Expires    dlq.Time          `json:"expires,omitzero"`
		References map[dlq.State]int `json:"references,omitzero"`
		Oldest     dlq.Time          `json:"oldest,omitzero"`
		Commands   int               `json:"commands_waiting"`
		Causes     []operate.Cause   `json:"causes,omitzero"`
	}
	letterTally struct {
		AsOf   dlq.Time        `json:"as_of"`
		Count  int             `json:"count"`
		Causes []operate.Cause `json:"causes"`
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
	all := make([]overview, len(a.connectors))
	var asking sync.WaitGroup // at once, since each waits a while when Kafka is away
	for i, c := range a.connectors {
		asking.Go(func() { all[i] = a.overviewOf(r.Context(), c) })
	}
	asking.Wait()
	return answer(r, http.StatusOK, struct {
		Items []overview `json:"items"`
	}{all})
}

func (a *API) overview(r *request) error {
	return answer(r, http.StatusOK, a.overviewOf(r.Context(), r.connector))
}

func (a *API) overviewOf(ctx context.Context, c *connector) overview {
	shown := overview{Name: c.Settings().Name, Here: instanceOf(c)}
	status := c.summary.get(ctx, a, func(ctx context.Context) (operate.Status, error) {
		o := a.operator(c, "")
		defer o.Close()
		return o.Summary(ctx)
	})
	if shown.Error = status.err; status.value == nil {
		return shown
	}
	s := status.value
	shown.All = &summary{
		AsOf: status.asOf, State: s.State, Reason: s.Reason, Since: s.Since, Warning: s.Warning,
		Instances: len(s.Instances), Partitions: s.Partitions, Lag: s.Lag, Expires: s.Expires,
	}
	if s.Failures == nil {
		return shown
	}
	shown.All.References, shown.All.Oldest, shown.All.Commands, shown.All.Causes = s.References, s.Oldest, s.Commands, a.show().causes(s.Errors)
	letters := c.letters.get(ctx, a, func(ctx context.Context) (letterTally, error) { return a.tallyLetters(ctx, c) })
	if letters.value != nil {
		shown.DeadLetters = &letterTally{AsOf: letters.asOf, Count: letters.value.Count, Causes: letters.value.Causes}
	}
	if shown.Error == "" {
		shown.Error = letters.err
	}
	return shown
}

func (a *API) tallyLetters(ctx context.Context, c *connector) (letterTally, error) {
	if err := a.scans.take(ctx); err != nil {
		return letterTally{}, err
	}
	defer a.scans.release()
	o := a.operator(c, "")
	defer o.Close()
	causes, count, err := a.group(ctx, o, deadLetterList, operate.Filter{}, false)
	return letterTally{Count: count, Causes: causes[:min(len(causes), commonestCauses)]}, err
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
		in.Delivered, in.Failed = append(in.Delivered, step.Delivered), append(in.Failed, step.Failed)
	}
	return in
}

// setPaused answers once the owners have confirmed, or else with how many have.
func (a *API) setPaused(paused bool) func(*request) error {
	const wait = 3 * time.Second
	return func(r *request) error {
		if err := slots(a.opts.Pausing).take(r.Context()); err != nil {
			return err
		}
		defer slots(a.opts.Pausing).release()
		o := a.operator(r.connector, r.caller.Name)
		defer o.Close()
		p, err := o.SetPaused(r.Context(), paused, wait)
		if r.connector.summary.expire(); err != nil && !errors.Is(err, operate.ErrUnanswered) {
			return err
		}
		return answer(r, http.StatusOK, p)
	}
}
