package poll

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestUntil(t *testing.T) {
	broken := errors.New("broken")
	for _, tc := range []struct {
		name           string
		doneAt, failAt int // the number of the call; 0 is never
		wantCalls      int
		wantErr        error
	}{
		{"the first check is made at once", 1, 0, 1, nil},
		{"it checks until done", 3, 0, 3, nil},
		{"an error ends it", 3, 2, 2, broken},
		{"the context ends it", 0, 0, 5, context.DeadlineExceeded},
	} {
		t.Run(tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), 4500*time.Millisecond)
				defer cancel()
				calls := 0
				err := Until(ctx, time.Second, func() (bool, error) {
					calls++
					if calls == tc.failAt {
						return false, broken
					}
					return calls == tc.doneAt, nil
				})
				if calls != tc.wantCalls || !errors.Is(err, tc.wantErr) {
					t.Errorf("got %d calls and %v, want %d and %v", calls, err, tc.wantCalls, tc.wantErr)
				}
			})
		})
	}
}

func TestEveryKeepsItsRateHoweverLongACallTakes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 4900*time.Millisecond)
		defer cancel()
		calls := 0
		Every(ctx, time.Second, func() {
			calls++
			time.Sleep(800 * time.Millisecond)
		})
		if calls != 4 {
			t.Errorf("got %d calls, want 4", calls)
		}
	})
}
