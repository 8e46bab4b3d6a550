// Package requests tests what a target is sent and how its answer is read: headers, batches, mappings, rules and Kafka targets.
package requests

import (
	"testing"

	"reseek/test/internal/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m) }
