// Package recovery tests crashes, rebalances, stalled instances and failing brokers.
package recovery

import (
	"testing"

	"reseek/test/internal/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m) }
