// Package storage tests what Kafka keeps: reseek's own topics, retention, compaction, deletion, and the formats of each
// release.
package storage

import (
	"testing"

	"reseek/test/internal/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m) }
