// Package load holds the scenarios and benchmarks that need the machine to themselves. All of its tests need Apache Kafka.
package load

import (
	"testing"

	"reseek/test/internal/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m) }
