package api

import (
	"errors"
	"net/http"
	"time"

	"reseek/cmd/reseek/internal/operate"
)

// pauseWait is how long the owners have to confirm.
const pauseWait = 3 * time.Second

func (a *API) setPaused(paused bool) func(*request) error {
	return func(r *request) error {
		return a.pause(r, func(o *operate.Operator) (operate.Pause, error) { return o.SetPaused(r.Context(), paused, pauseWait) })
	}
}

// pause runs a pause or a resumption, and answers once the owners have confirmed, or else with how many have.
func (a *API) pause(r *request, set func(*operate.Operator) (operate.Pause, error)) error {
	if err := slots(a.opts.Pausing).acquire(r.Context()); err != nil {
		return err
	}
	defer slots(a.opts.Pausing).release()
	o := a.newOperator(r.connector, r.caller.Name)
	defer o.Close()
	o.MaxReadTime = maxReadTime
	p, err := set(o)
	r.connector.summary.expire()
	if err != nil && !errors.Is(err, operate.ErrUnanswered) {
		return err
	}
	return answer(r, http.StatusOK, p)
}
