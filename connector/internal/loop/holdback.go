package loop

import (
	"math"
	"slices"
	"time"

	"reseek/connector/internal/dispatch"
)

const (
	sampleInterval = time.Second

	// These count samples.
	briefWindow  = 3
	figureWindow = 5 // also the least between two changes of the reported figure, since each costs a commit
	longWindow   = 10

	// A hold-back begins at a larger share of the time than it ends at, so that it does not flap.
	startShare = 0.6
	endShare   = 0.2
	// figureSlack is how far the pace or the limit may drift before the figure follows it.
	figureSlack = 0.15
)

// waitTimes is how long the dispatcher waited for each reason.
type waitTimes = [dispatch.Waits]time.Duration

// sample is how sending went for one sampleInterval.
type sample struct {
	waited waitTimes
	limit  int
	rate   float64
}

// bottleneck is a set of the dispatcher's reasons for waiting that have one cause, and so alternate.
type bottleneck struct {
	reasons []dispatch.Wait
	window  int  // how many samples it must last to be reported
	logged  bool // false for limits that the user has set, which any lag reaches
}

// The other reasons are routine, or have a state and a log line of their own.
var bottlenecks = []*bottleneck{
	{reasons: []dispatch.Wait{dispatch.Pace, dispatch.TargetSlow, dispatch.Throttled}, window: briefWindow, logged: true},
	{reasons: []dispatch.Wait{dispatch.RateLimit}, window: briefWindow},
	{reasons: []dispatch.Wait{dispatch.Concurrency}, window: briefWindow},
	{reasons: []dispatch.Wait{dispatch.Commit}, window: longWindow, logged: true},
	{reasons: []dispatch.Wait{dispatch.Seek}, window: longWindow, logged: true},
}

// holdBack says what is holding sending back. The dispatcher's reason changes by the millisecond, and this smooths it into
// one that is steady enough to report.
type holdBack struct {
	samples []sample // the last longWindow, oldest first

	by     *bottleneck   // nil while nothing holds sending back
	reason dispatch.Wait // the main reason among those of by; Idle if by is nil
	figure float64       // the rounded pace or limit that goes with it, or 0
	age    int           // of the reason and the figure, in samples
}

func (h *holdBack) add(s sample) {
	if len(h.samples) == longWindow {
		h.samples = slices.Delete(h.samples, 0, 1)
	}
	h.samples = append(h.samples, s)
	h.age++

	by := h.findBottleneck()
	switch {
	case by == nil:
		*h = holdBack{samples: h.samples}
	case by != h.by:
		h.by = by
		h.restate()
	case h.age >= figureWindow && h.drifted():
		h.restate()
	}
}

func (h *holdBack) findBottleneck() *bottleneck {
	for _, b := range bottlenecks {
		if h.share(b, b.window) >= startShare && h.share(b, briefWindow) >= startShare {
			return b
		}
	}
	if h.by != nil && h.share(h.by, briefWindow) >= endShare {
		return h.by
	}
	return nil
}

// share returns how much of the last samples' time went to b, or 0 if there are not yet so many.
func (h *holdBack) share(b *bottleneck, window int) float64 {
	if len(h.samples) < window {
		return 0
	}
	var part, whole time.Duration
	for reason, waited := range h.sum(window) {
		whole += waited
		if slices.Contains(b.reasons, dispatch.Wait(reason)) {
			part += waited
		}
	}
	return float64(part) / float64(max(whole, 1))
}

func (h *holdBack) last(window int) []sample { return h.samples[max(len(h.samples)-window, 0):] }

func (h *holdBack) sum(window int) (total waitTimes) {
	for _, s := range h.last(window) {
		for reason, waited := range s.waited {
			total[reason] += waited
		}
	}
	return total
}

func (h *holdBack) restate() {
	h.reason = h.mainReason()
	h.figure = roundFigure(h.measure(h.reason))
	h.age = 0
}

func (h *holdBack) drifted() bool {
	return h.mainReason() != h.reason || math.Abs(roundFigure(h.measure(h.reason))-h.figure) > figureSlack*h.figure
}

func (h *holdBack) mainReason() dispatch.Wait {
	waited := h.sum(figureWindow)
	main := h.by.reasons[0]
	for _, reason := range h.by.reasons {
		if waited[reason] > waited[main] {
			main = reason
		}
	}
	return main
}

// measure returns the median of the figure that goes with a reason, or 0 if it has none.
func (h *holdBack) measure(reason dispatch.Wait) float64 {
	var figures []float64
	for _, s := range h.last(figureWindow) {
		switch {
		case s.waited[reason] == 0:
		case reason == dispatch.TargetSlow:
			figures = append(figures, float64(s.limit))
		case reason == dispatch.Pace && !math.IsInf(s.rate, 1):
			figures = append(figures, s.rate)
		}
	}
	if len(figures) == 0 {
		return 0
	}
	slices.Sort(figures)
	return figures[len(figures)/2]
}

// roundFigure keeps two significant digits.
func roundFigure(x float64) float64 {
	if x <= 0 || math.IsInf(x, 1) {
		return x
	}
	exponent := int(math.Floor(math.Log10(x))) - 1
	if exponent < 0 { // a negative power of ten is not exact
		return math.Round(x*math.Pow10(-exponent)) / math.Pow10(-exponent)
	}
	return math.Round(x/math.Pow10(exponent)) * math.Pow10(exponent)
}
