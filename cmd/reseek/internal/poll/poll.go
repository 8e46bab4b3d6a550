// Package poll has the loops that wait for something until a context ends.
package poll

import (
	"context"
	"time"
)

// Sleep waits for d. If ctx ends sooner, it returns ctx's error.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Until calls check at once, and then again after each interval, until check is done or fails, or ctx ends.
func Until(ctx context.Context, interval time.Duration, check func() (done bool, err error)) error {
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		if err := Sleep(ctx, interval); err != nil {
			return err
		}
	}
}

// Every calls do once in each interval, until ctx ends. The first call comes after one interval.
func Every(ctx context.Context, interval time.Duration, do func()) {
	tick := time.Tick(interval)
	for {
		select {
		case <-tick:
			do()
		case <-ctx.Done():
			return
		}
	}
}
