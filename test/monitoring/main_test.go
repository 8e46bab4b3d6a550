// Package monitoring tests metrics, alerts, the log, traces and Kafka Connect's routes.
package monitoring

import (
	"testing"

	"reseek/test/internal/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m) }
