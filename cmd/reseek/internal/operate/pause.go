package operate

import (
	"context"
	"fmt"
	"time"

	"reseek/cmd/reseek/internal/poll"
	"reseek/dlq"
)

// Pause is how far a pause or a resumption has got.
type Pause struct {
	Connector   string `json:"connector"`
	Destination string `json:"destination,omitzero"` // empty for the whole connector
	Paused      bool   `json:"paused"`
	Running     bool   `json:"running"`
	Partitions  int    `json:"partitions"`
	Applied     int    `json:"applied"` // partitions whose owner has confirmed it
	Warning     string `json:"warning,omitzero"`
}

func pauseAction(paused bool) string {
	if paused {
		return "pause"
	}
	return "resume"
}

// PlanPause is a dry run of SetPaused.
func (o *Operator) PlanPause(ctx context.Context, paused bool) (Pause, error) {
	if err := o.openStore(ctx); err != nil {
		return Pause{}, err
	}
	p, err := o.pauseProgress(ctx, paused)
	if err != nil {
		return p, err
	}
	err = o.warnOfPausedDestinations(ctx, &p)
	return p, err
}

// SetPaused stops or resumes sending on every instance, present or future. It waits up to wait for the
// running owners to confirm. A partition confirms a pause only once its last request has been answered.
func (o *Operator) SetPaused(ctx context.Context, paused bool, wait time.Duration) (Pause, error) {
	if err := o.openStore(ctx); err != nil {
		return Pause{}, err
	}
	action := pauseAction(paused)
	writing, cancel := writeContext(ctx)
	defer cancel()
	if err := o.store.SetPaused(writing, paused, o.by); err != nil {
		return Pause{}, fmt.Errorf("%w; the %s may hold for some partitions only, so run it again", err, action)
	}
	o.log.Info("operator command", "action", action)

	var p Pause
	deadline := time.Now().Add(wait)
	err := poll.Until(ctx, pollInterval, func() (done bool, err error) {
		p, err = o.pauseProgress(ctx, paused)
		switch {
		case err != nil:
			return false, err
		case !p.Running, p.Applied == p.Partitions, wait == 0:
			return true, o.warnOfPausedDestinations(ctx, &p)
		case time.Now().After(deadline):
			return false, fmt.Errorf("%w for %d of %d partitions in %s; the %s is stored and will be applied, as reseek status will show",
				ErrUnanswered, p.Partitions-p.Applied, p.Partitions, wait, action)
		}
		return false, nil
	})
	return p, err
}

func (o *Operator) pauseProgress(ctx context.Context, paused bool) (Pause, error) {
	p := Pause{Connector: o.settings.Name, Paused: paused}
	topics, err := o.sources(ctx)
	if err != nil {
		return p, err
	}
	commits, err := o.commits(ctx, o.settings.Group)
	if err != nil {
		return p, err
	}
	p.Running, err = o.isRunning(ctx)
	if err != nil {
		return p, err
	}
	for _, topic := range topics {
		for number := range topic.Partitions {
			state := commits[dlq.Partition{Topic: topic.Name, Number: number}].Condition.State
			p.Partitions++
			if p.Running && (state == dlq.Paused) == paused {
				p.Applied++
			}
		}
	}
	return p, nil
}
