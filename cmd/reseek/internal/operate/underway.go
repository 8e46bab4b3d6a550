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
	// announcementLifetime is how long after its last announcement an action counts as ended, since its sender may have been killed.
	announcementLifetime = 15 * time.Second
)

// Underway is a bulk action that an operator is applying, on any instance or command line.
type Underway struct {
	Action dlq.Action `json:"action"`
	By     string     `json:"by"`
	Progress
}

// activities has the latest announcement of each bulk action that has not ended, by token.
type activities map[int64]dlq.Activity

func (as activities) update(a dlq.Activity) {
	as[a.Token] = a
	at := now()
	maps.DeleteFunc(as, func(_ int64, a dlq.Activity) bool { return a.Ended || at.Sub(a.At) > announcementLifetime })
}

func (as activities) underway(at dlq.Time) (all []Underway) {
	for _, token := range slices.Sorted(maps.Keys(as)) {
		// An announcement from the future is ignored too, or a sender whose clock is far ahead would be shown long after it had died.
		if a := as[token]; at.Sub(a.At).Abs() <= announcementLifetime {
			all = append(all, Underway{Action: a.Action, By: a.By, Progress: Progress{Done: a.Done, Total: a.Count}})
		}
	}
	slices.SortStableFunc(all, func(a, b Underway) int { return cmp.Compare(a.By, b.By) })
	return all
}

// announceProgress writes the plan's progress to Kafka for other operators to see, until end is called.
func (c *commandSender) announceProgress(ctx context.Context) (end func()) {
	if c.plan.Count < 2 {
		return func() {}
	}
	activity := dlq.Activity{Token: dlq.NewToken(), Action: c.plan.Action, By: c.o.by, Count: int64(c.plan.Count)}
	post := func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), announceEvery)
		defer cancel()
		activity.At = now()
		activity.Done = c.announcedDone.Load()
		_ = c.o.store.PostActivity(ctx, activity) // if this fails, so do the action's own writes, which report it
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
