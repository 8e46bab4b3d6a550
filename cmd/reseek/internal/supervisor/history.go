package supervisor

import (
	"context"
	"sync"
	"time"

	"reseek/connector/sink"
)

// The history of a connector is ten minutes long.
const (
	HistoryStep  = 5 * time.Second
	historySteps = 120
)

// Step counts this instance's attempts during one HistoryStep.
type Step struct {
	Start             time.Time
	Delivered, Failed int64
}

// history counts a connector's outcomes, also across changes of its settings.
type history struct {
	began time.Time

	mu    sync.Mutex
	steps [historySteps + 1]Step // a ring, with room for the step that is under way
}

// countingSink adds the outcomes of another sink to a history.
type countingSink struct {
	sink.Sink
	*history
}

func (h countingSink) Takes() sink.Batches { return sink.BatchesOf(h.Sink) }

func (h countingSink) Deliver(ctx context.Context, batch []sink.Delivery) []sink.Outcome {
	outcomes := h.Sink.Deliver(ctx, batch)
	h.mu.Lock()
	defer h.mu.Unlock()
	step := h.claimStep(time.Since(h.began) / HistoryStep)
	for _, outcome := range outcomes {
		switch {
		case outcome.Result == sink.Delivered:
			step.Delivered++
		case outcome.Result == sink.Filtered, outcome.Result == sink.NotSent, outcome.Status == 0 && ctx.Err() != nil: // none says anything of the target
		default:
			step.Failed++
		}
	}
	return outcomes
}

// claimStep returns the nth step since the history began. If its place in the ring holds an older step, it clears that first.
func (h *history) claimStep(n time.Duration) *Step {
	step := &h.steps[int(n)%len(h.steps)]
	start := h.began.Add(n * HistoryStep)
	if !step.Start.Equal(start) {
		*step = Step{Start: start}
	}
	return step
}

// History returns the latest whole steps, oldest first.
func (c *Connector) History() []Step {
	h := c.history
	h.mu.Lock()
	defer h.mu.Unlock()
	var steps []Step
	present := time.Since(h.began) / HistoryStep
	for n := max(present-historySteps, 0); n < present; n++ {
		steps = append(steps, *h.claimStep(n))
	}
	return steps
}
