// Package operate tests the commands of an operator: status, pause, refs, dlq, replay, offsets and outcomes.
package operate

import (
	"testing"

	"reseek/test/internal/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m) }
