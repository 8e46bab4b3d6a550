package httpsink

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestADeadlineServesAgainWithNothingLeftOfItsLastUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ds := newDeadlines(time.Minute)
		earlier, endEarlier := context.WithCancel(t.Context())
		first, abortFirst := ds.begin(earlier)
		time.Sleep(59 * time.Second)
		ds.end(first)

		second, _ := ds.begin(t.Context())
		abortFirst()
		endEarlier()
		time.Sleep(59 * time.Second)
		if second.deadline != first.deadline || second.Err() != nil {
			t.Fatalf("used again: %t; ended: %v", second.deadline == first.deadline, second.Err())
		}
		time.Sleep(2 * time.Second)
		if !errors.Is(context.Cause(second), context.DeadlineExceeded) {
			t.Errorf("after its time, the cause is %v", context.Cause(second))
		}
		ds.end(second)

		caller, endCaller := context.WithCancel(t.Context())
		third, _ := ds.begin(caller)
		other, abortOther := ds.begin(t.Context())
		endCaller()
		synctest.Wait()
		late, _ := ds.begin(caller)
		if third.deadline == second.deadline || third.Err() == nil || late.Err() == nil || other.Err() != nil {
			t.Errorf("the caller's deadlines: %v, %v; another's: %v", third.Err(), late.Err(), other.Err())
		}
		if abortOther(); other.Err() == nil {
			t.Error("abort did nothing")
		}
	})
}
