// Package destinations tests tenants with a destination each, their table, and backlogs.
package destinations

import (
	"testing"

	"reseek/test/internal/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m) }
