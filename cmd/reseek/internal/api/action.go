package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"reseek/cmd/reseek/internal/operate"
	"reseek/dlq"
)

const (
	confirmWithin = 10 * time.Minute // after this, a count is too old to act on
	ownerWait     = time.Minute      // longer than the default session timeout
	defaultRate   = 200
	maxRate       = 10_000
)

var actions = map[listName][]dlq.Action{
	referenceList:  {dlq.Retry, dlq.Hold, dlq.Edit, dlq.Discard},
	deadLetterList: {dlq.Redrive, dlq.Discard},
}

// action is a change that is asked for.
type action struct {
	Action  dlq.Action `json:"action"`
	List    listName   `json:"list"`
	Records []struct {
		ID      string          `json:"id"`
		Version operate.Version `json:"version"`
	} `json:"records"`
	Filter filterTerms `json:"filter"`
	All    bool        `json:"all"`
	Value  *jsonBytes  `json:"value"`
	Retry  bool        `json:"retry"`

	SkipOvertaken bool `json:"skip_overtaken"`

	filter operate.Filter
	value  []byte
}

func (a *API) parseAction(r *request) (*action, error) {
	act, err := decode[action](r)
	if err == nil {
		err = act.List.check()
	}
	switch {
	case err != nil:
		return nil, err
	case !slices.Contains(actions[act.List], act.Action):
		return nil, invalid("action is %q; for %s give one of %s", act.Action, act.List, actions[act.List])
	case act.Records != nil && len(act.Records) == 0, len(act.Records) == 0 && len(act.Filter) == 0 && !act.All:
		return nil, invalid("say which records: give records, a filter, or all")
	case len(act.Records) > maxIDs:
		return nil, invalid("records has more than %d items; use a filter", maxIDs)
	case act.Value != nil && !a.viewer().payloads:
		return nil, errPayloadsHidden("editing")
	case act.Value == nil && act.Action == dlq.Edit:
		return nil, invalid("an edit needs a value")
	case act.Value != nil && (act.Action != dlq.Edit && act.Action != dlq.Redrive || len(act.Records) != 1):
		return nil, invalid("a value goes with an edit or a redrive of one item in records")
	case act.Retry && act.Action != dlq.Edit:
		return nil, invalid("retry goes only with an edit")
	case act.SkipOvertaken && act.Action != dlq.Redrive:
		return nil, invalid("skip_overtaken goes only with a redrive")
	case len(act.Records) > 0 && act.Filter["id"] != "":
		return nil, invalid("give IDs in records or in the filter, not in both")
	}
	act.filter, err = a.parseFilter(r.connector, act.List, act.Filter)
	if err != nil {
		return nil, err
	}
	act.filter.Seen = map[dlq.ID][]operate.Version{}
	for _, record := range act.Records {
		id, err := dlq.ParseID(record.ID)
		if err != nil {
			return nil, invalid("%s", err)
		}
		act.filter.IDs[id] = true
		if record.Version != "" {
			act.filter.Seen[id] = append(act.filter.Seen[id], record.Version)
		}
	}
	if act.Value != nil {
		act.value, err = act.Value.bytes()
	}
	return &act, err
}

func (act *action) plan(ctx context.Context, o *operate.Operator) (*operate.Plan, error) {
	switch {
	case act.Action == dlq.Redrive:
		return o.PlanRedrive(ctx, act.filter, act.value, act.SkipOvertaken)
	case act.List == deadLetterList:
		return o.PlanDiscard(ctx, act.filter)
	case act.Action != dlq.Edit:
		return o.PlanReferences(ctx, act.Action, act.filter)
	}
	editing, err := o.FindRecordToEdit(ctx, act.filter)
	if refusal, ok := errors.AsType[operate.Refusal](err); ok {
		return o.PlanRefused(dlq.Edit, refusal), nil
	}
	if err != nil {
		return nil, err
	}
	return o.PlanEdit(ctx, editing, act.value, act.Retry)
}

// startAction starts a job that counts the records. Nothing changes until the job is confirmed.
func (a *API) startAction(r *request) error {
	act, err := a.parseAction(r)
	if err != nil {
		return err
	}
	c := r.connector
	return a.startJob(r, jobReport{Kind: actionJob, List: act.List, Action: act.Action}, func(ctx context.Context, j *job, o *operate.Operator) error {
		var plan *operate.Plan
		if err := a.runCounting(ctx, j, len(act.filter.IDs) == 0, func() (err error) {
			plan, err = act.plan(ctx, o)
			return err
		}); err != nil {
			return err
		}
		j.update(func(r *jobReport) {
			r.Outcome = a.viewer().actionResult(plan.ActionResult)
			r.Progress = operate.Progress{Total: int64(plan.Count)}
			if !plan.IsEmpty() {
				r.State = ready
			}
		})
		if plan.IsEmpty() {
			return nil
		}
		j.markAnswerable()
		expiry := time.AfterFunc(confirmWithin, func() { j.cancelIfUnconfirmed("the count was not confirmed in time") })
		defer expiry.Stop()
		options := operate.ApplyOptions{Wait: ownerWait, Progress: func(done, all int) {
			j.update(func(r *jobReport) { r.Progress = operate.Progress{Done: int64(done), Total: int64(all)} })
		}}
		select {
		case options.Rate = <-j.confirmed:
		case <-ctx.Done():
			return ctx.Err()
		}
		result, err := plan.Apply(ctx, options)
		c.summary.expire()
		c.letters.expire()
		j.update(func(r *jobReport) { r.Outcome = a.viewer().actionResult(result) })
		return err
	})
}

type confirmation struct {
	Rate *float64 `json:"rate"`
}

func (a *API) confirmJob(r *request) error {
	j, err := a.jobs.find(r.PathValue("job"))
	if err != nil {
		return err
	}
	var body confirmation
	if r.ContentLength != 0 {
		body, err = decode[confirmation](r)
		if err != nil {
			return err
		}
	}
	rate := float64(maxRate)
	if body.Rate != nil {
		rate = *body.Rate
	} else if j.currentReport().Action == dlq.Redrive {
		rate = defaultRate
	}
	if rate < 1 || rate > maxRate {
		return invalid("rate must be from 1 to %d records a second", maxRate)
	}
	j.update(func(r *jobReport) {
		switch {
		case r.State == ready:
			r.State = applying
			j.confirmed <- rate
		case r.Error != "":
			err = refuse(http.StatusConflict, "%s", r.Error)
		default:
			err = refuse(http.StatusConflict, "the job is %s, and only one that is %s can be confirmed", r.State, ready)
		}
	})
	if err != nil {
		return err
	}
	return answer(r, http.StatusAccepted, j.currentReport())
}
