package operate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"reseek/dlq"
)

const (
	announceAfter = time.Second // a shorter action is over before anyone could be told
	announceEvery = 3 * time.Second
	// announcementLifetime is when an action that is no longer announced counts as ended, since its sender may have been killed.
	announcementLifetime = 15 * time.Second
)

// Underway is a bulk action that an operator is applying, on any instance or command line.
type Underway struct {
	Action dlq.Action `json:"action"`
	By     string     `json:"by"`
	Progress
}

// activities has the latest word of each bulk action that has not ended, by token.
type activities map[int64]dlq.Activity

func (as activities) update(a dlq.Activity) {
	as[a.Token] = a
	at := now()
	maps.DeleteFunc(as, func(_ int64, a dlq.Activity) bool { return a.Ended || at.Sub(a.At) > announcementLifetime })
}

func (as activities) underway(at dlq.Time) (all []Underway) {
	for _, token := range slices.Sorted(maps.Keys(as)) {
		// Also in the future, or a sender whose clock is far ahead would be shown long after its death.
		if a := as[token]; at.Sub(a.At).Abs() <= announcementLifetime {
			all = append(all, Underway{Action: a.Action, By: a.By, Progress: Progress{Done: a.Done, Total: a.Count}})
		}
	}
	slices.SortStableFunc(all, func(a, b Underway) int { return cmp.Compare(a.By, b.By) })
	return all
}

// announceProgress keeps other operators told of the plan's progress, until the function that it returns is called.
func (c *commandSender) announceProgress(ctx context.Context) (end func()) {
	if c.plan.Count < 2 {
		return func() {}
	}
	activity := dlq.Activity{Token: dlq.NewToken(), Action: c.plan.Action, By: c.o.by, Count: int64(c.plan.Count)}
	post := func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), announceEvery)
		defer cancel()
		activity.At, activity.Done = now(), c.announcedDone.Load()
		_ = c.o.store.PostActivity(ctx, activity) // the action's own writes meet the same fault, and report it
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for wait := announceAfter; !activity.Ended; wait = announceEvery {
			select {
			case <-time.After(wait):
			case <-stop:
				if activity.At == 0 {
					return
				}
				activity.Ended = true
			}
			post()
		}
	}()
	return func() {
		close(stop)
		<-stopped
	}
}
