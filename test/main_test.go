// Package test holds the black-box scenarios. Each runs the reseek binary and
// judges it only by what the target, Kafka and the log show.
package test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"reseek/test/internal/scenario"
	"reseek/test/internal/target"
)

func TestMain(m *testing.M) { scenario.Main(m) }

// noRetries puts the retry of a failed record beyond the end of the test.
var noRetries = []scenario.Option{scenario.Set("retry.backoff", "1h"), scenario.Set("retry.max_backoff", "1h")}

func expect[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func attempts(requests []target.Request) []int {
	var numbers []int
	for _, r := range requests {
		numbers = append(numbers, r.Attempt)
	}
	return numbers
}

// letOthersPass shows that the instance has gone on working, by seeing a new record
// through to its commit. What has not happened by then was not merely slow.
func letOthersPass(c *scenario.Connector, name string) {
	c.Produce(name)
	c.AwaitAccepted(name)
	c.AwaitCommitPast(name)
}
