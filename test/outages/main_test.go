// Package outages tests a target that is down, failing or throttling, and the limits that hold meanwhile.
package outages

import (
	"testing"

	"reseek/test/internal/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m) }
