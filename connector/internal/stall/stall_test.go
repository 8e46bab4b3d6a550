package stall

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"reseek/dlq"
)

func TestACallStallsOnlyWhileItIsWantedAndFails(t *testing.T) {
	failure := errors.New("no")
	type try struct {
		after, takes time.Duration
		err          error
	}
	slowFailure := try{after: time.Second, takes: After, err: failure}
	for name, tc := range map[string]struct {
		tries   []try
		then    time.Duration
		stalled bool
	}{
		"it keeps failing":           {tries: []try{{err: failure}, slowFailure, slowFailure}, stalled: true},
		"it succeeds at last":        {tries: []try{{err: failure}, slowFailure, {}}},
		"it is slow, and succeeds":   {tries: []try{{takes: 2 * After}}},
		"it is not tried again":      {tries: []try{{err: failure}, slowFailure}, then: 2 * retryWithin},
		"it fails again, much later": {tries: []try{{err: failure}, {after: time.Hour, err: failure}}},
	} {
		synctest.Test(t, func(t *testing.T) {
			var watch Watch
			call := watch.Call(t.Context(), Fetch, dlq.Partition{})
			for _, next := range tc.tries {
				time.Sleep(next.after)
				before := len(watch.Stalls(time.Now()))
				_ = call.TryWhileWanted(func() error {
					time.Sleep(next.takes)
					if during := len(watch.Stalls(time.Now())); during < before {
						t.Errorf("%s: the stall ended during a try", name)
					}
					return next.err
				})
			}
			time.Sleep(tc.then)
			stalls := watch.Stalls(time.Now())
			if stalled := len(stalls) > 0; stalled != tc.stalled {
				t.Errorf("%s: the stalls are %v", name, stalls)
			}
			if len(stalls) > 0 && !errors.Is(stalls[0].Err, failure) {
				t.Errorf("%s: the stall's error is %v", name, stalls[0].Err)
			}
		})
	}
}

func TestACallIsNoStallOnceItsContextEnds(t *testing.T) {
	var watch Watch
	ctx, cancel := context.WithCancel(t.Context())
	watch.Call(ctx, Produce, dlq.Partition{}).Expect()
	later := time.Now().Add(After)
	if stalls := watch.Stalls(later); len(stalls) != 1 {
		t.Errorf("a call that hangs gave the stalls %v", stalls)
	}
	cancel()
	if stalls := watch.Stalls(later); len(stalls) != 0 {
		t.Errorf("after its context ended, the stalls are %v", stalls)
	}
}
