package dlq

import (
	"context"
	"time"
)

// KeepTrying repeats a call to Kafka until it succeeds, shouldRetry returns false for its error, or ctx ends.
// It is for reseek's own use.
func KeepTrying(ctx context.Context, try func() error, shouldRetry func(error) bool) error {
	began := time.Now()
	for {
		err := try()
		if err == nil || !shouldRetry(err) {
			return err
		}
		select {
		case <-time.After(RetryPause(time.Since(began))):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// RetryPause returns how long to wait before repeating a call to Kafka that has been failing for some time.
// It is for reseek's own use.
func RetryPause(failingFor time.Duration) time.Duration {
	const shortest, longest = 20 * time.Millisecond, time.Second
	return min(max(failingFor/2, shortest), longest)
}
