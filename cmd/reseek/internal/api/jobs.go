package api

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"reseek/cmd/reseek/internal/operate"
	"reseek/dlq"
)

const (
	maxLiveJobs  = 4  // of each kind, so that scans by read-only callers cannot crowd out an action
	maxEndedJobs = 32 // of each kind, so that scans cannot crowd out an action's outcome
)

type (
	jobKind  string
	jobState string
)

const (
	scanJob   jobKind = "scan"
	actionJob jobKind = "action"

	queued    jobState = "queued" // waiting for a slot to scan in
	counting  jobState = "counting"
	ready     jobState = "ready" // counted, and waiting to be confirmed
	applying  jobState = "applying"
	done      jobState = "done"
	failed    jobState = "failed"
	cancelled jobState = "cancelled"
)

// jobReport is what a job shows.
type jobReport struct {
	ID        string                `json:"id"`
	Kind      jobKind               `json:"kind"`
	Connector string                `json:"connector"`
	List      listName              `json:"list"`
	Action    dlq.Action            `json:"action,omitzero"`
	By        string                `json:"by"`
	Started   dlq.Time              `json:"started"`
	State     jobState              `json:"state"`
	Progress  operate.Progress      `json:"progress"`
	Error     string                `json:"error,omitzero"`
	Groups    *groups               `json:"groups,omitzero"`
	Outcome   *operate.ActionResult `json:"outcome,omitzero"`
}

func (r *jobReport) hasEnded() bool {
	return r.State == done || r.State == failed || r.State == cancelled
}

// job is work that outlasts the request that started it. It lives in this instance's memory.
type job struct {
	cancel         context.CancelCauseFunc
	confirmed      chan float64  // takes the rate, once
	answerable     chan struct{} // closed once there is a result, or a count to confirm
	markAnswerable func()        // closes answerable

	mu           sync.Mutex
	report       jobReport
	abandonTimer *time.Timer // cancels a scan; it is reset whenever somebody asks for the job
}

func (j *job) update(change func(*jobReport)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&j.report)
}

func (j *job) currentReport() jobReport {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.report
}

// cancelReason is the cause of a job's end that is no failure.
type cancelReason string

func (s cancelReason) Error() string { return string(s) }

type jobs struct {
	mu  sync.Mutex
	all []*job // oldest first
}

// add stores j. If too many jobs are live, it cancels the oldest that nobody has confirmed, or else refuses j.
func (js *jobs) add(j *job) error {
	js.mu.Lock()
	defer js.mu.Unlock()
	var live, ended, unconfirmed []*job
	for _, other := range js.all {
		switch r := other.currentReport(); {
		case r.Kind != j.report.Kind:
		case r.hasEnded():
			ended = append(ended, other)
		default:
			live = append(live, other)
			if r.State == ready {
				unconfirmed = append(unconfirmed, other)
			}
		}
	}
	hasRoom := len(live) < maxLiveJobs
	for _, other := range unconfirmed {
		if hasRoom {
			break
		}
		hasRoom = other.cancelIfUnconfirmed("newer actions took its place")
	}
	if !hasRoom {
		return refuse(http.StatusTooManyRequests, "%d %ss are under way on this instance; wait for one to end, or cancel one", len(live), j.report.Kind)
	}
	forgotten := ended[:max(len(ended)-maxEndedJobs, 0)]
	js.all = slices.DeleteFunc(js.all, func(other *job) bool { return slices.Contains(forgotten, other) })
	js.all = append(js.all, j)
	return nil
}

// cancelIfUnconfirmed cancels a job that waits to be confirmed. It reports false for a job in any other state.
func (j *job) cancelIfUnconfirmed(why string) (wasUnconfirmed bool) {
	j.update(func(r *jobReport) {
		wasUnconfirmed = r.State == ready
		if wasUnconfirmed {
			r.State, r.Error = cancelled, "nothing was changed: "+why+"; count again"
			j.cancel(cancelReason(r.Error))
		}
	})
	return wasUnconfirmed
}

func (js *jobs) list() []*job {
	js.mu.Lock()
	defer js.mu.Unlock()
	return slices.Clone(js.all)
}

func (js *jobs) find(id string) (*job, error) {
	for _, j := range js.list() {
		if j.currentReport().ID == id {
			return j, nil
		}
	}
	return nil, refuse(http.StatusNotFound, "this instance knows no such job; it has restarted, or the job is old, or another instance has it")
}

// startJob runs work as a job, and answers with its report. Most jobs are so quick that this is already their result.
func (a *API) startJob(r *request, about jobReport, work func(context.Context, *job, *operate.Operator) error) error {
	const quick = 250 * time.Millisecond
	about.ID = rand.Text()
	about.Connector = r.connector.Settings().Name
	about.By = r.caller.Name
	about.Started = dlq.TimeOf(time.Now())
	about.State = queued
	ctx, cancel := context.WithCancelCause(a.ctx)
	j := &job{report: about, cancel: cancel, confirmed: make(chan float64, 1), answerable: make(chan struct{})}
	j.markAnswerable = sync.OnceFunc(func() { close(j.answerable) })
	if err := a.jobs.add(j); err != nil {
		cancel(nil)
		return err
	}
	a.working.Go(func() {
		defer j.markAnswerable()
		defer cancel(nil)
		o := a.newOperator(r.connector, r.caller.Name)
		defer o.Close()
		o.Progress = func(p operate.Progress) {
			j.update(func(r *jobReport) {
				if r.State == counting {
					r.Progress = p
				}
			})
		}
		j.end(ctx, work(ctx, j, o))
	})
	select {
	case <-j.answerable:
	case <-time.After(quick):
	}
	return answer(r, http.StatusAccepted, j.currentReport())
}

func (j *job) end(ctx context.Context, err error) {
	j.update(func(r *jobReport) {
		why := cancelReason("the instance is stopping")
		switch {
		case err == nil:
			r.State = done
		case ctx.Err() != nil:
			errors.As(context.Cause(ctx), &why)
			r.State, r.Error = cancelled, string(why)
		default:
			r.State, r.Error = failed, describeError(err)
		}
	})
}

// runCounting runs the part of a job that reads Kafka. A read of a whole topic first waits for one of the maxScans slots.
func (a *API) runCounting(ctx context.Context, j *job, wholeTopic bool, read func() error) error {
	if wholeTopic {
		if err := a.scans.acquire(ctx); err != nil {
			return err
		}
		defer a.scans.release()
	}
	j.update(func(r *jobReport) { r.State = counting })
	return read()
}

func (a *API) listJobs(r *request) error {
	reports := []jobReport{}
	for _, j := range slices.Backward(a.jobs.list()) {
		shown := j.currentReport()
		shown.Groups = nil // they can be large
		reports = append(reports, shown)
	}
	return answer(r, http.StatusOK, struct {
		Items []jobReport `json:"items"`
	}{reports})
}

func (a *API) showJob(r *request) error {
	j, err := a.jobs.find(r.PathValue("job"))
	if err != nil {
		return err
	}
	j.update(func(*jobReport) {
		if j.abandonTimer != nil {
			j.abandonTimer.Reset(abandonScanAfter)
		}
	})
	return answer(r, http.StatusOK, j.currentReport())
}

func (a *API) cancelJob(r *request) error {
	j, err := a.jobs.find(r.PathValue("job"))
	if err != nil {
		return err
	}
	if j.currentReport().Kind == actionJob && r.caller.ReadOnly {
		return errReadOnly
	}
	why := "cancelled by " + r.caller.Name
	wasUnconfirmed := j.cancelIfUnconfirmed(why)
	if !wasUnconfirmed {
		j.cancel(cancelReason(why))
	}
	return answer(r, http.StatusAccepted, j.currentReport())
}
