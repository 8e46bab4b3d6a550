package api

import (
	"context"
	"time"

	"reseek/cmd/reseek/internal/operate"
)

// abandonScanAfter ends a scan whose page was closed. A browser may let a hidden page ask only once a minute.
const abandonScanAfter = 90 * time.Second

type groups struct {
	Count  int             `json:"count"`
	Causes []operate.Cause `json:"causes"`
}

func (a *API) startScan(r *request) error {
	body, err := decode[struct {
		List     listName    `json:"list"`
		Filter   filterTerms `json:"filter"`
		Resolved bool        `json:"resolved"`
	}](r)
	if err == nil {
		err = body.List.check()
	}
	if err != nil {
		return err
	}
	filter, err := a.parseFilter(r.connector, body.List, body.Filter)
	if err != nil {
		return err
	}
	return a.startJob(r, jobReport{Kind: scanJob, List: body.List}, func(ctx context.Context, j *job, o *operate.Operator) error {
		j.update(func(*jobReport) {
			j.abandonTimer = time.AfterFunc(abandonScanAfter, func() { j.cancel(cancelReason("nobody was waiting for the result")) })
		})
		return a.runCounting(ctx, j, true, func() error {
			causes, count, err := a.groupByCause(ctx, o, body.List, filter, body.Resolved)
			if err == nil {
				j.update(func(r *jobReport) {
					r.Groups = &groups{Count: count, Causes: causes}
					r.Progress.Done = r.Progress.Total
				})
			}
			return err
		})
	})
}

func (a *API) groupByCause(ctx context.Context, o *operate.Operator, of listName, filter operate.Filter, resolved bool) (_ []operate.Cause, count int, err error) {
	var causes operate.Causes
	if of == referenceList {
		err = o.EachReference(ctx, filter, func(r operate.Reference) {
			count++
			causes.AddReference(r)
		})
	} else {
		_, err = o.DeadLetters(ctx, filter, resolved, func(l operate.DeadLetter) error {
			count++
			causes.AddDeadLetter(l)
			return nil
		})
	}
	return a.viewer().causes(causes.Sorted()), count, err
}
